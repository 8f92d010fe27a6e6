import { type UnzipFileInfo, unzipSync } from "fflate";
import { LambkinError } from "../../../memory/errors.ts";
import { MB } from "../../limits.ts";
import { count } from "../../../memory/text.ts";
import { quote } from "../arguments.ts";
import { decodeText } from "../fs/encoding.ts";
import { fromSerial } from "./dates.ts";
import { type Cell, checkSize, type Grid, type Notes, remembering, unreadable } from "./grid.ts";
import { filled } from "./kinds.ts";
import { badOption } from "./options.ts";
import { attribute, scanXml, unescapeXml } from "./xml.ts";

const MAX_UNPACKED_BYTES = 256 * MB;
/** Days from 1900 to 1904, where some workbooks start counting, and to the year 10000. */
const DAYS_TO_1904 = 1462, DAYS_TO_10000 = 2_958_466;
const DAMAGED = "The .xlsx file is damaged or cut short; download or save it again.";
const nameOf = attribute("name"), stateOf = attribute("state"), idOf = attribute("id");
const targetOf = attribute("Target"), relationOf = attribute("Type"), relationId = attribute("Id");
const formatOf = attribute("numFmtId"), codeOf = attribute("formatCode");
const referenceOf = attribute("r"), typeOf = attribute("t"), styleOf = attribute("s");

/** Turns a stored number into the value that its format shows. */
type Format = (value: number) => Cell;

interface Workbook {
  sheets: { name: string; path: string; hidden: boolean }[];
  strings: string[];
  formats: (Format | undefined)[];
}

export function readXlsx(bytes: Uint8Array, wanted: string | number | undefined, notes: Notes): Grid {
  const part = openZip(bytes), book = readWorkbook(part), { sheets } = book;
  const list = (some: Workbook["sheets"]) => some.map(({ name }) => quote(name)).join(", ");
  const chosen = typeof wanted === "number"
    ? sheets[wanted - 1]
    : sheets.find(({ name }) => name.trim().toLowerCase() === wanted?.trim().toLowerCase());
  if (wanted !== undefined && !chosen) badOption(`There is no sheet ${quote(wanted)}; the sheets are ${list(sheets)}.`);

  // A cover sheet or an empty one is passed over for the first that holds a table.
  let best;
  for (const sheet of chosen ? [chosen] : sheets.filter(({ hidden }) => !hidden)) {
    const found = { sheet, ...readSheet(part(sheet.path) ?? unreadable(DAMAGED), book) };
    const isTable = found.grid.rows.filter((row) => filled(row) > 1).length > 1;
    if (isTable || !best || best.grid.rows.length === 0 && found.grid.rows.length > 0) best = found;
    if (isTable) break;
  }
  const { sheet, grid, uncomputed } = best ?? unreadable(DAMAGED);
  const others = sheets.filter((other) => other !== sheet);
  notes.guesses.add(`sheet ${quote(sheet.name)}${others.length > 0 ? ` (others: ${list(others)})` : ""}`);
  if (uncomputed.length > 0) {
    notes.warnings.push(
      `No result is saved for ${count(uncomputed.length, "formula")} (first in ${uncomputed[0]}), read as null; ` +
        "open the file in a spreadsheet program and save it.",
    );
  }
  return { ...grid, typed: part("docProps/app.xml")?.includes("<Application>Lambkin<") };
}

/** Unpacks parts on demand, each into no more room than it declares. */
function openZip(bytes: Uint8Array): (path: string) => string | undefined {
  let unpacked = 0;
  return (path) => {
    const filter = ({ name, originalSize }: UnzipFileInfo) => {
      if (name.replaceAll("\\", "/").toLowerCase() !== path.toLowerCase()) return false;
      unpacked += originalSize;
      return unpacked <= MAX_UNPACKED_BYTES;
    };
    let content: Uint8Array | undefined;
    try {
      [content] = Object.values(unzipSync(bytes, { filter }));
    } catch {
      unreadable(DAMAGED);
    }
    if (unpacked > MAX_UNPACKED_BYTES) {
      throw new LambkinError("too_large", "The workbook unpacks to over 256 MB; save the sheet that you need as CSV.");
    }
    if (!content) return;
    const xml = decodeText(content, content[0] === 0x3c && content[1] !== 0 ? "utf-8" : undefined).text;
    // A part that declared too small a size was cut there, and lacks its closing tag.
    const root = /<([\w:]+)[^<>]*?(\/?)>/.exec(xml.slice(0, 10_000));
    return root && (root[2] || xml.includes(`</${root[1]}`, xml.length - 1000)) ? xml : unreadable(DAMAGED);
  };
}

