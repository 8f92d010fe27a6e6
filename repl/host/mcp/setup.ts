/** What Deno adds to an MCP config: its file, an editor's variables, programs, and sign-in. */
import { homedir } from "node:os";
import { basename, dirname, resolve, sep } from "node:path";
import { parseEnv } from "node:util";
import type { McpOptions } from "../../../core/capabilities/mcp/config.ts";
import type { AgentOptions } from "../../../core/options.ts";
import { LambkinError, messageOf, systemCause } from "../../../memory/errors.ts";
import { toText } from "../../../memory/store.ts";
import { shellWord } from "../programs.ts";

const STRING = String.raw`("(?:[^"\\]|\\.)*")`;

export function mcpSetup(given: AgentOptions["mcpConfig"]): { config: unknown; options: McpOptions } {
  if (given === undefined) return { config: undefined, options: {} };
  const source = typeof given === "string" ? given : undefined;
  const folder = dirname(resolve(source ?? "mcp.json"));
  const workspaceFolder = /^\.(vscode|cursor)$/.test(basename(folder)) ? dirname(folder) : Deno.cwd();
  const options: McpOptions = {
    source,
    env: (name) => Deno.env.get(name),
    variables: {
      workspaceFolder,
      workspaceFolderBasename: basename(workspaceFolder),
      userHome: homedir(),
      pathSeparator: sep,
      "/": sep,
    },
    readEnvFile: (path) => parseEnv(read(resolve(workspaceFolder, path), '"envFile"')) as Record<string, string>,
    spawn: async (program) => new (await import("./program.ts")).ProgramConnection(program),
    loginAdvice: (server, scope) => `The user can sign in with \`${mcpLoginCommand(server, source, scope)}\`.`,
  };
  return { config: source === undefined ? given : readMcpConfig(source), options };
}

export function mcpLoginCommand(server: string, source: string | undefined, scope?: string): string {
  const words = [server, ...scope ? ["--scope", scope] : [], ...source ? ["--mcp-config", source] : []];
  return `lambkin mcp login ${words.map(shellWord).join(" ")}`;
}

function read(path: string, setting: string): string {
  try {
    return toText(Deno.readFileSync(path));
  } catch (error) {
    throw new LambkinError("bad_config", `Cannot read ${path}: ${systemCause(error)}. Check ${setting}.`);
  }
}

/** Editors allow comments and trailing commas in this file, so it often has them. */
function readMcpConfig(path: string): unknown {
  const text = read(path, "--mcp-config (mcpConfig)");
  const without = (text: string, pattern: RegExp) =>
    text.replace(new RegExp(`${STRING}|${pattern.source}`, "g"), (found, string) => string ?? found.replace(/./g, " "));
  try {
    return JSON.parse(without(without(text, /\/\/.*|\/\*[^]*?\*\//), /,(?=\s*[\]}])/));
  } catch (error) {
    // The parser's own message may quote the file, which may hold keys.
    const line = /line (\d+)/.exec(messageOf(error))?.[1];
    throw new LambkinError("bad_config", `${path} is not valid JSON${line ? ` at line ${line}` : ""}. Mend it.`);
  }
}
