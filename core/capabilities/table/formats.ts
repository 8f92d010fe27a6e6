/** Tells formats apart by their content, and loads the reader of each at its first use. */
import { MB } from "../../limits.ts";
import { decodeText, encodingWarning } from "../fs/encoding.ts";
import { extensionOf, type Grid, MAX_FILE_BYTES, type ReadLimits, unreadable } from "./grid.ts";
import { badOption } from "./options.ts";
import { isJson, readJson } from "./read/json.ts";
import { type Report, TableError, type TableOptions } from "./report.ts";

export interface TableInput {
  name: string;
  /** The whole file, or its start if there is `text`. */
  bytes: Uint8Array;
  /** Delimited text that is too large to hold, in pieces of whole lines. */
  text?(): AsyncIterable<string>;
  /** The table of an SQLite file to read, if it has one of that name and the options name none. */
  defaultTable?: string;
}

type Reader = (
  bytes: Uint8Array,
  options: TableOptions,
  limits: ReadLimits,
  report: Report,
  defaultTable?: string,
) => Grid | Promise<Grid>;

const BINARY: [magic: string, load: () => Promise<Reader>][] = [
  ["PK\x03\x04", async () => (await import("./read/zipped.ts")).readZipped],
  ["\xd0\xcf\x11\xe0", async () => (await import("./read/xls.ts")).readXls],
  ["PAR1\x15", async () => (await import("./read/parquet.ts")).readParquet],
  ["SQLite format 3\0", async () => (await import("./read/sqlite.ts")).readSqlite],
];
/** Formats that get mistaken for tables. */
const FOREIGN: [magic: string, what: string, remedy: string][] = [
  ["\x1f\x8b", "compressed with gzip", "unpack it first"],
  ["%PDF-", "a PDF", "read it as text (fs.read), which keeps its columns"],
  ["PARE\x15", "an encrypted Parquet file", "export it without encryption"],
  ["ARROW1", "in Arrow (Feather) format", "export it as Parquet or CSV"],
];
/** Extensions that promise a binary format. */
const BINARY_NAMES = /^(?:xlsx|xlsm|ods|parquet|sqlite3?|db)$/;

/** Whether the bytes are a workbook or a database, which a change to their text would damage. */
export function isBinaryTable(bytes: Uint8Array): boolean {
  return BINARY.some(([magic]) => startsWith(bytes, magic));
}

/** Whether a file that starts with these bytes can be read in pieces. */
export function isDelimited({ bytes, name }: TableInput, { separator }: TableOptions): boolean {
  const start = new TextDecoder().decode(bytes.subarray(0, 4096)).replaceAll(/[\0\ufffd]/g, "").trimStart();
  return !isBinaryTable(bytes) && !start.startsWith("<") && (separator !== undefined || !isJson(start, name));
}

export async function openGrid(
  input: TableInput,
  options: TableOptions,
  limits: ReadLimits,
  report: Report,
): Promise<Grid> {
  const { bytes } = input;
  const foreign = FOREIGN.find(([magic]) => startsWith(bytes, magic));
  if (foreign) unreadable(`This file is ${foreign[1]}`, foreign[2]);
  const load = BINARY.find(([magic]) => startsWith(bytes, magic))?.[1];
  if (bytes.length > MAX_FILE_BYTES) refuseSize();
  const grid = load
    ? await (await load())(bytes, options, limits, report, input.defaultTable)
    : await openText(input, options, limits, report);
  if (options.table !== undefined && report.layout.format !== "sqlite") {
    badOption("The option table is for an SQLite file, and this is not one. A workbook takes sheet.");
  }
  return grid;
}

async function openText(input: TableInput, options: TableOptions, limits: ReadLimits, report: Report): Promise<Grid> {
  const extension = extensionOf(input.name);
  const isMisnamed = BINARY_NAMES.test(extension);
  if (isMisnamed && input.bytes.length === 0) unreadable("The file is empty", "download or save it again");
  if (isMisnamed && input.bytes.subarray(2, 1024).some((byte) => byte > 0 && byte < 8)) {
    const what =
      `The file does not start as a .${extension} file does, so it is encrypted, damaged or of another format`;
    unreadable(what, "export it again, without a password");
  }
  const { text, encoding } = decodeText(input.bytes, options.encoding);
  const start = text.slice(0, 4096).trimStart();
  if (/^<(?:\?xml|!doctype|html|table|head|body|meta|style|div|Workbook)/i.test(start)) {
    // Many banks' "Excel" files are a web page, or the XML of Excel 2003.
    if (extension === "xls" && /<(?:tr|(?:ss:)?row)[\s>]/i.test(text)) {
      return (await import("./read/xls.ts")).readMarkup(text, options, limits, report);
    }
    unreadable("This file is HTML or XML, perhaps a login or error page", "open it to see, and download it again");
  }
  if (isMisnamed) report.guesses.add(`text, though named .${extension}`);
  let grid;
  if (options.separator || !isJson(start, input.name)) {
    grid = (await import("./read/delimited.ts")).readDelimited(text, input.text?.(), options.separator, report);
  } else grid = readJson(text, report);

  report.layout.encoding = encoding;
  if (encoding !== "utf-8") report.guesses.add(encoding.replace(/^utf-16.*/, "UTF-16").replace("windows", "Windows"));
  const what = encodingWarning({ text, encoding });
  if (what) report.warn("encoding", { what });
  return grid;
}

function refuseSize(): never {
  const what = `The file is over ${MAX_FILE_BYTES / MB} MB`;
  throw new TableError("too_large", { what, remedy: "split it, or save it as CSV, which sql reads at any size" });
}

function startsWith(bytes: Uint8Array, magic: string): boolean {
  return String.fromCharCode(...bytes.subarray(0, magic.length)) === magic;
}
