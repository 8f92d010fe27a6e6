/** Makes a new workbook, and the sheets and cells that go into an existing one. */
import { zipSync } from "fflate";
import { LambkinError } from "../../../../memory/errors.ts";
import { count } from "../../../../memory/text.ts";
import { quote } from "../../arguments.ts";
import { readDate, toSerial } from "../dates.ts";
import { type Cell, checkSize } from "../grid.ts";
import { escapeXml } from "../xml.ts";
import { BLANK_STYLES, FORMATS, Styles } from "./styles.ts";

const SCHEMAS = "http://schemas.openxmlformats.org";
export const MAIN = `xmlns="${SCHEMAS}/spreadsheetml/2006/main"`;
export const RELATIONS = `${SCHEMAS}/officeDocument/2006/relationships`;
const MAX_ROWS = 1_048_576;
const MAX_CELL_CHARS = 32_767;

export function writeXlsx(
  sheets: [name: string, rows: Cell[][]][],
  note: (text: string) => void,
): Uint8Array<ArrayBuffer> {
  const paths = sheets.map((_, i) => `worksheets/sheet${i + 1}.xml`);
  const tabs = tabNames(sheets.map(([name]) => name), note)
    .map((name, i) => `<sheet name="${escapeXml(name)}" sheetId="${i + 1}" r:id="rId${i + 1}"/>`);
  const styles = new Styles(`<styleSheet ${MAIN}>${BLANK_STYLES}</styleSheet>`);
  const worksheets = sheets.map(([, rows], i) => ["xl/" + paths[i], worksheet(rows, styles)]);
  return pack({
    "[Content_Types].xml": `<Types xmlns="${SCHEMAS}/package/2006/content-types">` +
      `<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
      `<Default Extension="xml" ContentType="application/xml"/>` +
      contentType("xl/workbook.xml", "spreadsheetml.sheet.main") +
      contentType("xl/styles.xml", "spreadsheetml.styles") +
      contentType("docProps/app.xml", "extended-properties") +
      paths.map((path) => contentType("xl/" + path, "spreadsheetml.worksheet")).join("") + "</Types>",
    "_rels/.rels": relationships([["officeDocument", "xl/workbook.xml"], ["extended-properties", "docProps/app.xml"]]),
    // The reader trusts the cell types of a workbook with this mark, so "123" written as text comes back as text.
    "docProps/app.xml": `<Properties xmlns="${SCHEMAS}/officeDocument/2006/extended-properties">` +
      "<Application>Lambkin</Application></Properties>",
    "xl/workbook.xml": `<workbook ${MAIN} xmlns:r="${RELATIONS}"><bookViews><workbookView/></bookViews>` +
      `<sheets>${tabs.join("")}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": relationships([...paths.map((path) => ["worksheet", path]), [
      "styles",
      "styles.xml",
    ]]),
    "xl/styles.xml": styles.xml,
    ...Object.fromEntries(worksheets),
  });
}

export function pack(parts: Record<string, string | Uint8Array>): Uint8Array<ArrayBuffer> {
  const declaration = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
  const encode = (xml: string) => new TextEncoder().encode(declaration + xml.replace(/^<\?xml[^>]*>\s*/, ""));
  const files = Object.entries(parts).map(([path, part]) => [path, typeof part === "string" ? encode(part) : part]);
  // A fixed time makes the same rows give the same bytes.
  return zipSync(Object.fromEntries(files), { level: 3, mtime: new Date(2000, 0, 1) });
}

export function contentType(path: string, type: string): string {
  return `<Override PartName="/${path}" ContentType="application/vnd.openxmlformats-officedocument.${type}+xml"/>`;
}

export function relationship(id: string, type: string, path: string): string {
  return `<Relationship Id="${id}" Type="${RELATIONS}/${type}" Target="${path}"/>`;
}

function relationships(targets: string[][]): string {
  const list = targets.map(([type, path], i) => relationship(`rId${i + 1}`, type, path));
  return `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${list.join("")}</Relationships>`;
}

/** Excel refuses a workbook whose sheet names are long, alike, or hold certain marks. It keeps "History" for itself. */
export function tabNames(names: string[], note: (text: string) => void): string[] {
  const taken = new Set(["history"]);
  return names.map((name) => {
    const base = name.replace(/[\\/?*[\]:\p{Cc}]/gu, "-").slice(0, 31).replace(/^'+|'+$/g, "").toWellFormed() ||
      "Sheet";
    let tab = base;
    for (let n = 2; taken.has(tab.toLowerCase()); n++) tab = `${base.slice(0, 26)} ${n}`;
    taken.add(tab.toLowerCase());
    if (tab !== name) note(`Excel does not allow the sheet name ${quote(name)} here, so it is ${quote(tab)}.`);
    return tab;
  });
}