function readWorkbook(part: (path: string) => string | undefined): Workbook {
  const xml = part("xl/workbook.xml") ??
    unreadable(
      "This is a zip archive but not an .xlsx workbook (perhaps .ods, .numbers or .xlsb); unpack it, or save it as .xlsx or CSV.",
    );
  const paths = new Map<string | undefined, string>();
  scanXml(part("xl/_rels/workbook.xml.rels") ?? "", (_, attributes) => {
    const target = targetOf(attributes) ?? "", path = target.startsWith("/") ? target.slice(1) : "xl/" + target;
    paths.set(relationId(attributes), path).set(relationOf(attributes)?.split("/").pop(), path);
  });
  const sheets: Workbook["sheets"] = [];
  scanXml(xml, (tag, attributes) => {
    if (tag !== "sheet") return;
    const hidden = /hidden/i.test(stateOf(attributes) ?? "");
    sheets.push({ name: nameOf(attributes) ?? "", path: paths.get(idOf(attributes)) ?? "", hidden });
  });

  const strings: string[] = [];
  let phonetic = false;
  scanXml(part(paths.get("sharedStrings") ?? "xl/sharedStrings.xml") ?? "", (tag, _, text) => {
    if (tag === "si") strings.push("");
    else if (tag === "t" && !phonetic) strings[strings.length - 1] += unescapeXml(text);
    else if (tag.endsWith("rPh")) phonetic = tag === "rPh";
  });
  const dayOffset = /date1904=["'](?:1|true)/.test(xml) ? DAYS_TO_1904 : 0;
  return { sheets, strings, formats: readFormats(part(paths.get("styles") ?? "xl/styles.xml") ?? "", dayOffset) };
}

function readFormats(xml: string, dayOffset: number): Workbook["formats"] {
  const codes = new Map<number, string | undefined>(), formats: Workbook["formats"] = [];
  let section = "";
  scanXml(xml, (tag, attributes) => {
    const id = Number(formatOf(attributes));
    if (/^\/?(?:cellXfs|numFmts)$/.test(tag)) section = attributes.endsWith("/") ? "" : tag;
    else if (tag === "numFmt" && section === "numFmts") codes.set(id, codeOf(attributes));
    else if (tag === "xf" && section === "cellXfs") {
      formats.push(formatFor(codes.get(id) ?? builtInCode(id), dayOffset));
    }
  });
  return formats;
}

/** Only the kind of a built-in format matters. Those from 27 to 36 and 50 to 58 are East Asian dates. */
function builtInCode(id: number): string {
  const within = (low: number, high: number) => id >= low && id <= high;
  if (id === 22) return "d h";
  if (within(18, 21) || within(32, 33) || within(45, 47)) return "h";
  return within(14, 17) || within(27, 36) || within(50, 58) ? "d" : "";
}

function formatFor(code: string, dayOffset: number): Format | undefined {
  if (/^00+$/.test(code)) return (n) => Number.isInteger(n) && n >= 0 ? String(n).padStart(code.length, "0") : n;
  const letters = code.replace(/"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|General/gi, "");
  const hasTime = /[hs]/i.test(letters);
  if (/[dy]/i.test(letters) || /m/i.test(letters) && !hasTime) {
    return remembering((n) => {
      if (n < 0 || n + dayOffset >= DAYS_TO_10000) return n;
      const moment = fromSerial(n + dayOffset);
      return hasTime ? moment : moment.slice(0, 10);
    });
  }
  if (!hasTime) return;
  return (n) => {
    const seconds = Math.round(Math.abs(n) * 86_400);
    const parts = [seconds / 3600, seconds / 60 % 60, seconds % 60];
    return (n < 0 ? "-" : "") + parts.map((part) => String(Math.floor(part)).padStart(2, "0")).join(":");
  };
}

function readSheet(xml: string, book: Workbook): { grid: Grid; uncomputed: string[] } {
  const rows: Cell[][] = [], lines: number[] = [], uncomputed: string[] = [];
  let line = 0, column = -1, width = 0, cell = "", content = "", formula = false, phonetic = false;

  const store = (value: Cell) => {
    if (lines.at(-1) !== line) {
      // One empty row stands for any gap, so that a cell far down costs nothing.
      if (line > (lines.at(-1) ?? 0) + 1) lines.push(line - 1);
      lines.push(line);
      while (rows.length < lines.length) rows.push([]);
    }
    const row = rows.at(-1)!;
    width = Math.max(width, column + 1);
    checkSize(rows.length, width);
    while (row.length < column) row.push(null);
    row[column] = value;
  };

  scanXml(xml, (tag, attributes, text) => {
    if (tag === "c") {
      column = columnIndex(referenceOf(attributes)) ?? column + 1;
      cell = attributes;
      content = "";
      formula = false;
    } else if (tag === "v" || tag === "t" && !phonetic) content += unescapeXml(text);
    else if (tag === "/c") {
      const value = content === "" ? null : valueOf(content, cell, book);
      if (value !== null) store(value);
      else if (formula && typeOf(cell) !== "str") uncomputed.push(referenceOf(cell) ?? `row ${line}`);
    } else if (tag === "row") {
      line = Number(referenceOf(attributes) ?? line + 1);
      column = -1;
    } else if (tag === "f") formula = true;
    else if (tag.endsWith("rPh")) phonetic = tag === "rPh";
  });
  return { grid: { rows, lineOf: (index) => lines[index] }, uncomputed };
}

function valueOf(content: string, attributes: string, book: Workbook): Cell {
  const type = typeOf(attributes) ?? "n";
  if (type === "b") return content === "1" || content === "true";
  if (type !== "n") {
    return (type === "s" ? book.strings[Number(content)] ?? unreadable(DAMAGED) : content).trim() || null;
  }
  const value = Number(content);
  if (!Number.isFinite(value) || value > Number.MAX_SAFE_INTEGER && /^\d+$/.test(content)) return content;
  return book.formats[Number(styleOf(attributes) ?? 0)]?.(value) ?? value;
}

function columnIndex(reference: string | undefined): number | undefined {
  if (!reference) return;
  let index = 0;
  for (let i = 0; reference.charCodeAt(i) >= 65; i++) index = index * 26 + reference.charCodeAt(i) - 64;
  return index - 1;
}
