/** Rows as a table shows them: their shape, their order and the look of their cells. */
import { readNumber } from "../../core/capabilities/table/numbers.ts";
import { isRecord } from "../../memory/json.ts";

export interface Grid {
  columns: string[];
  rows: unknown[][];
}

const SAMPLE_ROWS = 500;
const MAX_CELL_CHARS = 500;

/** Takes rows of objects, of arrays or of plain values, or a grid. */
export function gridOf(value: unknown): Grid {
  if (isRecord(value) && Array.isArray(value.columns) && Array.isArray(value.rows)) {
    return { columns: value.columns.map(String), rows: value.rows.map((row) => Array.isArray(row) ? row : [row]) };
  }
  const records = [value].flat().map((row): Record<string, unknown> => Object(row) === row ? Object(row) : { "": row });
  const names = new Set<string>();
  for (const row of records) for (const name in row) names.add(name);
  const columns = [...names];
  return { columns, rows: records.map((row) => columns.map((name) => Object.hasOwn(row, name) ? row[name] : null)) };
}

const isBlank = (cell: unknown) => cell == null || cell === "";
export const cellText = (cell: unknown): string => typeof cell === "object" ? JSON.stringify(cell) : String(cell);

/** The names of columns whose whole numbers are amounts too, if another column has cents. */
const MONEY = /amount|balance|cost|credit|debit|fee|paid|price|revenue|spent|tax|betrag|haben|saldo|soll|\p{Sc}/iu;

/** Reads the amounts in a column that stayed text, as for one "pending", by the decimal mark that fits more of them. */
function amountsIn(cells: unknown[]): Map<unknown, number> {
  const readings = [...new Set(cells)].filter((cell) => typeof cell === "string")
    .map((text) => [text, readNumber(text)] as const);
  const [point, comma] = ([".", ","] as const).map((mark) => {
    const values = readings.map(([text, one]) => [text, typeof one === "object" ? one[mark] : one] as const);
    return new Map(values.filter((pair): pair is [string, number] => pair[1] !== undefined));
  });
  return comma.size > point.size ? comma : point;
}

/** Numbers come before text, and blanks last in either direction. Equal cells keep their order. */
export function sortRows(rows: unknown[][], column: number, direction: number): unknown[][] {
  const amounts = amountsIn(rows.map((row) => row[column]));
  const { blank = [], number = [], text = [] } = Object.groupBy(rows, ({ [column]: cell }) => {
    if (isBlank(cell)) return "blank";
    return typeof cell === "number" || amounts.has(cell) ? "number" : "text";
  });
  const valueIn = ({ [column]: cell }: unknown[]) => amounts.get(cell) ?? Number(cell);
  number.sort((a, b) => direction * (valueIn(a) - valueIn(b)));
  // Collation is the slow part, so each distinct text is compared as one.
  const groups = Map.groupBy(text, (row) => cellText(row[column]));
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  const keys = [...groups.keys()].sort((a, b) => direction * compare(a, b));
  return number.concat(keys.flatMap((key) => groups.get(key)!), blank);
}

export interface ColumnLook {
  numeric: boolean;
  hasCents: boolean;
  /** Some of its longest texts. They fix its width, which must not change while the rows scroll. */
  longest: string[];
  format(cell: unknown): string;
}

/** Amounts line up on two decimals. Whole numbers may be years or ids, and finer ones keep their digits. */
export function lookOf(rows: unknown[][], column: number, isMoney = false): ColumnLook {
  let numbers = 0;
  let others = 0;
  let fractions = isMoney;
  let cents = true;
  let widest = 0;
  for (const { [column]: cell } of rows) {
    if (typeof cell !== "number") others += Number(!isBlank(cell));
    else {
      numbers++;
      fractions ||= !Number.isInteger(cell);
      cents &&= Math.abs(cell * 100 - Math.round(cell * 100)) <= Math.min(0.01, Math.abs(cell) * 1e-11);
      widest = Math.max(widest, Math.abs(cell));
    }
  }
  const amount = new Intl.NumberFormat(undefined, { minimumFractionDigits: 2, maximumFractionDigits: 2 });
  function format(cell: unknown): string {
    if (typeof cell !== "number") return isBlank(cell) ? "" : cellText(cell).slice(0, MAX_CELL_CHARS);
    if (fractions && cents) return amount.format(cell);
    return String(Number.isInteger(cell) ? cell : Number(cell.toPrecision(15)));
  }
  const sample = [numbers ? -widest : "", ...rows.slice(0, SAMPLE_ROWS).map((row) => row[column])];
  const longest = sample.map(format).sort((a, b) => b.length - a.length).slice(0, 5);
  return { numeric: numbers > others, hasCents: fractions && cents, longest, format };
}

export function columnLooks(columns: string[], rows: unknown[][]): ColumnLook[] {
  const looks = columns.map((_, column) => lookOf(rows, column));
  if (!looks.some(({ hasCents }) => hasCents)) return looks;
  return looks.map((look, column) => !look.hasCents && MONEY.test(columns[column]) ? lookOf(rows, column, true) : look);
}
