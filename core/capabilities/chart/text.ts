import {
  formatShare,
  formatValue,
  fraction,
  labelsOf,
  positionsOf,
  rangeOf,
  slicesOf,
  valueAxis,
  valuesOf,
} from "./scale.ts";
import type { Chart } from "./spec.ts";
import { fitWidth, widest, widthOf } from "./width.ts";

const MAX_BARS = 60;
const MAX_SLICES = 12;
const FILLS = [..."█▒▓░#=+:"];
const MARKS = [..."•o×+*#@%"];

/** A drawing in plain text, no wider than `columns` and free of control characters. */
export function chartText(chart: Chart, { columns }: { columns: number }): string {
  const width = Math.min(columns, 100);
  const asBars = chart.type === "bar" || chart.type === "pie";
  const key = chart.y.length > 1 ? chart.y.map((name, s) => `${(asBars ? FILLS : MARKS)[s]} ${name}`).join("  ") : "";
  const lines = { pie, bar: bars, line: plot, scatter: plot }[chart.type](chart, width);
  return [chart.title ?? `${chart.y.join(", ")} by ${chart.x}`, key, ...lines].filter(Boolean)
    .map((line) => fitWidth(line.trimEnd(), width)).join("\n");
}

interface Bar {
  label: string;
  value: number;
  shown: string;
  fill: string;
}

function pie(chart: Chart, width: number): string[] {
  const list = slicesOf(chart, MAX_SLICES).map(({ label, value, share }) => {
    const shown = `${formatValue(value)} ${formatShare(share).padStart(6)}`;
    return { label, value, shown, fill: FILLS[0] };
  });
  return barLines(list, width);
}

function bars(chart: Chart, width: number): string[] {
  const series = chart.y.map((column) => valuesOf(chart, column));
  const labels = labelsOf(chart).slice(0, Math.floor(MAX_BARS / series.length));
  const list = labels.flatMap((label, row) =>
    series.map(({ [row]: value }, s) => {
      const shown = value === null ? "" : formatValue(value);
      return { label: s === 0 ? label : "", value: value ?? 0, shown, fill: FILLS[s] };
    })
  );
  const more = chart.data.length - labels.length;
  return [...barLines(list, width), more > 0 ? `… and ${more} more` : ""];
}

function barLines(list: Bar[], width: number): string[] {
  const labelWidth = Math.min(widest(list.map(({ label }) => label)), Math.floor(width / 3));
  const valueWidth = widest(list.map(({ shown }) => shown));
  const room = Math.max(0, width - labelWidth - valueWidth - 4);
  const [min, max] = rangeOf([0, ...list.map(({ value }) => value)]);
  const cell = (value: number) => max > min ? Math.round(fraction({ min, max }, value) * room) : 0;
  return list.map(({ label, value, shown, fill }) => {
    const name = fitWidth(label, labelWidth);
    const body = fill.repeat(Math.abs(cell(value) - cell(0)));
    const bar = " ".repeat(Math.min(cell(value), cell(0))) + (value < 0 ? body + "│" : "│" + body);
    return `${name}${" ".repeat(Math.max(0, labelWidth - widthOf(name)))}  ${shown.padStart(valueWidth)} ${bar}`;
  });
}

function plot(chart: Chart, width: number): string[] {
  const axis = valueAxis(chart, 4);
  const steps = Math.max(1, axis.ticks.length - 1);
  const perStep = Math.ceil(10 / steps);
  const margin = widest(axis.ticks.map(({ label }) => label));
  const room = Math.max(2, width - margin - 2);
  const top = steps * perStep;
  const grid = Array.from({ length: top + 1 }, () => Array<string>(room).fill(" "));
  const { at } = positionsOf(chart);
  const [min, max] = rangeOf(at);
  const order = [...at.keys()].filter((row) => !Number.isNaN(at[row])).sort((a, b) => at[a] - at[b]);

  chart.y.forEach((column, s) => {
    const values = valuesOf(chart, column);
    let last: { x: number; y: number } | undefined;
    for (const row of order) {
      const value = values[row];
      if (value === null) {
        last = undefined;
        continue;
      }
      const x = Math.round(fraction({ min, max }, at[row]) * (room - 1));
      const y = Math.min(1, Math.max(0, fraction(axis, value))) * top;
      for (let between = (last?.x ?? x) + 1; last && between < x; between++) {
        const line = grid[Math.round(last.y + (y - last.y) * (between - last.x) / (x - last.x))];
        if (line[between] === " ") line[between] = "·";
      }
      grid[Math.round(y)][x] = MARKS[s];
      if (chart.type === "line") last = { x, y };
    }
  });

  const lines = grid.map((cells, y) => {
    const label = axis.ticks[y / perStep]?.label ?? "";
    return `${label.padStart(margin)} ${label ? "┤" : "│"}${cells.join("")}`;
  });
  const labels = labelsOf(chart);
  const [first, last] = [order[0], order.at(-1)!].map((row) => fitWidth(labels[row], Math.floor(room / 2) - 1));
  const ends = first + " ".repeat(Math.max(1, room - widthOf(first + last))) + last;
  return [...lines.reverse(), `${" ".repeat(margin)} └${"─".repeat(room)}`, " ".repeat(margin + 2) + ends];
}
