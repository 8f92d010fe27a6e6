import { LambkinError, messageOf, systemCause } from "../../../memory/errors.ts";
import { toText } from "../../../memory/store.ts";

const STRING = String.raw`("(?:[^"\\]|\\.)*")`;

/** Editors allow comments and trailing commas in this file, so it often has them. */
export function readMcpConfig(path: string): unknown {
  let text: string;
  try {
    text = toText(Deno.readFileSync(path));
  } catch (error) {
    throw new LambkinError("bad_config", `Cannot read ${path}: ${systemCause(error)}. Check --mcp-config (mcpConfig).`);
  }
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
