import { type Box, element, LIGHT, pixels, swatch, text, tooltip } from "./canvas.ts";
import type { Chart } from "./spec.ts";
import { drawPie } from "./svg_pie.ts";
import { drawBarRows, drawPlot, wantsRows } from "./svg_plot.ts";

const MARGIN = 16;

/** A self-contained SVG. It has no script and no style, so a page with a strict CSP can hold it inline. */
export function chartSvg(chart: Chart, options: { width?: number } = {}): string {
  const width = Math.max(240, options.width ?? 720);
  const inRows = wantsRows(chart, width);
  const rowsHeight = 110 + chart.data.length * (14 + 12 * chart.y.length);
  const plotHeight = Math.max(chart.type === "pie" ? 400 : 320, width * 5 / 9);
  const height = Math.round(Math.max(160, inRows ? rowsHeight : plotHeight));
  const box = { left: MARGIN, top: MARGIN, right: width - MARGIN, bottom: height - MARGIN };

  let body = element("rect", { width, height, fill: LIGHT.paper });
  if (chart.title) {
    const look = { "font-size": 15, "font-weight": 600, fill: LIGHT.ink };
    body += text(chart.title, box.left, box.top + 8, (box.right - box.left) * 0.78, look);
    box.top += 28;
  }
  if (chart.type === "pie") body += drawPie(chart, box);
  else {
    const { markup, bottom } = legend(chart.y, box);
    body += markup + (inRows ? drawBarRows : drawPlot)(chart, { ...box, top: bottom });
  }

  const description = `${chart.type} chart of ${chart.y.join(", ")} by ${chart.x}`;
  return element("svg", {
    xmlns: "http://www.w3.org/2000/svg",
    viewBox: `0 0 ${width} ${height}`,
    width,
    height,
    role: "img",
    "aria-label": chart.title ? `${chart.title}: ${description}` : description,
    "font-family": "system-ui, sans-serif",
    "font-size": 12,
    fill: LIGHT.muted,
  }, body);
}

/** The series' names in a row that wraps. With one series, it names the value axis. */
function legend(names: string[], box: Box): { markup: string; bottom: number } {
  let x = box.left;
  let y = box.top + 6;
  let markup = "";
  names.forEach((name, i) => {
    const room = Math.min(pixels(name), 200, box.right - box.left - 16);
    if (x + 16 + room > box.right) [x, y] = [box.left, y + 18];
    markup += swatch(x, y, LIGHT.series[i], tooltip(name)) +
      text(name, x + 16, y, room);
    x += room + 30;
  });
  return { markup, bottom: y + 22 };
}
