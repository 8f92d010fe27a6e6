/** The table in an existing sheet: where it is, and how rows go into it and take its formats and formulas. */
import { LambkinError } from "../../../../memory/errors.ts";
import { count } from "../../../../memory/text.ts";
import { quote } from "../../arguments.ts";
import { toSerial } from "../dates.ts";
import type { Cell, Row } from "../grid.ts";
import type { NumberFormat } from "../read/workbook.ts";
import { scanTable } from "../read_table.ts";
import { escapeXml } from "../xml.ts";
import { copyFormula, type Position, type Reference, referencesIn } from "./formulas.ts";
import { formulaOf, isConstant, type RowXml, type SheetXml, styleOf } from "./sheet_xml.ts";
import type { Styles } from "./styles.ts";
import { cellXml, checkRowCount, isDate, lettersOf } from "./xlsx.ts";

/** A range over a whole column ends here, wherever its rows move. */
const LAST_LINE = 1_048_576;

export interface SheetTable {
  /** The line of the column names, if there is one. */
  header?: number;
  /** `isComputed` is set where one formula is filled down. */
  columns: { name: string; index: number; isComputed: boolean }[];
  rows: Row[];
  /** The lines of its data. Without any, `last` is the line above `first`. */
  first: number;
  last: number;
  /** The first line below it that has something of its own, such as a total. */
  footer: number;
  /** Totals or repeated headers stand among its rows. */
  hasSections: boolean;
  /** The line of a total below it that is a plain number, and so does not follow the data. */
  typedTotal?: number;
}

export interface Cells {
  styles: Styles;
  /** By style. */
  formats: (NumberFormat | undefined)[];
  dayOffset: number;
  onChange(at: Position): void;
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
  // A total may go by any name, and a template's formulas may be filled down past its data.
  const isOwn = (line: number) => cellsOn(line).some(isConstant);
  const end = rows.findLastIndex(({ line }) => isOwn(line) && !sumsAbove(line));
  if (end >= 0) rows.length = end + 1;
  else if (rows.length && sumsAbove(first)) {
    // An empty template has nothing but its total.
    rows.length = 0;
    first = (header ?? 0) + 1;
  }
  const last = rows.at(-1)?.line ?? first - 1;
  const below = [...xml.keys()].filter((line) => line > last && (isOwn(line) || sumsAbove(line)));

  function isComputed(index: number): boolean {
    const [formula, above] = [last, last - 1].map((line) => line < first ? undefined : formulaOf(cellsOn(line)[index]));
    if (!formula || !formula.includes("[") && referencesIn(formula).length === 0) return false;
    // The first row of a running balance has a formula of its own, or none.
    return last - first < 2 || above !== undefined && copyFormula(above, 1) === formula;
  }
  return {
    header,
    columns: columns.map(({ name, index }) => ({ name, index, isComputed: isComputed(index) })),
    rows,
    first,
    last,
    footer: below.reduce((a, b) => Math.min(a, b), Infinity),
    hasSections: layout.leftOut.some(({ line }) => line > first && line < last),
    typedTotal: layout.leftOut.find(({ line, reason }) =>
      reason === "total" && line > last && !cellsOn(line).some((cell) => formulaOf(cell))
    )?.line,
  };
}

/** Makes room for a table that is to end on `end`. What is below it moves down, and references follow. */
export class Growth {
  readonly #shift: number;

  constructor(private readonly table: SheetTable, readonly end: number) {
    const gap = table.footer > table.last + 1 ? 1 : 0;
    this.#shift = end > table.last ? Math.max(0, end + gap + 1 - table.footer) : 0;
    checkRowCount(end);
  }

