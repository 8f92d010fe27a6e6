/** A chart's values, axes and labels, whether it is drawn as SVG or as text. */
import type { Chart } from "./spec.ts";

export interface Tick {
  value: number;
  label: string;
}

export interface Axis {
  min: number;
  max: number;
  ticks: Tick[];
}

/** Where each row lies along x: at its number, at its time, or in its turn. */
export interface Positions {
  kind: "number" | "time" | "category";
  /** NaN for a row with no x. */
  at: number[];
}

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const TIME_STEPS = [
  ...[1, 5, 15, 30].map((n) => n * 1000),
  ...[1, 5, 15, 30].map((n) => n * MINUTE),
  ...[1, 3, 6, 12].map((n) => n * HOUR),
  ...[1, 2, 7, 14].map((n) => n * DAY),
];
const MONTH_STEPS = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 6000, 60_000];
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

export function labelsOf(chart: Chart): string[] {
  return chart.data.map(({ [chart.x]: cell }) =>
    typeof cell === "number" && cell % 1 ? String(Number(cell.toPrecision(8))) : String(cell ?? "").trim() || "(blank)"
  );
}

export function valuesOf(chart: Chart, column: string): (number | null)[] {
  return chart.data.map((row) => typeof row[column] === "number" ? row[column] : null);
}

export function positionsOf(chart: Chart): Positions {
  const cells = chart.data.map((row) => row[chart.x]);
  if (chart.type === "bar") return { kind: "category", at: cells.map((_, i) => i) };
  if (cells.some((cell) => cell !== null)) {
    if (cells.every((cell) => typeof cell !== "string")) {
      return {
        kind: "number",
        at: cells.map((cell) => cell ?? NaN),
      };
    }
    const at = cells.map(timeOf);
    if (at.every((time, i) => cells[i] === null || !Number.isNaN(time))) return { kind: "time", at };
  }
  const turn = new Map([...new Set(cells)].map((cell, i) => [cell, i]));
  return { kind: "category", at: cells.map((cell) => turn.get(cell)!) };
}

/** A time with no zone is taken as UTC and shown as UTC, so it reads the same everywhere. */
function timeOf(cell: unknown): number {
  if (typeof cell !== "string" || !/^\d{4}-\d\d(?:-\d\d(?:[T ]\d\d:\d\d.*)?)?$/.test(cell)) return NaN;
  return Date.parse(cell.replace(" ", "T") + (/^.{11}[\d:.]+$/.test(cell) ? "Z" : ""));
}

export function rangeOf(values: (number | null)[]): [min: number, max: number] {
  let min = Infinity;
  let max = -Infinity;
  for (const value of values) {
    if (value !== null && value < min) min = value;
    if (value !== null && value > max) max = value;
  }
  return [min, max];
}

/** Bars start at zero. Lines and points do so only when zero is near. */
export function valueAxis(chart: Chart, count: number): Axis {
  const [min, max] = rangeOf(chart.y.flatMap((column) => valuesOf(chart, column)));
  const zero = chart.type === "bar" || (min > 0 ? min < max / 3 : max > min / 3);
  const whole = chart.data.every((row) => chart.y.every((column) => Number.isInteger(row[column] ?? 0)));
  return numberAxis(zero ? Math.min(0, min) : min, zero ? Math.max(0, max) : max, count, whole);
}

/** Rounds a range outwards to about `count` steps of 1, 2 or 5 times a power of ten. */
export function numberAxis(low: number, high: number, count: number, whole: boolean): Axis {
  const size = Math.max(Math.abs(low), Math.abs(high));
  if (high - low <= Math.max(size * 1e-12, 1e-300)) {
    [low, high] = size < 1e-290 ? [0, 1] : [low - size / 10, high + size / 10];
  }
  const rough = high / count - low / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(whole ? 1 : 0, power * ([1, 2, 5].find((n) => n * 1.3 >= rough / power) ?? 10));
  const first = Math.floor(low / step + 1e-9);
  const last = Math.max(first + 1, Math.ceil(high / step - 1e-9));
  const isExtreme = size >= 1e15 || step < 1e-6;
  const isYears = whole && low >= 1800 && high <= 2200;
  const everyday = step >= 10_000 && step >= size / 100 ? "compact" : "standard";
  const format = new Intl.NumberFormat("en-US", {
    maximumSignificantDigits: 14,
    notation: isExtreme ? "scientific" : everyday,
    useGrouping: !isYears,
  });
  const values = Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step).filter(Number.isFinite);
  return {
    min: values[0],
    max: values.at(-1)!,
    ticks: values.map((value) => ({ value, label: format.format(value) })),
  };
}

