import { LambkinError } from "../../../memory/errors.ts";
import { isRecord } from "../../../memory/json.ts";
import { count } from "../../../memory/text.ts";
import { quote } from "../arguments.ts";

/** The most rows that each type can show legibly. */
const MAX_ROWS = { bar: 1_000, line: 100_000, scatter: 100_000, pie: 1_000 };
const MAX_SERIES = 8;
const KEYS = ["type", "data", "x", "y", "title"];
const EXAMPLE = `{ type: "bar", data: rows, x: "month", y: "total", title: "Spending" }`;

/** A checked chart: plain JSON whose rows hold only `x` and the `y` columns, the latter as numbers or null. */
export interface Chart {
  type: keyof typeof MAX_ROWS;
  data: Record<string, string | number | null>[];
  x: string;
  y: string[];
  title?: string;
}

/** Checks a spec that a model wrote. A `Chart` passes through unchanged, so one from a transcript can be checked too. */
export function checkChart(spec: unknown): Chart {
  if (!isRecord(spec)) fail(`A chart is an object such as ${EXAMPLE}.`);
  const stray = Object.keys(spec).find((key) => !KEYS.includes(key));
  if (stray !== undefined) fail(`A chart has no ${quote(stray)}; its keys are ${KEYS.join(", ")}, as in ${EXAMPLE}.`);
  const { type, data, x, title } = spec;
  if (!isType(type)) fail(`Unknown chart type ${quote(type)}; use "bar", "line", "scatter" or "pie".`);
  if (title != null && typeof title !== "string") fail(`A chart's title must be a string, not ${quote(title)}.`);
  if (!Array.isArray(data) || !data.every(isRecord)) {
    fail(`A chart's data must be an array of row objects, such as [{ month: "Jan", total: 12 }].`);
  }
  if (data.length === 0) fail("The chart's data has no rows; check the filter that made it.");
  if (data.length > MAX_ROWS[type]) {
    fail(`A ${type} chart takes at most ${MAX_ROWS[type]} rows, not ${data.length}; group or filter them first.`);
  }

  const column = (key: string, name: unknown): string => {
    if (typeof name === "string" && data.some((row) => Object.hasOwn(row, name))) return name;
    const columns = Object.keys(data[0]).slice(0, 40).map(quote).join(", ");
    fail(`The chart's ${key} must name a column, not ${quote(name)}; the columns are ${columns}.`);
  };
  const label = column("x", x);
  const y = (Array.isArray(spec.y) && spec.y.length > 0 ? spec.y : [spec.y]).map((name) => column("y", name));
  const most = type === "pie" ? 1 : MAX_SERIES;
  if (y.length > most) fail(`A ${type} chart takes at most ${count(most, "y column")}, not ${y.length}.`);

  const rows = data.map((row, i) => {
    const cell = (name: string) => Object.hasOwn(row, name) ? row[name] : null;
    const values = y.map((name) => [name, valueOf(cell(name), name, i)]);
    return Object.fromEntries([[label, labelOf(cell(label), label, i)], ...values]);
  });
  const empty = y.find((name) => rows.every((row) => row[name] === null));
  if (empty !== undefined) fail(`Column ${quote(empty)} has no numbers to draw: every value is missing or NaN.`);
  if (type === "pie" && (rows.some((row) => row[y[0]] < 0) || !rows.some((row) => row[y[0]] > 0))) {
    fail(`A pie needs positive values in ${quote(y[0])}; use Math.abs on them, or a bar chart.`);
  }
  return { type, data: rows, x: label, y, ...(title ? { title } : {}) };
}

function labelOf(cell: unknown, column: string, row: number): string | number | null {
  if (cell == null) return null;
  if (typeof cell === "number") return Number.isFinite(cell) ? cell : null;
  if (typeof cell === "string" || typeof cell === "boolean") return String(cell);
  fail(`data[${row}][${quote(column)}] is ${quote(cell)}; x must be text, a number or an ISO date.`);
}

function valueOf(cell: unknown, column: string, row: number): number | null {
  if (cell == null || cell === "") return null;
  // Models often round with toFixed, which gives text.
  const value = typeof cell === "string" && /^-?\d+(\.\d+)?$/.test(cell) ? Number(cell) : cell;
  if (typeof value === "number") return Number.isFinite(value) ? value : null;
  fail(`data[${row}][${quote(column)}] is ${quote(cell)}; y must be a column of numbers, and x the labels.`);
}

function isType(value: unknown): value is Chart["type"] {
  return typeof value === "string" && Object.hasOwn(MAX_ROWS, value);
}

function fail(message: string): never {
  throw new LambkinError("bad_chart", message);
}
