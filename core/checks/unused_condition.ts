/** Finds a part of the question that the code has left out. */
import type { EvalRun } from "./results.ts";
import { countOf, type Shape } from "./shape.ts";
import { sourcesIn } from "./sources.ts";

const MOST_KINDS = 12;
/** With these, a kind that is named may be one to count in, or to leave out. */
const NO_CONDITION = /\b(includ|exclud|except|without|even\b|too\b|not\b)|n't\b/i;
const ONE_FIGURE = /^(\[ \{ [^:]+: )?-?[\d.]+( \} \])?$/;
const SUPERLATIVE = /\bthe (most|least|fewest|(busi|heavi|high|low|larg|bigg|small|long|short|cheap|common)est)\b/i;
const COMPARES = /order by|group ?by|max|min|sort|[^=]>|<|\]\s*(=[^=]|\+)|\.set\(/i;

const wordsOf = (prompt: string) => sourcesIn(prompt).reduce((text, source) => text.replaceAll(source, ""), prompt);
const codeOf = (runs: EvalRun[]) => runs.map(({ code }) => code.replace(/^\s*\/\/.*/gm, "")).join("\n");

/** A word such as "most", where the last output is a single figure or row and no code has compared it with another. */
export function unrankedSuperlative(prompt: string, runs: EvalRun[]): string | undefined {
  const { output, code } = runs.at(-1)!;
  const isSingle = ONE_FIGURE.test(output) || /^\[ \{[^{]*\} \]$/.test(output) && /\bsum\(|\bcount\(/i.test(code);
  const last = codeOf(runs.slice(-1));
  // Without a condition, a figure such as the number of rows is only a first look.
  const picksOne = /\bwhere\b|\.filter\(/i.test(last) && !COMPARES.test(codeOf(runs));
  const hasOneGroup = /group by[^`"']*limit ([2-9]|\d\d)/i.test(last.replace(/"(\w+)"/g, "$1"));
  const [phrase, word] = isSingle && (picksOne || hasOneGroup) && SUPERLATIVE.exec(wordsOf(prompt)) || [];
  // The word may be a value, as a ticket's priority is "Highest".
  return phrase && !new RegExp(`["']${word}["']`, "i").test(last) ? phrase : undefined;
}

/**
 * A kind of row that the question names, as "refunds" names the status "Refund", and that no code has picked. It is
 * sought only where the last output is a single figure, since a longer one may well show every kind.
 */
export function unusedCondition(prompt: string, runs: EvalRun[]): { column: Shape; value: string } | undefined {
  if (!ONE_FIGURE.test(runs.at(-1)!.output)) return undefined;
  const words = wordsOf(prompt);
  if (NO_CONDITION.test(words)) return undefined;
  const code = codeOf(runs);
  const holds = (text: string, word: string, ending = "") =>
    new RegExp(`(?<!\\p{L})${RegExp.escape(word)}${ending}(?!\\p{L})`, "iu").test(text);
  for (const column of columnsOf(runs)) {
    const values = [...column.values ?? []].map((value) => String(value).trim());
    const areKinds = values.length > 1 && values.length <= MOST_KINDS &&
      values.length * 2 <= countOf([column], "texts");
    if (!areKinds || holds(code, column.name!)) continue;
    const value = values.find((value) => /^\p{L}{4}/u.test(value) && holds(words, value, "(s|e?d|ing)?"));
    if (value && !holds(code, value)) return { column, value };
  }
}

/** A column of numbers that the question asks for, as in "how many hours", where the code has only counted rows. */
export function uncountedColumn(prompt: string, runs: EvalRun[]): string | undefined {
  const asked = /\bhow (?:many|much) (\p{L}+)/iu.exec(prompt)?.[1].toLowerCase();
  const code = codeOf(runs).toLowerCase();
  if (!asked || !ONE_FIGURE.test(runs.at(-1)!.output) || code.includes(asked)) return undefined;
  if (!/\)\.length\b|\bcount\(/.test(codeOf(runs.slice(-1)))) return undefined;
  return columnsOf(runs).find((column) => column.name!.toLowerCase() === asked && countOf([column], "numbers"))?.name;
}

function columnsOf(runs: EvalRun[]): Shape[] {
  const tables = runs.flatMap(({ results }) => results).filter(({ name }) => name !== "sql");
  return tables.flatMap(({ shape }) => [...shape?.items?.fields?.values() ?? []]);
}
