/** OpenDocument spreadsheets. A row or a cell may say that it repeats a million times, so each copy is counted. */
import { type Cell, checkSize, damaged } from "../grid.ts";
import type { Package } from "../package.ts";
import { attribute, scanXml, unescapeXml } from "../xml.ts";
import { asDuration, type SheetCells, type SheetSource } from "./workbook.ts";

const get = (attributes: string, name: string) => attribute(name)(attributes);

export function odsSheets(zip: Package): SheetSource[] {
  const [styles, ...tables] = (zip.xml("content.xml") ?? damaged("workbook")).split(/(?=<table:table[\s>])/);
  const hiddenStyles = styles.split("<style:style").filter((style) => style.includes('table:display="false"'))
    .map((style) => get(style, "name"));
  return tables.map((xml) => {
    const attributes = xml.slice(0, xml.indexOf(">"));
    return {
      name: get(attributes, "table:name") ?? "",
      hidden: hiddenStyles.includes(get(attributes, "style-name")),
      read: (cells) => readSheet(xml, cells),
    };
  });
}

function readSheet(xml: string, cells: SheetCells): void {
  let line = 1;
  let column = 0;
  let row = "";
  let values: [column: number, value: Cell][] = [];
  let cell = "";
  let paragraphs: string[] = [];
  /** The depth within comments and drawings, whose text is not the cell's. */
  let aside = 0;

  function endCell(): void {
    const value = cellValue(cell, paragraphs.join("\n"));
    const end = column + Number(get(cell, "number-columns-repeated") ?? 1);
    if (value !== "") checkSize(1, end);
    else if (get(cell, "formula") && paragraphs.length === 0) cells.uncomputed.push(`row ${line}`);
    for (; value !== "" && column < end; column++) values.push([column, value]);
    column = end;
  }

  function endRow(): void {
    const end = line + Number(get(row, "number-rows-repeated") ?? 1);
    if (values.length > 0) checkSize(end - line, values.length);
    for (; values.length > 0 && line < end; line++) {
      if (get(row, "visibility")) cells.hiddenLines.add(line);
      for (const [at, value] of values) cells.set(line, at, value);
    }
    line = end;
  }

  scanXml(xml, (tag, attributes, text, tail) => {
    const isEmpty = attributes.endsWith("/");
    if (/^\/?(?:annotation|frame|custom-shape)$/.test(tag) && !isEmpty) aside += tag[0] === "/" ? -1 : 1;
    if (aside > 0) return;
    if (tag === "table-row") [row, values, column] = [attributes, [], 0];
    else if (tag === "table-cell" || tag === "covered-table-cell") [cell, paragraphs] = [attributes, []];
    else if (tag === "p") paragraphs.push(unescapeXml(text));
    else if (paragraphs.length > 0 && /^(?:s|tab|line-break|\/?span|\/?a)$/.test(tag)) {
      const spaces = " ".repeat(Math.min(100, Math.abs(Number(get(attributes, "c") ?? 1))));
      paragraphs[paragraphs.length - 1] += ({ s: spaces, tab: "\t", "line-break": "\n" }[tag] ?? "") +
        unescapeXml(text + tail);
    }
    if (tag[0] !== "/" && !isEmpty) return;
    if (tag.endsWith("table-cell")) endCell();
    else if (tag.endsWith("table-row")) endRow();
  });
}

/** `text` is what the cell shows. */
function cellValue(attributes: string, text: string): Cell {
  const type = get(attributes, "office:value-type");
  if (type === "date") return get(attributes, "date-value") ?? text;
  if (type === "boolean") return get(attributes, "boolean-value") === "true";
  if (type === "time") {
    const [, minus, hours, minutes, seconds] =
      /^(-?)PT(\d+)H(\d+)M([\d.]+)S/.exec(get(attributes, "time-value") ?? "") ?? [];
    return hours
      ? asDuration((minus ? -1 : 1) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)))
      : text;
  }
  const value = Number(get(attributes, "office:value"));
  // A code that is shown with its leading zeros keeps them.
  return type === "string" || !Number.isFinite(value) || /^0\d+$|^#|^Err:/.test(text) ? text : value;
}
