/** The usual `{"mcpServers": {…}}` object. Fields that only other programs know are left alone. */
import type { Transport } from "@modelcontextprotocol/client";
import { LambkinError } from "../../../memory/errors.ts";
import { isRecord } from "../../../memory/json.ts";

/** What a surface provides for reaching servers. */
export interface McpOptions {
  /** What messages call the config. */
  source?: string;
  env?(name: string): string | undefined;
  /** An editor's predefined variables, such as `workspaceFolder`. */
  variables?: Record<string, string>;
  readEnvFile?(path: string): Record<string, string>;
  /** Only Deno can run a server as a program. */
  spawn?(program: Program): Promise<ProgramTransport>;
  /** Words how this surface's user signs in to a server, if that is possible here. */
  loginAdvice?(server: string, scope?: string): string;
}

/** A server's process. `stderr` is the end of what it wrote there. */
export type ProgramTransport = Transport & { stderr: string };

export interface Program {
  command: string;
  args: string[];
  env: Record<string, string>;
  envFile?: string;
  cwd?: string;
}

export interface Endpoint {
  url: string;
  headers: Record<string, string>;
  /** The event-stream transport that came before streamable HTTP. */
  sse: boolean;
}

export interface ServerConfig {
  name: string;
  description: string;
  /** How long it may stay silent. */
  timeoutSeconds: number;
  place: Program | Endpoint;
  /** The values that VS Code would ask its user for. */
  inputs: Record<string, unknown>[];
}

/** `source` names the file or the option, for messages. These never quote a value, which may be a key. */
export function serversOf(config: unknown, source: string): ServerConfig[] {
  const servers = isRecord(config) ? config.mcpServers ?? config.servers : undefined;
  if (!isRecord(servers)) {
    const example = '{"mcpServers": {"NAME": {"command": "…", "args": []}}}';
    throw new LambkinError("bad_config", `${source} lists no MCP servers. It should look like ${example}.`);
  }
  const inputs = isRecord(config) && Array.isArray(config.inputs) ? config.inputs.filter(isRecord) : [];
  return Object.entries(servers).flatMap(([name, given]) => {
    const refuse = (fault: string) => new LambkinError("bad_config", `${source}: the server "${name}" ${fault}.`);
    if (!/[\p{L}\d]/u.test(name) || /\p{Cc}/u.test(name)) throw refuse("needs a name with a letter or a digit");
    if (!isRecord(given)) throw refuse('must be an object with a "command" or a "url"');
    if (given.disabled === true || given.enabled === false) return [];
    const { description, timeoutSeconds = 60 } = given;
    if (typeof timeoutSeconds !== "number" || !(timeoutSeconds > 0 && timeoutSeconds <= 1e6)) {
      throw refuse('needs a number above 0 for "timeoutSeconds"');
    }
    const place = placeOf(given, refuse);
    return [{ name, description: typeof description === "string" ? description : "", timeoutSeconds, place, inputs }];
  });
}

function placeOf(given: Record<string, unknown>, refuse: (fault: string) => Error): Program | Endpoint {
  const isPlain = (value: unknown) => ["string", "number", "boolean"].includes(typeof value);
  function texts(field: string): Record<string, string> {
    const value = given[field] ?? {};
    if (!isRecord(value) || !Object.values(value).every(isPlain)) throw refuse(`needs names and texts for "${field}"`);
    return mapValues(value, String);
  }
  const { command } = given;
  const args = given.args ?? [];
  const url = given.url ?? given.serverUrl ?? given.httpUrl;
  if (typeof url === "string" && url) return { url, headers: texts("headers"), sse: given.type === "sse" };
  if (typeof command !== "string" || !command) throw refuse('needs a "command" or a "url"');
  if (!Array.isArray(args) || !args.every(isPlain)) throw refuse('needs a list of texts for "args"');
  const path = (field: string) => typeof given[field] === "string" ? given[field] : undefined;
  return { command, args: args.map(String), env: texts("env"), envFile: path("envFile"), cwd: path("cwd") };
}

export function mapValues<T>(record: Record<string, T>, change: (value: T, name: string) => string) {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value, name)]));
}
