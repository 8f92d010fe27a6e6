/** Profiles what a job reads: tables, JSON documents and the lines of logs. */
import { type CellKind, type ColumnProfile, type InputProfile, isUrl } from "../../../memory/input_profile.ts";
import { isRecord, type Json } from "../../../memory/json.ts";

const FEW_VALUES = 12;
/** More than few, since texts that differ only in their period count as one value. */
const MOST_TEXTS = 48;
const MOST_FORMS = 200;
/** A longer text is prose or a key, and no category. */
const VALUE_CHARS = 40;
const MOST_COLUMNS = 200;
const MOST_PROFILES = 20;
const LINE_POSITIONS = 14;
const SAMPLED_LINES = 5000;

export const MONTH =
  /(?<![a-z])(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?)(?![a-z])/gi;
const WEEKDAY = /\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b/g;

function kindOfCell(cell: unknown): CellKind {
  if (cell === null || cell === undefined || cell === "") return "blanks";
  if (typeof cell === "number") return cell < 0 ? "negative numbers" : "numbers";
  if (typeof cell === "boolean") return "booleans";
  if (typeof cell !== "string") return "text";
  if (/^\d{4}-\d\d-\d\d/.test(cell)) return "dates";
  return /^-?\d+(\.\d+)?$/.test(cell) ? "numbers as text" : "text";
}

/** The next period is expected, so "September 2026" and "October 2026" are one value. */
function withoutPeriod(text: string): string {
  const masked = text.replace(MONTH, "MONTH");
  return masked !== text || /\b((19|20)\d\d|Q[1-4]|W\d\d)\b/.test(text) ? masked.replace(/\d+/g, "0") : text;
}

/** A few of a column's cells that have the profile of all: its first distinct ones, and then one of each form. */
export class CellSample {
  readonly #distinct = new Set<Json>();
  readonly #byForm = new Map<string, Json>();

