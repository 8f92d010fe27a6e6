/** Tells data from the other rows below a header: totals, balances, notes, and the header of a second table. */
import type { Cell, Row } from "./grid.ts";
import { extent, filled, isComment, isValue, type Kind, kindOf } from "./kinds.ts";
import { countNames } from "./names.ts";
import { readNumber } from "./numbers.ts";
import { valueUnder } from "./survey.ts";
import { areSimilarHeaders } from "./top_rows.ts";

const BALANCES = "(?:opening|closing|ending|beginning|starting|previous|new|initial|final|start|end) balance|" +
  "(?:anfangs|end|schluss)(?:saldo|bestand)|(?:balance )?(?:brought|carried) forward|balance (?:forward|[bc]/[fd])|" +
  "(?:alter |neuer )?kontostand|(?:ancien |nouveau )?solde(?: initial| final)?|" +
  "(?:begin|eind|ingående |utgående )?saldo(?: anterior| ini[cz]iale?| finale?)?|期[初末]余额";
const TOTALS =
  "(?:grand |sub[- ]?|sous-)?tota(?:l[set]?|les|al|ux|is)|(?:gesamt|zwischen|end)?summe|(?:ins)?gesamt|sum|summ?a|" +
  "gesamt(?:ergebnis|betrag)|eindtotaal|total général|average|razem|celkem|yhteensä|i alt|toplam|итого|合計|合计";
const TOTAL_OF = "(?: (?:of |des )?(?:d[eé]bits?|cr[eé]dits?|deposits|withdrawals|payments|amount|in|out|soll|haben))?";
const STARTS_AS_BALANCE = new RegExp(String.raw`^(?:${BALANCES})(?![\p{L}\d])`, "iu");
const STARTS_AS_TOTAL = new RegExp(String.raw`^(?:${TOTALS}|${BALANCES})(?![\p{L}\d])`, "iu");
const ENDS_AS_TOTAL = /\S (?:(?:sub-?)?total|ergebnis):?$/i;
const IS_SUBTOTAL = /^(?:sub[- ]?total|sous-total|zwischensumme):?$/i;
const IS_TOTAL = new RegExp(
  String.raw`^(?:(?:${TOTALS})${TOTAL_OF}|${BALANCES}|.+ (?:(?:sub-?)?total|ergebnis)) ?(?:\(.*\))?:?$`,
  "iu",
);
/** A balance may name its day, as in "Closing balance as of 31/03/2026". */
const IS_BALANCE = new RegExp(String.raw`^(${BALANCES})(?:(?: \p{L}{2,3}){0,2} [\d./-]{6,10})?:?$`, "iu");
export const BALANCE_WORD = /\bbal(?:ance|\b)|saldo\b|\bsolde\b|kontostand|zůstatek|остаток|残高|余额/i;
export const FOOTER_ROWS = 8;
/** Up to this size, a last row is checked for being a total whatever it is called. */
const REPORT_ROWS = 1000;

export type Verdict = "data" | "doubtful" | "total" | "note";

/** Where a row is in its table. */
export interface RowContext {
  /** The commonest kind in each column. */
  usual: Kind[];
  /** Since the last total. */
  rowsAbove: number;
  rowsBelow: number;
  /** Whether the table has both an opening and a closing balance. */
  hasBalances(): boolean;
  /** Whether a number to the right of `column` is the sum of those above it. */
  addsUp(column: number): boolean;
}

/** The column of a word such as "Total" or "Closing balance", or -1. */
export function totalLabel(cells: Cell[], atEnd: boolean): number {
  let isFirstText = true;
  for (let i = 0; i < cells.length; i++) {
    const cell = cells[i];
    if (typeof cell !== "string") continue;
    // A label may start with a number, as in "4000 Sales Total".
    if (isFirstText && cell.length < 60 && ENDS_AS_TOTAL.test(cell)) return i;
    if (cell.charCodeAt(0) < 65) continue;
    // Further right, "Total" is more often a category, as in statistics by country and sex.
    const isLabel = cell.length < 60 && STARTS_AS_TOTAL.test(cell) &&
      (isFirstText || atEnd || STARTS_AS_BALANCE.test(cell) || IS_SUBTOTAL.test(cell));
    if (isLabel) return i;
    isFirstText = false;
  }
  return -1;
}

/** Banks word their first and last rows in many ways, such as "Balance at start of period". */
export function mentionsBalance(cells: Cell[]): boolean {
  return cells.some((cell) => typeof cell === "string" && cell.length < 40 && BALANCE_WORD.test(cell));
}

export function hasBalances(rows: Row[]): boolean {
  const labels = rows.map(({ cells }) => IS_BALANCE.exec(String(cells[totalLabel(cells, false)]))?.[1].toLowerCase());
  return new Set(labels.filter(Boolean)).size > 1;
}

