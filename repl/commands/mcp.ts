import { identifierOf } from "../../core/capabilities/mcp/names.ts";
import { LambkinError, unwrap } from "../../memory/errors.ts";
import { type Command, type Invocation, misuse, type Output, withVerb } from "./command.ts";

export const command: Command = {
  usage: [
    ["mcp [list [SERVER]]", "list the MCP servers of --mcp-config, or start one and list its tools"],
    ["mcp login SERVER [--scope S] [--client-id ID [--client-secret] --port N]", "sign in to a server with OAuth"],
    ["mcp logout SERVER", "delete its tokens"],
    ["mcp serve", "offer eval and the skills to an MCP client, under the --allow flags given here"],
  ],
  flags: { scope: "string", "client-id": "string", "client-secret": "boolean", port: "string" },
  async run(invocation) {
    const [verb, server, ...rest] = withVerb(invocation.words);
    if (verb === "list" && !rest.length) return await list(server, invocation);
    if (verb === "serve" && !server) return await serve(invocation);
    if (/^log(in|out)$/.test(verb) && server && !rest.length) {
      return await (await import("./login.ts")).mcpLogin(verb, server, invocation);
    }
    throw misuse("mcp takes list [SERVER], login SERVER, logout SERVER or serve.");
  },
};

async function list(server: string | undefined, { platform, open, signal }: Invocation): Promise<Output> {
  const names = platform.capabilities.filter(({ name, listing }) => name.startsWith("mcp.") && listing !== "none")
    .map(({ name }) => name);
  if (!server) {
    return { value: names, text: names.join("\n") || "There are no MCP servers. Name their file with --mcp-config." };
  }
  const name = `mcp.${identifierOf(server.replace(/^mcp\./, ""))}`;
  if (!names.includes(name)) {
    throw new LambkinError("not_found", `There is no MCP server "${server}". \`lambkin mcp\` lists them.`);
  }
  const runtime = await open({ throwaway: true, grants: { mcp: true } });
  return { value: unwrap(await runtime.eval(`help(${JSON.stringify(name)})`, { signal })) };
}

async function serve({ flags, open, runtime: inRepl, signal }: Invocation): Promise<Output> {
  if (inRepl || flags.json) {
    throw misuse("mcp serve keeps stdin and stdout for its client, so it runs neither in the REPL nor with --json.");
  }
  const { serveMcp } = await import("../mcp/serve.ts");
  const runtime = await open({ stdin: false, user: undefined, fixedGrants: true, warm: true, without: ["ask"] });
  await serveMcp(runtime, signal);
  return { text: "" };
}
