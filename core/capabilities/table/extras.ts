/** Rows below the header that are not data: totals, balances, notes, and a second table. */
import { count } from "../../../memory/text.ts";
import { quote } from "../arguments.ts";
import type { Cell, Grid, Notes } from "./grid.ts";
import { extent, filled, isComment, isValue, type Kind, kindOf } from "./kinds.ts";
import { readNumber } from "./numbers.ts";
import { valueUnder } from "./survey.ts";

const BALANCES = "(?:opening|closing|ending|beginning|starting|previous) balance|(?:anfangs|end|schluss)saldo|" +
  "(?:balance )?(?:brought|carried) forward|balance (?:forward|[bc]/f)|(?:alter |neuer )?kontostand|" +
  "(?:ancien |nouveau )?solde(?: initial| final)?|(?:begin|eind|ingående |utgående )?saldo(?: anterior| ini[cz]iale?| finale?)?";
const WORDS =
  "(?:grand |sub[- ]?|sous-)?tota(?:l[set]?|les|al|ux|is)|(?:gesamt|zwischen|end)?summe|(?:ins)?gesamt|sum|summ?a|" +
  `gesamt(?:ergebnis|betrag)|eindtotaal|total général|average|razem|celkem|yhteensä|i alt|toplam|итого|合計|合计|${BALANCES}`;
const MENTIONS_BALANCE = new RegExp(BALANCES, "iu");
const MENTIONS_TOTAL = new RegExp(String.raw`^(?:${WORDS})(?![\p{L}\d])|\S total:?$`, "iu");
const IS_TOTAL = new RegExp(String.raw`^(?:${WORDS}|.+ total) ?(?:\(.*\))?:?$`, "iu");
const FOOTER_ROWS = 8;
/** Up to this size, a last row is checked for being a total whatever it is called. */
const REPORT_ROWS = 1000;

type Verdict = "data" | "doubtful" | "extra" | "table";

/** A row, against what is usual in its table. */
interface Suspect {
  row: Cell[];
  kinds: Kind[];
  usual: Kind[];
  afterGap: boolean;
  /** Since the last total. */
  rowsAbove: number;
  rowsBelow: number;
  /** Whether a number to the right of `column` is the sum of those above it. */
  addsUp(column: number): boolean;
}

/** Leaves out totals, notes and a second table. Each is reported, and a doubtful row is kept and reported. */
export function withoutExtras(grid: Grid, indexes: number[], notes: Notes): number[] {
  const usual = usualKinds(indexes.slice(0, 100).map((i) => grid.rows[i]));
  const kept: number[] = [], dropped: number[] = [], doubtful: number[] = [];
  let sectionStart = 0;

  for (const [n, index] of indexes.entries()) {
    const row = grid.rows[index], label = totalLabel(row), rowsBelow = indexes.length - n - 1;
    const afterGap = n > 0 && index > indexes[n - 1] + 1 && filled(grid.rows[index - 1]) === 0;
    const unusual = usual.length > 1 && (afterGap || rowsBelow < FOOTER_ROWS || filled(row) === 1 || isComment(row));
    if (label < 0 && !unusual) {
      kept.push(index);
      continue;
    }
    // A total near the end may be that of its section, or of the whole table.
    const starts = rowsBelow < FOOTER_ROWS ? [sectionStart, 0] : [sectionStart];
    const addsUp = (column: number) =>
      starts.some((start) => sumsTo(row, column, kept.slice(start).map((i) => grid.rows[i])));
    const kinds = usual.map((_, i) => kindOf(row[i])), rowsAbove = kept.length - sectionStart;
    const suspect = { row, kinds, usual, afterGap, rowsAbove, rowsBelow, addsUp };
    const verdict = label >= 0 ? judgeTotal(suspect, label) : judgeFooter(suspect);
    if (verdict === "table") {
      const line = grid.lineOf(index);
      notes.guesses.add("skipped a second table");
      notes.warnings.push(
        `Another table seems to start on line ${line}; pass { header: ${line} } to read it, or { keepAll: true }.`,
      );
      return withoutExtras(grid, indexes.slice(0, n), notes);
    }
    (verdict === "extra" ? dropped : kept).push(index);
    if (verdict === "doubtful") doubtful.push(index);
    if (label >= 0 && verdict !== "data") sectionStart = kept.length;
  }

  if (dropped.length > 0) {
    notes.guesses.add(`skipped ${count(dropped.length, "total or footer row")}`);
    notes.warnings.push(`Left out as not data: ${list(grid, dropped)}; pass { keepAll: true } to keep such rows.`);
  }
  if (doubtful.length > 0) {
    notes.warnings.push(`Kept, but may be a total that sums should leave out: ${list(grid, doubtful)}.`);
  }
  return kept;
}

