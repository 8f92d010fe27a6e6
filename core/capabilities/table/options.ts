import { LambkinError } from "../../../memory/errors.ts";
import { isRecord } from "../../../memory/json.ts";
import { quote } from "../arguments.ts";
import type { TableOptions } from "./report.ts";

const oneOf = (...choices: unknown[]) => (value: unknown) => choices.includes(value);
const isOrdinal = (value: unknown) => Number.isInteger(value) && Number(value) >= 1;

const RULES: Record<string, [expected: string, test: (value: unknown) => boolean]> = {
  sheet: ["a name, or a number from 1", (v) => typeof v === "string" || isOrdinal(v)],
  table: ["the name of one in an SQLite file", (v) => typeof v === "string"],
  header: ["its line number from 1, or false", (v) => typeof v === "boolean" || isOrdinal(v)],
  separator: ['such as ";" or "\\t"', (v) => typeof v === "string" && /^[^"\r\n]{1,4}$/.test(v)],
  encoding: ['such as "windows-1250"', (v) => typeof v === "string"],
  decimal: ['"." or ","', oneOf(".", ",")],
  dates: ['"dmy", "mdy" or "ymd"', oneOf("dmy", "mdy", "ymd")],
  types: [
    '{ column: "text", "number" or "date" }, or "text" for all',
    (v) => v === "text" || isRecord(v) && Object.values(v).every(oneOf("text", "number", "date")),
  ],
  keepAll: ["true keeps total and footer rows", oneOf(true, false)],
};

export function checkOptions(options: unknown): TableOptions {
  if (options == null) return {};
  const all = Object.entries(RULES).map(([key, [expected]]) => `${key} (${expected})`).join("; ");
  if (!isRecord(options)) badOption(`Table options are an object, not ${quote(options)}. They are: ${all}.`);
  const given = Object.entries(options).filter(([, value]) => value != null);
  for (const [key, value] of given) {
    if (!Object.hasOwn(RULES, key)) badOption(`Unknown table option ${quote(key)}. The options are: ${all}.`);
    const [expected, test] = RULES[key];
    if (!test(value)) badOption(`The table option ${key} (${expected}) cannot be ${quote(value)}.`);
  }
  return Object.fromEntries(given);
}

export function badOption(message: string): never {
  throw new LambkinError("bad_option", message);
}
