/**
 * What a reading says about itself. Every remark has two wordings: the model's names lines, columns, counts and the
 * option, and never a cell's value; the user's quotes the values.
 */
import { LambkinError } from "../../../memory/errors.ts";
import type { Json } from "../../../memory/json.ts";
import { count, oneLine } from "../../../memory/text.ts";
import { type Call, perEval } from "../../capability.ts";

export interface TableOptions {
  sheet?: string | number;
  table?: string;
  header?: number | boolean;
  separator?: string;
  encoding?: string;
  decimal?: "." | ",";
  dates?: "dmy" | "mdy" | "ymd";
  types?: "text" | Record<string, "text" | "number" | "date">;
  keepAll?: boolean;
}

export interface Column {
  name: string;
  /** A column of type "json" holds nested values. */
  type: "text" | "number" | "date" | "boolean" | "json";
}

/** Another way to read the file. */
export interface Choice {
  /** An imperative, such as "Keep such rows". */
  label: string;
  options: TableOptions;
  /** What the value in doubt would become. It is for the user alone. */
  reading?: string;
}

/** The parts of a warning or an error. Only `values` and a choice's `reading` may quote the file's cells. */
export interface Remark {
  what: string;
  values?: string;
  /** What to do, where no option helps. */
  remedy?: string;
  choices?: Choice[];
  column?: string;
  lines?: number[];
}

export interface Warning extends Pick<Remark, "column" | "lines"> {
  kind: "header" | "leftOut" | "total" | "ragged" | "quote" | "encoding" | "type" | "style" | "sign" | "unsaved";
  /** For the model. */
  message: string;
  /** For the user. It names no option. */
  detail: string;
  choices: Choice[];
}

/** What was found or chosen, for a front end to draw controls from. */
export interface Layout extends Pick<TableOptions, "table" | "separator" | "encoding" | "decimal" | "dates"> {
  format: "csv" | "json" | "xlsx" | "xls" | "ods" | "parquet" | "sqlite";
  sheets?: string[];
  sheet?: string;
  tables?: string[];
  /** The line of the column names, false if there are none, or true where the format holds them apart. */
  header: number | boolean;
  /** False where the names may be a row of data. */
  namesCertain: boolean;
  /** The first of the rows that are not in the result. */
  leftOut: { line: number; reason: "title" | "header" | "total" | "note"; cells: Json[] }[];
  leftOutCount: number;
}

export interface Description {
  columns: Column[];
  rowCount: number;
  /** What was guessed, such as "semicolons, day-first dates, 412 rows". */
  summary: string;
  /** The `message` of each of `details`. */
  warnings: string[];
  details: Warning[];
  layout: Layout;
}

const LEFT_OUT_KEPT = 100;
/** After this many tables with warnings in one eval, only a new kind of warning is sure to be shown. */
const FULL_NOTES = 10;

/** Collects what the steps of one reading have to say. */
export class Report {
  readonly guesses = new Set<string>();
  readonly details: Warning[] = [];
  readonly layout: Layout = { format: "csv", header: true, namesCertain: true, leftOut: [], leftOutCount: 0 };

  warn(kind: Warning["kind"], remark: Remark): void {
    const { column, lines, choices = [] } = remark;
    const wording = { message: wordForModel(remark), detail: wordForUser(remark) };
    this.details.push({ kind, ...wording, choices, ...column && { column }, ...lines && { lines } });
  }

  leaveOut({ line, cells }: { line: number; cells: Json[] }, reason: Layout["leftOut"][number]["reason"]): void {
    if (this.layout.leftOutCount++ < LEFT_OUT_KEPT) this.layout.leftOut.push({ line, reason, cells });
  }

  describe(columns: Column[], rowCount: number): Description {
    const { details, layout } = this;
    const summary = [...this.guesses, count(rowCount, "row")].join(", ");
    return { columns, rowCount, summary, warnings: details.map(({ message }) => message), details, layout };
  }
}

export class TableError extends LambkinError {
  readonly detail: string;
  readonly choices: Choice[];
  /** Whether `detail` quotes the file, and so says more than `message`. */
  readonly hasValues: boolean;

  constructor(code: string, remark: Remark) {
    super(code, wordForModel(remark));
    this.detail = wordForUser(remark);
    this.choices = remark.choices ?? [];
    this.hasValues = remark.values !== undefined;
  }
}

function wordForModel({ what, remedy, choices = [] }: Remark): string {
  const offers = choices.map(({ label, options }) =>
    `${asCode(options)} to ${label[0].toLowerCase()}${label.slice(1)}`
  );
  return [what, offers.length > 0 && `pass ${offers.join(", or ")}`, remedy].filter(Boolean).join("; ") + ".";
}

function wordForUser({ what, values, remedy }: Remark): string {
  return `${what}${values ? `: ${values}` : ""}${remedy ? `; ${remedy}` : ""}.`;
}

function asCode(value: unknown, quoteKeys = false): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const fields = Object.entries(value).map(([key, v]) =>
    `${quoteKeys ? JSON.stringify(key) : key}: ${asCode(v, true)}`
  );
  return `{ ${fields.join(", ")} }`;
}

/** The kinds of warning that each eval has had, for each column, and how many tables had any. */
const warnedIn = perEval(() => ({ kinds: new Set<string>(), tables: 0 }));

/** Tells the model how a file was read, and the user which values are in doubt. */
export function noteTable(call: Call, name: string, { summary, columns, warnings, details }: Description): void {
  const warned = warnedIn(call);
  const known = warned.kinds.size;
  for (const { kind, column } of details) warned.kinds.add(`${kind} ${column}`);
  const routine = details.length === 0 || warned.tables++ >= FULL_NOTES && warned.kinds.size === known;
  const text = [`${name}: ${summary}.`, listColumns(columns), ...warnings].filter(Boolean).join(" ");
  call.note(call.secrets.scrub(text), { routine });
  const quoting = details.filter(({ message, detail }) => !message.startsWith(detail.slice(0, -1)));
  if (quoting.length === 0 || routine) return;
  call.note(call.secrets.scrub(`${name}: ${quoting.map(({ detail }) => detail).join(" ")}`), { to: "user" });
}

/** Tells the user the value that made a reading fail. */
export function noteFailure(call: Call, error: unknown): void {
  if (error instanceof TableError && error.hasValues) call.note(call.secrets.scrub(error.detail), { to: "user" });
}

/** Describes a table without any cell's value, and so without names that may be a row of data. */
export function outlineTable({ summary, columns, details, layout }: Description): string {
  if (layout.namesCertain) {
    return [`${summary}.`, listColumns(columns), ...details.map((d) => d.message)].join(" ").trim();
  }
  const types = oneLine(columns.map(({ type }) => type).join(", "), 600);
  const unnamed = details.filter(({ column }) => column === undefined).map(({ message }) => message);
  const withheld = "Their names are not shown, as the row that they come from may be data.";
  return [`${summary}.`, `${count(columns.length, "column")}: ${types}.`, withheld, ...unnamed].join(" ");
}

function listColumns(columns: Column[]): string {
  const list = oneLine(columns.map(({ name, type }) => `${name} (${type})`).join(", "), 600);
  return list && `Columns: ${list}.`;
}
