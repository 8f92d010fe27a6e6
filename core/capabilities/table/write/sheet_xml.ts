/** A worksheet's XML as rows of cells. What is not changed is written back as it was. */
import { damaged } from "../grid.ts";
import { columnIndex } from "../read/xlsx.ts";
import { attribute, unescapeXml } from "../xml.ts";
import { withAttributes } from "./styles.ts";
import { lettersOf } from "./xlsx.ts";

export interface RowXml {
  /** Its opening tag. */
  tag: string;
  /** Whole elements by column, with holes. */
  cells: (string | undefined)[];
}

export interface SheetXml {
  head: string;
  /** By line. */
  rows: Map<number, RowXml>;
  tail: string;
}

const referenceOf = attribute("r");

export function parseSheet(xml: string): SheetXml {
  const data = /<sheetData\s*(?:\/>|>([^]*)<\/sheetData>)/.exec(xml) ?? damaged("workbook");
  const rows = new Map<number, RowXml>();
  let line = 0;
  for (const [, attributes, content = ""] of (data[1] ?? "").matchAll(/<row\b([^>]*?)(?:\/>|>([^]*?)<\/row>)/g)) {
    line = Number(referenceOf(attributes) ?? line + 1);
    const cells: string[] = [];
    for (const [cell, own] of content.matchAll(/<c\b([^>]*?)(?:\/>|>[^]*?<\/c>)/g)) {
      cells[columnIndex(referenceOf(own)) ?? cells.length] = cell;
    }
    rows.set(line, { tag: `<row${attributes.replace(/\sspans="[^"]*"/, "")}>`, cells });
  }
  return { head: xml.slice(0, data.index), rows, tail: xml.slice(data.index + data[0].length) };
}

/** Each row and cell is given the reference of the place that it now has. */
export function sheetText({ head, rows, tail }: SheetXml): string {
  let width = 1;
  const sorted = [...rows].sort(([a], [b]) => a - b);
  const lines = sorted.map(([line, { tag, cells }]) => {
    width = Math.max(width, cells.length);
    const placed = cells.map((cell, column) => cell ? withAttributes(cell, { r: lettersOf(column) + line }) : "");
    return `${withAttributes(tag, { r: line })}${placed.join("")}</row>`;
  });
  const dimension = `<dimension ref="A1:${lettersOf(width - 1)}${sorted.at(-1)?.[0] ?? 1}"/>`;
  return `${head.replace(/<dimension\b[^>]*\/>/, dimension)}<sheetData>${lines.join("")}</sheetData>${tail}`;
}

export function formulaOf(cell: string | undefined): string | undefined {
  const text = cell && /<f\b[^>]*>([^<]*)/.exec(cell)?.[1];
  return text && unescapeXml(text);
}

/** Whether it has a value that was typed, not computed. */
export function isConstant(cell: string | undefined): boolean {
  return cell !== undefined && /<(?:v|is)>/.test(cell) && !/<f\b/.test(cell);
}

export function styleOf(cell: string | undefined): number {
  return Number(/^<c[^>]*\ss=["'](\d+)/.exec(cell ?? "")?.[1] ?? 0);
}
