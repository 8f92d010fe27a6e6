import { type Cell, checkSize, type Grid } from "./grid.ts";
import { extent, filled, isSpacer, isValue, type Kind, kindOf } from "./kinds.ts";
import { badOption } from "./options.ts";

/** How far down a header is looked for, in rows that are not empty. */
const SEARCH_ROWS = 60;
const UNIT = /^(?:[([].*[)\]]|in \S+|-|\p{Sc}|%|°[CF]|EUR|USD|GBP|CHF|[kmc]?[gm]|ms|s|h|min|pcs|units?|kWh)$/u;

export interface Header {
  /** Blank where a column has no name; undefined when the table has no header. */
  names?: string[];
  /** The rows above the table. */
  titles: Cell[][];
  /** The index of the first row below the header. */
  start: number;
}

interface Row {
  index: number;
  cells: Cell[];
  kinds: Kind[];
  afterGap: boolean;
}

export function findHeader(grid: Grid, option: number | boolean | undefined): Header {
  if (typeof option === "number") return headerOnLine(grid, option);
  const top: Row[] = [];
  for (let index = 0; index < grid.rows.length && top.length < SEARCH_ROWS; index++) {
    const cells = grid.rows[index];
    if (isSpacer(cells)) continue;
    checkSize(1, extent(cells));
    // Where the file's types can be trusted, a first row of strings is names, even if they are digits.
    const named = grid.typed && top.length === 0 && cells.every((cell) => typeof cell === "string");
    top.push({
      index,
      cells,
      kinds: named ? cells.map(() => "label") : kindsOf(cells),
      afterGap: index > 0 && filled(grid.rows[index - 1]) === 0,
    });
  }
  if (top.length === 0) return { names: [], titles: [], start: grid.rows.length };

  let at = 0;
  for (let i = 1; i < top.length; i++) if (startsTable(top, i, at)) at = i;
  const [first, next] = top.slice(at);
  const titles = top.slice(0, at).map((row) => row.cells);
  if (!(option ?? isHeader(first, next))) return { titles, start: first.index };

  const names = first.cells.map(nameOf);
  const above = top[at - 1];
  const incomplete = new Set(["", ...names.slice(0, extent(first.cells))]).size <= extent(first.cells);
  if (incomplete && above && !first.afterGap && filled(above.cells) > 1 && isLabels(above)) {
    return { names: underGroups(names, above.cells), titles: titles.slice(0, -1), start: first.index + 1 };
  }
  const units = next && top[at + 2]?.kinds.some(isValue) && isUnits(next);
  return { names, titles: units ? [...titles, next.cells] : titles, start: (units ? next : first).index + 1 };
}

function headerOnLine(grid: Grid, line: number): Header {
  let index = Math.min(line, grid.rows.length) - 1;
  while (index >= 0 && grid.lineOf(index) > line) index--;
  if (index < 0 || grid.lineOf(index) !== line || isSpacer(grid.rows[index])) {
    badOption(`Line ${line} is empty or past the end; header is the line of the column names, counted from 1.`);
  }
  const titles = grid.rows.slice(0, index).filter((row) => !isSpacer(row));
  return { names: grid.rows[index].map(nameOf), titles, start: index + 1 };
}

/** Whether row `i` is a better first row of the table than row `at`, which makes all above it a preamble. */
function startsTable(top: Row[], i: number, at: number): boolean {
  const row = top[i], best = top[at], above = top.slice(0, i), below = top.slice(i + 1);
  const size = filled(row.cells), bestSize = filled(best.cells);
  const wider = above.every((other) => extent(other.cells) < extent(row.cells));
  if (above.every(isComment) && isLabels(row) && size > 1) return true;
  if ((bestSize > 2 || !wider) && isTable(best, top.slice(at + 1, i), below.length)) return false;
  if (wider && above.every((other) => filled(other.cells) <= size / 2)) {
    return bestSize === 1 || isLabels(row) || best.cells.length < row.cells.length;
  }
  if (!isLabels(row) || size < bestSize || isUnits(row)) return false;
  if (bestSize === 1 && i === at + 1 && size > 2) return true;

  const named = row.kinds.filter((kind, column) => kind === "label" && holdsValues(below, column)).length;
  const apart = row.afterGap && !below[0]?.afterGap, keyed = String(best.cells[0]).endsWith(":");
  if (wider) return apart || keyed || !isLabels(best) || named > (i === at + 1 ? 1 : 0);
  if (named === 0) return false;
  // A row of words among rows of values is a dirty row, not a header.
  if (above.some((other) => sameShape(other, below[0]))) return keyed || apart && !isLabels(best);
  if (apart || keyed || above.some((other) => !isLabels(other))) return true;
  return size > bestSize + 1 || named > 1 && (size > bestSize || new Set(row.cells).size === size);
}

/** Whether a header already has a regular body, of at least `rows` rows. */
function isTable(header: Row, body: Row[], rows: number): boolean {
  const regular = body.filter((row) => !isLabels(row) && sameShape(row, body[0])).length;
  return isLabels(header) && filled(header.cells) > 1 && regular > 1 && regular > body.length * 0.7 &&
    body.length >= rows;
}

function holdsValues(rows: Row[], column: number): boolean {
  const values = rows.filter((row) => isValue(row.kinds[column])).length;
  return values > 4 * rows.filter((row) => row.kinds[column] === "label").length;
}

function sameShape(a: Row, b: Row): boolean {
  return String(a.kinds) === String(b.kinds);
}

function isComment(row: Row): boolean {
  return /^(?:#|\/\/)\s*\S+ /.test(String(row.cells[0]));
}

function isHeader(row: Row, next: Row | undefined): boolean {
  if (isLabels(row) || !next) return !row.kinds.includes("date");
  const differs = (kind: Kind, column: number) =>
    kind !== "blank" && isValue(next.kinds[column]) && kind !== next.kinds[column];
  return row.kinds.some(differs) || row.kinds.every((kind, column) => !isValue(kind) || next.kinds[column] === "label");
}

function isLabels(row: Row): boolean {
  return !row.kinds.some(isValue);
}

function isUnits({ cells }: Row): boolean {
  return cells.every((cell) => cell === null || UNIT.test(String(cell)));
}

/** A run of years, as in "Country, 2024, 2025", is a run of names. */
function kindsOf(cells: Cell[]): Kind[] {
  const kinds = cells.map(kindOf);
  const values = cells.filter((_, i) => isValue(kinds[i])).map(Number);
  const step = values[1] - values[0];
  const years = [1, -1, 5, 10].includes(step) &&
    values.every((year, i) => year >= 1900 && year <= 2100 && year === values[0] + i * step);
  return years ? kinds.map((kind) => isValue(kind) ? "label" : kind) : kinds;
}

/** Joins a two-row header, whose upper cells each span the columns up to the next. */
function underGroups(names: string[], groups: Cell[]): string[] {
  let group = "";
  return names.map((name, i) => {
    group = nameOf(groups[i] ?? null) || (name && group);
    return `${group} ${name}`.trim();
  });
}

export function nameOf(cell: Cell): string {
  return String(cell ?? "").replace(/\s+/g, " ").trim();
}
