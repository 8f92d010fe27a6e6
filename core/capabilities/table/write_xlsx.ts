import { zipSync } from "fflate";
import { LambkinError } from "../../../memory/errors.ts";
import { count } from "../../../memory/text.ts";
import { quote } from "../arguments.ts";
import { readDate, toSerial } from "./dates.ts";
import { type Cell, checkSize } from "./grid.ts";
import type { Sheet } from "./write_table.ts";
import { escapeXml } from "./xml.ts";

const SCHEMAS = "http://schemas.openxmlformats.org";
const MAIN = `xmlns="${SCHEMAS}/spreadsheetml/2006/main"`;
const RELATIONS = `${SCHEMAS}/officeDocument/2006/relationships`;
const MIME = "application/vnd.openxmlformats-officedocument";
const MAX_ROWS = 1_048_576, MAX_CELL_CHARS = 32_767;

/** Positions in `cellXfs` below. */
const STYLE = { plain: 0, header: 1, date: 2, moment: 3, money: 4, whole: 5, quoted: 6, rightHeader: 7 };
const HEADER = `<xf numFmtId="0" fontId="1" fillId="2" borderId="0" xfId="0" applyFont="1" applyFill="1"`;
const format = (id: number, extra = "") =>
  `<xf numFmtId="${id}" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"${extra}/>`;
const STYLES = `<styleSheet ${MAIN}>
<numFmts count="2"><numFmt numFmtId="164" formatCode="yyyy\\-mm\\-dd"/>
<numFmt numFmtId="165" formatCode="yyyy\\-mm\\-dd\\ hh:mm:ss"/></numFmts>
<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font></fonts>
<fills count="3"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>
<fill><patternFill patternType="solid"><fgColor rgb="FFE8EDF5"/></patternFill></fill></fills>
<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>
<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>
<cellXfs count="8">${format(0)}${HEADER}/>${format(164)}${format(165)}${format(4)}${format(1)}
${format(0, ' quotePrefix="1"')}${HEADER} applyAlignment="1"><alignment horizontal="right"/></xf></cellXfs>
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`;

export function writeXlsx(sheets: [name: string, rows: Sheet][]): Uint8Array<ArrayBuffer> {
  const paths = sheets.map((_, i) => `worksheets/sheet${i + 1}.xml`);
  const tabs = tabNames(sheets.map(([name]) => name))
    .map((name, i) => `<sheet name="${escapeXml(name)}" sheetId="${i + 1}" r:id="rId${i + 1}"/>`);
  const override = (path: string, type: string) => `<Override PartName="/${path}" ContentType="${MIME}.${type}+xml"/>`;
  const parts = {
    "[Content_Types].xml": `<Types xmlns="${SCHEMAS}/package/2006/content-types">` +
      `<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
      `<Default Extension="xml" ContentType="application/xml"/>` +
      override("xl/workbook.xml", "spreadsheetml.sheet.main") + override("xl/styles.xml", "spreadsheetml.styles") +
      override("docProps/app.xml", "extended-properties") +
      paths.map((path) => override("xl/" + path, "spreadsheetml.worksheet")).join("") + "</Types>",
    "_rels/.rels": relations([["officeDocument", "xl/workbook.xml"], ["extended-properties", "docProps/app.xml"]]),
    // The reader trusts the cell types of a workbook with this mark, so "123" written as text comes back as text.
    "docProps/app.xml": `<Properties xmlns="${SCHEMAS}/officeDocument/2006/extended-properties">` +
      "<Application>Lambkin</Application></Properties>",
    "xl/workbook.xml": `<workbook ${MAIN} xmlns:r="${RELATIONS}"><bookViews><workbookView/></bookViews>` +
      `<sheets>${tabs.join("")}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": relations([...paths.map((path) => ["worksheet", path]), ["styles", "styles.xml"]]),
    "xl/styles.xml": STYLES,
    ...Object.fromEntries(sheets.map(([, rows], i) => ["xl/" + paths[i], worksheet(rows)])),
  };
  const encode = (xml: string) =>
    new TextEncoder().encode(`<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n${xml}`);
  const files = Object.fromEntries(Object.entries(parts).map(([path, xml]) => [path, encode(xml)]));
  // A fixed time makes the same rows give the same bytes.
  return zipSync(files, { level: 3, mtime: new Date(2000, 0, 1) });
}

function relations(targets: string[][]): string {
  const list = targets.map(([type, path], i) =>
    `<Relationship Id="rId${i + 1}" Type="${RELATIONS}/${type}" Target="${path}"/>`
  );
  return `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${list.join("")}</Relationships>`;
}

