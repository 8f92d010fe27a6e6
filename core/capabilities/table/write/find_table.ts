/** The table in an existing sheet: where its rows are, and which formulas and totals belong to it. */
import type { Row } from "../grid.ts";
import { scanTable } from "../read_table.ts";
import { FOOTER_ROWS } from "../totals.ts";
import { copyFormula, referencesIn } from "./formulas.ts";
import { formulaOf, isConstant, type SheetXml } from "./sheet_xml.ts";

export interface SheetTable {
  /** The line of the column names, if there is one. */
  header?: number;
  /** Where one formula is filled down a column, `formulaLine` is the last line that has it. */
  columns: { name: string; index: number; formulaLine?: number }[];
  rows: Row[];
  /** The lines of its data. Without any, `last` is the line above `first`. */
  first: number;
  last: number;
  /** The first line below it that has something of its own, such as a total. */
  footer: number;
  /** How many lines below its total `fs.table` gives as rows, such as an invoice's shipping. They are not among `rows`. */
  rowsBelowTotal: number;
  /** Totals or repeated headers stand among its rows. */
  hasSections: boolean;
  /** The line of a total below it that is a plain number or adds single cells, and so does not follow the data. */
  fixedTotal?: number;
}

/** Finds the table that `fs.table` reads. */
export async function findTable(bytes: Uint8Array, name: string, { rows: xml }: SheetXml): Promise<SheetTable> {
  const rows: Row[] = [];
  const options = { sheet: name, types: "text" };
  const { description: { layout }, columns } = await scanTable({ bytes, name }, options, {}, (block) => {
    rows.push(...block);
  });
  const header = typeof layout.header === "number" ? layout.header : undefined;
  let first = rows[0]?.line ?? (header ?? 0) + 1;
  const cellsOn = (line: number) => xml.get(line)?.cells ?? [];
  const sumsAbove = (line: number) =>
    cellsOn(line).some((cell, column) =>
      /^SUBTOTAL\(\d+,\w*\[/.test(formulaOf(cell) ?? "") ||
      referencesIn(formulaOf(cell) ?? "").some(({ sheet, from, to }) =>
        !sheet && from.column === column && to?.column === column && from.line! <= first && to.line! < line &&
        !from.fixedLine === !to.fixedLine
      )
    );
  const referencesOn = (line: number) =>
    cellsOn(line).flatMap((cell) => referencesIn(formulaOf(cell) ?? "")).filter(({ sheet }) => !sheet);
  const totals = layout.leftOut.filter(({ reason }) => reason === "total").map(({ line }) => line);

  /** Whether a few sparse lines below a total go on from it, as an invoice's shipping and tax do, and are no next section. */
  function closesTable(total: number): boolean {
    const typedOn = (line: number) => cellsOn(line).filter(isConstant).length;
    const usual = rows.reduce(
      (least, { line }) => line < total ? Math.min(least, typedOn(line) || least) : least,
      Infinity,
    );
    const lines = [...xml.keys()].filter((line) => line > total && typedOn(line));
    return lines.length <= FOOTER_ROWS && lines.every((line) => typedOn(line) < usual) &&
      lines.flatMap(referencesOn).some(({ from }) => from.line === total);
  }
  const subtotal = totals.find((line) => line > (header ?? 0) && sumsAbove(line));
  const bound = subtotal && closesTable(subtotal) ? subtotal : Infinity;
  // A total may go by any name, and a template's formulas may be filled down past its data.
  const isOwn = (line: number) => cellsOn(line).some(isConstant);
  const end = rows.findLastIndex(({ line }) => line < bound && isOwn(line) && !sumsAbove(line));
  const rowsBelowTotal = rows.filter(({ line }) => line > bound).length;
  const isUnused = ({ cells }: Row) => cells.every((cell) => Number(cell) === 0);
  if (end >= 0) rows.length = end + 1;
  else if (rows.length && (sumsAbove(first) || first > bound || rows.every(isUnused))) {
    // An empty template has nothing but its totals, and formulas that give 0.
    rows.length = 0;
    first = (header ?? 0) + 1;
  }
  const last = rows.at(-1)?.line ?? first - 1;
  const below = [...xml.keys()].filter((line) => line > last && (isOwn(line) || sumsAbove(line)));
  const footer = below.reduce((a, b) => Math.min(a, b), Infinity);
  const lines = [...xml.keys()].filter((line) => line >= first && (last < first ? line < footer : line <= last));

  function formulaLine(index: number): number | undefined {
    const formulaOn = (line: number) => formulaOf(cellsOn(line)[index]);
    const found = lines.filter(formulaOn);
    const [line, above] = found.slice(-2).reverse();
    const formula = formulaOn(line);
    if (!formula || !formula.includes("[") && referencesIn(formula).length === 0) return undefined;
    // The first row of a running balance has a formula of its own, or none.
    if (lines.length < 3) return line === lines.at(-1) ? line : undefined;
    // A few cells may have been typed over.
    const isUsual = above === lines.at(-2) || found.length * 2 > lines.length;
    return isUsual && copyFormula(formulaOn(above)!, line - above) === formula ? line : undefined;
  }
  const namesRows = (line: number) =>
    referencesOn(line).some(({ from, to }) => !to && from.line! >= first && from.line! <= last);
  return {
    header,
    columns: columns.map(({ name, index }) => ({ name, index, formulaLine: formulaLine(index) })),
    rows,
    first,
    last,
    footer,
    rowsBelowTotal,
    hasSections: layout.leftOut.some(({ line }) => line > first && line < last),
    fixedTotal: totals.find((line) =>
      line > last && (namesRows(line) || !cellsOn(line).some((cell) => formulaOf(cell)))
    ),
  };
}
