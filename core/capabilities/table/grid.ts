import { LambkinError } from "../../../memory/errors.ts";
import type { Json } from "../../../memory/json.ts";
import { count } from "../../../memory/text.ts";

/** Dates are ISO strings and blanks are null. Only a JSON file can hold arrays and objects. */
export type Cell = Json;

/** A file's cells as they lie, before header and types are known. */
export interface Grid {
  rows: Cell[][];
  /** Where a row is in the file, counted from 1. It may be slow, and is for messages and overrides. */
  lineOf(index: number): number;
  /** Set for delimited text. */
  separator?: string;
  /** The file's own types are right: its text is meant as text. */
  typed?: boolean;
}

/** The data rows under their column names. */
export interface Body extends Grid {
  names: string[];
}

/** What the reader tells the user: `guesses` make up the summary. */
export interface Notes {
  guesses: Set<string>;
  warnings: string[];
}

const MAX_CELLS = 20_000_000;
const MAX_COLUMNS = 16_384;

export function checkSize(rows: number, columns: number): void {
  if (columns <= MAX_COLUMNS && rows * columns <= MAX_CELLS) return;
  const limit = columns > MAX_COLUMNS ? count(MAX_COLUMNS, "column") : count(MAX_CELLS, "cell");
  throw new LambkinError("too_large", `The table has over ${limit}; split it, or work on its text with fs.lines.`);
}

export function unreadable(message: string): never {
  throw new LambkinError("bad_table", message);
}

/** Dates repeat down a column, so each is worked out once. */
export function remembering<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => {
    const value = known.get(key) ?? compute(key);
    if (known.size < 10_000) known.set(key, value);
    return value;
  };
}

export function extensionOf(name: string): string {
  return /\.(\w+)$/.exec(name)?.[1].toLowerCase() ?? "";
}

/** Objects as rows, under all the keys that any of them has. */
export function flatten(records: Record<string, unknown>[]): { names: string[]; rows: unknown[][] } {
  const keys = new Set<string>();
  for (const record of records) for (const key in record) keys.add(key);
  const names = [...keys];
  checkSize(records.length, names.length);
  return {
    names,
    rows: records.map((record) => names.map((name) => Object.hasOwn(record, name) ? record[name] : null)),
  };
}

/** Gives blank headers a name and repeated ones a number, so that no column hides another in a row object. */
export function uniqueNames(headers: string[]): string[] {
  const taken = new Set(headers), repeats = new Map<string, number>();
  return headers.map((header, i) => {
    const base = header || `column_${i + 1}`;
    let n = (repeats.get(base) ?? 0) + 1;
    const numbered = () => n === 1 ? base : `${base}_${n}`;
    const keepsOwnName = header !== "" && n === 1;
    while (!keepsOwnName && taken.has(numbered())) n++;
    repeats.set(base, n);
    taken.add(numbered());
    return numbered();
  });
}
