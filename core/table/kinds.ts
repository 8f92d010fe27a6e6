import { readDate } from "./dates.ts";
import type { Cell } from "./grid.ts";
import { readNumber } from "./numbers.ts";

/** What one cell looks like: enough to tell headers and footers from data. */
export type Kind = "blank" | "label" | "number" | "date";

const MISSING = /^(?:[-–—−.?]+|n\.?\/?a\.?|k\. ?a\.|n\/d|nan|nat|null|\(null\)|none|nil|\\N|<NA>|#[A-Z/0]+[!?]?)$/i;

/** Whether text stands for "no value" in a column of numbers or dates. Among text, "NA" may well be Namibia. */
export function isMissing(text: string): boolean {
  return text.length < 9 && !/^-?\d/.test(text) && MISSING.test(text) && (text[0] !== "#" || /[/!?]|NV/.test(text));
}

export function kindOf(cell: Cell | undefined): Kind {
  if (typeof cell === "number") return "number";
  const text = String(cell ?? "");
  if (text === "" || isMissing(text)) return "blank";
  return readNumber(text) !== undefined ? "number" : readDate(text, false) ? "date" : "label";
}

export function isValue(kind: Kind | undefined): boolean {
  return kind === "number" || kind === "date";
}

export function filled(row: Cell[]): number {
  let n = 0;
  for (const cell of row) if (cell !== null) n++;
  return n;
}

/** The number of columns up to the last filled one. */
export function extent(row: Cell[]): number {
  return row.findLastIndex((cell) => cell !== null) + 1;
}

/** An empty row, or a line of dashes drawn across the table. */
export function isSpacer(row: Cell[]): boolean {
  return row.every((cell) => cell === null || typeof cell === "string" && /^[-=_*:+][-=_*:+| ]{2,}$/.test(cell));
}
