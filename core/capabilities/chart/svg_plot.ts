import { type Box, CHAR_PX, element, LIGHT, pixels, round, text, tooltip } from "./canvas.ts";
import {
  type Axis,
  formatValue,
  fraction,
  labelsOf,
  numberAxis,
  type Positions,
  positionsOf,
  rangeOf,
  timeAxis,
  valueAxis,
  valuesOf,
} from "./scale.ts";
import type { Chart } from "./spec.ts";
import { widest } from "./width.ts";

interface Point {
  x: number;
  y: number;
  row: number;
}

type Dot = (point: Point, radius: number) => string;

const MAX_BAR_ROWS = 40;
const MAX_DOTS = 4000;
const END = { "text-anchor": "end" };
const MIDDLE = { "text-anchor": "middle" };

/** Bars lie on their sides when their names would not fit beneath them. Dates always run left to right. */
export function wantsRows(chart: Chart, width: number): boolean {
  if (chart.type !== "bar" || chart.data.length > MAX_BAR_ROWS) return false;
  const labels = labelsOf(chart);
  return widest(labels) * CHAR_PX + 6 > (width - 80) / labels.length &&
    !labels.every((label) => /^[\d\-:.TZ ]+$/.test(label));
}

export function drawBarRows(chart: Chart, outer: Box): string {
  const labels = labelsOf(chart);
  const room = Math.min(widest(labels) * CHAR_PX, (outer.right - outer.left) * 0.38);
  const axis = valueAxis(chart, Math.max(2, (outer.right - outer.left - room) / 100));
  const box = {
    ...outer,
    left: outer.left + room + 10,
    right: outer.right - pixels(axis.ticks.at(-1)!.label) / 2,
    bottom: outer.bottom - 18,
  };
  const toX = (value: number) => box.left + fraction(axis, value) * (box.right - box.left);
  const band = (box.bottom - box.top) / labels.length;
  const every = Math.ceil(13 / band);
  const grid = axis.ticks.map(({ value, label }) =>
    rule(toX(value), box.top, toX(value), box.bottom, value === 0 ? LIGHT.muted : LIGHT.grid) +
    text(label, toX(value), box.bottom + 12, Infinity, MIDDLE)
  );
  const names = labels.map((label, i) =>
    i % every ? "" : text(label, box.left - 10, box.top + (i + 0.5) * band, room, { ...END, fill: LIGHT.ink })
  );
  return grid.join("") + names.join("") + bars(chart, band, toX, (offset, thickness, from, length) => (
    { x: from, y: box.top + offset, width: length, height: thickness }
  ));
}

export function drawPlot(chart: Chart, outer: Box): string {
  const labels = labelsOf(chart);
  const positions = positionsOf(chart);
  const yAxis = valueAxis(chart, Math.max(2, (outer.bottom - outer.top) / 60));
  const left = outer.left + widest(yAxis.ticks.map(({ label }) => label)) * CHAR_PX + 8;
  const box = { ...outer, left, right: outer.right - 8, bottom: outer.bottom - 36 };
  const width = box.right - left;
  const xAxis = xAxisOf(chart, positions, width);
  const toX = (value: number) => left + fraction(xAxis, value) * width;
  const toY = (value: number) => box.bottom - fraction(yAxis, value) * (box.bottom - box.top);

  const grid = yAxis.ticks.map(({ value, label }) =>
    rule(left, toY(value), box.right, toY(value), value === 0 ? LIGHT.muted : LIGHT.grid) +
    text(label, left - 8, toY(value), Infinity, END)
  );
  const ticks = xAxis.ticks.map(({ value, label }) => {
    const half = Math.min(pixels(label), 120) / 2;
    const x = toX(value);
    return rule(x, box.bottom, x, box.bottom + 4, LIGHT.muted) +
      text(label, Math.max(half + 2, Math.min(x, outer.right + 12 - half)), box.bottom + 14, 120, MIDDLE);
  });
  const frame = grid.join("") + ticks.join("") + text(chart.x, left + width / 2, outer.bottom - 2, width, MIDDLE);
  if (chart.type === "bar") {
    return frame + bars(chart, width / labels.length, toY, (offset, thickness, from, length) => (
      { x: left + offset, y: from, width: thickness, height: length }
    ));
  }

  return frame + chart.y.map((column, s) => {
    const values = valuesOf(chart, column);
    const color = LIGHT.series[s];
    const points = positions.at.map((at, row) => ({ x: toX(at), y: toY(values[row] ?? NaN), row }))
      .filter(({ row }) => !Number.isNaN(positions.at[row]));
    const dot: Dot = ({ x, y, row }, r) =>
      element("circle", { cx: x, cy: y, r }, tooltip(`${labels[row]}, ${column}: ${formatValue(values[row]!)}`));
    if (chart.type === "scatter") return scatter(points, MAX_DOTS / chart.y.length, color, dot);
    return line(points, width, color, dot);
  }).join("");
}

