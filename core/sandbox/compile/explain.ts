/** Turns what QuickJS says about an error into what a model can act on. */
import { type AnyNode, parse } from "acorn";
import { simple } from "acorn-walk";
import type { Session } from "../../../memory/transcript/session.ts";
import { clip, oneLine } from "../../../memory/text.ts";
import { parseSnippet } from "./parse.ts";
import type { Ending } from "../protocol.ts";
import { rewrite } from "./rewrite.ts";

const FILES = "There is no Node or Deno API. `fs` is a global already: use `await fs.read(path)`, " +
  "or likewise fs.lines, fs.table, fs.write and fs.append.";
const NO_PAGE = "There is no DOM in the sandbox. Use `await web.read(url)` for a page's text.";

const UNAWAITED =
  /(?<!await\s+|return\s+|=>\s*|\.)\b(fs\.(read|table|list|bytes)|fetch|web\.read|exec|llm|\w+\.(json|text))\(/;

/** A field is read from a promise: that of the snippet's own async function, or one whose `await` comes too late. */
const FIELD_OF_PROMISE = /(?:async function (\w+)\([^]*?\b\1|await [\w.]+)\([^()]*\)\.(?!then|catch|finally)/;
/** That search is quadratic in the worst case. */
const HINTED_CHARS = 20_000;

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

interface Frame {
  name: string | undefined;
  evalId: number;
  script: "functions" | "body";
  /** Set if the frame is in a skill that the eval loaded. */
  skill: string | undefined;
  line: number;
  column: number;
}

function framesOf(stack: string): Frame[] {
  return Array.from(stack.matchAll(/at (?:(\S+) \()?eval-(\d+)(?:(f)|\/([^:]+))?:(\d+):(\d+)/g), (match) => ({
    name: match[1]?.startsWith("<") ? undefined : match[1],
    evalId: Number(match[2]),
    script: match[3] ? "functions" : "body",
    skill: match[4],
    line: Number(match[5]),
    column: Number(match[6]),
  }));
}

/** Rewritten text as it was written, without the marks of tracing and of `import`. */
function unmarked(text: string): string {
  return text.replace(/\$lambkin\.(?:call|pass)\("[^"]+",([^)]+)\)/g, "$1").replaceAll("$lambkin.import", "import");
}

/** What is called at a frame. QuickJS points at the call's parenthesis or, for a call in tail position, at `return`. */
function calleeAt(script: string, { line, column, skill }: Frame): string | undefined {
  const lines = script.split("\n");
  const before = lines.slice(0, line - 1).reduce((sum, { length }) => sum + length + 1, 0);
  // Columns count characters, not UTF-16 units.
  const at = before + [...lines[line - 1] ?? ""].slice(0, column - 1).join("").length;
  let callee: AnyNode | undefined;
  simple(parse(script, { ecmaVersion: "latest", sourceType: skill ? "module" : "script" }), {
    CallExpression(node) {
      if (node.callee.end <= at && at < (node.arguments[0]?.start ?? node.end)) callee ??= node.callee;
    },
    ReturnStatement({ start, argument }) {
      if (start === at && argument?.type === "CallExpression") callee ??= argument.callee;
    },
  });
  return callee && unmarked(script.slice(callee.start, callee.end)).replace(/\s+/g, " ").replace(/^.+(.{80})$/, "…$1");
}

/** The error's text, with the place where it happened, the line of this snippet that led there, and a hint. */
export async function explain(
  { text, stack = "" }: Ending,
  evalId: number,
  session: Session,
): Promise<{ text: string; what: string; line?: number }> {
  const frames = framesOf(stack);
  const [top] = frames;
  const places: string[] = [];
  let message = clip(text, 2000);
  let hint = INSTEAD.get(/^ReferenceError: '?([\w$]+)'? is not defined/.exec(text)?.[1] ?? "");
  if (text === "InternalError: stack overflow") hint = "The recursion is endless, or too deep: use a loop.";

  const own = frames.findLast((frame) => frame.evalId === evalId && !frame.skill);
  const elsewhere = own && (own.line !== top.line || top.evalId !== evalId || top.skill);
  for (const frame of elsewhere ? [top, own] : frames.slice(0, 1)) {
    await session.loadUntil((path) => path[0].id <= frame.evalId);
    const event = session.path.findLast(({ id }) => id === frame.evalId);
    if (event?.type !== "eval") continue;
    const skill = event.skills?.find(({ name }) => name === frame.skill);
    const code = skill?.source ?? event.code;
    if (frame === top && /^(TypeError|SyntaxError: unexpected token: .object)/.test(text)) {
      const script = skill?.source ?? rewrite(await parseSnippet(code), event.trace)[frame.script];
      const callee = text === "TypeError: not a function" && calleeAt(script, frame);
      if (callee) message = `TypeError: ${callee} is not a function`;
      if (code.length < HINTED_CHARS && FIELD_OF_PROMISE.test(code)) {
        hint = "That call returns a promise. Await it inside parentheses: `(await f()).field`.";
      }
      if (UNAWAITED.test(code)) hint = "Host functions return promises: is an `await` missing?";
      if (callee && /^(host\.)?fs\.[\w.]+$/.test(callee)) hint = FILES;
    }
    const earlier = frame.evalId === evalId ? "" : ` of the earlier eval that defined ${frame.name ?? "it"}`;
    const where = skill ? ` of the skill ${skill.name}` : earlier;
    places.push(`line ${frame.line}${where}: ${oneLine(code.split("\n")[frame.line - 1] ?? "", 120)}`);
  }
  const place = places.length && `(${places.join("; from ")})`;
  return {
    text: [message, place, hint].filter(Boolean).join(" "),
    what: message.replace(/^Error: /, ""),
    line: own?.line,
  };
}
