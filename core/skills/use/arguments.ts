/** The arguments of a skill that is called without a model: read from words, and written as code. */
import { parseJson } from "../../../memory/json.ts";
import { LambkinError, messageOf } from "../../../memory/errors.ts";
import type { Parameter } from "../../../memory/skills/doc_and_params.ts";

/** A word from a command line or a form: JSON if it reads back the same (50, true, [1, 2]; not 1.10), else a string. */
export function readArgument(word: string): unknown {
  const value = parseJson(word);
  if (typeof value !== "object" || value === null) return JSON.stringify(value) === word ? value : word;
  // Within a list or an object, spacing and the order of keys are free, but no digit of a whole number may be lost.
  const numbers = word.replace(/"(?:[^"\\]|\\.)*"/g, "").match(/(?<![\d.])\d{16,}(?![\d.])/g) ?? [];
  return numbers.every((digits) => String(Number(digits)) === digits) ? value : word;
}

/**
 * The same for a known parameter. One that takes numbers gets 2.50 as a number, and refuses "4,50". Its type may be a
 * guess from one example, so what can be an id, such as 007 or A-12, stays text.
 */
function readArgumentFor(param: Pick<Parameter, "name" | "type"> | undefined, word: string): unknown {
  const value = readArgument(word);
  if (/^(file|text|choice|date)$/.test(param?.type ?? "") && typeof value === "number") return word;
  if (param?.type !== "number" || typeof value !== "string") return value;
  if (/^[-+]?\d*\.\d+$/.test(word.trim())) return Number(word);
  if (!/^[-+]?[\d.]+,[\d.,]+$/.test(word.trim())) return value;
  throw new LambkinError("usage", `${param.name} takes a number such as 1234.5, not ${JSON.stringify(word)}.`);
}

export function readArguments(words: string[], params: Parameter[]): unknown[] {
  return words.map((word, index) => readArgumentFor(params[index] ?? params.find(({ rest }) => rest), word));
}

function literal(value: unknown): string {
  if (value instanceof Uint8Array) return `new Uint8Array([${value}])`;
  if (typeof value === "number" || value === undefined) return String(value);
  const json = JSON.stringify(value);
  if (json === undefined) throw new TypeError(`one is a ${typeof value}`);
  // In code, unlike in JSON, this key would set the prototype.
  return json.includes('"__proto__"') ? `JSON.parse(${JSON.stringify(json)})` : json;
}

export function codeOfCall(name: string, args: unknown[]): string {
  try {
    return `${name}(${args.map(literal).join(", ")})`;
  } catch (error) {
    throw new LambkinError("usage", `The arguments of ${name} cross as JSON, but ${messageOf(error).split("\n")[0]}.`);
  }
}