export function checkRowCount(rows: number): void {
  if (rows > MAX_ROWS) {
    throw new LambkinError("too_large", `A sheet holds ${count(MAX_ROWS, "row")} at most; write a .csv.`);
  }
}

export function worksheet(rows: Cell[][], styles: Styles, dayOffset = 0): string {
  const width = rows.reduce((most, row) => Math.max(most, row.length), 0);
  checkSize(rows.length, width);
  checkRowCount(rows.length);
  const headed = rows.length > 0 && rows[0].every((cell) => typeof cell === "string" || cell === null);
  const body = rows.slice(headed ? 1 : 0);
  const columns = Array.from(
    { length: width },
    (_, i) => planColumn(i, body.map((row) => row[i] ?? null), rows[0][i], styles),
  );
  const lines = rows.map((row, r) => {
    const cells = row.map((cell, i) => {
      const { letters, style, headerStyle } = columns[i];
      if (headed && r === 0) return cell === null ? "" : textXml(letters + 1, String(cell), headerStyle);
      return cellXml(letters + (r + 1), cell, typeof cell === "number" ? style : 0, styles, dayOffset);
    });
    return `<row r="${r + 1}">${cells.join("")}</row>`;
  });
  const pane = headed ? `<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>` : "";
  const widths = columns.map(({ chars }, i) => `<col min="${i + 1}" max="${i + 1}" width="${chars}" customWidth="1"/>`);
  return `<worksheet ${MAIN}><dimension ref="A1:${columns.at(-1)?.letters ?? "A"}${rows.length || 1}"/>` +
    `<sheetViews><sheetView workbookViewId="0">${pane}</sheetView></sheetViews>` +
    `${width > 0 ? `<cols>${widths.join("")}</cols>` : ""}<sheetData>${lines.join("")}</sheetData></worksheet>`;
}

function planColumn(index: number, cells: Cell[], header: Cell | undefined, styles: Styles) {
  const numbers = cells.filter((cell) => typeof cell === "number");
  let format: number | undefined;
  if (numbers.every(Number.isInteger)) {
    // The general format would show a long id as 1.23E+11.
    if (numbers.some((n) => Math.abs(n) >= 1e11)) format = FORMATS.whole;
  } else if (numbers.every((n) => Math.abs(n - Number(n.toFixed(2))) <= Math.abs(n) * 1e-12)) format = FORMATS.money;
  const shown = (cell: Cell | undefined) =>
    typeof cell === "number" && format === FORMATS.money ? cell.toFixed(2).length * 1.25 : String(cell ?? "").length;
  const longest = cells.reduce<number>((most, cell) => Math.max(most, shown(cell)), shown(header));
  const right = numbers.length > 0 || cells.length > 0 && isDate(cells[0]);
  return {
    letters: lettersOf(index),
    style: format ? styles.withFormat(0, format) : 0,
    headerStyle: styles.header(right ? "right" : "left"),
    chars: Math.min(60, Math.max(9, Math.ceil(longest * 1.1) + 2)),
  };
}

/** A date gets `style` with a date's format. `dayOffset` is that of the workbook. */
export function cellXml(reference: string, cell: Cell, style: number, styles: Styles, dayOffset: number): string {
  if (cell === null) return "";
  if (typeof cell === "number") return `<c r="${reference}" s="${style}"><v>${cell}</v></c>`;
  if (typeof cell === "boolean") return `<c r="${reference}" s="${style}" t="b"><v>${Number(cell)}</v></c>`;
  const text = String(cell);
  const days = isDate(text) ? toSerial(text) - dayOffset : -1;
  if (days < 0) return textXml(reference, text, /^[=+\-@]/.test(text) ? styles.quoted(style) : style);
  return cellXml(
    reference,
    days,
    styles.withFormat(style, text.length > 10 ? FORMATS.moment : FORMATS.date),
    styles,
    0,
  );
}

function textXml(reference: string, text: string, style: number): string {
  if (text.length > MAX_CELL_CHARS) {
    throw new LambkinError(
      "too_large",
      `Cell ${reference} (${quote(text)}) is over ${MAX_CELL_CHARS} characters; shorten it, or write a .csv.`,
    );
  }
  return `<c r="${reference}" s="${style}" t="inlineStr"><is><t xml:space="preserve">${escapeXml(text)}</t></is></c>`;
}

/** A spreadsheet's dates have no time zone and start in 1900, so other moments stay text. */
export function isDate(cell: Cell): boolean {
  const zoneless = /^\d{4}-\d\d-\d\d(?:T[\d:]{8}(?:\.(?!000)\d{3})?)?$/;
  return typeof cell === "string" && zoneless.test(cell) && cell >= "1900-03" && readDate(cell, false) === cell;
}

export function lettersOf(index: number): string {
  return (index >= 26 ? lettersOf(Math.floor(index / 26) - 1) : "") + String.fromCharCode(65 + index % 26);
}