/** "Total" is also a company, so the word alone is not enough. */
export function judgeTotal({ cells }: Row, label: number, position: RowContext): Verdict {
  const { usual, rowsBelow, addsUp } = position;
  const kinds = usual.map((_, i) => kindOf(cells[i]));
  const text = String(cells[label]);
  const exact = IS_TOTAL.test(text);
  const isBalance = STARTS_AS_BALANCE.test(text);
  if (IS_BALANCE.test(text) && position.hasBalances()) return "total";
  const atEnd = rowsBelow < FOOTER_ROWS;
  const bare = usual.some((kind, i) => (kind === "label" || kind === "date") && kinds[i] === "blank");
  if (!isBalance && kinds.slice(0, label).includes("label")) {
    if (IS_SUBTOTAL.test(text)) return addsUp(label) ? "total" : "doubtful";
    return exact && addsUp(-1) ? bare ? "total" : "doubtful" : "data";
  }
  if (kinds.includes("date")) {
    const namesItsSum = exact && text.includes(" ");
    if ((exact && rowsBelow === 0 || namesItsSum) && addsUp(label)) return "total";
    return isBalance || namesItsSum || exact && rowsBelow === 0 || (exact || atEnd) && addsUp(label)
      ? "doubtful"
      : "data";
  }
  return isValue(usual[label]) || bare && (exact || rowsBelow === 0) || addsUp(label) ? "total" : "doubtful";
}

/** Judges a row that is near the end, after a gap, or nearly empty. */
export function judgeFooter({ cells, afterGap }: Row, { usual, rowsAbove, rowsBelow, addsUp }: RowContext): Verdict {
  const { kinds, size, labels, misplaced, undated, sparse } = compare(cells, usual);
  const atEnd = rowsBelow < FOOTER_ROWS;
  if (kinds.includes("date") && misplaced === 0) return "data";
  if (isComment(cells) && (misplaced > 0 || cells.length < usual.length)) return "note";
  if (labels === 0) return rowsBelow === 0 && sparse && size > 0 && addsUp(-1) ? "total" : "data";
  if (size === 1) {
    const sentence = /^#|\s.*\s|:/.test(String(cells[0]));
    return misplaced > 0 || sentence && (cells.length === 1 || afterGap) && atEnd ? "note" : "data";
  }
  if (misplaced > 0 && undated && sparse && (labels === 1 || afterGap)) return "note";
  // A sentence that was not quoted is cut at its commas, and its pieces land in columns of numbers and dates.
  const pieces = cells.filter((cell, i) => isValue(usual[i]) && kinds[i] === "label" && /\S \S/.test(String(cell)));
  const fitting = kinds.filter((kind, i) => isValue(kind) && kind === usual[i]).length;
  const isProse = cells.join(" ").split(" ").length > 7 && pieces.length > 0 && misplaced >= fitting;
  const standsApart = afterGap && pieces.length > 0 && fitting === 0;
  const endsSentence = fitting === 0 && /[.!]$/.test(String(cells[extent(cells) - 1]));
  if (atEnd && (standsApart || isProse && (undated || endsSentence))) return "note";
  const endsReport = rowsBelow === 0 && rowsAbove > 2 && rowsAbove < REPORT_ROWS;
  return endsReport && labels === 1 && addsUp(-1) ? "doubtful" : "data";
}

export function startsAnotherTable(
  { cells, afterGap }: Row,
  header: Cell[],
  usual: Kind[],
  rowsBelow: number,
): boolean {
  if (rowsBelow === 0 || !afterGap && (cells[0] !== header[0] || cells[0] === null)) return false;
  const { size, labels, misplaced, undated, sparse } = compare(cells, usual);
  if (size < 2 || cells.some((cell) => isValue(kindOf(cell))) || isComment(cells)) return false;
  if (areSimilarHeaders(cells, header)) return true;
  if (!afterGap || misplaced === 0 && countNames(cells) < 3 || totalLabel(cells, false) >= 0) return false;
  const isFull = labels >= size - Math.max(0, extent(cells) - usual.length) && !sparse && misplaced > (undated ? 0 : 1);
  const isNarrow = rowsBelow > 1 && labels === cells.length && cells.length < usual.length;
  return isFull || isNarrow || countNames(cells) > 1;
}

/** A row, against what is usual in its table. */
function compare(cells: Cell[], usual: Kind[]) {
  const kinds = usual.map((_, i) => kindOf(cells[i]));
  const size = filled(cells);
  return {
    kinds,
    size,
    labels: kinds.filter((kind) => kind === "label").length,
    /** Words where the column has numbers or dates. */
    misplaced: usual.filter((kind, i) => isValue(kind) && kinds[i] === "label").length,
    undated: usual.includes("date") && !kinds.includes("date"),
    sparse: size < usual.filter((kind) => kind !== "blank").length,
  };
}

export function usualKinds(rows: Row[]): Kind[] {
  return Array.from({ length: Math.max(0, ...rows.map(({ cells }) => extent(cells))) }, (_, column) => {
    const tally = { date: 0, number: 0, label: 0, blank: 0 };
    for (const { cells } of rows) tally[kindOf(cells[column])]++;
    if (tally.blank === rows.length) return "blank";
    return (["date", "number", "label"] as const).reduce((best, kind) => tally[kind] > tally[best] ? kind : best);
  });
}

/**
 * Whether a cell is the sum of `rows` others, or of those of one sign, give or take rounding. `sums` are those of the
 * positive and the negative numbers under each decimal mark, as the file's is not known yet.
 */
export function isSumOf(cell: Cell, sums: number[], rows: number): boolean {
  return [".", ","].some((mark, m) => {
    const stated = Number(valueUnder(readNumber(String(cell)), mark) ?? 0);
    const [plus, minus] = sums.slice(m * 2);
    const slack = Math.min(Math.abs(stated) * 0.002, rows / (Number.isInteger(stated) ? 2 : 20));
    return stated !== 0 && [plus + minus, plus, minus, -minus].some((sum) => Math.abs(sum - stated) <= slack);
  });
}
