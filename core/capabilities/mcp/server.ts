/** One server, kept connected. A connection that fails is dropped, and the next call makes a new one. */
import { type Client, ProtocolError, type Tool } from "@modelcontextprotocol/client";
import { LambkinError, messageOf } from "../../../memory/errors.ts";
import { createQueue } from "../../../memory/queue.ts";
import type { Call } from "../../capability.ts";
import { type Scrub, scrubDeep } from "../../grants/scrub.ts";
import { clip, oneLine } from "../../../memory/text.ts";
import type { McpOptions, ProgramTransport } from "./capabilities.ts";
import type { Program, ServerConfig } from "./config.ts";
import { connect, hasStatus, isTimeout, statusOf } from "./connect.ts";
import { fillIn } from "./keys.ts";
import { identifierOf, memberOf, named } from "./names.ts";
import { textOf, valueOf } from "./result.ts";
import { signatureOf } from "./signature.ts";

/** How long a server that was left in the middle of a call has to show that it still answers. */
const CHECK_MS = 2000;
const CAUSE_CHARS = 2000, USAGE_CHARS = 600, STDERR_CHARS = 400;

export class Server {
  readonly #opening = createQueue();
  #client: Client | undefined;
  #program: ProgramTransport | undefined;
  #tools: Tool[] = [];
  #scrub: Scrub = (text) => text;
  /** Whether a call was cancelled, which may have left the server stuck. */
  #abandoned = false;

  constructor(
    private readonly config: ServerConfig,
    private readonly spawn: McpOptions["spawn"],
    private readonly env: McpOptions["env"],
  ) {}

  /** As they are now. */
  async tools(call: Call): Promise<Tool[]> {
    return scrubDeep(await this.#use(call, (client) => this.#list(client, call)), this.#scrub) as Tool[];
  }

  call(name: string, args: Record<string, unknown>, call: Call): Promise<unknown> {
    const server = `mcp.${identifierOf(this.config.name)}`;
    return this.#use(call, async (client) => {
      // Only a tool's very name is trusted to an old list.
      const tool = this.#tools.find((tool) => tool.name === name) ?? named(await this.#list(client, call), name);
      if (!tool) throw new LambkinError("no_tool", `${server} has no tool ${name}. help("${server}") lists them.`);
      const full = server + memberOf(this.#tools, tool);
      const failure = (said: string) => {
        const lacking = tool.inputSchema.required?.some((field) => args[field] === undefined);
        const usage = lacking || /invalid arg|validation/i.test(said) ? ` It is ${signatureOf(full, tool)}` : "";
        const cause = clip(this.#hide(said, call), CAUSE_CHARS);
        return new LambkinError("mcp_error", `${full} failed: ${cause}${clip(usage, USAGE_CHARS)}`);
      };
      const options = { ...this.#limits(call), resetTimeoutOnProgress: true, onprogress() {} };
      const result = await client.callTool({ name: tool.name, arguments: args }, options).catch((error) =>
        Promise.reject(error instanceof ProtocolError ? failure(error.message) : error)
      );
      if (result.isError) throw failure(textOf(result));
      return scrubDeep(valueOf(result), this.#scrub);
    });
  }

  close(): Promise<void> {
    return this.#opening(() => this.#drop(this.#client));
  }

  async #use<T>(call: Call, work: (client: Client) => Promise<T>): Promise<T> {
    const before = this.#client;
    let client: Client | undefined;
    try {
      client = await this.#opening(() => this.#open(call));
      return await work(client);
    } catch (error) {
      this.#abandoned ||= call.signal.aborted;
      call.signal.throwIfAborted();
      if (error instanceof LambkinError) throw error;
      await this.#drop(client);
      // A server that has forgotten our session refuses the request without acting on it.
      if (client && client === before && hasStatus(error, 400, 404)) return await this.#use(call, work);
      throw this.#explain(error, call, client !== undefined);
    }
  }

  async #open(call: Call): Promise<Client> {
    const { signal } = call, old = this.#client;
    if (old && this.#abandoned) {
      await this.#list(old, call, CHECK_MS).catch(() => signal.aborted ? undefined : this.#drop(old));
    }
    signal.throwIfAborted();
    this.#abandoned = false;
    this.#client ??= await this.#connect(call);
    return this.#client;
  }

  async #connect(call: Call): Promise<Client> {
    const { signal, timeout } = this.#limits(call), { place, scrub } = fillIn(this.config, call.secrets, this.env);
    this.#scrub = scrub;
    this.#tools = [];
    const spawn = async (program: Program) => {
      this.#program = await this.spawn!(program);
      return this.#program;
    };
    const client = await connect(place, { signal, timeoutMs: timeout, spawn: this.spawn && spawn });
    client.onclose = () => {
      if (this.#client === client) this.#client = undefined;
    };
    client.onerror = ({ message }) => {
      // Otherwise a call whose answer was cut off would wait out its time.
      if (/stream disconnected|^SSE error/i.test(message)) this.#drop(client);
    };
    return client;
  }

  async #list(client: Client, call: Call, timeout = this.#limits(call).timeout): Promise<Tool[]> {
    const { tools } = await client.listTools(undefined, { signal: call.signal, timeout, cacheMode: "refresh" });
    this.#tools = tools;
    return tools;
  }

  async #drop(client: Client | undefined): Promise<void> {
    if (this.#client === client) this.#client = undefined;
    await client?.close().catch(() => {});
  }

  #limits({ signal }: Call): { signal: AbortSignal; timeout: number } {
    return { signal, timeout: this.config.timeoutSeconds * 1000 };
  }

  /** Before anything is cut short, since half a key would not be recognized. */
  #hide(text: string, { secrets }: Call): string {
    return secrets.scrub(this.#scrub(text));
  }

  #explain(error: unknown, call: Call, connected: boolean): LambkinError {
    const { name, timeoutSeconds } = this.config;
    const stderr = this.#hide(this.#program?.stderr ?? "", call).replace(/^\s+at .*$/gm, "").replace(/\s+/g, " ")
      .trim();
    const cause = () => {
      if (isTimeout(error)) return `gave no answer in ${timeoutSeconds} s ("timeoutSeconds" in its config)`;
      if (hasStatus(error, 401, 403)) return `refused us with HTTP ${statusOf(error)}. Check the key in its "headers"`;
      if (stderr || /connection closed/i.test(messageOf(error))) return connected ? "stopped" : "stopped as it started";
      return `${connected ? "failed" : "cannot be reached"}: ${oneLine(this.#hide(messageOf(error), call), 300)}`;
    };
    const next = connected ? " The call may have happened; the next one connects afresh." : "";
    const said = stderr && ` Its last words: ${stderr.slice(-STDERR_CHARS).toWellFormed()}`;
    const code = isTimeout(error) ? "mcp_timeout" : "mcp_failed";
    return new LambkinError(code, `The MCP server ${name} ${cause()}.${next}${said}`);
  }
}