/** At most about `count` ticks on whole hours, days, months or years, and none finer than the data. */
export function timeAxis(times: number[], count: number): Axis {
  const [min, max] = rangeOf(times);
  const known = times.filter((time) => !Number.isNaN(time));
  let rough = (max - min) / count;
  if (known.every((time) => time % DAY === 0)) {
    const monthly = known.every((time) => new Date(time).getUTCDate() === 1);
    rough = Math.max(rough, monthly ? 28 * DAY : DAY);
  }
  const step = TIME_STEPS.find((size) => size >= rough);
  const months = MONTH_STEPS.find((n) => n * 31 * DAY >= rough) ?? MONTH_STEPS.at(-1)!;
  return { min, max, ticks: step ? evenTicks(min, max, step) : monthTicks(min, max, months) };
}

/** The first label is the fuller one. */
function evenTicks(min: number, max: number, step: number): Tick[] {
  const unit = Math.min(step, DAY);
  const ticks: Tick[] = [];
  for (let value = Math.ceil(min / unit) * unit; value <= max; value += step) {
    const date = new Date(value);
    const day = `${date.getUTCDate()} ${MONTHS[date.getUTCMonth()]}`;
    const time = date.toISOString().slice(11, step < MINUTE ? 19 : 16);
    const full = `${day} ${step < DAY ? time : date.getUTCFullYear()}`;
    const short = value % DAY === 0 ? day : time;
    ticks.push({ value, label: ticks.length === 0 ? full : short });
  }
  return ticks;
}

function monthTicks(min: number, max: number, step: number): Tick[] {
  const ticks: Tick[] = [];
  for (let month = Math.floor(new Date(min).getUTCFullYear() * 12 / step) * step;; month += step) {
    const value = new Date(0).setUTCFullYear(0, month);
    const year = Math.floor(month / 12);
    const name = MONTHS[month % 12];
    if (value > max) return ticks;
    const monthLabel = ticks.length === 0 || month % 12 === 0 ? `${name} ${year}` : name;
    if (value >= min) ticks.push({ value, label: step >= 12 ? `${year}` : monthLabel });
  }
}

/** How far along an axis a value lies, from 0 to 1. Halving first keeps a huge range finite. */
export function fraction({ min, max }: Pick<Axis, "min" | "max">, value: number): number {
  return max > min ? (value / 2 - min / 2) / (max / 2 - min / 2) : 0.5;
}

let formats: Record<"whole" | "cents" | "small", Intl.NumberFormat> | undefined;

export function formatValue(value: number): string {
  formats ??= {
    whole: new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 }),
    cents: new Intl.NumberFormat("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2 }),
    small: new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 }),
  };
  const size = Math.abs(value);
  if (size >= 1e15 || size > 0 && size < 1e-5) return value.toExponential(2);
  if (Number.isInteger(value)) return formats.whole.format(value || 0);
  return (size >= 0.995 || Number(value.toFixed(2)) === value ? formats.cents : formats.small).format(value);
}

/** A pie's slices, largest first, with those past `most` gathered into one. */
export function slicesOf(chart: Chart, most: number): { label: string; value: number; share: number }[] {
  const labels = labelsOf(chart);
  const slices = valuesOf(chart, chart.y[0]).flatMap((value, i) => value ? [{ label: labels[i], value }] : [])
    .sort((a, b) => b.value - a.value);
  const sum = (some: typeof slices) => some.reduce((total, { value }) => total + value, 0);
  const total = sum(slices);
  const rest = slices.length > most ? slices.splice(most - 1) : [];
  if (rest.length > 0) slices.push({ label: `${rest.length} others`, value: sum(rest) });
  return slices.map((slice) => ({ ...slice, share: slice.value / total || 0 }));
}

export function formatShare(share: number): string {
  return `${(share * 100).toFixed(1)}%`;
}
