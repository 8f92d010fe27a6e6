/** Reads what a skill says of itself. This needs the parser, so it loads only for a file that the cache does not know. */
import { type AnyNode, type Comment, type Function, parse, type Pattern, type Program, tokenizer } from "acorn";
import { messageOf } from "../errors.ts";
import { fingerprint } from "../hash.ts";
import { isRecord } from "../json.ts";
import { wordsOf } from "../search.ts";
import type { Skill } from "./skill_file.ts";

export interface Parameter {
  /** A destructured one is called `options` or `list`. */
  name: string;
  /** As it is written, without its default. */
  source: string;
  /** The source of its default. */
  initial?: string;
  optional: boolean;
  rest: boolean;
  /** It looks like a file's path. */
  path: boolean;
  /** What it takes, as far as its `@param` tag, its default, its name or the skill's examples tell. */
  type?: "file" | "number" | "date" | "choice" | "boolean" | "text";
  choices?: string[];
  doc?: string;
}

export interface Description {
  /** The doc comment without its stars, or a procedure's first paragraph. */
  doc: string;
  /** The doc's first paragraph, on one line. */
  summary: string;
  params: Parameter[];
  /** The shape of its result, by its first example or its `@returns` tag: `{total, rows: [{name}]}`. */
  returns?: string;
  /** Equal for skills that differ only in names, comments and layout. */
  shape?: string;
  /** Why it cannot load. */
  problem?: string;
}

const DOC_CHARS = 1100;
const SUMMARY_CHARS = 1024;
const SHOWN_KEYS = 6;
/** The last words of names that stand for a file, as search stems them. */
const PATH_STEMS = /^(fil|path|filenam|filepath|pathnam)$/;

export function parseModule(code: string): { program: Program; comments: Comment[] } {
  const comments: Comment[] = [];
  return { program: parse(code, { ecmaVersion: "latest", sourceType: "module", onComment: comments }), comments };
}

/** The `/** … *\/` comment that stands right before a position, perhaps with line comments between. */
export function docBefore(code: string, comments: Comment[], position: number): Comment | undefined {
  const comment = comments.findLast(({ end }) => end <= position);
  if (!comment || code.slice(comment.end, position).trim()) return undefined;
  if (comment.type === "Line") return docBefore(code, comments, comment.start);
  return /^\*.*[^*\s]/s.test(comment.value) ? comment : undefined;
}