function scatter(points: Point[], most: number, color: string, dot: Dot): string {
  const dots = thin(points, most).map((point) => dot(point, points.length > 500 ? 2.5 : 4));
  return element("g", { fill: color, "fill-opacity": 0.65 }, dots.join(""));
}

function line(points: Point[], width: number, color: string, dot: Dot): string {
  const runs = runsOf(points.sort((a, b) => a.x - b.x));
  const sparse = points.length < width / 12;
  const d = runs.map((run) => "M" + run.map(({ x, y }) => `${round(x)} ${round(y)}`).join("L") + "h0").join("");
  const look = {
    fill: "none",
    stroke: color,
    "stroke-width": points.length > width ? 1.25 : 2,
    "stroke-linejoin": "round",
    "stroke-linecap": "round",
  };
  // On a dense line the dots are there only to carry tooltips.
  const dots = thin(runs.flat(), width / 2).map((point) => dot(point, sparse ? 3.5 : 5));
  return element("path", { d, ...look }) +
    element("g", { fill: color, "fill-opacity": sparse ? 1 : 0 }, dots.join(""));
}

function xAxisOf(chart: Chart, { kind, at }: Positions, width: number): Axis {
  if (kind === "time") return timeAxis(at, Math.max(2, width / 75));
  const [min, max] = rangeOf(at);
  if (kind === "number") return numberAxis(min, max, Math.max(2, width / 100), at.every((n) => !(n % 1)));
  const names: string[] = [];
  labelsOf(chart).forEach((label, row) => names[at[row]] = label);
  const every = Math.ceil((Math.min(120, widest(names) * CHAR_PX) + 6) * names.length / width);
  return {
    min: -0.5,
    max: max + 0.5,
    ticks: names.map((label, value) => ({ value, label })).filter((_, i) => i % every === 0),
  };
}

/** Grouped bars. `place` turns distances along and across the bands into a rectangle, upright or lying. */
function bars(
  chart: Chart,
  band: number,
  scale: (value: number) => number,
  place: (offset: number, thickness: number, from: number, length: number) => Record<string, number>,
): string {
  const labels = labelsOf(chart);
  const slot = Math.min(64, band * 0.76 / chart.y.length);
  const gap = slot > 6 ? 1.5 : 0;
  return chart.y.flatMap((column, s) =>
    valuesOf(chart, column).map((value, row) => {
      if (value === null) return "";
      const offset = (row + 0.5) * band + (s - chart.y.length / 2) * slot + gap / 2;
      const length = Math.max(1, Math.abs(scale(value) - scale(0)));
      const shape = place(offset, slot - gap, Math.min(scale(value), scale(0)), length);
      const tip = tooltip(`${labels[row]}, ${column}: ${formatValue(value)}`);
      return element("rect", { ...shape, rx: Math.min(2, slot / 4), fill: LIGHT.series[s] }, tip);
    })
  ).join("");
}

/** A line's unbroken stretches. Of the points in one pixel column only the top and bottom stay, so spikes survive. */
function runsOf(points: Point[]): Point[][] {
  const runs: Point[][] = [[]];
  for (const column of Map.groupBy(points, ({ x }) => Math.round(x)).values()) {
    const known = column.filter(({ y }) => !Number.isNaN(y)).sort((a, b) => a.y - b.y);
    if (known.length === 0) runs.push([]);
    else runs.at(-1)!.push(...[...new Set([known[0], known.at(-1)!])].sort((a, b) => a.x - b.x));
  }
  return runs.filter((run) => run.length > 0);
}

/** At most `most` points: one for each cell of an ever coarser grid, so outliers survive. */
function thin(points: Point[], most: number): Point[] {
  let kept = points.filter(({ y }) => !Number.isNaN(y));
  for (let cell = 2; kept.length > Math.max(most, 4); cell *= 1.4) {
    const cellOf = ({ x, y }: Point) => Math.round(x / cell) * 1e5 + Math.round(y / cell);
    kept = [...new Map(kept.map((point) => [cellOf(point), point])).values()];
  }
  return kept;
}

function rule(x1: number, y1: number, x2: number, y2: number, stroke: string): string {
  return element("line", { x1, y1, x2, y2, stroke, "shape-rendering": "crispEdges" });
}
