/** Lambkin as an MCP server on standard input and output: `eval`, and each saved skill. */
import { type CallToolResult, ProtocolError, ProtocolErrorCode, Server, type Tool } from "@modelcontextprotocol/server";
import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { unlessAborted } from "../../core/abort.ts";
import type { Result, Runtime } from "../../core/runtime.ts";
import { clip } from "../../memory/text.ts";
import { LambkinError, messageOf } from "../../memory/errors.ts";
import { createQueue } from "../../memory/queue.ts";
import manifest from "../../package.json" with { type: "json" };
import { argumentsFor, skillTools } from "./skill_tools.ts";

/** A skill's result is sent whole up to this size. */
const RESULT_CHARS = 100_000;
const LOG_CHARS = 8000;

function evalTool({ capabilities }: Runtime): Tool {
  const all = [...capabilities.values()];
  const description = [
    "Evaluates JavaScript in a durable sandbox, as a console would: top-level await works, and the last expression is the " +
    "result. Variables and functions stay, also across restarts. A long result is cut short, and stays whole as $_.",
    "A top-level function with a /** doc comment */ is saved as a skill once a call to it has returned, and becomes a tool.",
    "There is no Node or DOM. These async globals reach the world, where the user has granted it:",
    ...all.filter(({ listing = "signature" }) => listing === "signature").map(({ signature }) => signature),
    `Also, see help(name): ${all.filter(({ listing }) => listing === "name").map(({ name }) => name).join(" ")}`,
  ].join("\n");
  return {
    name: "eval",
    description,
    inputSchema: { type: "object", properties: { code: { type: "string" } }, required: ["code"] },
  };
}

const said = (texts: string[], isError: boolean): CallToolResult => ({
  content: texts.map((text) => ({ type: "text", text })),
  isError,
});

async function callTool(
  runtime: Runtime,
  name: string,
  args: Record<string, unknown>,
  signal: AbortSignal,
): Promise<CallToolResult> {
  const from = runtime.session.lastId;
  let result: Result;
  if (name === "eval") result = await runtime.eval(args.code as string, { signal, json: false });
  else {
    const { skill } = (await skillTools(runtime)).find(({ tool }) => tool.name === name) ?? {};
    if (!skill) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool ${name}.`);
    result = await runtime.call(skill.name, argumentsFor(skill, args), { signal });
  }
  const events = runtime.session.since(from);
  const outcome = events.findLast((event) => event.type === "outcome");
  const notices = events.flatMap((event) => event.type === "notice" ? [event.text] : []);
  const logged = outcome?.logs ? [`Logged:\n${clip(outcome.logs, LOG_CHARS)}`] : [];
  const aside = [...logged, ...outcome?.notes ?? [], ...notices];
  if (!result.ok) return said([result.error.message, ...aside], true);
  if (name === "eval") return said([outcome!.text, ...aside], false);
  const { value } = result;
  const whole = typeof value === "string" ? value : JSON.stringify(value) ?? "undefined";
  const text = whole.length > RESULT_CHARS ? `${outcome!.text}\nThis is cut short. In eval, all of it is $_.` : whole;
  return said([text, ...value === undefined ? aside : []], false);
}

/** Resolves when the client leaves. */
export async function serveMcp(runtime: Runtime, signal: AbortSignal): Promise<void> {
  // So that each call reads its own outcome.
  const turns = createQueue();
  const transport = new StdioServerTransport();
  const tools = async () => [evalTool(runtime), ...(await skillTools(runtime)).map(({ tool }) => tool)];
  let listed = JSON.stringify(await tools());

  const handle = serveStdio(() => {
    // McpServer wants its tools registered beforehand, and the library can change at any time.
    const server = new Server({ name: "lambkin", version: manifest.version }, {
      capabilities: { tools: { listChanged: true } },
    });
    server.setRequestHandler("tools/list", async () => ({ tools: await tools() }));
    server.setRequestHandler("tools/call", ({ params }, { mcpReq }) =>
      turns(async () => {
        const result = await callTool(runtime, params.name, params.arguments ?? {}, mcpReq.signal)
          .catch((error) => error instanceof LambkinError ? said([messageOf(error)], true) : Promise.reject(error));
        const before = listed;
        listed = JSON.stringify(await tools());
        if (listed !== before) await server.sendToolListChanged().catch(() => {});
        return result;
      }));
    return server;
  }, { transport });

  const left = Promise.withResolvers<void>();
  const { onclose } = transport;
  transport.onclose = () => {
    onclose?.();
    left.resolve();
  };
  await unlessAborted(left.promise, signal).catch(() => {});
  await handle.close();
}
