import { quote } from "../arguments.ts";
import { readDate } from "./dates.ts";
import type { Cell, Row } from "./grid.ts";
import { readNumber } from "./numbers.ts";

/** What one cell looks like: enough to tell headers and footers from data. */
export type Kind = "blank" | "label" | "number" | "date";

const MISSING =
  /^(?:[-–—−.?]+|n\.?\/?a\.?|k\. ?a\.|n\/d|-?inf|nan|nat|null|\(null\)|none|nil|\\N|<NA>|#N\/A|#NV|#[A-Z/0]+[!?])$/i;
const SPACER = /^(?:[-=_*:+][-=_*:+| ]{2,}|```\w*|\{"ImportId":.*)$/;

/** Whether text stands for "no value" in a column of numbers or dates. Among text, "NA" may well be Namibia. */
export function isMissing(text: string): boolean {
  return MISSING.test(text);
}

export function kindOf(cell: Cell | undefined): Kind {
  if (typeof cell === "number") return "number";
  const text = String(cell ?? "");
  if (text === "" || isMissing(text)) return "blank";
  if (readNumber(text) !== undefined) return "number";
  return readDate(text, false) ? "date" : "label";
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

/** A line of dashes drawn across the table, the fence of pasted Markdown, or a survey's import ids. */
export function isSpacer(row: Cell[]): boolean {
  return row.every((cell) => cell === null || typeof cell === "string" && SPACER.test(cell));
}

/** "# of items" is a column name. */
export function isComment([first]: Cell[]): boolean {
  return typeof first === "string" && /^(?:#|\/\/)(?! ?of )(?: |[^\s\d]+ |[-=#]{2})/.test(first);
}

export function cellText(cell: Cell | undefined): string {
  return String(cell ?? "").replace(/\s+/g, " ").trim();
}

/** The first few of `total` rows, for a warning: their lines for the model, and their cells for the user. */
export function citeRows(rows: Row[], total = rows.length): { where: string; values: string; lines: number[] } {
  const shown = rows.slice(0, 3);
  const more = total > shown.length ? ` and ${total - shown.length} more` : "";
  return {
    where: shown.map(({ line }) => `line ${line}`).join(", ") + more,
    values: shown.map(({ cells }) => quote(cells.filter((cell) => cell !== null).join(" "))).join(", "),
    lines: rows.map(({ line }) => line),
  };
}
