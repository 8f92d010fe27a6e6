import { LambkinError } from "../../../memory/errors.ts";
import { isRecord } from "../../../memory/json.ts";
import { toBytes } from "../../../memory/store.ts";
import { quote } from "../arguments.ts";
import { type Cell, extensionOf, flatten } from "./grid.ts";

/** Rows as a sheet shows them. The first is the header when they came from objects. */
export type Sheet = Cell[][];

/** Encodes rows (objects, or arrays with any header first) by the extension of `name`. */
export async function writeTable(rows: unknown, name: string): Promise<Uint8Array<ArrayBuffer>> {
  const format = extensionOf(name);
  switch (format) {
    case "json":
      return toBytes(JSON.stringify(rows ?? null, null, 2) + "\n");
    case "jsonl":
    case "ndjson":
      return toBytes(listOf(rows).map((row) => JSON.stringify(row ?? null) + "\n").join(""));
    case "csv":
    case "tsv":
      return toBytes(await delimited(sheetOf(rows), format === "csv" ? "," : "\t"));
    case "xlsx": {
      const sheets = Object.entries(isRecord(rows) ? rows : { Sheet1: rows });
      if (sheets.length === 0) refuse("A workbook needs a sheet: pass rows, or { SheetName: rows }.");
      return (await import("./write_xlsx.ts")).writeXlsx(sheets.map(([title, list]) => [title, sheetOf(list)]));
    }
    default:
      refuse(
        `Rows cannot be saved as ${quote(name)}; end the name in .csv, .tsv, .json, .jsonl or .xlsx, or pass text.`,
      );
  }
}

function listOf(rows: unknown): unknown[] {
  if (Array.isArray(rows)) return rows;
  refuse(`Rows must be an array of objects or of arrays (for .xlsx, also { SheetName: rows }), not ${quote(rows)}.`);
}

function sheetOf(rows: unknown): Sheet {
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

function cellOf(value: unknown): Cell {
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
