/** The arguments of a skill that is called without a model: read from words, and written as code. */
import { parseJson } from "../../../memory/json.ts";
import { LambkinError, messageOf } from "../../../memory/errors.ts";

/** A word from a command line or a form: JSON if it reads back the same (50, true, [1, 2]; not 1.10), else a string. */
export function readArgument(word: string): unknown {
  const value = parseJson(word);
  if (typeof value !== "object" || value === null) return JSON.stringify(value) === word ? value : word;
  // Within a list or an object, spacing and the order of keys are free, but no digit of a whole number may be lost.
  const numbers = word.replace(/"(?:[^"\\]|\\.)*"/g, "").match(/(?<![\d.])\d{16,}(?![\d.])/g) ?? [];
  return numbers.every((digits) => String(Number(digits)) === digits) ? value : word;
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
