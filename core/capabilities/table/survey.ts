import type { Cell } from "./grid.ts";
import { isMissing } from "./kinds.ts";

/** A cell's value, or its value under each style (a decimal mark, a date order) with which it can be read. */
export type Reading = string | number | boolean | { [style: string]: string | number | undefined };

/** The result of trying one type on a whole column. */
export interface Survey {
  /** Null for a blank, undefined for a cell that is not of this type. */
  readings: (Reading | null | undefined)[];
  /** The styles that read the most cells: all of them when the column does not tell. */
  styles: string[];
}

/** How far misfits may outnumber fitting cells before the rest of a column is not worth reading. */
const PATIENCE = 20;

/** Gives up, with undefined, on a column in which the type is the exception, unless it is `forced`. */
export function survey(
  cells: Cell[],
  styles: string[],
  read: (cell: Cell) => Reading | undefined,
  forced: boolean,
): Survey | undefined {
  const readings: Survey["readings"] = new Array(cells.length);
  const support = styles.map(() => 0);
  let good = 0, bad = 0;
  for (let i = 0; i < cells.length; i++) {
    const cell = cells[i];
    let reading = cell === null ? null : read(cell);
    if (reading === undefined && typeof cell === "string" && isMissing(cell)) reading = null;
    readings[i] = reading;
    if (reading === null) continue;
    if (reading !== undefined) good++;
    else bad++;
    if (bad > good + PATIENCE && !forced) return;
    if (typeof reading !== "object") continue;
    for (let s = 0; s < styles.length; s++) if (reading[styles[s]] !== undefined) support[s]++;
  }
  if (!forced && (good === 0 || bad > good)) return;
  return { readings, styles: styles.filter((_, s) => support[s] === Math.max(...support)) };
}

export function valueUnder(reading: Reading | null | undefined, style: string): Cell | undefined {
  return reading !== null && typeof reading === "object" ? reading[style] : reading;
}

/** The first row with two meanings, or -1. A column that mixes styles is not doubtful but dirty. */
export function firstDoubt({ readings, styles }: Survey): number {
  if (styles.length < 2) return -1;
  const meanings = (reading: Survey["readings"][number]) => styles.map((style) => valueUnder(reading, style));
  const row = readings.findIndex((reading) => typeof reading === "object" && new Set(meanings(reading)).size > 1);
  const mixed = () =>
    readings.some((reading) => new Set(meanings(reading).map((value) => value === undefined)).size > 1);
  return row >= 0 && mixed() ? -1 : row;
}
