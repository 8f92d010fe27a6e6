import { fitWidth } from "../../core/capabilities/chart/width.ts";
import { count } from "../../memory/text.ts";
import { bold, cells, dim, NARROWEST, wrap } from "./text.ts";

const GAP = "  ";
const NUMBER = /^[-+−(]?[$€£]?\d[\d.,' ]*(e[-+]?\d+)?[%)]?$|^$/;

/** A column, with the `width` that it gets and the `full` one that it would like. */
type Field = { numeric: boolean; width: number; full: number };

interface Layout {
  /** Long cells are folded, and no column is left out. */
  whole?: boolean;
  /** The headings of columns that are never cut. */
  uncut?: string[];
}

/**
 * Aligns `safe` cells within a width, numbers to the right. Long cells are cut and far columns left out, with a word
 * to say so.
 */
export function tableText(header: string[], rows: string[][], columns: number, { whole, uncut }: Layout = {}): string {
  const fields = header.map((name, i) => {
    const texts = rows.map((row) => row[i] ?? "");
    const longest = Math.max(1, ...texts.map(cells));
    const numeric = texts.some(Boolean) && texts.every((text) => NUMBER.test(text));
    const full = Math.max(cells(name), longest);
    // A number that is cut would be another number.
    const least = Math.max(Math.min(full, NARROWEST), numeric || uncut?.includes(name) ? longest : 0);
    return { numeric, full, width: least };
  });
  if (!whole) {
    fields.splice(columns);
    while (fields.length > 1 && totalOf(fields) > columns) fields.pop();
  }
  widen(fields, columns);

  function lines(row: string[]): string[] {
    const folded = fields.map(({ width }, i) =>
      whole ? wrap(row[i] ?? "", width, { words: true }) : [fitWidth(row[i] ?? "", width)]
    );
    const line = (n: number) => fields.map((field, i) => pad(folded[i][n] ?? "", field)).join(GAP).trimEnd();
    return Array.from({ length: Math.max(...folded.map(({ length }) => length)) }, (_, n) => line(n));
  }
  const left = header.slice(fields.length);
  return [
    ...lines(header).map(bold),
    dim(fields.map(({ width }) => "─".repeat(width)).join(GAP)),
    ...rows.flatMap(lines),
    ...left.length ? [dim(fitWidth(`… and ${count(left.length, "more column")}: ${left.join(", ")}`, columns))] : [],
  ].join("\n");
}

function totalOf(fields: Field[]): number {
  return fields.reduce((sum, { width }) => sum + width + GAP.length, -GAP.length);
}

/** Deals out the spare room, a cell at a time, among the columns that want more. */
function widen(fields: Field[], columns: number): void {
  while (true) {
    const spare = Math.max(0, columns - totalOf(fields));
    const growing = fields.filter(({ width, full }) => width < full).slice(0, spare);
    if (!growing.length) return;
    for (const field of growing) field.width++;
  }
}

function pad(text: string, { numeric, width }: Field): string {
  const padding = " ".repeat(Math.max(0, width - cells(text)));
  return numeric ? padding + text : text + padding;
}
