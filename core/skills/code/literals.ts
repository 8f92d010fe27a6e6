/** The values that are written out in code, and which of them would make it wrong on other input. */
import type { AnyNode, Program } from "acorn";
import { fullAncestor } from "acorn-walk";
import { parseSnippet } from "../../sandbox/compile/parse.ts";
import { mentions } from "../inputs/changes.ts";
import { MONTH } from "../inputs/profile.ts";
import { dotted } from "./free_names.ts";

export interface Literal {
  /** A number's digits, a string's content, or a regular expression's source. */
  text: string;
  kind: "number" | "string" | "template" | "pattern";
  start: number;
  end: number;
  /** It is a parameter's default, which a caller can see and change. */
  isDefault: boolean;
  /** It says how often a loop around a host call goes round. */
  isBound: boolean;
}

const MONTH_NAME = /\b(January|February|March|April|June|July|August|September|October|November|December)\b/g;
const HOST_CALL = /^(host\.)?(fetch|sql|exec|(fs|web|mcp|page)\..*)$/;

function callsHost(root: AnyNode): boolean {
  let found = false;
  fullAncestor(root, (node) => found ||= node.type === "CallExpression" && HOST_CALL.test(dotted(node.callee)));
  return found;
}

/** Whether a number is in a loop's test, or in the list or the length that a loop or a `map` goes through. */
function isLoopBound(ancestors: AnyNode[]): boolean {
  const isAbove = (node: AnyNode | null | undefined) => !!node && ancestors.includes(node);
  const inFunction = ancestors.slice(ancestors.findLastIndex(({ type }) => type.includes("Function")) + 1);
  return inFunction.some((node) => {
    if (node.type === "ForStatement" || node.type === "WhileStatement") {
      const compared = ancestors.at(-2);
      const isCounter = compared?.type === "BinaryExpression" && compared.left.type === "Identifier";
      return isAbove(node.test) && isCounter && callsHost(node.body);
    }
    if (node.type === "ForOfStatement") return node.right === ancestors.at(-2) && callsHost(node.body);
    if (node.type !== "CallExpression" || !node.arguments.some((arg) => /Function/.test(arg.type) && callsHost(arg))) {
      return false;
    }
    const list = node.callee.type === "MemberExpression" ? node.callee.object : undefined;
    return list?.type === "ArrayExpression" && isAbove(list) || dotted(node.callee) === "Array.from";
  });
}

export function literalsOf(program: Program): Literal[] {
  const literals: Literal[] = [];
  fullAncestor(program, (node, _, ancestors) => {
    const isDefault = ancestors.some((above) => above.type === "AssignmentPattern");
    const add = (text: string, kind: Literal["kind"], { start, end }: AnyNode) =>
      literals.push({ text, kind, start, end, isDefault, isBound: kind === "number" && isLoopBound(ancestors) });
    if (node.type === "TemplateLiteral") node.quasis.forEach((part) => add(part.value.cooked ?? "", "template", part));
    if (node.type !== "Literal") return;
    if (node.regex) add(node.regex.pattern, "pattern", node);
    else if (typeof node.value === "number") add(String(node.value), "number", node);
    else if (typeof node.value === "string") add(node.value, "string", node);
  });
  return literals;
}

/** A snippet as plain JavaScript, with its literals. One that does not parse has none. */
export async function readLiterals(code: string): Promise<{ source: string; literals: Literal[] }> {
  const snippet = await parseSnippet(code).catch(() => undefined);
  return { source: snippet?.source ?? code, literals: snippet ? literalsOf(snippet.program) : [] };
}

/** Finds the names of files and URLs where they stand whole: `a.csv` is in `./a.csv`, but not in `data.csv`. */
export function namePattern(names: string[]): RegExp {
  const whole = names.toSorted((a, b) => b.length - a.length)
    .map((name) => RegExp.escape(name) + (name.endsWith("/") ? "" : "(?![\\p{L}\\d_-]|\\.\\w)"));
  return new RegExp(`(?<![\\p{L}\\d_.-])(?:${whole.join("|") || "(?!)"})`, "gu");
}

