/** Finds a kind of row that the question names, as "refunds" names the status "Refund", and that no code has picked. */
import type { EvalRun } from "./results.ts";
import { countOf, type Shape } from "./shape.ts";
import { sourcesIn } from "./sources.ts";

const MOST_KINDS = 12;
/** With these, a kind that is named may be one to count in, or to leave out. */
const NO_CONDITION = /\b(includ|exclud|except|without|even\b|too\b|not\b)|n't\b/i;
const ONE_FIGURE = /^(\[ \{ [^:]+: )?-?[\d.]+( \} \])?$/;

/** Only where the last output is a single figure, since a longer one may well show every kind. */
export function unusedCondition(prompt: string, runs: EvalRun[]): { column: Shape; value: string } | undefined {
  if (!ONE_FIGURE.test(runs.at(-1)!.output)) return undefined;
  const words = sourcesIn(prompt).reduce((text, source) => text.replaceAll(source, ""), prompt);
  if (NO_CONDITION.test(words)) return undefined;
  const code = runs.map(({ code }) => code.replace(/^\s*\/\/.*/gm, "")).join("\n");
  const holds = (text: string, word: string, ending = "") =>
    new RegExp(`(?<!\\p{L})${RegExp.escape(word)}${ending}(?!\\p{L})`, "iu").test(text);
  const tables = runs.flatMap(({ results }) => results).filter(({ name }) => name !== "sql");
  for (const column of tables.flatMap(({ shape }) => [...shape?.items?.fields?.values() ?? []])) {
    const values = [...column.values ?? []].map((value) => String(value).trim());
    const areKinds = values.length > 1 && values.length <= MOST_KINDS &&
      values.length * 2 <= countOf([column], "texts");
    if (!areKinds || holds(code, column.name!)) continue;
    const value = values.find((value) => /^\p{L}{4}/u.test(value) && holds(words, value, "(s|e?d|ing)?"));
    if (value && !holds(code, value)) return { column, value };
  }
}
