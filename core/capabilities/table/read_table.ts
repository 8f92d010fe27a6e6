import { LambkinError } from "../../../memory/errors.ts";
import { MB } from "../../limits.ts";
import { count } from "../../../memory/text.ts";
import { decodeText, isZip } from "../fs/encoding.ts";
import { findBody } from "./body.ts";
import { type Column, typeColumns } from "./columns.ts";
import { warnOfUnsignedAmounts } from "./doubts.ts";
import { type Body, type Cell, type Grid, type Notes, unreadable } from "./grid.ts";
import { findHeader } from "./header.ts";
import { checkOptions, type TableOptions } from "./options.ts";
import { isJson, readJson } from "./read_json.ts";

export interface Table {
  columns: Column[];
  /** One cell for each column, in every row. */
  rows: Cell[][];
  /** What was guessed, such as "semicolons, day-first dates, 412 rows". */
  summary: string;
  warnings: string[];
}

const MAX_BYTES = 256 * MB;
/** Formats that get mistaken for tables, by their first bytes. */
const FOREIGN: [magic: string, remedy: string][] = [
  ["\xd0\xcf\x11\xe0", "an old .xls workbook, or one with a password; save it as .xlsx or CSV without a password"],
  ["\x1f\x8b", "compressed with gzip; unpack it first"],
  ["%PDF-", "a PDF; export the data as CSV or .xlsx instead"],
  ["PAR1\x15", "in Parquet format; export it as CSV"],
  ["SQLite format 3", "an SQLite database; export a table as CSV"],
];

/** Reads CSV, TSV, JSON, JSON Lines or .xlsx. The content decides the format; `name` is only a hint. */
export async function readTable(bytes: Uint8Array, name: string, options?: unknown): Promise<Table> {
  const checked = checkOptions(options);
  if (bytes.length > MAX_BYTES) {
    throw new LambkinError("too_large", "The file is over 256 MB; stream it with fs.lines.");
  }
  const notes: Notes = { guesses: new Set(), warnings: [] };
  const grid = await readGrid(bytes, name, checked, notes);
  const header = "names" in grid ? undefined : findHeader(grid, checked.header, notes);
  const body = header ? findBody(grid, header, checked.keepAll ?? false, notes) : grid as Body;
  const columns = typeColumns(body, header?.titles ?? [], checked, notes);
  warnOfUnsignedAmounts(columns, body.rows, notes);
  const summary = [...notes.guesses, count(body.rows.length, "row")].join(", ");
  return { columns, rows: body.rows, summary, warnings: notes.warnings };
}

async function readGrid(bytes: Uint8Array, name: string, options: TableOptions, notes: Notes): Promise<Grid | Body> {
  if (isZip(bytes)) return (await import("./read_xlsx.ts")).readXlsx(bytes, options.sheet, notes);
  const magic = String.fromCharCode(...bytes.subarray(0, 16));
  const foreign = FOREIGN.find(([start]) => magic.startsWith(start));
  if (foreign) unreadable(`This file is ${foreign[1]}.`);

  const { text, encoding } = decodeText(bytes, options.encoding);
  const start = text.slice(0, 4096).trimStart();
  if (/^<(?:\?xml|!doctype|html|table|head|body|meta)/i.test(start)) {
    unreadable(
      "This file is HTML or XML; open it in a spreadsheet program and save it as .xlsx or CSV, or use fs.read.",
    );
  }
  const grid = !options.separator && isJson(start, name)
    ? readJson(text, notes)
    : (await import("./read_delimited.ts")).readDelimited(text, options.separator, notes);

  if (encoding !== "utf-8") notes.guesses.add(encoding.replace(/^utf-16.*/, "UTF-16").replace("windows", "Windows"));
  if (!options.encoding && encoding === "windows-1252" && /[\x80-\xff]{4}|[a-z][³¹¿£¥][a-z]/.test(start)) {
    notes.warnings.push(
      'The text may be in another encoding; if it looks garbled, pass one such as { encoding: "windows-1251" }.',
    );
  }
  return grid;
}
