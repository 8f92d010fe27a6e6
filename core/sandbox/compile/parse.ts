/** Reads a snippet as models and people write it: perhaps fenced, perhaps TypeScript, perhaps ending in `{a: 1}`. */
import { type Comment, parse, type Pattern, type Program, type Statement } from "acorn";
import { LambkinError } from "../../../memory/errors.ts";
import { oneLine } from "../../../memory/text.ts";

export interface Snippet {
  /** Plain JavaScript, with every line where it was. Positions in `program` and `comments` refer to this. */
  source: string;
  program: Program;
  comments: Comment[];
}

interface ParseError extends SyntaxError {
  pos?: number;
  loc?: { line: number; column: number };
}

const BRACE_ON_NEW_LINE = /^(?=\{)|(?<!.|\n)\s+(?=\{)/gm;
const BRACE_AFTER_STATEMENT = /(?:^|[;}])[ \t]*(?=\{)/gm;
/** What `split("\n")` becomes when a model escapes it once too few in JSON. It can mean nothing else. */
const QUOTED_BREAKS = /^(["'])\n+\1/;

function parseScript(source: string): Snippet {
  const comments: Comment[] = [];
  const program = parse(source, {
    ecmaVersion: "latest",
    allowAwaitOutsideFunction: true,
    allowReturnOutsideFunction: true,
    allowImportExportEverywhere: true,
    onComment: comments,
  });
  return { source, program, comments };
}

/** Reads the text from `start` on as an object literal, if what stands before it is a whole program. */
function endingInObject(source: string, start: number): Snippet | undefined {
  try {
    parseScript(source.slice(0, start));
    return parseScript(`${source.slice(0, start)};(${source.slice(start).replace(/\};(\s*(\/\/.*\s*)?)$/, "}$1")}\n)`);
  } catch {
    return undefined;
  }
}

/** Each repair parses the whole again, so there are only a few. */
function parseJavaScript(source: string, repairsLeft = 20): Snippet {
  let snippet: Snippet;
  try {
    snippet = parseScript(source);
  } catch (error) {
    const at = (error as ParseError).pos ?? 0;
    const before = source.slice(0, at);
    const repaired = source.slice(at).replace(QUOTED_BREAKS, (text) => text.replaceAll("\n", "\\n\\\n"));
    if (repairsLeft && before + repaired !== source) return parseJavaScript(before + repaired, repairsLeft - 1);

    const braces = (pattern: RegExp) => [...before.matchAll(pattern)].slice(-4);
    for (const { 0: lead, index } of [...braces(BRACE_ON_NEW_LINE), ...braces(BRACE_AFTER_STATEMENT)]) {
      const object = endingInObject(source, index + lead.length);
      if (object) return object;
    }
    throw error;
  }
  const tail = snippet.program.body.findLast(({ type }) => type !== "EmptyStatement");
  return tail?.type === "BlockStatement" && endingInObject(source, tail.start) || snippet;
}

async function parseTypeScript(source: string): Promise<Snippet> {
  const { transform } = await import("sucrase");
  const options = { disableESTransforms: true, keepUnusedImports: true };
  return parseJavaScript(transform(source, { transforms: ["typescript"], ...options }).code);
}

/** Throws `syntax_error`, with the line. */
export async function parseSnippet(code: string): Promise<Snippet> {
  const source = code.replace(/^\uFEFF?#!.*/, "").replace(/^(\s*)```[\w-]*[ \t]*(?=\r?\n)/, "$1")
    .replace(/\n[ \t]*```\s*$/, "\n")
    // The bindings cannot carry half a surrogate pair, but an escape for it means the same.
    .replace(/\p{Surrogate}/gu, (half) => `\\u${half.charCodeAt(0).toString(16)}`);
  // `new Set<string>(a)` is also JavaScript, but nobody means those comparisons.
  const typed = /[\w$]<[\w$[\], |]+>\(/.test(source) && await parseTypeScript(source).catch(() => undefined);
  try {
    return typed || parseJavaScript(source);
  } catch (first) {
    let error = first as ParseError;
    try {
      return await parseTypeScript(source);
    } catch (second) {
      // The reader that came further has found the real mistake.
      if (((second as ParseError).loc?.line ?? 0) > (error.loc?.line ?? 0)) error = second as ParseError;
    }
    throw syntaxError(source, error);
  }
}

function syntaxError(source: string, { message, pos = -1, loc }: ParseError): LambkinError {
  const { line = 1, column = 0 } = loc ?? {};
  const written = source.split(/\r\n|[\r\n]/)[line - 1] ?? "";
  const near = oneLine(written.slice(Math.max(0, column - 80)), 160);
  const isAtEnd = pos >= source.trimEnd().length;
  const cause = isAtEnd ? "Unexpected end of input" : message.replace(/ \(\d+:\d+\)$/, "");
  let hint = "";
  if (cause.startsWith("Unterminated string")) hint = " For text with line breaks, use `backticks`.";
  if (written.slice(0, column).trimEnd().endsWith("await")) hint = " A function that uses `await` must be `async`.";
  const text = `SyntaxError: ${cause} (line ${line}: ${near})${hint}`;
  const incomplete = isAtEnd || /^Unterminated (template|comment)/.test(message);
  return Object.assign(new LambkinError("syntax_error", text, { line }), { incomplete });
}

/** Whether a snippet does not parse only because it breaks off, so that more lines could complete it. */
export function isIncomplete(code: string): Promise<boolean> {
  return parseSnippet(code).then(() => false, (error) => Boolean(error.incomplete));
}

/** The names that a binding pattern declares. */
export function boundNames(pattern: Pattern | null): string[] {
  switch (pattern?.type) {
    case "Identifier":
      return [pattern.name];
    case "ObjectPattern":
      return pattern.properties.flatMap((part) => boundNames(part.type === "RestElement" ? part : part.value));
    case "ArrayPattern":
      return pattern.elements.flatMap(boundNames);
    case "RestElement":
      return boundNames(pattern.argument);
    case "AssignmentPattern":
      return boundNames(pattern.left);
    default:
      return [];
  }
}

/** A top-level statement without the `export` before it. */
export function unexported(node: Program["body"][number]): Program["body"][number] {
  const inner = node.type === "ExportNamedDeclaration" || node.type === "ExportDefaultDeclaration"
    ? node.declaration
    : undefined;
  return inner?.type.endsWith("Declaration") && (!("id" in inner) || inner.id) ? inner as Statement : node;
}

/** The functions and classes that a snippet defines at its top level, each as a statement of its own. */
export function definitionsOf({ source, program, comments }: Snippet): { name: string; source: string }[] {
  const found = program.body.flatMap((statement) => {
    const node = unexported(statement);
    const doc = comments.findLast(({ end }) => end <= statement.start);
    const lead = doc && !source.slice(doc.end, statement.start).trim() ? source.slice(doc.start, doc.end) + "\n" : "";
    if (node.type === "FunctionDeclaration" || node.type === "ClassDeclaration") {
      const text = lead + source.slice(node.start, node.end);
      return [{ name: node.id.name, source: text, risky: node.type === "ClassDeclaration" }];
    }
    if (node.type !== "VariableDeclaration") return [];
    return node.declarations.flatMap(({ id, init, start, end }) =>
      id.type === "Identifier" && init && /Function|Class/.test(init.type)
        ? [{ name: id.name, source: `${lead}var ${source.slice(start, end)};`, risky: init.type === "ClassExpression" }]
        : []
    );
  });
  // Defining a class runs code, which may throw, so classes come last.
  return found.sort((a, b) => Number(a.risky) - Number(b.risky));
}