export function describe(
  { name, kind, code, examples = [] }: Pick<Skill, "name" | "kind" | "code"> & Partial<Skill>,
): Description {
  if (kind === "procedure") {
    const doc = code.replace(/^---\n.*?\n---\n/s, "").replace(/^#+ /gm, "").trim();
    return { doc: doc.slice(0, DOC_CHARS), summary: summaryOf(doc), params: [], shape: fingerprint(code) };
  }
  try {
    const { program, comments } = parseModule(code);
    const main = exported(program, "default") ?? exported(program, name);
    if (!main) throw new Error(`It exports no function. Write \`export default function ${name}\`.`);
    const comment = docBefore(code, comments, main.statement.start) ?? docBefore(code, comments, program.body[0].start);
    const doc = comment?.value.replace(/^[ \t]*\*+ ?/gm, "").trim() ?? "";
    const params = "params" in main.value ? (main.value as Function).params : [];
    return {
      doc,
      summary: summaryOf(doc),
      params: params.map((pattern, index) => parameterOf(pattern, { code, doc, example: examples[0]?.args[index] })),
      returns: examples[0]?.value === undefined
        ? /@returns?\s+\{(.*)\}/.exec(doc)?.[1]
        : outline(examples[0].value, code),
      shape: shapeOf(code),
    };
  } catch (error) {
    return { doc: "", summary: "", params: [], problem: messageOf(error) };
  }
}

/** Keys that are not in the code are data, such as the names in a tally, and are left out. */
function outline(value: unknown, code: string, depth = 2): string {
  if (Array.isArray(value)) return `[${value.length && depth ? outline(value[0], code, depth) : ""}]`;
  if (!isRecord(value)) return value === null ? "null" : typeof value;
  const keys = Object.keys(value);
  if (!depth || !keys.every((key) => code.includes(key))) return "{…}";
  const fields = keys.slice(0, SHOWN_KEYS).map((key) =>
    typeof value[key] === "object" && value[key] ? `${key}: ${outline(value[key], code, depth - 1)}` : key
  );
  return `{${fields.join(", ")}${keys.length > SHOWN_KEYS ? ", …" : ""}}`;
}

function summaryOf(doc: string): string {
  const [first] = doc.split(/\n\s*\n|(?:^|\s)@(?:param|returns?|example|throws)\b/);
  return first.replace(/\s+/g, " ").trim().slice(0, SUMMARY_CHARS);
}

/** What a module exports under a name, with the statement that defines it. */
function exported({ body }: Program, wanted: string): { statement: AnyNode; value: AnyNode } | undefined {
  function declared(name: string, among: Program["body"]) {
    for (const statement of among) {
      const node = "declaration" in statement ? statement.declaration : statement;
      const value = node?.type === "VariableDeclaration"
        ? node.declarations.find(({ id }) => id.type === "Identifier" && id.name === name)?.init
        : node?.type === "FunctionDeclaration" && node.id?.name === name && node;
      if (value) return { statement, value };
    }
  }
  for (const statement of body) {
    if (statement.type === "ExportDefaultDeclaration" && wanted === "default") {
      const value = statement.declaration;
      return value.type === "Identifier" ? declared(value.name, body) : { statement, value };
    }
    if (statement.type !== "ExportNamedDeclaration") continue;
    const { local } = statement.specifiers.find(({ exported }) => "name" in exported && exported.name === wanted) ?? {};
    const found = local?.type === "Identifier" ? declared(local.name, body) : declared(wanted, [statement]);
    if (found) return found;
  }
}

function parameterOf(
  pattern: Pattern,
  { code, doc, example }: { code: string; doc: string; example: unknown },
): Parameter {
  const text = ({ start, end }: AnyNode) => code.slice(start, end).replace(/\s+/g, " ");
  const rest = pattern.type === "RestElement";
  const initial = "right" in pattern ? text(pattern.right) : undefined;
  const target = targetOf(pattern);
  const name = parameterName(target);
  const word = name.replaceAll("$", "\\$");
  const tag = new RegExp(
    `@param\\s+(?:\\{([^@\\n]*?)\\}\\s*)?(\\[)?${word}(?![\\w.])(?:[^\\]\\n]*\\])?[ -]*([^@\\n]*)`,
  );
  const [, declared, bracket, meaning] = tag.exec(doc) ?? [];
  const isRead = new RegExp(`\\bfs\\s*\\.(read|bytes|lines|table)\\(\\s*${word}\\s*[,)]`).test(code);
  const path = isRead || PATH_STEMS.test(wordsOf(name.replace(/(?=[A-Z])/g, " ")).at(-1) ?? "");
  const optional = rest || initial !== undefined || bracket !== undefined;
  const sample = "right" in pattern && pattern.right.type === "Literal" ? pattern.right.value ?? example : example;
  const typed = target.type === "Identifier" && typeOf({ name, path, declared, sample });
  return { name, source: text(target), initial, optional, rest, path, ...typed, doc: meaning?.trim() || undefined };
}

/** `declared` is the type in its `@param` tag, and `sample` a value that it has had. */
function typeOf(
  { name, path, declared = "", sample }: { name: string; path: boolean; declared?: string; sample: unknown },
): Pick<Parameter, "type" | "choices"> {
  const options = declared.replace(/^\(|\)$/g, "").split("|").map((one) => /^\s*(["'])(.*)\1\s*$/.exec(one)?.[2]);
  if (options.every((option) => option !== undefined)) return { type: "choice", choices: options };
  const type = declared.toLowerCase() || typeof sample;
  if (type === "number" || type === "boolean" || type === "date") return { type };
  if (path) return { type: "file" };
  if (type !== "string" && type !== "undefined") return {};
  const isDate = sample === undefined ? /^date$|[a-z]Date$/.test(name) : /^\d{4}-\d\d-\d\d$/.test(String(sample));
  return isDate ? { type: "date" } : type === "string" ? { type: "text" } : {};
}

/** A parameter without its dots or its default. */
function targetOf(pattern: Pattern): Pattern {
  if (pattern.type === "RestElement") return pattern.argument;
  return pattern.type === "AssignmentPattern" ? pattern.left : pattern;
}

function parameterName(target: Pattern): string {
  if (target.type === "Identifier") return target.name;
  return target.type === "ArrayPattern" ? "list" : "options";
}

/** The module's tokens, with each variable numbered in order of appearance. What comes from `host` keeps its name. */
function shapeOf(code: string): string {
  const numbers = new Map<string, number>();
  const builtIns = /const \{([^}]*)\} = host;/.exec(code)?.[1] ?? "";
  let shape = builtIns;
  let previous = "";
  for (const { type, start, end } of tokenizer(code, { ecmaVersion: "latest", sourceType: "module" })) {
    const text = code.slice(start, end);
    const variable = type.label === "name" && !previous.endsWith(".") && code[end] !== ":";
    if (variable && !numbers.has(text)) numbers.set(text, numbers.size);
    if (text !== ";") shape += ` ${variable ? `#${numbers.get(text)}` : text}`;
    previous = text;
  }
  return fingerprint(shape);
}
