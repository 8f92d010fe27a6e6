// deno-lint-ignore-file no-control-regex
/** What kind of file some bytes are, by their signature and whatever their name says. */
import { LambkinError } from "../../../memory/errors.ts";

/** Each signature is matched against a file's first bytes, as a string of one character each. */
const KINDS = {
  pdf: [/^(\xef\xbb\xbf)?\s*%PDF-\d/, "a PDF", "fs.read gives its text, and look(path, { page }) shows a page"],
  zip: [/^PK(\x03\x04|\x05\x06)/, "a zip archive", 'fs.list(path + "/**") lists the files in it'],
  gzip: [/^\x1f\x8b\x08/, "compressed with gzip", "fs.read, fs.lines and fs.table unpack it"],
  office: [
    /^\xd0\xcf\x11\xe0/,
    "an Office file in the old format",
    "fs.table reads an .xls workbook; save a .doc as .docx or PDF",
  ],
  png: [/^\x89PNG\r\n/, "a PNG picture", "look(path) shows it"],
  jpeg: [/^\xff\xd8\xff/, "a JPEG picture", "look(path) shows it"],
  picture: [/^(GIF8[79]a|RIFF.{4}WEBP|BM.{4}\0{4})/s, "a picture", "look(path) shows it"],
  otherPicture: [/^(II\*\0|MM\0\*|.{4}ftyp(hei|mif|avi))/s, "a TIFF, HEIC or AVIF picture", "save it as JPEG or PNG"],
  database: [/^(SQLite format 3\0|PAR1\x15)/, "an SQLite or Parquet file", "fs.table and sql read it"],
  otherArchive: [
    /^(7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|BZh\d1AY|\x28\xb5\x2f\xfd|.{257}ustar[\0 ])/s,
    "a tar, 7z, rar, xz, bzip2 or zstd archive",
    "unpack it first, or pack it as .zip",
  ],
} satisfies Record<string, [signature: RegExp, description: string, remedy: string]>;

export type FileKind = keyof typeof KINDS;

const HEAD_BYTES = 264;

function headOf(bytes: Uint8Array): string {
  return String.fromCharCode(...bytes.subarray(0, HEAD_BYTES));
}

/** Text has no kind. */
export function kindOf(bytes: Uint8Array): FileKind | undefined {
  const head = headOf(bytes);
  return (Object.keys(KINDS) as FileKind[]).find((kind) => KINDS[kind][0].test(head));
}

/** The error for a file that is not what was `wanted`, such as "a picture". It says what the file is instead. */
export function wrongKind(bytes: Uint8Array, name: string, wanted: string, code = "bad_file"): LambkinError {
  const kind = kindOf(bytes);
  let truth = "it is damaged, or of another kind. Download or save it again";
  if (kind) truth = `it is ${KINDS[kind][1]}; ${KINDS[kind][2]}`;
  else if (!bytes.length) truth = "it is empty. Download or save it again";
  else if (/<(!doctype )?html/i.test(headOf(bytes))) {
    truth = "it is an HTML page, as a failed download or a log-in leaves. Download it again";
  } else if (!/[\0-\x08]/.test(headOf(bytes))) truth = 'it is text, which fs.read gives with { encoding: "utf-8" }';
  return new LambkinError(code, `${name} is not ${wanted}: ${truth}.`);
}

export function damaged(name: string): LambkinError {
  return new LambkinError("bad_file", `${name} is damaged or cut short. Download or save it again.`);
}

/** Word and Excel keep a file that has a password as one stream in their old container. */
export function isLockedOffice(bytes: Uint8Array): boolean {
  return kindOf(bytes) === "office" && new TextDecoder("utf-16le").decode(bytes).includes("EncryptedPackage");
}

/** Whether a name is that of a format which text cannot be. */
export function promisesBinary(name: string): boolean {
  return /\.(pdf|png|jpe?g|gif|webp|bmp|tiff?|docx?|pptx?|xls[xmb]?|od[tsp]|zip|gz|parquet|sqlite3?)$/i.test(name);
}
