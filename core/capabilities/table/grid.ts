/** A file's cells as they lie, before header and types are known. Each format's reader gives one. */
import type { Json } from "../../../memory/json.ts";
import { count } from "../../../memory/text.ts";
import { MB } from "../../limits.ts";
import { TableError } from "./report.ts";

/** Dates are ISO strings and blanks are null. Only JSON and Parquet can hold arrays and objects. */
export type Cell = Json;

export interface Row {
  cells: Cell[];
  /** Where it is in the file, counted from 1. */
  line: number;
  /** An empty row is above it. Empty rows themselves are not passed on. */
  afterGap?: boolean;
  /** A workbook's formula adds up cells above it in this column, from this line on. The row has no typed number. */
  sum?: { column: number; from: number };
}

export interface Grid {
  /** The rows come a few at a time, so that a file need not fit in memory. */
  blocks: Iterable<Row[]> | AsyncIterable<Row[]>;
  /** Set where the format names its columns, and so has neither titles nor totals. */
  names?: string[];
  /** Set for delimited text. */
  separator?: string;
  /** The file's own types are right: its text is meant as text. */
  typed?: boolean;
}

export interface ReadLimits {
  signal?: AbortSignal;
  /** How much text the cells may hold in all. A small workbook can repeat one long string in every row. */
  maxBytes: number;
}

/** The most that a file may be, packed or unpacked, to be held in memory whole. */
export const MAX_FILE_BYTES = 256 * MB;
const MAX_CELLS = 20_000_000;
const MAX_COLUMNS = 16_384;
export const BLOCK_ROWS = 4096;

export function checkSize(rows: number, columns: number): void {
  if (columns > MAX_COLUMNS) tooLarge(count(MAX_COLUMNS, "column"));
  if (rows * columns > MAX_CELLS) tooLarge(count(MAX_CELLS, "cell"));
}

export function checkTextSize(bytes: number, { maxBytes }: ReadLimits): void {
  if (bytes > maxBytes) tooLarge(`${maxBytes / MB} MB of text`);
}

function tooLarge(limit: string): never {
  throw new TableError("too_large", {
    what: `The table has over ${limit}`,
    remedy: "split it, or query a CSV with sql",
  });
}

export function unreadable(what: string, remedy: string, values?: string): never {
  throw new TableError("bad_table", { what, remedy, values });
}

export function damaged(format: string): never {
  unreadable(`The ${format} file is damaged or cut short`, "download or save it again");
}

export function* inBlocks(rows: Row[]): Generator<Row[]> {
  for (let at = 0; at < rows.length; at += BLOCK_ROWS) yield rows.slice(at, at + BLOCK_ROWS);
}

/** Dates repeat down a column, so each is worked out once. */
export function memoize<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => {
    let value = known.get(key);
    if (value !== undefined) return value;
    value = compute(key);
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
  const taken = new Set(headers);
  const repeats = new Map<string, number>();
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
