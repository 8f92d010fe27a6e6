import { type Grid, type ReadLimits, unreadable } from "../grid.ts";
import { Package } from "../package.ts";
import type { Report, TableOptions } from "../report.ts";
import { odsSheets } from "./ods.ts";
import { lockedWorkbook, readWorkbook } from "./workbook.ts";
import { openXlsx, xlsxSheets } from "./xlsx.ts";

/** Reads a zip archive as .xlsx or .ods, or says what else it is. */
export function readZipped(bytes: Uint8Array, { sheet }: TableOptions, limits: ReadLimits, report: Report): Grid {
  const zip = new Package(bytes);
  const book = openXlsx(zip);
  if (book) {
    report.layout.format = "xlsx";
    const typed = zip.xml("docProps/app.xml")?.includes("<Application>Lambkin<");
    return { ...readWorkbook(xlsxSheets(zip, book), sheet, limits, report), typed };
  }
  if (new TextDecoder().decode(zip.bytes("mimetype")).includes("opendocument.spreadsheet")) {
    report.layout.format = "ods";
    if (zip.xml("META-INF/manifest.xml")?.includes("encryption-data")) lockedWorkbook();
    return readWorkbook(odsSheets(zip), sheet, limits, report);
  }
  if (zip.bytes("word/document.xml")) unreadable("This file is a Word document", "fs.read gives its text and tables");
  unreadable(
    "This is a zip archive but not an .xlsx or .ods workbook",
    'fs.list("NAME.zip/**") shows what is in an archive; if it is .numbers or .xlsb, save it as .xlsx or CSV',
  );
}