/** Puts other names in a snippet's strings. They stay text, whatever characters they have. */
export async function replaceNames(code: string, renames: Map<string, string>): Promise<string> {
  let { source, literals } = await readLiterals(code);
  const pattern = namePattern([...renames.keys()]);
  for (const { text, kind, start, end } of literals.sort((a, b) => b.start - a.start)) {
    const changed = text.replace(pattern, (name) => renames.get(name)!);
    if (changed === text || kind === "pattern") continue;
    const json = JSON.stringify(changed);
    const written = kind === "template" ? json.slice(1, -1).replace(/`|\$(?=\{)/g, "\\$&") : json;
    source = source.slice(0, start) + written + source.slice(end);
  }
  return source;
}

export interface LiteralContext {
  prompt: string;
  /** What had been printed before the code was written. */
  printed: string;
  /** Texts that may be copied: column names, categories, and what earlier code had written itself. */
  known: Set<string>;
  /** The names of the files and URLs that are parameters. */
  inputs: string[];
}

/** People write 5,000 and 5000 alike. */
export const plainNumbers = (text: string): string => text.replace(/(?<=\d)[,_](?=\d{3}\b)/g, "");

/** Small and round numbers are in most code for reasons of its own. */
const isOrdinary = (number: number) =>
  Number.isInteger(number) && number <= 12 || /^(\d0*|0\.0*\d|24|60)$/.test(`${number}`);

function isCopied({ text, kind, isDefault }: Literal, { printed, known }: LiteralContext): boolean {
  if (isDefault || kind === "pattern" || known.has(text)) return false;
  if (kind === "number" ? isOrdinary(Number(text)) : !/^[\p{L}\d].+[\p{L}\d]$/u.test(text)) return false;
  const uses = [...printed.matchAll(new RegExp(`(?<![\\w.])${RegExp.escape(text)}(?![\\w]|\\.\\d)("?:)?`, "g"))];
  // A key is part of the format. So is a whole number or a word that many records have, such as a status.
  return uses.length > 0 && uses.length < 3 && (kind === "number" || uses.every(([, asKey]) => !asKey));
}

/** The parts of an input's name that change from one period to the next. */
function periodParts(name: string): string[] {
  const tail = name.replace(/^\w+:\/\/[^/]*/, "");
  return [...tail.match(/\d{2,}/g) ?? [], ...tail.match(MONTH) ?? []];
}

function warningAbout(literal: Literal, context: LiteralContext): string | undefined {
  const inputs = namePattern(context.inputs);
  const prompt = plainNumbers(context.prompt.replace(inputs, " "));
  const text = literal.text.replace(inputs, " ").trim();
  const shown = literal.kind === "number" ? text : JSON.stringify(text.slice(0, 60));
  const parts = literal.kind === "number" ? [] : context.inputs.flatMap(periodParts);
  const part = parts.find((part) => new RegExp(`(?<![a-z\\d])${part}(?![a-z\\d])`, "i").test(text));
  if (part) return `${shown} holds "${part}", as the input's name does, so it would stay the same for another input.`;
  if (!text || mentions(prompt.toLowerCase(), text.toLowerCase())) return undefined;
  if (literal.isBound && Number(text) > 1 && Number(text) < 50) {
    return `A loop around a host call is bounded by ${text}, which the question does not give.`;
  }
  const period = /(?<![\d.:])(19[89]\d|20[1-4]\d)([-/]\d\d)?(?!\d)/.exec(text.replace(/^\w+:\/\/\S*/, ""))?.[0];
  if (period && !prompt.includes(period)) return `${shown} has a date or a year that the question does not give.`;
  const month = text.match(MONTH_NAME);
  if (month?.length === 1 && text !== month[0] && !prompt.includes(month[0])) {
    return `${shown} names a month that the question does not give.`;
  }
  if (isCopied({ ...literal, text }, context)) return `${shown} seems to be copied from an earlier output.`;
}

/** A sentence for each literal that was right for one input, and may be wrong for the next. */
export function suspectLiterals(literals: Literal[], context: LiteralContext): string[] {
  return [...new Set(literals.flatMap((literal) => warningAbout(literal, context) ?? []))];
}

/** Whether a prompt holds a value, in any case, also as a plural. */
export function speaksOf(prompt: string, value: string): boolean {
  return [value, `${value}s`].some((word) => mentions(prompt.toLowerCase(), word.toLowerCase()));
}

/** A query has literals of its own. */
function valuesIn(literal: Literal): Pick<Literal, "text" | "kind">[] {
  if (!/\b(select|where)\b/i.test(literal.text)) return [literal];
  return Array.from(
    literal.text.matchAll(/'%?([^']*?)%?'|(?<![\w.])\d+(\.\d+)?/g),
    ([number, text]) => text === undefined ? { text: number, kind: "number" } : { text, kind: "string" },
  );
}

/** A sentence for each literal that came from the earlier question and is not in the new one. */
export function outdatedLiterals(literals: Literal[], before: string, now: string, known: Set<string>): string[] {
  const [earlier, later] = [before, now].map((prompt) => plainNumbers(prompt).toLowerCase());
  const outdated = literals.flatMap(valuesIn).filter(({ text, kind }) =>
    (kind === "number" ? Number(text) > 2 : /^[\p{L}\d].+[\p{L}\d]$/u.test(text)) && !known.has(text) &&
    speaksOf(earlier, text) && !later.includes(text.toLowerCase())
  );
  return [
    ...new Set(outdated.map(({ text }) => `${JSON.stringify(text)} is in the earlier question, but not in this one.`)),
  ];
}
