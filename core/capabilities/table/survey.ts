/** Tries each type on a column as its cells go by, in constant memory. */
import { type DateReading, ISO_DAY, readDate } from "./dates.ts";
import { type Cell, memoize } from "./grid.ts";
import { isMissing } from "./kinds.ts";
import { dottedCodeForm, isDateName } from "./names.ts";
import { isCode, type NumberReading, readNumber } from "./numbers.ts";
import type { Column, TableOptions } from "./report.ts";

/** A cell's value, or its value under each style (a decimal mark, a date order) with which it can be read. */
export type Reading = string | number | boolean | { [style: string]: string | number | undefined };

/** The first of the cells that read alike: under the same styles, with the same unit. It stands for them all. */
export interface Sample {
  cell: Cell;
  line: number;
  /** Null for a word such as "N/A", and undefined for a cell that is not of this type. */
  reading: Reading | null | undefined;
  count: number;
}

export interface SurveyedColumn {
  name: string;
  /** Its place among a row's cells. */
  index: number;
  survey: ColumnSurvey;
}

export interface TypedColumn extends Column, SurveyedColumn {
  /** Its decimal mark, or the order of its dates. */
  style?: string;
  convert(cell: Cell): Cell;
}

/** The style in which each number has its own decimal mark. */
export const EITHER_MARK = "either";
/** How far misfits may outnumber fitting cells before the rest of a column is not worth reading. */
const MAX_EXCESS_MISFITS = 20;
const HEAD_CELLS = 2000;
const BOOLEANS = new Map([["true", true], ["false", false], ["wahr", true], ["falsch", false]]);
const MISFIT = -1;
const MISSING = -2;

/** One type, tried on a column. */
export class Trial {
  readonly #samples = new Map<number | string, Sample>();
  #fitting = 0;
  #misfits = 0;
  givenUp = false;

  constructor(
    readonly type: "number" | "date" | "boolean",
    readonly read: (cell: Cell) => Reading | undefined,
    private readonly keyOf: (reading: Reading, cell: Cell) => number | string,
    private readonly forced = false,
  ) {}

  add(cell: Cell, line: number): Reading | undefined {
    const reading = this.read(cell);
    let key: number | string = MISFIT;
    if (reading !== undefined) {
      key = this.keyOf(reading, cell);
      this.#fitting++;
    } else if (typeof cell === "string" && isMissing(cell)) key = MISSING;
    else if (++this.#misfits > this.#fitting + MAX_EXCESS_MISFITS && !this.forced) this.givenUp = true;
    const sample = this.#samples.get(key);
    if (sample) sample.count++;
    else this.#samples.set(key, { cell, line, reading: key === MISSING ? null : reading, count: 1 });
    return reading;
  }

  /** In the order of the file. */
  get samples(): Sample[] {
    return [...this.#samples.values()];
  }

  /** Whether most cells are of this type. */
  get holds(): boolean {
    return this.forced || !this.givenUp && this.#fitting > 0 && this.#misfits <= this.#fitting;
  }
}

export class ColumnSurvey {
  filled = 0;
  /** Its first cells, for checks that need no more. */
  readonly head: Cell[] = [];
  /** The sums of its positive and of its negative numbers, with a decimal point and then with a decimal comma. */
  readonly sums = [0, 0, 0, 0];
  hasNested = false;
  hasOnlyText = true;
  readonly forced: "text" | "number" | "date" | undefined;
  readonly #dates: Trial;
  readonly #numbers: Trial;
  readonly #booleans = new Trial("boolean", (cell) => BOOLEANS.get(String(cell).toLowerCase()), () => 0);
  readonly #codeForm: RegExp | undefined;
  #hasCode = false;
  #hasDottedCode = false;

  constructor(name: string, { types }: TableOptions, private readonly typed: boolean) {
    this.forced = typeof types === "object" ? Object.hasOwn(types, name) ? types[name] : undefined : types;
    const expected = this.forced === "date" || isDateName(name) && !typed;
    const readOnce = memoize((cell: Cell) => readDate(String(cell), expected));
    const read = (cell: Cell) => typeof cell === "string" && ISO_DAY.test(cell) ? cell : readOnce(cell);
    this.#dates = new Trial("date", read, dateKey, this.forced === "date");
    this.#numbers = new Trial("number", numberIn, numberKey, this.forced === "number");
    this.#codeForm = isDateName(name) ? undefined : dottedCodeForm(name);
  }

  add(cell: Cell, line: number): void {
    if (this.filled++ < HEAD_CELLS) this.head.push(cell);
    if (typeof cell !== "string") {
      this.hasOnlyText = false;
      if (typeof cell === "object") this.hasNested = true;
    } else if (this.#codeForm?.test(cell)) this.#hasDottedCode = true;
    if (!this.#dates.givenUp) this.#dates.add(cell, line);
    if (!this.#booleans.givenUp) this.#booleans.add(cell, line);
    if (this.#numbers.givenUp) return;
    const reading = this.#numbers.add(cell, line) as number | NumberReading | undefined;
    if (typeof cell === "string" && isCode(cell)) this.#hasCode = true;
    if (reading === undefined) return;
    const point = typeof reading === "number" ? reading : reading["."] ?? 0;
    const comma = typeof reading === "number" ? reading : reading[","] ?? 0;
    this.sums[point < 0 ? 1 : 0] += point;
    this.sums[comma < 0 ? 3 : 2] += comma;
  }

  /** The type that most of the cells have, if it is not text. */
  get winner(): Trial | undefined {
    const dates = this.#dates;
    if (this.forced) return { text: undefined, number: this.#numbers, date: dates }[this.forced];
    if (this.typed && this.hasOnlyText) {
      return dates.holds && dates.samples.every(({ cell, reading }) => cell === reading) ? dates : undefined;
    }
    if (this.#hasDottedCode) return undefined;
    const found = [dates, this.#numbers, this.#booleans].find(({ holds }) => holds);
    // "1." and "2." are ranks, unless other cells show the points to be decimal.
    const isRanks = () => this.head.every((cell) => /^\d+\.$/.test(String(cell)));
    return found === this.#numbers && (this.#hasCode || isRanks()) ? undefined : found;
  }
}

export function valueUnder(reading: Reading | null | undefined, style: string): Cell | undefined {
  if (reading === null || typeof reading !== "object") return reading;
  return style === EITHER_MARK ? reading["."] ?? reading[","] : reading[style];
}

function numberIn(cell: Cell): Reading | undefined {
  if (typeof cell === "string") return readNumber(cell);
  return typeof cell === "number" ? cell : undefined;
}

function numberKey(reading: Reading): number | string {
  if (typeof reading !== "object") return reading === 0 ? 0 : 1;
  const { ".": point, ",": comma, unit } = reading as NumberReading;
  const key = (point === undefined ? 0 : 2) + (comma === undefined ? 0 : 4) + (point === comma ? 8 : 0);
  return unit ? unit + key : key;
}

function dateKey(reading: Reading, cell: Cell): number {
  if (typeof reading !== "object") return reading === cell ? 0 : 1;
  const { dmy, mdy, ymd } = reading as DateReading;
  return (dmy ? 2 : 0) + (mdy ? 4 : 0) + (ymd ? 8 : 0) + (dmy === mdy ? 16 : 0) + (dmy === ymd ? 32 : 0) +
    (mdy === ymd ? 64 : 0);
}