/** Excel refuses a workbook whose sheet names are long, alike, or hold certain marks. */
function tabNames(names: string[]): string[] {
  const taken = new Set<string>();
  return names.map((name) => {
    const base = name.replace(/[\\/?*[\]:\p{Cc}]/gu, "-").slice(0, 31).replace(/^'+|'+$/g, "").toWellFormed() ||
      "Sheet";
    let tab = base;
    for (let n = 2; taken.has(tab.toLowerCase()); n++) tab = `${base.slice(0, 26)} ${n}`;
    taken.add(tab.toLowerCase());
    return tab;
  });
}

function worksheet(rows: Sheet): string {
  const width = rows.reduce((most, row) => Math.max(most, row.length), 0);
  checkSize(rows.length, width);
  if (rows.length > MAX_ROWS) {
    throw new LambkinError("too_large", `A sheet holds ${count(MAX_ROWS, "row")} at most; write a .csv.`);
  }
  const headed = rows.length > 0 && rows[0].every((cell) => typeof cell === "string" || cell === null);
  const body = rows.slice(headed ? 1 : 0);
  const columns = Array.from({ length: width }, (_, i) => planColumn(i, body.map((row) => row[i] ?? null), rows[0][i]));
  const lines = rows.map((row, r) => {
    const cells = row.map((cell, i) => {
      const { letters, style, headerStyle } = columns[i];
      return cellXml(letters + (r + 1), cell, headed && r === 0 ? headerStyle : style);
    });
    return `<row r="${r + 1}">${cells.join("")}</row>`;
  });
  const pane = headed ? `<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>` : "";
  const widths = columns.map(({ chars }, i) => `<col min="${i + 1}" max="${i + 1}" width="${chars}" customWidth="1"/>`);
  return `<worksheet ${MAIN}><dimension ref="A1:${columns.at(-1)?.letters ?? "A"}${rows.length || 1}"/>` +
    `<sheetViews><sheetView workbookViewId="0">${pane}</sheetView></sheetViews>` +
    `${width > 0 ? `<cols>${widths.join("")}</cols>` : ""}<sheetData>${lines.join("")}</sheetData></worksheet>`;
}

function planColumn(index: number, cells: Cell[], header: Cell | undefined) {
  const numbers = cells.filter((cell) => typeof cell === "number");
  let style = STYLE.plain;
  if (numbers.every(Number.isInteger)) {
    // The general format would show a long id as 1.23E+11.
    if (numbers.some((n) => Math.abs(n) >= 1e11)) style = STYLE.whole;
  } else if (numbers.every((n) => Math.abs(n - Number(n.toFixed(2))) <= Math.abs(n) * 1e-12)) style = STYLE.money;
  const shown = (cell: Cell | undefined) =>
    typeof cell === "number" && style === STYLE.money ? cell.toFixed(2).length * 1.25 : String(cell ?? "").length;
  const longest = cells.reduce<number>((most, cell) => Math.max(most, shown(cell)), shown(header));
  const right = numbers.length > 0 || cells.length > 0 && isDate(cells[0]);
  const headerStyle = right ? STYLE.rightHeader : STYLE.header;
  return {
    letters: lettersOf(index),
    style,
    headerStyle,
    chars: Math.min(60, Math.max(9, Math.ceil(longest * 1.1) + 2)),
  };
}

function cellXml(reference: string, cell: Cell, style: number): string {
  if (cell === null) return "";
  if (typeof cell === "number") return `<c r="${reference}" s="${style}"><v>${cell}</v></c>`;
  if (typeof cell === "boolean") return `<c r="${reference}" t="b"><v>${Number(cell)}</v></c>`;
  const text = String(cell), header = style === STYLE.header || style === STYLE.rightHeader;
  if (!header && isDate(text)) return cellXml(reference, toSerial(text), text.length > 10 ? STYLE.moment : STYLE.date);
  if (text.length > MAX_CELL_CHARS) {
    throw new LambkinError(
      "too_large",
      `Cell ${reference} (${quote(text)}) is over ${MAX_CELL_CHARS} characters; shorten it, or write a .csv.`,
    );
  }
  // A string cell is never run; the quote prefix keeps it so after someone edits it.
  const bodyStyle = /^[=+\-@]/.test(text) ? STYLE.quoted : STYLE.plain, look = header ? style : bodyStyle;
  return `<c r="${reference}" s="${look}" t="inlineStr"><is><t xml:space="preserve">${escapeXml(text)}</t></is></c>`;
}

/** A spreadsheet's dates have no time zone and start in 1900, so other moments stay text. */
function isDate(cell: Cell): boolean {
  const zoneless = /^\d{4}-\d\d-\d\d(?:T[\d:]{8}(?:\.(?!000)\d{3})?)?$/;
  return typeof cell === "string" && zoneless.test(cell) && cell >= "1900-03" && readDate(cell, false) === cell;
}

function lettersOf(index: number): string {
  return (index >= 26 ? lettersOf(Math.floor(index / 26) - 1) : "") + String.fromCharCode(65 + index % 26);
}
