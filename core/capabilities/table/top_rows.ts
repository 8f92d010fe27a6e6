/** Tells titles, header and data apart among the first rows of a file, by their shapes and by usual column names. */
import type { Cell, Row } from "./grid.ts";
import { extent, filled, isComment, isValue, type Kind } from "./kinds.ts";
import { countNames } from "./names.ts";

const UNIT = /^(?:[([].*[)\]]|in \S+|-|\p{Sc}|%|°[CF]|EUR|USD|GBP|CHF|[kmc]?[gm]|ms|s|h|min|pcs|units?|kWh)$/u;

/** One of the first rows of a file, which may be a title, the header or data. */
export interface TopRow extends Row {
  kinds: Kind[];
  /** Its fields, blank ones too. A sheet has no end to a row. */
  width: number;
  /** Its numbers were taken for names on weak evidence. */
  doubtful?: boolean;
}

/** Whether row `i` is a better first row of the table than row `at`, which makes all above it a preamble. */
export function startsTable(top: TopRow[], i: number, at: number, headed: boolean): boolean {
  const row = top[i];
  const best = top[at];
  const above = top.slice(0, i);
  const below = top.slice(i + 1);
  const size = filled(row.cells);
  const bestSize = filled(best.cells);
  const wider = above.every((other) => extent(other.cells) < extent(row.cells));
  // How many of its words head columns of values, and how many more usual column names it has than the best so far.
  const named = countOverValues(row, below);
  const lead = countNames(row.cells) - countNames(best.cells);

  // The best so far is a header already, and this row is part of its table.
  const unbroken = top.slice(at + 1, i + 1).every((other) => !other.afterGap);
  const plainlyNames = countNames(best.cells) === bestSize && (bestSize > 1 || best.width >= extent(row.cells));
  const goesOn = bestSize > 1 && isLabels(best) && below.length > 0 && sameShape(best, below[0]) && bestSize < size;
  if (unbroken && named === 0 && (plainlyNames && lead < 0 || goesOn && lead < 2)) return false;
  const endsComments = above.every((other) => isComment(other.cells)) && (!isComment(row.cells) || named > 0);
  if (endsComments && isLabels(row) && size > 1) return true;
  if ((bestSize > 2 || !wider) && isTable(best, top.slice(at + 1, i), below.length)) return false;
  if (named === 0 && lead <= 0 && mayBeGappyHeader(best, row)) {
    if (lead < 0 || isLabels(row) && bestSize > 1 || headed && (i === 1 || !isLabels(row))) return false;
  }

  // All above it is much narrower, as titles are.
  if (wider && above.every((other) => filled(other.cells) <= size / 2)) {
    return bestSize === 1 || isLabels(row) || best.cells.length < row.cells.length;
  }
  if (!isLabels(row) || isUnits(row)) return false;
  // A line of totals above the table may be wider than the table.
  if (size < bestSize) {
    const headsAll = below.length > 0 && below.every((other) => extent(other.cells) <= extent(row.cells));
    const isShort = above.filter((other) => !isLabels(other)).length <= Math.min(3, below.length + 1);
    const setsWidth = countNames(row.cells) > 1 && row.width < best.width &&
      below.every(({ width }) => width === row.width);
    return isShort && headsAll && named > 0 && (setsWidth || !isLabels(best) && (row.afterGap && size > 1 || lead > 1));
  }
  if (bestSize === 1 && i === at + 1 && size > 2) return true;

  // It is a row of words, at least as full as the best so far. A gap above it, or "Key:" rows, speak for it.
  const apart = !!row.afterGap && !below[0]?.afterGap;
  const keyed = String(best.cells[0]).endsWith(":");
  if (wider) return apart || keyed || !isLabels(best) || named > (i === at + 1 ? 1 : 0);
  if (named === 0) return i === 1 && lead === size;
  // A row of words among rows of values is a dirty row, not a header.
  if (above.some((other) => sameShape(other, below[0]))) return keyed || (apart || lead > 1) && !isLabels(best);
  if (apart || keyed || above.some((other) => !isLabels(other))) return true;
  if (lead > 0 && countNames(row.cells.filter((_, column) => holdsValues(below, column))) > 0) return true;
  return size > bestSize + 1 || named > 1 && (size > bestSize || new Set(row.cells).size === size);
}

/** Words and blanks right above a row: a title that a spreadsheet padded, or a header with unnamed columns. */
function mayBeGappyHeader(row: TopRow, next: TopRow): boolean {
  return isLabels(row) && !next.afterGap && row.width >= extent(next.cells) &&
    filled(row.cells) < filled(next.cells) && !isComment(row.cells) && !String(row.cells[0]).endsWith(":");
}

