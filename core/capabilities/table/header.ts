import { type Cell, checkSize, type Grid, type Notes } from "./grid.ts";
import { extent, filled, isSpacer, isValue, type Kind, kindOf } from "./kinds.ts";
import { badOption } from "./options.ts";
import { continuesHeader, isLabels, isUnits, markNumberedNames, rivalOf, type Row, startsTable } from "./top_rows.ts";

/** How far down a header is looked for, in rows that are not empty. */
const SEARCH_ROWS = 60;

export interface Header {
  /** Blank where a column has no name; undefined when the table has no header. */
  names?: string[];
  /** The rows above the table. */
  titles: Cell[][];
  /** The index of the first row below the header. */
  start: number;
}

export function findHeader(grid: Grid, option: number | boolean | undefined, notes: Notes): Header {
  if (typeof option === "number") return headerOnLine(grid, option);
  const top = topRowsOf(grid);
  if (top.length === 0) return { names: [], titles: [], start: grid.rows.length };

  top.forEach((_, i) => markNumberedNames(top, i));
  let at = 0;
  for (let i = 1; i < top.length; i++) if (startsTable(top, i, at, option === true)) at = i;
  const [first, next] = top.slice(at);
  const titles = top.slice(0, at).map((row) => row.cells);
  if (!(option ?? isHeader(first, next))) return { titles, start: first.index };

  const rival = option === undefined ? rivalOf(top, at) : undefined;
  if (rival) {
    const line = grid.lineOf(first.index), other = rival === first ? "false" : grid.lineOf(rival.index);
    notes.warnings.push(`Line ${line} was taken for the column names; if it is not, pass { header: ${other} }.`);
  }
  return headerAt(top, at, titles);
}

function topRowsOf(grid: Grid): Row[] {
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
      kinds: named ? cells.map(() => "label") : cells.map(kindOf),
      width: grid.separator ? cells.length : Infinity,
      afterGap: index > 0 && filled(grid.rows[index - 1]) === 0,
    });
  }
  return top;
}

/** The names in a row, joined to those below or above it in a two-row header. A row of units counts as a title. */
function headerAt(top: Row[], at: number, titles: Cell[][]): Header {
  const [first, next] = top.slice(at), above = top[at - 1];
  if (next && continuesHeader(first, next, top.slice(at + 2))) {
    return { names: underGroups(next.cells.map(nameOf), first.cells), titles, start: next.index + 1 };
  }
  const names = first.cells.map(nameOf);
  const hasBlankOrRepeat = new Set(["", ...names.slice(0, extent(first.cells))]).size <= extent(first.cells);
  if (hasBlankOrRepeat && above && !first.afterGap && filled(above.cells) > 1 && isLabels(above)) {
    return { names: underGroups(names, above.cells), titles: titles.slice(0, -1), start: first.index + 1 };
  }
  if (next && top[at + 2]?.kinds.some(isValue) && isUnits(next)) {
    return { names, titles: [...titles, next.cells], start: next.index + 1 };
  }
  return { names, titles, start: first.index + 1 };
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

function isHeader(row: Row, next: Row | undefined): boolean {
  if (isLabels(row) || !next) return !row.kinds.includes("date");
  const differs = (kind: Kind, column: number) =>
    kind !== "blank" && isValue(next.kinds[column]) && kind !== next.kinds[column];
  return row.kinds.some(differs) || row.kinds.every((kind, column) => !isValue(kind) || next.kinds[column] === "label");
}

/** Joins a two-row header, whose upper cells each span the columns up to the next. */
function underGroups(names: string[], groups: Cell[]): string[] {
  let group = "";
  return Array.from({ length: Math.max(names.length, groups.length) }, (_, i) => {
    const name = names[i] ?? "";
    group = nameOf(groups[i] ?? null) || (name && group);
    return `${group} ${name}`.trim();
  });
}

export function nameOf(cell: Cell): string {
  return String(cell ?? "").replace(/\s+/g, " ").trim();
}
