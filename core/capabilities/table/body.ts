import { count } from "../../../memory/text.ts";
import { withoutExtras } from "./extras.ts";
import { type Body, type Cell, checkSize, type Grid, type Notes, uniqueNames } from "./grid.ts";
import { type Header, nameOf } from "./header.ts";
import { extent, isSpacer } from "./kinds.ts";

/** The data rows below a header: no totals, footers or repeated headers, and all of one width. */
export function findBody(grid: Grid, header: Header, keepAll: boolean, notes: Notes): Body {
  const headers = header.names ?? [];
  let kept: number[] = [], repeats = 0;
  for (let i = header.start; i < grid.rows.length; i++) {
    if (isSpacer(grid.rows[i])) continue;
    if (repeatsHeader(grid.rows[i], headers)) repeats++;
    else kept.push(i);
  }
  if (header.titles.length > 0) notes.guesses.add(`skipped ${count(header.titles.length, "title row")}`);
  if (!header.names) notes.guesses.add("no header");
  if (repeats > 0) notes.guesses.add(`skipped ${count(repeats, "repeated header")}`);
  if (!keepAll) kept = withoutExtras(grid, kept, notes);

  const rows = kept.map((i) => grid.rows[i]), lineOf = (i: number) => grid.lineOf(kept[i]);
  const named = headers.findLastIndex(Boolean) + 1;
  const width = rows.reduce((most, row) => row.length > most ? Math.max(most, extent(row)) : most, named);
  checkSize(rows.length, width);
  if (grid.separator && header.names) {
    const ragged = (row: Cell[]) => row.length < named || row.length > headers.length && extent(row) > headers.length;
    const first = rows.findIndex(ragged);
    if (first >= 0) {
      notes.warnings.push(
        `Line ${lineOf(first)} has ${count(rows[first].length, "field")} where the header has ${named} ` +
          `(${count(rows.filter(ragged).length, "such row")}); its values may be in the wrong columns.`,
      );
    }
  }

  const used = Array.from({ length: width }, (_, i) => i).filter((i) =>
    headers[i] || rows.some((row) => row[i] != null)
  );
  const even = (row: Cell[]) => row.length === width && used.length === width ? row : used.map((i) => row[i] ?? null);
  return { ...grid, names: uniqueNames(used.map((i) => headers[i] ?? "")), rows: rows.map(even), lineOf };
}

function repeatsHeader(row: Cell[], headers: string[]): boolean {
  // In a single column, a value may well equal the header.
  if (headers.length < 2 || (row[1] ?? "") !== headers[1] && (row[0] ?? "") !== headers[0]) return false;
  return headers.every((name, i) => nameOf(row[i] ?? null) === name);
}
