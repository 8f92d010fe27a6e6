/** One server, kept connected. A connection that fails is dropped, and the next call makes a new one. */
import {
  type CallToolResult,
  type Client,
  InsufficientScopeError,
  ProtocolError,
  type Tool,
  UnauthorizedError,
} from "@modelcontextprotocol/client";
import { LambkinError, messageOf } from "../../../memory/errors.ts";
import { createQueue } from "../../../memory/queue.ts";
import type { Call } from "../../capability.ts";
import { type Scrub, scrubDeep } from "../../grants/scrub.ts";
import { clip, oneLine } from "../../../memory/text.ts";
import { unanswered } from "../unanswered.ts";
import type { McpOptions, Program, ProgramTransport, ServerConfig } from "./config.ts";
import { connect, hasStatus, isTimeout, statusOf } from "./connect.ts";
import { credentialsFor, hasKeyHeader } from "./credentials.ts";
import { fillIn } from "./keys.ts";
import { identifierOf, memberOf, named } from "./names.ts";
import { errorText, showPictures, toolValue } from "./result.ts";
import { signatureOf } from "./signature.ts";

/** How long a server that was left in the middle of a call has to show that it still answers. */
const CHECK_MS = 2000;
const CAUSE_CHARS = 2000;
const INSTRUCTIONS_CHARS = 2000;
const USAGE_CHARS = 600;
const STDERR_CHARS = 400;

export class Server {
  readonly #opening = createQueue();
  #client: Client | undefined;
  #program: ProgramTransport | undefined;
  #tools: Tool[] = [];
  #scrub: Scrub = (text) => text;
  /** Whether a call was cancelled, which may have left the server stuck. */
  #abandoned = false;
  #instructionsShown = false;

  constructor(
    private readonly config: ServerConfig,
    private readonly options: McpOptions,
  ) {}

  /** What the connected server says about using it, marked as its own words. It is empty if it says nothing. */
  instructions(call: Call): string {
    const text = this.#client?.getInstructions()?.trim();
    this.#instructionsShown ||= call.evaluation.byModel;
    return text ? `The MCP server ${this.config.name} says: ${clip(this.#hide(text, call), INSTRUCTIONS_CHARS)}` : "";
  }

  /** Lists the tools as they are now. */
  async tools(call: Call): Promise<Tool[]> {
    return scrubDeep(await this.#use(call, (client) => this.#list(client, call)), this.#scrub) as Tool[];
  }

  async call(name: string, args: Record<string, unknown>, call: Call): Promise<unknown> {
    const result = await this.#callTool(name, args, call);
    if (call.evaluation.byModel) await showPictures(result, `${this.config.name}.${name}`, call);
    return scrubDeep(toolValue(result), this.#scrub);
  }

  #callTool(name: string, args: Record<string, unknown>, call: Call): Promise<CallToolResult> {
    const server = `mcp.${identifierOf(this.config.name)}`;
    return this.#use(call, async (client) => {
      const instructions = call.evaluation.byModel && !this.#instructionsShown && this.instructions(call);
      if (instructions) call.note(instructions);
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
      // Given the definition, the SDK never sends a call again. Without its output schema, the SDK does not fail a call
      // that has run for answering in text.
      const toolDefinition = { ...tool, outputSchema: undefined };
      const options = { ...this.#limits(call), toolDefinition, resetTimeoutOnProgress: true, onprogress() {} };
      const result = await client.callTool({ name: tool.name, arguments: args }, options).catch((error) => {
        if (!(error instanceof ProtocolError)) {
          const isRefusal = error instanceof LambkinError || error instanceof UnauthorizedError ||
            error instanceof InsufficientScopeError || statusOf(error)! < 500;
          if (!isRefusal) unanswered(call).add(call);
          throw error;
        }
        const refusal = failure(error.message);
        // The definition may be out of date, so the next call lists the tools again.
        this.#tools = [];
        throw refusal;
      });
      if (result.isError) throw failure(errorText(result));
      return result;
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
      const hadSession = client === before && client?.transport?.sessionId !== undefined;
      await this.#drop(client);
      // A server that has forgotten our session refuses the request without acting on it.
      if (hadSession && hasStatus(error, 400, 404)) return await this.#use(call, work);
      throw this.#explain(error, call, client !== undefined);
    }
  }

  async #open(call: Call): Promise<Client> {
    const { signal } = call;
    const old = this.#client;
    if (old && this.#abandoned) {
      await this.#list(old, call, CHECK_MS).catch(() => signal.aborted ? undefined : this.#drop(old));
    }
    signal.throwIfAborted();
    this.#abandoned = false;
    this.#client ??= await this.#connect(call);
    return this.#client;
  }

  async #connect(call: Call): Promise<Client> {
    const { signal, timeout } = this.#limits(call);
    const { place, scrub } = fillIn(this.config, call.secrets, this.options);
    this.#scrub = scrub;
    this.#tools = [];
    const spawn = async (program: Program) => {
      this.#program = await this.options.spawn!(program);
      return this.#program;
    };
    const client = await connect(place, {
      signal,
      timeoutMs: timeout,
      spawn: this.options.spawn && spawn,
      ...credentialsFor(place, call.secrets),
    });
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
    const { name, timeoutSeconds, place } = this.config;
    const lacksScope = error instanceof InsufficientScopeError;
    if (lacksScope || error instanceof UnauthorizedError || hasStatus(error, 401) && !hasKeyHeader(place)) {
      const advice = this.options.loginAdvice?.(name, lacksScope ? error.requiredScope : undefined);
      const fault = lacksScope
        ? "wants more permissions than were given at sign-in"
        : "wants a sign-in or a key (HTTP 401)";
      const remedy = advice ? { kind: "commandLine" as const, text: advice } : undefined;
      return new LambkinError("mcp_failed", `The MCP server ${name} ${fault}.`, { remedy });
    }
    const stderr = this.#hide(this.#program?.stderr ?? "", call).replace(/^\s+at .*$/gm, "").replace(/\s+/g, " ")
      .trim();
    const cause = () => {
      if (isTimeout(error)) return `gave no answer in ${timeoutSeconds} s ("timeoutSeconds" in its config)`;
      if (hasStatus(error, 401, 403)) return `refused us with HTTP ${statusOf(error)}. Check the key in its "headers"`;
      if (stderr || /connection closed/i.test(messageOf(error))) return connected ? "stopped" : "stopped as it started";
      return `${connected ? "failed" : "cannot be reached"}: ${oneLine(this.#hide(messageOf(error), call), 300)}`;
    };
    const next = unanswered(call).has(call) ? " The call may have happened; the next one connects afresh." : "";
    const said = stderr && ` Its last output: ${stderr.slice(-STDERR_CHARS).toWellFormed()}`;
    const code = isTimeout(error) ? "mcp_timeout" : "mcp_failed";
    return new LambkinError(code, `The MCP server ${name} ${cause()}.${next}${said}`);
  }
}
