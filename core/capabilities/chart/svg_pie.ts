import { type Box, element, LIGHT, pixels, round, swatch, text, tooltip } from "./canvas.ts";
import { formatShare, formatValue, slicesOf } from "./scale.ts";
import type { Chart } from "./spec.ts";

const LINE_PX = 22;

/** A ring with the total in its middle, and a key beside it or, in a narrow picture, below it. */
export function drawPie(chart: Chart, box: Box): string {
  const slices = slicesOf(chart, LIGHT.series.length);
  const width = box.right - box.left;
  const height = box.bottom - box.top;
  const beside = width >= 440;
  const line = Math.min(LINE_PX, height / (beside ? 1 : 1.8) / slices.length);
  const keyHeight = line * slices.length;
  const outer = (beside ? Math.min(height, width * 0.44) : Math.min(width, height - keyHeight - 10)) / 2;
  const inner = outer * 0.6;
  const keyWidth = beside ? Math.min(320, width - 2 * outer - 32) : width;
  const cx = box.left + (beside ? (width - keyWidth - 32) / 2 : width / 2);
  const cy = box.top + (beside ? height / 2 : outer);
  const keyLeft = beside ? cx + outer + 32 : box.left;
  const keyTop = beside ? cy - keyHeight / 2 : box.bottom - keyHeight;

  const point = (r: number, turn: number) =>
    `${round(cx + r * Math.sin(turn * 2 * Math.PI))} ${round(cy - r * Math.cos(turn * 2 * Math.PI))}`;
  // Each edge is two arcs, since a single one cannot make a full circle.
  const edge = (r: number, from: number, to: number) =>
    point(r, from) +
    [(from + to) / 2, to].map((turn) => `A${round(r)} ${round(r)} 0 0 ${to > from ? 1 : 0} ${point(r, turn)}`).join("");

  let turn = 0;
  const marks = slices.map(({ label, value, share }, i) => {
    const from = turn;
    const to = turn + share;
    const fill = LIGHT.series[i];
    turn = to;
    const y = keyTop + (i + 0.5) * line;
    const right = keyLeft + keyWidth;
    const amount = formatValue(value);
    const d = `M${edge(outer, from, to)}L${edge(inner, to, from)}Z`;
    const tip = tooltip(`${label}: ${amount} (${formatShare(share)})`);
    return element("path", { d, fill, stroke: LIGHT.paper, "stroke-width": slices.length > 1 ? 2 : 0 }, tip) +
      swatch(keyLeft, y, fill) +
      text(label, keyLeft + 16, y, keyWidth - 76 - pixels(amount), { fill: LIGHT.ink }) +
      text(amount, right - 52, y, keyWidth, { "text-anchor": "end", fill: LIGHT.ink }) +
      text(formatShare(share), right, y, keyWidth, { "text-anchor": "end" });
  });
  const total = formatValue(slices.reduce((sum, { value }) => sum + value, 0));
  const size = Math.min(20, 12 * inner * 1.5 / pixels(total));
  return marks.join("") + text(chart.y[0], cx, cy + 11, inner * 1.6, { "text-anchor": "middle" }) +
    text(total, cx, cy - 8, width, { "text-anchor": "middle", "font-size": size, "font-weight": 600, fill: LIGHT.ink });
}
