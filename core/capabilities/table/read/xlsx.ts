import { type Cell, damaged, type Row } from "../grid.ts";
import type { Package, Relationship } from "../package.ts";
import { attribute, scanXml, unescapeXml } from "../xml.ts";
import { currencyOf, DAYS_TO_1904, numberFormat, type SheetCells, type SheetSource } from "./workbook.ts";

/** The workbook's own part, and where it says the others are. */
export interface Workbook {
  path: string;
  xml: string;
  relationships: Relationship[];
  sheets: { name: string; path: string; hidden: boolean }[];
  stylesPath: string;
  /** What to add to its day numbers, so that they count from 1900. */
  dayOffset: number;
}

const referenceAttribute = attribute("r");
const typeAttribute = attribute("t");
const styleAttribute = attribute("s");
const hiddenAttribute = attribute("hidden");
const COLUMN_SUM = /^(?:SUM\(|SUBTOTAL\((?:9|109), ?)\$?([A-Z]+)\$?\d+:\$?\1\$?\d+\)$/;
const ADDED_CELLS = /^([A-Z]+)\d+(?:\+\1\d+)+$/;

export function openXlsx(zip: Package): Workbook | undefined {
  const path = zip.relationships("").find(({ type }) => type === "officeDocument")?.path ?? "xl/workbook.xml";
  const xml = path.endsWith(".bin") ? undefined : zip.xml(path);
  if (!xml || !/<(?:\w+:)?workbook[\s>]/.test(xml)) return;
  const relationships = zip.relationships(path);
  const sheets: Workbook["sheets"] = [];
  scanXml(xml, (tag, attributes) => {
    if (tag !== "sheet") return;
    const [name = "", state = "", id] = ["name", "state", "id"].map((key) => attribute(key)(attributes));
    sheets.push({ name, path: relationships.find((one) => one.id === id)?.path ?? "", hidden: /hidden/i.test(state) });
  });
  const stylesPath = relationships.find(({ type }) => type === "styles")?.path ?? "xl/styles.xml";
  const dayOffset = /date1904=["'](?:1|true)/.test(xml) ? DAYS_TO_1904 : 0;
  return { path, xml, relationships, sheets, stylesPath, dayOffset };
}

export function xlsxSheets(zip: Package, book: Workbook): SheetSource[] {
  const stringsPath = book.relationships.find(({ type }) => type === "sharedStrings")?.path ?? "xl/sharedStrings.xml";
  const strings = readStrings(zip.xml(stringsPath) ?? "");
  const codes = readFormatCodes(zip.xml(book.stylesPath) ?? "");
  const formats = codes.map((code) => numberFormat(code, book.dayOffset));
  const currencies = codes.map(currencyOf);
  const hasSeveral = new Set(currencies.filter(Boolean)).size > 1;
  const cellCurrency = (attributes: string) => hasSeveral ? currencies[Number(styleAttribute(attributes))] : undefined;

  function cellValue(content: string, attributes: string): Cell {
    const type = typeAttribute(attributes) ?? "n";
    if (type === "b") return content === "1" || content === "true";
    if (type !== "n") return type === "s" ? strings[Number(content)] ?? damaged("workbook") : content;
    const value = Number(content);
    if (!Number.isFinite(value) || value > Number.MAX_SAFE_INTEGER && /^\d+$/.test(content)) return content;
    return formats[Number(styleAttribute(attributes) ?? 0)]?.(value) ?? value;
  }

  return book.sheets.map((sheet) => ({
    ...sheet,
    read: (cells) =>
      readSheet(
        withoutFalseZeros(zip.xml(sheet.path) ?? damaged("workbook"), book),
        { cellValue, cellCurrency },
        cells,
      ),
  }));
}

/** XlsxWriter, which pandas uses, saves 0 for the result of every formula, and leaves the rest to whoever opens it. */
function withoutFalseZeros(xml: string, book: Workbook): string {
  const isUncomputed = book.xml.includes('fullCalcOnLoad="1"') && !/<\/f><v>(?!0<)/.test(xml);
  return isUncomputed ? xml.replaceAll("</f><v>0</v>", "</f>") : xml;
}

function readStrings(xml: string): string[] {
  const strings: string[] = [];
  let phonetic = false;
  scanXml(xml, (tag, _, text) => {
    if (tag === "si") strings.push("");
    else if (tag === "t" && !phonetic) strings[strings.length - 1] += unescapeXml(text);
    else if (tag.endsWith("rPh")) phonetic = tag === "rPh";
  });
  return strings;
}

/** The format of each style, by the number with which cells name it. */
export function readFormatCodes(xml: string): string[] {
  const codes = new Map<number, string | undefined>();
  const formats: string[] = [];
  const [formatId, formatCode] = ["numFmtId", "formatCode"].map(attribute);
  let section = "";
  scanXml(xml, (tag, attributes) => {
    const id = Number(formatId(attributes));
    if (/^\/?(?:cellXfs|numFmts)$/.test(tag)) section = attributes.endsWith("/") ? "" : tag;
    else if (tag === "numFmt" && section === "numFmts") codes.set(id, formatCode(attributes));
    else if (tag === "xf" && section === "cellXfs") formats.push(codes.get(id) ?? builtInCode(id));
  });
  return formats;
}

/** Only the kind of a built-in format matters. Those from 27 to 36 and 50 to 58 are East Asian dates. */
function builtInCode(id: number): string {
  const within = (low: number, high: number) => id >= low && id <= high;
  if (id === 22) return "d h";
  if (within(18, 21) || within(32, 33) || within(45, 47)) return id === 46 ? "[h]" : "h";
  return within(14, 17) || within(27, 36) || within(50, 58) ? "d" : "";
}

interface CellReaders {
  cellValue(content: string, attributes: string): Cell;
  cellCurrency(attributes: string): string | undefined;
}

function readSheet(xml: string, { cellValue, cellCurrency }: CellReaders, cells: SheetCells): void {
  const currencies: string[] = [];
  let formulaColumns: number[] = [];
  let sum: Row["sum"];
  let line = 0;
  let column = -1;
  let cell = "";
  let content = "";
  let formula = false;
  let phonetic = false;
  const place = () => referenceAttribute(cell) ?? `row ${line}`;
  scanXml(xml, (tag, attributes, text) => {
    if (tag === "c") {
      column = columnIndex(referenceAttribute(attributes)) ?? column + 1;
      cell = attributes;
      content = "";
      formula = false;
    } else if (tag === "v" || tag === "t" && !phonetic) content += unescapeXml(text);
    else if (tag === "/c") {
      if (content !== "") cells.set(line, column, cellValue(content, cell));
      else if (formula && typeAttribute(cell) !== "str") cells.uncomputed.push(place());
      const currency = content && cellCurrency(cell);
      if (currency && currency !== (currencies[column] ??= currency)) cells.otherCurrency ??= place();
    } else if (tag === "row") {
      line = Number(referenceAttribute(attributes) ?? line + 1);
      column = -1;
      if (/1|true/.test(hiddenAttribute(attributes) ?? "")) cells.hiddenLines.add(line);
    } else if (tag === "/row") {
      if (sum) cells.markSum(line, sum, formulaColumns);
      formulaColumns = [];
      sum = undefined;
    } else if (tag === "f") {
      formula = true;
      formulaColumns.push(column);
      sum ??= sumAbove(text, column, line);
    } else if (tag.endsWith("rPh")) phonetic = tag === "rPh";
  });
}

function sumAbove(formula: string, column: number, line: number): Row["sum"] {
  const [, letters] = COLUMN_SUM.exec(formula) ?? ADDED_CELLS.exec(formula) ?? [];
  if (columnIndex(letters) !== column) return undefined;
  const lines = formula.match(/(?<=[A-Z$])\d+/g)!.map(Number);
  return lines.every((one) => one < line) ? { column, from: Math.min(...lines) } : undefined;
}

/** The column of a reference such as "AB12", counted from 0. */
export function columnIndex(reference: string | undefined): number | undefined {
  if (!reference) return;
  let index = 0;
  for (let i = 0; reference.charCodeAt(i) >= 65; i++) index = index * 26 + reference.charCodeAt(i) - 64;
  return index - 1;
}
