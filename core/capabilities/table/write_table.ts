import { LambkinError } from "../../../memory/errors.ts";
import { isRecord } from "../../../memory/json.ts";
import { toBytes } from "../../../memory/store.ts";
import { quote } from "../arguments.ts";
import { type Cell, extensionOf, flatten } from "./grid.ts";
import { checkOptions } from "./options.ts";

/** Rows as a sheet shows them. The first is the header when they came from objects. */
export type Sheet = Cell[][];

export interface WriteOptions {
  /** The sheet of a workbook to write to, leaving the others. */
  sheet?: unknown;
  /** Adds the rows below those that the sheet has. */
  append?: boolean;
  /** The workbook that is there now. */
  old?: Uint8Array;
  /** Takes what the user should know of the result. */
  note?(text: string): void;
}

/** Encodes rows (objects, or arrays with any header first) by the extension of `name`. */
export async function writeTable(
  rows: unknown,
  name: string,
  options: WriteOptions = {},
): Promise<Uint8Array<ArrayBuffer>> {
  const format = extensionOf(name);
  if (options.sheet != null) checkWorkbook(rows, name, options);
  if (format === "xlsx" || format === "xlsm" && options.old && (options.sheet != null || options.append)) {
    return await writeWorkbook(rows, options);
  }
  switch (format) {
    case "json":
      return toBytes(JSON.stringify(rows ?? null, null, 2) + "\n");
    case "jsonl":
    case "ndjson":
      return toBytes(listOf(rows).map((row) => JSON.stringify(row ?? null) + "\n").join(""));
    case "csv":
    case "tsv":
      return toBytes(await delimited(sheetOf(rows), format === "csv" ? "," : "\t"));
    default:
      refuse(
        `Rows cannot be saved as ${quote(name)}; end the name in .csv, .tsv, .json, .jsonl or .xlsx, or pass text.`,
      );
  }
}

/** Finds what is wrong with a call before the user is asked about it. */
export function checkWorkbook(rows: unknown, name: string, { sheet, append }: WriteOptions): void {
  if (!/\.xls[xm]$/i.test(name)) refuse(`Only an .xlsx file can be written by sheet, and ${quote(name)} is not one.`);
  checkOptions({ sheet });
  (isRecord(rows) && sheet == null && !append ? Object.values(rows) : [rows]).forEach(listOf);
}

async function writeWorkbook(rows: unknown, options: WriteOptions): Promise<Uint8Array<ArrayBuffer>> {
  const { old, append = false, note = () => {} } = options;
  const { sheet } = checkOptions({ sheet: options.sheet });
  const isEdit = sheet !== undefined || append;
  if (isEdit && old?.length) {
    const grid = sheetOf(rows);
    const isHeaded = grid.length > 0 && !(append && listOf(rows).every(Array.isArray));
    const names = isHeaded ? grid.shift()!.map((name) => String(name ?? "")) : undefined;
    return (await import("./write/edit_workbook.ts")).editWorkbook(old, { sheet, append, names, rows: grid }, note);
  }
  const title = typeof sheet === "string" ? sheet : "Sheet1";
  const sheets = Object.entries(isRecord(rows) && !isEdit ? rows : { [title]: rows });
  if (sheets.length === 0) refuse("A workbook needs a sheet: pass rows, or { SheetName: rows }.");
  const bytes = (await import("./write/xlsx.ts")).writeXlsx(sheets.map(([name, list]) => [name, sheetOf(list)]), note);
  const titles = sheets.map(([name]) => name);
  // A file that cannot be read as a workbook has nothing to lose that could be named.
  const loss = old &&
    await import("./write/edit_workbook.ts").then((edit) => edit.describeLoss(old, titles)).catch(() => "");
  if (loss) {
    note(`The whole workbook was replaced, and ${loss} went with it. To change one sheet, pass { sheet: name }.`);
  }
  return bytes;
}

function listOf(rows: unknown): unknown[] {
  if (Array.isArray(rows)) return rows;
  refuse(`Rows must be an array of objects or of arrays (for .xlsx, also { SheetName: rows }), not ${quote(rows)}.`);
}

export function sheetOf(rows: unknown, cellOf: (value: unknown) => Cell = flatCell): Sheet {
  const list = listOf(rows);
  if (list.every(Array.isArray)) return list.map((row) => Array.from(row, cellOf));
  if (list.every((item) => typeof item !== "object" || item === null)) {
    return [["value"], ...list.map((item) => [cellOf(item)])];
  }
  if (!list.every(isRecord)) {
    const odd = list.findIndex((row) => Array.isArray(list[0]) ? !Array.isArray(row) : !isRecord(row));
    refuse(`Rows must be all objects or all arrays, but rows[${odd}] is ${quote(list[odd])}.`);
  }
  const { names, rows: cells } = flatten(list);
  return [names, ...cells.map((row) => row.map(cellOf))];
}

function flatCell(value: unknown): Cell {
  if (value == null) return null;
  if (typeof value === "number") return Number.isFinite(value) ? value : null;
  if (typeof value === "boolean") return value;
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

async function delimited(sheet: Sheet, delimiter: string): Promise<string> {
  if (sheet.length === 0) return "";
  const { default: Papa } = await import("papaparse");
  // Where no comma and no other number shows that 1.234 is not a thousand, a fourth decimal does.
  const pad = (delimiter !== "," || sheet[0].length < 2) &&
    sheet.every((row) => row.every((cell) => !isFraction(cell) || /^-?[1-9]\d{0,2}\.\d{3}$/.test(String(cell))));
  const field = (cell: Cell) => {
    if (typeof cell === "string") return inert(cell);
    return pad && isFraction(cell) ? `${cell}0` : cell;
  };
  const quotes = (cell: unknown) => typeof cell === "string" && /[,;\t|]/.test(cell);
  const text = Papa.unparse(sheet.map((row) => row.map(field)), { delimiter, newline: "\n", quotes }) + "\n";
  // Excel reads UTF-8 as such only after a byte-order mark.
  return /\P{ASCII}/u.test(text) ? "\ufeff" + text : text;
}

function isFraction(cell: Cell): boolean {
  return typeof cell === "number" && !Number.isInteger(cell);
}

/** An apostrophe keeps a spreadsheet from running text as a formula. The reader takes it off again. */
function inert(text: string): string {
  return /^['\s]*[=+\-@]/.test(text) && !/^-(?:\d+(?:\.\d+)?)?$/.test(text) ? "'" + text : text;
}

function refuse(message: string): never {
  throw new LambkinError("bad_rows", message);
}
