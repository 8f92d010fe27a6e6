/** Turns what QuickJS says about an error into what a model can act on. */
import { clip, oneLine } from "../text.ts";
import type { Ending } from "./protocol.ts";
import type { Scripts } from "./rewrite.ts";

const FILES = "Use `await fs.read(path)` and `await fs.write(path, data)`; there is no Node or Deno API here.";
const NO_PAGE = "There is no DOM in the sandbox. Use `await web.read(url)` for a page's text.";

const INSTEAD = new Map([
  ["require", `${FILES} Load a library with \`await import(url)\`.`],
  ["Deno", FILES],
  ["__dirname", "Relative paths start in the user's folder."],
  ["process", 'There is no process. Use console.log for output and `secret("NAME")` for a key.'],
  ["module", "Nothing needs exporting: what you declare stays defined."],
  ["exports", "Nothing needs exporting: what you declare stays defined."],
  ["Buffer", "Use Uint8Array, TextEncoder, btoa and atob."],
  ["document", NO_PAGE],
  ["window", "Use globalThis."],
  ["DOMParser", NO_PAGE],
  ["XMLHttpRequest", "Use `await fetch(url)`."],
  ["print", "Use console.log, or end with the value."],
  ["prompt", "Use `await ask(question)`."],
  ["localStorage", "Variables stay defined between evals; use one."],
]);

/** An eval as it was written and as it ran. */
export interface Source {
  code: string;
  scripts: Scripts;
}

/** The expression that ends just before a position in a script, such as `rows[0].sum`. */
function expressionBefore(script: string, line: number, column: number): string | undefined {
  const before = untraced((script.split("\n")[line - 1] ?? "").slice(Math.max(0, column - 300), column - 1));
  return /[\w$]+(?:\??\.[\w$]+|\[[^[\]]*\])*$/.exec(before)?.[0];
}

/** A script's text without the marks of tracing and of `import`. */
export function untraced(text: string): string {
  return text.replace(/\$lambkin\.(?:call|pass)\("[^"]+",([^)]+)\)/g, "$1").replaceAll("$lambkin.import", "import");
}

export async function explain(
  { text, stack = "" }: Ending,
  evalId: number,
  sourceOf: (id: number) => Promise<Source | undefined>,
): Promise<string> {
  const frames = [...stack.matchAll(/at (?:(\S+) \()?eval-(\d+)(f?):(\d+):(\d+)/g)].map((
    [, name, id, hoisted, ...at],
  ) => (
    { name, id: Number(id), hoisted, line: Number(at[0]), column: Number(at[1]) }
  ));
  const places: string[] = [];
  let message = clip(text, 2000),
    hint = INSTEAD.get(/^ReferenceError: '?([\w$]+)'? is not defined/.exec(text)?.[1] ?? "");

  // The place where it happened, and the line of this snippet that led there.
  for (const frame of new Set([frames[0], frames.find(({ id }) => id === evalId)])) {
    const source = frame && await sourceOf(frame.id);
    if (!source) continue;
    const { code, scripts } = source;
    if (frame === frames[0] && /^TypeError: (not a (function|constructor)|value is not iterable)$/.test(text)) {
      const callee = expressionBefore(frame.hoisted ? scripts.functions : scripts.body, frame.line, frame.column);
      if (callee && text.endsWith("function")) message = `TypeError: ${callee} is not a function`;
      if (/^(host\.)?fs\./.test(callee ?? "")) hint = FILES;
      else if (/(?<!await\s+)\b(fs\.\w+|fetch|web\.read|exec|llm|\w+\.(json|text))\(/.test(code)) {
        hint = "Host functions return promises: is an `await` missing?";
      }
    }
    const where = frame.id === evalId
      ? ""
      : ` of the earlier eval that defined ${frame.name?.replace(/^<.*/, "") || "it"}`;
    places.push(`line ${frame.line}${where}: ${oneLine(code.split("\n")[frame.line - 1] ?? "", 120)}`);
  }
  if (text === "InternalError: stack overflow") hint = "The recursion is endless, or too deep: use a loop.";
  return message + (places.length ? ` (${places.join("; from ")})` : "") + (hint ? ` ${hint}` : "");
}
