/** Excel 97–2003 workbooks, and the web pages and XML that are saved under their name, through SheetJS. */
import { type CellObject, CFB, read, type WorkBook } from "@e965/xlsx";
import { messageOf } from "../../../../memory/errors.ts";
import { type Cell, damaged, type Grid, memoize, type ReadLimits, unreadable } from "../grid.ts";
import type { Report, TableOptions } from "../report.ts";
import { DAYS_TO_1904, lockedWorkbook, numberFormat, readWorkbook, type SheetSource } from "./workbook.ts";

const PLAIN = { dense: true, cellNF: true, cellText: false, cellHTML: false, cellFormula: false };

export function readXls(bytes: Uint8Array, { sheet }: TableOptions, limits: ReadLimits, report: Report): Grid {
  // A locked .xlsx and an old Word document come in the same container.
  const streams: string[] = parsed(() => CFB.read(bytes, { type: "array" })).FullPaths;
  const has = (name: RegExp) => streams.some((path) => name.test(path));
  if (has(/\/EncryptedPackage$/)) lockedWorkbook();
  if (!has(/\/(?:Work)?book$/i)) {
    unreadable("This is an old Office file but not a workbook", "copy its table into a spreadsheet and save that");
  }
  report.layout.format = "xls";
  return readWorkbook(sheetsOf(parsed(() => read(bytes, { ...PLAIN, type: "array" }))), sheet, limits, report);
}

/** A page's cells stay text, so that their numbers and dates are read as in a CSV. */
export function readMarkup(text: string, { sheet }: TableOptions, limits: ReadLimits, report: Report): Grid {
  const isXml = /<(?:ss:)?Workbook[\s>]/.test(text.slice(0, 4096));
  const markup = isXml ? text.trimStart() : `<html>${text.slice(text.search(/<table/i))}`;
  report.layout.format = "xls";
  report.guesses.add(isXml ? "Excel 2003 XML" : "HTML");
  return readWorkbook(
    sheetsOf(parsed(() => read(markup, { ...PLAIN, type: "string", raw: true }))),
    sheet,
    limits,
    report,
  );
}

function parsed<Result>(parse: () => Result): Result {
  try {
    return parse();
  } catch (error) {
    return /password|encrypt/i.test(messageOf(error)) ? lockedWorkbook() : damaged(".xls");
  }
}

function sheetsOf({ SheetNames, Sheets, Workbook }: WorkBook): SheetSource[] {
  const formatOf = memoize((code: string) =>
    numberFormat(code, Workbook?.WBProps?.date1904 ? DAYS_TO_1904 : 0) ?? null
  );
  function cellValue({ t: type, v: value, z: code }: CellObject): Cell {
    if (type === "e") return "#N/A";
    if (typeof value === "number") return formatOf(String(code ?? ""))?.(value) ?? value;
    return value instanceof Date ? value.toISOString().replace(/(T00:00:00)?(\.000)?Z$/, "") : value ?? null;
  }
  return SheetNames.map((name, i) => ({
    name,
    hidden: Boolean(Workbook?.Sheets?.[i]?.Hidden),
    read(cells) {
      const rows: CellObject[][] = (Sheets[name] ?? damaged(".xls"))["!data"] ?? [];
      rows.forEach((row, r) => row?.forEach((cell, column) => cell && cells.set(r + 1, column, cellValue(cell))));
    },
  }));
}
