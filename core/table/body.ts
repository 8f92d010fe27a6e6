import { type Body, type Cell, checkSize, count, type Grid, type Notes, quote, uniqueNames } from "./grid.ts";
import { type Header, nameOf } from "./header.ts";
import { extent, filled, isSpacer, isValue, type Kind, kindOf } from "./kinds.ts";
import { readNumber } from "./numbers.ts";

const TOTAL = new RegExp(
  String
    .raw`^(?:(?:grand |sub[- ]?|sous-)?tota(?:ls?|le|al|ux)|(?:gesamt|zwischen|end)?summe|(?:ins)?gesamt|sum|suma|summa|` +
    String
      .raw`(?:opening|closing|ending|beginning) balance|(?:anfangs|end|schluss)saldo|(?:alter |neuer )?kontostand|` +
    String.raw`итого|合計|合计)(?![\p{L}\d])|\S total:?$`,
  "iu",
);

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
  checkSize(width * rows.length);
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

/** Leaves out totals, notes and a second table. Each is reported, and a doubtful row is kept and reported. */
function withoutExtras(grid: Grid, indexes: number[], notes: Notes): number[] {
  const sample = indexes.slice(0, 100).map((i) => grid.rows[i]);
  const usual = usualKinds(sample), columns = usual.filter((kind) => kind !== "blank").length;
  const kept: number[] = [], dropped: number[] = [], doubtful: number[] = [];
  let sectionStart = 0;

  for (let n = 0; n < indexes.length; n++) {
    const index = indexes[n], row = grid.rows[index], size = filled(row);
    const nearEnd = n >= indexes.length - 8, afterGap = n > 0 && filled(grid.rows[index - 1]) === 0;
    const label = totalLabel(row);
    if (label < 0 && size > 1 && !nearEnd && !afterGap || columns < 2) {
      kept.push(index);
      continue;
    }
    const kinds = usual.map((_, i) => kindOf(row[i]));
    const misplaced = usual.filter((kind, i) => isValue(kind) && kinds[i] === "label").length;
    const dated = kinds.includes("date"), undated = usual.includes("date") && !dated;
    const addsUp = () =>
      sumsTo(row, kept.slice(sectionStart).map((i) => grid.rows[i])) ||
      nearEnd && sumsTo(row, kept.map((i) => grid.rows[i]));

    let extra: boolean;
    if (label >= 0) {
      // "Total" is also a company, so the word alone is not enough.
      const bare = usual.some((kind, i) => kind === "label" && kinds[i] === "blank");
      extra = isValue(usual[label]) && size < columns || undated || (!dated || nearEnd && bare) && addsUp();
      if (!extra && (!dated || /balance|saldo|stand/i.test(String(row[label])))) doubtful.push(index);
      sectionStart = kept.length;
    } else if (
      afterGap && size > 1 && misplaced > 0 && !kinds.some(isValue) && n < indexes.length - 1 && kept.length > 1 &&
      undatedOrWhole(usual, kinds)
    ) {
      const line = grid.lineOf(index);
      notes.warnings.push(
        `Another table seems to start on line ${line} and was left out; read it with { header: ${line} }, or pass { keepAll: true }.`,
      );
      break;
    } else if (size === 1 && kinds.includes("label")) {
      extra = misplaced > 0 ||
        (nearEnd && afterGap || row.length === 1 && !!grid.separator) && /^#|\s.*\s|:/.test(String(row[0]));
    } else {
      const unlabelled = n === indexes.length - 1 && !dated && !kinds.includes("label") && size < columns;
      extra = nearEnd && misplaced > 0 && undated && size < columns || unlabelled && addsUp();
    }
    (extra ? dropped : kept).push(index);
  }

  const list = (found: number[]) =>
    found.slice(0, 3).map((i) =>
      `line ${grid.lineOf(i)} ${quote(grid.rows[i].filter((cell) => cell !== null).join(" "))}`
    )
      .join(", ") + (found.length > 3 ? ` and ${found.length - 3} more` : "");
  if (dropped.length > 0) {
    notes.guesses.add(`skipped ${count(dropped.length, "total or footer row")}`);
    notes.warnings.push(`Left out as not data: ${list(dropped)}; pass { keepAll: true } to keep such rows.`);
  }
  if (doubtful.length > 0) {
    notes.warnings.push(`Kept, but may be a total that sums should leave out: ${list(doubtful)}.`);
  }
  return kept;
}

/** Names stand in every column that usually holds values. */
function undatedOrWhole(usual: Kind[], kinds: Kind[]): boolean {
  return usual.includes("date") || kinds.filter((kind, i) => kind === "label" && isValue(usual[i])).length > 1;
}

/** The column of a word such as "Total", if it is the row's first text; else -1. */
function totalLabel(row: Cell[]): number {
  const at = row.findIndex((cell) => typeof cell === "string" && cell >= "A");
  return at >= 0 && String(row[at]).length < 60 && TOTAL.test(String(row[at])) ? at : -1;
}

/** The commonest kind in each column. */
function usualKinds(rows: Cell[][]): Kind[] {
  return Array.from({ length: Math.max(0, ...rows.map(extent)) }, (_, column) => {
    const tally = { date: 0, number: 0, label: 0, blank: 0 };
    for (const row of rows) tally[kindOf(row[column])]++;
    if (tally.blank === rows.length) return "blank";
    return (["date", "number", "label"] as const).reduce((best, kind) => tally[kind] > tally[best] ? kind : best);
  });
}

/** Whether some number in `total` is the sum of its column in `rows`, give or take rounding. */
function sumsTo(total: Cell[], rows: Cell[][]): boolean {
  return rows.length > 1 && ([".", ","] as const).some((mark) => {
    const value = (cell: Cell) => {
      const reading = typeof cell === "string" ? readNumber(cell) : cell;
      return typeof reading === "number" ? reading : (reading as Record<string, number> | null)?.[mark] ?? 0;
    };
    return total.some((cell, column) => {
      const stated = value(cell);
      return stated !== 0 && Math.abs(rows.reduce((sum, row) => sum + value(row[column]), 0) / stated - 1) < 0.002;
    });
  });
}
