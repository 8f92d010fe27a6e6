/** How rows go into the table of an existing sheet, and take its formats and formulas. */
import { LambkinError } from "../../../../memory/errors.ts";
import { count } from "../../../../memory/text.ts";
import { quote } from "../../arguments.ts";
import { toSerial } from "../dates.ts";
import type { Cell } from "../grid.ts";
import type { NumberFormat } from "../read/workbook.ts";
import { escapeXml } from "../xml.ts";
import type { SheetTable } from "./find_table.ts";
import { copyFormula, type Position, type Reference, referencesIn } from "./formulas.ts";
import { formulaOf, type SheetXml, styleOf } from "./sheet_xml.ts";
import type { Styles } from "./styles.ts";
import { cellXml, checkRowCount, isDate, lettersOf } from "./xlsx.ts";

/** A range over a whole column ends here, wherever its rows move. */
const LAST_LINE = 1_048_576;

export interface Cells {
  styles: Styles;
  /** By style. */
  formats: (NumberFormat | undefined)[];
  dayOffset: number;
  onChange(at: Position): void;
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
  // What is below the table has moved down, so an empty one has at most a row that waits for data.
  const template = structuredClone(sheet.rows.get(Math.max(first, last)));
  const oldValues = new Map(table.rows.map(({ line, cells }) => [line, cells]));
  const indexes = [...new Set([...columns.map(({ index }) => index), ...places])];
  const computed = new Map(
    columns.flatMap(({ index, name, formulaLine: line }) =>
      line ? [[index, { name, line, cell: sheet.rows.get(line)!.cells[index]! }]] : []
    ),
  );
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
      const pattern = computed.get(column);
      // A number typed over a formula belongs to the old row, unless it is where a running balance starts.
      const isLeftOver = pattern && !places.includes(column) && !isSame && !formulaOf(old);
      if (values && isLeftOver && line === first && usesRowAbove(pattern)) {
        openings.push(lettersOf(column) + line);
        continue;
      }
      // Where the last rows were typed over, so may the next be.
      const isNext = pattern && line > last && (value === null || pattern.line >= last);
      if (values && pattern && (isNext || formulaOf(old) || isLeftOver)) {
        if (value !== null && !isSame) overruled.add(pattern.name);
        if (formulaOf(old)) continue;
        const formula = copyFormula(formulaOf(pattern.cell)!, line - pattern.line);
        const isArray = /<f\b[^>]*t="array"/.test(pattern.cell);
        const kind = isArray ? ` t="array" ref="${lettersOf(column)}${line}"` : "";
        row.cells[column] = `<c s="${style}"><f${kind}>${escapeXml(formula)}</f></c>`;
      } else {
        if (values && old && isSame) continue;
        if (formulaOf(old) && !pattern) lostFormulas++;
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

function usesRowAbove({ cell, line }: { cell: string; line: number }): boolean {
  return referencesIn(formulaOf(cell)!).some(({ sheet, from }) => !sheet && !from.fixedLine && from.line! < line);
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