  add(cell: Json): void {
    if (this.#distinct.has(cell)) return;
    if (this.#distinct.size <= MOST_TEXTS) this.#distinct.add(cell);
    else if (this.#byForm.size < MOST_FORMS) {
      const form = String(cell).replace(/\d+/g, "0");
      if (!this.#byForm.has(form)) this.#byForm.set(form, cell);
    }
  }

  get cells(): Json[] {
    return [...this.#distinct, ...this.#byForm.values()];
  }
}

export function profileColumn(name: string, cells: unknown[]): ColumnProfile {
  const kinds = new Set<CellKind>();
  const texts = new Set<string>();
  for (const cell of cells) {
    const kind = kindOfCell(cell);
    kinds.add(kind);
    if (kind === "text" && typeof cell === "string" && texts.size <= MOST_TEXTS) texts.add(cell);
  }
  const values = [...new Set([...texts].map(withoutPeriod))];
  const few = texts.size <= MOST_TEXTS && values.length <= FEW_VALUES &&
    values.every(({ length }) => length <= VALUE_CHARS);
  return { name, kinds: [...kinds], values: few ? values : undefined };
}

export function profileTable(source: string, names: string[], rows: unknown[][]): InputProfile {
  const columns = names.slice(0, MOST_COLUMNS)
    .map((name, column) => profileColumn(name, rows.map((row) => row[column])));
  return { source, kind: "table", rows: rows.length, columns };
}

/** An object's fields, with those of the objects in it under dotted names. */
function flatten(record: Record<string, unknown>): [string, unknown][] {
  return Object.entries(record).flatMap(([key, value]): [string, unknown][] =>
    isRecord(value) ? Object.entries(value).map(([inner, item]) => [`${key}.${inner}`, item]) : [[key, value]]
  );
}

function profileRecords(source: string, records: unknown[]): InputProfile[] {
  const rows = records.filter(isRecord).map((record) => new Map(flatten(record)));
  const names = new Set<string>();
  for (const row of rows) for (const name of row.keys()) names.add(name);
  const columns = [...names].slice(0, MOST_COLUMNS)
    .map((name) => profileColumn(name, rows.map((row) => row.get(name))));
  return rows.length ? [{ source, kind: "table", rows: rows.length, columns }] : [];
}

/** A document's longest list is its records. The keys around them, such as that of the next page, count by name. */
export function profileJson(source: string, document: unknown): InputProfile[] {
  if (!isRecord(document)) return Array.isArray(document) ? profileRecords(source, document) : [];
  const fields = flatten(document);
  const [records] = fields.map(([, value]) => value).filter(Array.isArray).sort((a, b) => b.length - a.length);
  const columns = fields.slice(0, MOST_COLUMNS).map(([name]) => ({ name, kinds: [] }));
  return [
    ...profileRecords(source, records ?? [document]),
    ...records ? [{ source, kind: "fields" as const, rows: 1, columns }] : [],
  ];
}

/** What a word of a log says about its format: `12ms` is `0ms`, and `WARN` itself. Other words say nothing. */
function patternOf(word: string): string | undefined {
  if (/^["(]?\/|:\/\/|[\da-f]{8}|[\da-f]*:[\da-f]*:[\da-f]*[a-f]/.test(word) && !/^\d+$/.test(word)) return undefined;
  if (!/\d/.test(word)) return /^\W*[A-Z]{3,}\W*$/.test(word) ? word : undefined;
  return word.replace(MONTH, "MONTH").replace(WEEKDAY, "DAY").replace(/[-+]?\d+([.:-]\d+)*/g, "0");
}

/** The columns are the positions at which every line has a word with a pattern. */
export function profileLines(source: string, text: string): InputProfile[] {
  const lines = text.split("\n").filter((line) => /^\S/.test(line));
  // Lines that differ only in their digits have the same patterns.
  const distinct = [...new Map(lines.map((line) => [line.replace(/\d+/g, "0"), line])).values()];
  const stride = Math.ceil(distinct.length / SAMPLED_LINES);
  const patterns = Array.from({ length: LINE_POSITIONS }, () => new Set<string>());
  for (let at = 0; at < distinct.length; at += stride) {
    const words = distinct[at].trim().split(/\s+/, LINE_POSITIONS);
    patterns.forEach((seen, position) => {
      if (seen.size > FEW_VALUES) return;
      seen.add(position < words.length ? patternOf(words[position].slice(0, VALUE_CHARS)) ?? "word" : "nothing");
    });
  }
  const columns = patterns.map((seen, position) => ({
    name: `word ${position + 1}`,
    kinds: [],
    values: seen.size > FEW_VALUES ? undefined : [...seen],
  }));
  return lines.length ? [{ source, kind: "lines", rows: lines.length, columns }] : [];
}

/** A URL without what differs from one page, or one month, to the next. */
export const urlPattern = (url: string): string => url.replace(/[?#].*/, "").replace(/\d+/g, "0").replace(MONTH, "");

function isSameInput(a: InputProfile, b: InputProfile): boolean {
  if (a.kind !== b.kind) return false;
  if (isUrl(a.source) && isUrl(b.source)) return urlPattern(a.source) === urlPattern(b.source);
  if (a.kind === "lines") return a.source === b.source;
  return a.columns.map(({ name }) => name).join("\n") === b.columns.map(({ name }) => name).join("\n");
}

function mergeColumns(a: ColumnProfile | undefined, b: ColumnProfile | undefined): ColumnProfile {
  if (!a || !b) return { ...(a ?? b)!, kinds: [...new Set<CellKind>([...(a ?? b)!.kinds, "blanks"])] };
  const values = a.values && b.values && [...new Set([...a.values, ...b.values])];
  return {
    name: a.name,
    kinds: [...new Set([...a.kinds, ...b.kinds])],
    values: values && values.length <= FEW_VALUES ? values : undefined,
  };
}

/** Makes one profile of the pages of an API, or of files with the same columns. */
export function mergeProfiles(profiles: InputProfile[]): InputProfile[] {
  const merged: InputProfile[] = [];
  for (const profile of profiles) {
    const at = merged.findIndex((other) => isSameInput(other, profile));
    if (at < 0) {
      merged.push(profile);
      continue;
    }
    const both = [merged[at], profile];
    const [before, after] = both.map(({ columns }) => new Map(columns.map((column) => [column.name, column])));
    const names = [...new Set([...before.keys(), ...after.keys()])];
    const columns = names.map((name) => mergeColumns(before.get(name), after.get(name)));
    // Reading a file twice says no more about how few its values are.
    const rows = merged[at].source === profile.source && profile.kind !== "lines"
      ? Math.max(merged[at].rows, profile.rows)
      : merged[at].rows + profile.rows;
    merged[at] = { ...merged[at], rows, columns, warning: merged[at].warning ?? profile.warning };
  }
  return merged.slice(-MOST_PROFILES);
}