/** Another row that could as well be the header, or row `at` itself if it could as well be data. */
export function rivalOf(top: TopRow[], at: number): TopRow | undefined {
  const [row, next] = top.slice(at);
  const above = top[at - 1];
  const names = countNames(row.cells);
  if (!next) return;
  if (names === 0 && (row.doubtful || recursBelow(row, top.slice(at + 1)))) return row;
  if (isLabels(next) && !isUnits(next) && filled(next.cells) >= filled(row.cells)) {
    if (names === 0 && countOverValues(next, top.slice(at + 2)) > 0) return next;
    if (mayBeGappyHeader(row, next) && (names === 0 || names === 1 && extent(row.cells) < extent(next.cells) - 1)) {
      return next;
    }
  }
  if (!above || row.afterGap || countOverValues(row, top.slice(at + 1)) > 0) return;
  if (filled(above.cells) === filled(row.cells)) return above;
  if (mayBeGappyHeader(above, row) && names < Math.min(2, filled(above.cells))) return above;
}

/** The lower row of a two-row header, as in a survey: it names the header's blanks and has none of the values. */
export function continuesHeader(header: TopRow, row: TopRow, below: TopRow[]): boolean {
  return isLabels(row) && !isUnits(row) && row.cells[0] === null && header.cells[0] !== null &&
    row.cells.some((cell, column) => cell !== null && header.cells[column] === null) &&
    below.length > 0 && row.cells.some((_, column) => below.every((other) => isValue(other.kinds[column])));
}

/** Whether a header already has a regular body, of at least `rows` rows. */
function isTable(header: TopRow, body: TopRow[], rows: number): boolean {
  const regular = body.filter((row) => !isLabels(row) && sameShape(row, body[0])).length;
  return isLabels(header) && filled(header.cells) > 1 && regular > 1 && regular > body.length * 0.7 &&
    body.length >= rows;
}

/** How many of a row's words stand over columns of numbers or dates. */
export function countOverValues(row: TopRow, below: TopRow[]): number {
  return row.kinds.filter((kind, column) => kind === "label" && holdsValues(below, column)).length;
}

export function holdsValues(rows: TopRow[], column: number): boolean {
  const values = rows.filter((row) => isValue(row.kinds[column])).length;
  return values > 4 * rows.filter((row) => row.kinds[column] === "label").length;
}

/** Whether one of a row's cells turns up again in its column, as values do and names do not. */
export function recursBelow({ cells }: TopRow, below: TopRow[]): boolean {
  const others = below.filter((other) => filled(cells) < 2 || String(other.cells) !== String(cells));
  return cells.some((cell, column) => cell !== null && others.some((other) => other.cells[column] === cell));
}

/** Whether two rows head sections of one export, which may differ in a few columns. */
export function areSimilarHeaders(a: Cell[], b: Cell[]): boolean {
  const shared = a.filter((cell) => cell !== null && b.includes(cell)).length;
  return a[0] === b[0] && shared > 1 && shared >= 0.6 * Math.max(filled(a), filled(b));
}

function sameShape(a: TopRow, b: TopRow): boolean {
  return String(a.kinds) === String(b.kinds);
}

export function isLabels(row: TopRow): boolean {
  return !row.kinds.some(isValue);
}

export function isUnits({ cells }: TopRow): boolean {
  return cells.every((cell) => cell === null || UNIT.test(String(cell)));
}

/** Years or a count, as in "Country, 2024, 2025" and "Size, 1, 2, 3", are names unless a row above names them. */
export function markNumberedNames(top: TopRow[], i: number): void {
  const row = top[i];
  const below = top.slice(i + 1);
  const columns = row.kinds.flatMap((kind, column) => isValue(kind) ? [column] : []);
  const titled = columns.length > 1 && countNames(row.cells) > 0;
  const covered = top.slice(0, i).some(({ cells }) =>
    columns.every((column) => cells[column] != null) && !(titled && countNames(cells) === 0)
  );
  if (columns.length === 0 || covered && !(row.afterGap && columns.length > 1 && !below[0]?.afterGap)) return;

  const valuesOf = ({ cells }: TopRow) => columns.map((column) => String(cells[column]));
  const isYears = (other: TopRow) => valuesOf(other).every((text) => /^(?:19\d\d|20\d\d|2100)$/.test(text));
  const isCount = (other: TopRow) =>
    ["0", "1"].some((from) => valuesOf(other).every((text, n) => text === String(Number(from) + n)));
  const years = isYears(row);
  const overValues = columns.every((column) => isValue(below[0]?.kinds[column]));
  const values = valuesOf(row).map(Number);
  const step = values[1] - values[0];
  const run = years && step !== 0 && values.length > 1 && values.every((year, n) => year === values[0] + n * step);
  // A lone 2000 is more likely an amount.
  const fits = years
    ? run || overValues && values.some((year) => year % 50 !== 0)
    : isCount(row) && columns.length > 2 && overValues && !covered;
  const usual = below.filter(years ? isYears : isCount).length > below.length / 2;
  if (!fits || !run && columns[0] === 0 || usual && !(run && titled)) return;
  row.kinds = row.kinds.map((kind) => isValue(kind) ? "label" : kind);
  row.doubtful = !run && row.cells[0] !== null;
}
