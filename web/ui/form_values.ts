/** How the words in a Run form become a skill's arguments. */
import { readNumber } from "../../core/capabilities/table/numbers.ts";
import { readArgument } from "../../core/skills/use/arguments.ts";
import type { Parameter } from "../../memory/skills/doc_and_params.ts";

export type Field = Parameter;

/** What the doc comment says, or else what the default shows. */
export function fieldType({ type, path, initial = "" }: Field): Field["type"] {
  if (type) return type;
  if (path || /^["'`]/.test(initial)) return "text";
  if (/^(true|false)$/.test(initial)) return "boolean";
  return /^-?[\d.]+$/.test(initial) ? "number" : undefined;
}

/** Takes "€20", "4,50" and "1 200". Where both decimal marks fit, as in "1,200", the reader's language decides. */
export function typedNumber(word: string): number | undefined {
  const reading = readNumber(word.trim());
  if (typeof reading !== "object") return reading;
  const [own, other] = 0.5.toLocaleString().includes(",") ? [",", "."] as const : [".", ","] as const;
  return reading[own] ?? reading[other];
}

/** A field of no known type gives a number for plain decimals, but not for "007" or more digits than a number holds. */
function fieldValue(field: Field, word: string): unknown {
  const type = fieldType(field);
  if (type === "number") return typedNumber(word);
  if (type === "boolean") return word === "true";
  if (type || field.choices) return word;
  return word.length < 16 && /^-?(0|[1-9]\d*)\.\d+$/.test(word) ? Number(word) : readArgument(word);
}

export const wordsIn = ({ rest }: Field, text: string): string[] => (rest ? text.split("\n") : [text]).filter(Boolean);

/** An empty field leaves its default to the skill. */
export function formArguments(fields: Field[], texts: string[]): unknown[] {
  const args = fields.flatMap((field, i) => {
    const isUnticked = fieldType(field) === "boolean" && !field.optional;
    const values = wordsIn(field, texts[i] || (isUnticked ? "false" : "")).map((word) => fieldValue(field, word));
    return field.rest ? values : [values[0]];
  });
  return args.slice(0, args.findLastIndex((arg) => arg !== undefined) + 1);
}