/** "Total" is also a company, so the word alone is not enough. */
function judgeTotal({ row, kinds, usual, rowsBelow, addsUp }: Suspect, label: number): Verdict {
  const text = String(row[label]), exact = IS_TOTAL.test(text);
  if (kinds.includes("date")) {
    if (exact && rowsBelow === 0 && addsUp(label)) return "extra";
    return MENTIONS_BALANCE.test(text) || exact && rowsBelow === 0 ? "doubtful" : "data";
  }
  const bare = usual.some((kind, i) => (kind === "label" || kind === "date") && kinds[i] === "blank");
  return isValue(usual[label]) || bare && (exact || rowsBelow === 0) || addsUp(label) ? "extra" : "doubtful";
}

function judgeFooter({ row, kinds, usual, afterGap, rowsAbove, rowsBelow, addsUp }: Suspect): Verdict {
  const size = filled(row), labels = kinds.filter((kind) => kind === "label").length;
  /** Words where the column has numbers or dates. */
  const misplaced = usual.filter((kind, i) => isValue(kind) && kinds[i] === "label").length;
  const undated = usual.includes("date") && !kinds.includes("date");
  const sparse = size < usual.filter((kind) => kind !== "blank").length;
  if (kinds.includes("date") && misplaced === 0) return "data";
  if (isComment(row) && (misplaced > 0 || row.length < usual.length)) return "extra";
  if (labels === 0) return rowsBelow === 0 && sparse && size > 0 && addsUp(-1) ? "extra" : "data";
  if (size === 1) {
    const sentence = /^#|\s.*\s|:/.test(String(row[0]));
    return misplaced > 0 || sentence && (row.length === 1 || afterGap) && rowsBelow < FOOTER_ROWS ? "extra" : "data";
  }
  const isFullHeader = rowsBelow > 0 && labels === size && !sparse && misplaced > (undated ? 0 : 1);
  const isNarrowHeader = rowsBelow > 1 && labels === row.length && row.length < usual.length && misplaced > 0;
  if (afterGap && (isFullHeader || isNarrowHeader)) return "table";
  if (misplaced > 0 && undated && sparse && (labels === 1 || afterGap)) return "extra";
  const endsReport = rowsBelow === 0 && rowsAbove > 2 && rowsAbove < REPORT_ROWS;
  return endsReport && labels === 1 && addsUp(-1) ? "doubtful" : "data";
}

/** The column of a word such as "Total", if it is the row's first text; else -1. */
function totalLabel(row: Cell[]): number {
  const at = row.findIndex((cell) => typeof cell === "string" && cell >= "A");
  return at >= 0 && String(row[at]).length < 60 && MENTIONS_TOTAL.test(String(row[at])) ? at : -1;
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

/** Sums are compared give or take rounding, and under both decimal marks, as the file's is not known yet. */
function sumsTo(total: Cell[], after: number, rows: Cell[][]): boolean {
  return rows.length > (after < 0 ? 1 : 0) && [".", ","].some((mark) => {
    const value = (cell: Cell) => Number(valueUnder(readNumber(String(cell)), mark) ?? 0);
    return total.some((cell, column) => {
      const stated = column > after ? value(cell) : 0;
      const slack = Math.min(Math.abs(stated) * 0.002, rows.length / (Number.isInteger(stated) ? 2 : 20));
      return stated !== 0 && Math.abs(rows.reduce((sum, row) => sum + value(row[column]), 0) - stated) <= slack;
    });
  });
}

function list(grid: Grid, indexes: number[]): string {
  const describe = (i: number) =>
    `line ${grid.lineOf(i)} ${quote(grid.rows[i].filter((cell) => cell !== null).join(" "))}`;
  return indexes.slice(0, 3).map(describe).join(", ") + (indexes.length > 3 ? ` and ${indexes.length - 3} more` : "");
}
