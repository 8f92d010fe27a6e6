/** What .xlsx, .xls and .ods share: choosing a sheet, gathering its cells, and what a number format means. */
import { count } from "../../../../memory/text.ts";
import { quote } from "../../arguments.ts";
import { fromSerial } from "../dates.ts";
import {
  type Cell,
  checkSize,
  checkTextSize,
  type Grid,
  inBlocks,
  memoize,
  type ReadLimits,
  type Row,
  unreadable,
} from "../grid.ts";
import { filled, isValue, kindOf } from "../kinds.ts";
import { badOption } from "../options.ts";
import type { Report } from "../report.ts";

export interface SheetSource {
  name: string;
  hidden: boolean;
  read(cells: SheetCells): void;
}

/** Turns a stored number into the value that its format shows. */
export type NumberFormat = (value: number) => Cell;

/** Some workbooks count their days from 1904. */
export const DAYS_TO_1904 = 1462;
const DAYS_TO_10000 = 2_958_466;
const DAY_SECONDS = 86_400;

/** Gathers a sheet's cells, from the top down, within the limits. */
export class SheetCells {
  readonly rows: Row[] = [];
  /** Where formulas have no saved result. */
  readonly uncomputed: string[] = [];
  readonly hiddenLines = new Set<number>();
  /** The first cell whose format shows another currency than one above it does. */
  otherCurrency?: string;
  #width = 0;
  #textBytes = 0;

  constructor(private readonly limits: ReadLimits) {}

  set(line: number, column: number, value: Cell): void {
    if (typeof value === "string") checkTextSize(this.#textBytes += value.length, this.limits);
    const cell = typeof value === "string" ? value.trim() || null : value;
    if (cell === null) return;
    const lastLine = this.rows.at(-1)?.line ?? 0;
    if (line !== lastLine) this.rows.push({ cells: [], line, afterGap: line > lastLine + 1 });
    this.#width = Math.max(this.#width, column + 1);
    checkSize(this.rows.length, this.#width);
    const { cells } = this.rows.at(-1)!;
    while (cells.length < column) cells.push(null);
    cells[column] = cell;
  }

  /** Says that a line has a sum of the cells above it. With a typed number too, it is data beside a second table. */
  markSum(line: number, sum: Row["sum"], formulaColumns: number[]): void {
    const row = this.rows.at(-1);
    if (row?.line !== line) return;
    if (row.cells.every((cell, i) => formulaColumns.includes(i) || !isValue(kindOf(cell)))) row.sum = sum;
  }
}

export function findSheet<Sheet extends { name: string }>(sheets: Sheet[], wanted: string | number): Sheet | undefined {
  if (typeof wanted === "number") return sheets[wanted - 1];
  return sheets.find(({ name }) => name.trim().toLowerCase() === wanted.trim().toLowerCase());
}

export function readWorkbook(
  sheets: SheetSource[],
  wanted: string | number | undefined,
  limits: ReadLimits,
  report: Report,
): Grid {
  const list = (some: SheetSource[]) => some.map(({ name }) => quote(name)).join(", ");
  const chosen = wanted === undefined ? undefined : findSheet(sheets, wanted);
  if (wanted !== undefined && !chosen) badOption(`There is no sheet ${quote(wanted)}; the sheets are ${list(sheets)}.`);

  // A cover sheet or an empty one is passed over for the first that holds a table.
  let best;
  for (const sheet of chosen ? [chosen] : sheets.filter(({ hidden }) => !hidden)) {
    const cells = new SheetCells(limits);
    sheet.read(cells);
    const isTable = cells.rows.filter((row) => filled(row.cells) > 1).length > 1;
    if (isTable || !best || best.cells.rows.length === 0 && cells.rows.length > 0) best = { sheet, cells };
    if (isTable) break;
  }
  const { sheet, cells: { rows, uncomputed, hiddenLines, otherCurrency } } = best ??
    unreadable("The workbook has no visible sheet", "save it again from a spreadsheet program");
  const others = sheets.filter((other) => other !== sheet);
  report.guesses.add(`sheet ${quote(sheet.name)}${others.length > 0 ? ` (others: ${list(others)})` : ""}`);
  Object.assign(report.layout, { sheet: sheet.name, sheets: sheets.map(({ name }) => name) });
  const hidden = rows.filter(({ line }) => hiddenLines.has(line)).length;
  if (hidden > 0) report.guesses.add(`includes ${count(hidden, "hidden row")}`);
  if (uncomputed.length > 0) {
    report.warn("unsaved", {
      what: `No result is saved for ${count(uncomputed.length, "formula")} (first in ${uncomputed[0]}), read as null`,
      remedy: "open the file in a spreadsheet program and save it",
    });
  }
  if (otherCurrency) {
    report.warn("style", {
      what: `A column is formatted in several currencies (another one in ${otherCurrency}), and read as plain numbers`,
      remedy: "do not add them up until the sheet has a column that names the currency",
    });
  }
  return { blocks: inBlocks(rows) };
}

/** Gives nothing for a format that shows a plain number. */
export function numberFormat(code: string, dayOffset: number): NumberFormat | undefined {
  const mask = code.replaceAll("\\-", "-");
  if (/^0[0-]*0$/.test(mask)) return (n) => Number.isInteger(n) && n >= 0 ? inMask(n, mask) : n;
  const letters = code.replace(/"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|General/gi, "");
  const hasTime = /[hs]/i.test(letters);
  const moment = memoize((n: number) => {
    if (n < 0 || n + dayOffset >= DAYS_TO_10000) return n;
    if (hasTime) return fromSerial(n + dayOffset);
    // A time of day is kept even where the format hides it.
    return fromSerial(Math.round((n + dayOffset) * DAY_SECONDS) / DAY_SECONDS).replace("T00:00:00", "");
  });
  if (/[dy]/i.test(letters) || /m/i.test(letters) && !hasTime) return moment;
  // So is a day that is hidden by a format for the time, unless that counts elapsed hours.
  const seconds = (n: number) => /s\.0/i.test(letters) ? n * DAY_SECONDS : Math.round(n * DAY_SECONDS);
  if (hasTime) return (n) => n >= 10_000 && !letters.includes("[") ? moment(n) : asDuration(seconds(n));
}

/** An id in a format such as 00000 or 000-00-0000. */
function inMask(id: number, mask: string): string {
  const digits = [...String(id)];
  const shown = [...mask].reverse().map((place) => place === "0" ? digits.pop() ?? "0" : place).reverse();
  return [...digits, ...shown].join("");
}

/** In a format, `[$€-407]` is a currency and a locale, and `[$-409]` only a locale. */
export function currencyOf(code: string): string | undefined {
  return /(?<=\[\$)[^\]-]+|(?<!\[)\p{Sc}/u.exec(code)?.[0];
}

export function asDuration(signedSeconds: number): string {
  const ms = Math.round(Math.abs(signedSeconds) * 1000);
  const seconds = Math.floor(ms / 1000);
  const fraction = ms % 1000 ? "." + String(ms % 1000).padStart(3, "0") : "";
  const parts = [seconds / 3600, seconds / 60 % 60, seconds % 60];
  return (signedSeconds < 0 ? "-" : "") + parts.map((part) => String(Math.floor(part)).padStart(2, "0")).join(":") +
    fraction;
}

export function lockedWorkbook(): never {
  unreadable("The workbook is locked with a password", "open it in a spreadsheet program and save a copy without one");
}