  lineOf(line: number): number {
    return line >= this.table.footer ? Math.min(LAST_LINE, line + this.#shift) : line;
  }

  /** A range over all the data grows with it. `line` is that of the formula, if it is in the same sheet. */
  follow({ from, to }: Reference, line?: number): void {
    const { first, last, footer } = this.table;
    if (from.line === undefined) return;
    const isInRow = line !== undefined && line >= Math.max(first, to?.line ?? 0) && line < footer;
    const spansData = to && from.line <= first && to.line! >= Math.max(first, last) && to.line! < footer;
    // In a row of the table, B$2:B9 is a running total, unless it ends below that row.
    if (spansData && (!isInRow || to.fixedLine)) to.line = Math.max(to.line!, this.end);
    else if (to) to.line = this.lineOf(to.line!);
    from.line = this.lineOf(from.line);
  }
}

/** The column of each name. With `mayAdd`, new ones go to the right. */
export function placeColumns({ columns }: SheetTable, names: string[], mayAdd: boolean): number[] {
  let next = (columns.at(-1)?.index ?? -1) + 1;
  return names.map((name) => {
    const index = findColumn(columns, name)?.index;
    if (index !== undefined || mayAdd) return index ?? next++;
    const known = columns.map(({ name }) => quote(name)).join(", ");
    throw new LambkinError("bad_rows", `The sheet has no column ${quote(name)}. Its columns are ${known}.`);
  });
}

export function findColumn<Column extends { name: string }>(columns: Column[], name: string): Column | undefined {
  const fold = (text: string) => text.trim().toLowerCase();
  return columns.find((one) => one.name === name) ?? columns.find((one) => fold(one.name) === fold(name));
}

/** Puts rows on the lines from `start`, and empties those up to the table's old end. Gives what the user should know. */
export function fillTable(
  sheet: SheetXml,
  table: SheetTable,
  { start, places, rows }: { start: number; places: number[]; rows: Cell[][] },
  context: Cells,
): string[] {
  const { first, last, columns } = table;
  const template: RowXml | undefined = last < first ? undefined : structuredClone(sheet.rows.get(last));
  const oldValues = new Map(table.rows.map(({ line, cells }) => [line, cells]));
  const indexes = [...new Set([...columns.map(({ index }) => index), ...places])];
  const computed = new Map(columns.filter(({ isComputed }) => isComputed).map(({ index, name }) => [index, name]));
  const filledDown = (column: number) => formulaOf(template!.cells[column])!;
  const usesRowAbove = (column: number) =>
    referencesIn(filledDown(column)).some(({ sheet, from }) => !sheet && !from.fixedLine && from.line! < last);
  const overruled = new Set<string>();
  const openings: string[] = [];
  let lostFormulas = 0;

  for (let line = start; line < start + rows.length || line <= last; line++) {
    const values: Cell[] | undefined = rows[line - start];
    const row = sheet.rows.get(line) ?? { tag: template?.tag ?? "<row>", cells: [] };
    // A filter may have hidden the row that was here.
    if (values) row.tag = row.tag.replace(/\shidden="\w+"/, "");
    sheet.rows.set(line, row);
    for (const column of indexes) {
      const old = row.cells[column];
      const value = values?.[places.indexOf(column)] ?? null;
      const isSame = value === (oldValues.get(line)?.[column] ?? null);
      const style = styleOf(old ?? template?.cells[column]);
      // A number typed over a formula belongs to the old row, unless it is where a running balance starts.
      const isLeftOver = computed.has(column) && !places.includes(column) && !isSame && !formulaOf(old);
      if (values && isLeftOver && line === first && usesRowAbove(column)) {
        openings.push(lettersOf(column) + line);
        continue;
      }
      if (values && computed.has(column) && (line > last || formulaOf(old) || isLeftOver)) {
        if (value !== null && !isSame) overruled.add(computed.get(column)!);
        if (formulaOf(old)) continue;
        const formula = copyFormula(filledDown(column), line - last);
        const isArray = /<f\b[^>]*t="array"/.test(template!.cells[column]!);
        const kind = isArray ? ` t="array" ref="${lettersOf(column)}${line}"` : "";
        row.cells[column] = `<c s="${style}"><f${kind}>${escapeXml(formula)}</f></c>`;
      } else {
        if (values && old && isSame) continue;
        if (formulaOf(old) && !computed.has(column)) lostFormulas++;
        row.cells[column] = styledCell(lettersOf(column) + line, value, style, context);
      }
      context.onChange({ column, line });
    }
  }
  return [
    ...[...overruled].map((name) => `Column ${quote(name)} keeps its formula, in place of the values given for it.`),
    ...openings.map((cell) => `${cell} keeps its typed value, which the formulas below it start from.`),
    ...lostFormulas > 0 ? [`The rows took the place of ${count(lostFormulas, "formula")}.`] : [],
  ];
}

/** A cell in a given style. A date or a time goes in as the number that the style shows as one, if it does. */
export function styledCell(reference: string, value: Cell, style: number, context: Cells): string {
  const { styles, formats, dayOffset } = context;
  const clock = typeof value === "string" && /^(\d+):(\d\d):(\d\d(?:\.\d+)?)$/.exec(value);
  const [hours, minutes, seconds] = clock ? clock.slice(1).map(Number) : [];
  const days = isDate(value) ? toSerial(value as string) - dayOffset : (hours + minutes / 60 + seconds / 3600) / 24;
  const shown = Number.isNaN(days) ? undefined : formats[style]?.(days);
  const fits = typeof shown === "string" && shown.replace("T00:00:00", "") === String(value).replace("T00:00:00", "");
  return cellXml(reference, fits ? days : value, style, styles, dayOffset) || `<c s="${style}"/>`;
}
