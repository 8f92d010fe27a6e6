import type { Chart } from "./spec.ts";

export function chartSvg(chart: Chart, options: { dark?: boolean; width?: number; height?: number } = {}): string {
  const { width = 720, height = 400 } = options;
  const values = chart.data.map((row) => Math.abs(Number(row[chart.y[0]])));
  const step = width / values.length, scale = height / (Math.max(...values) || 1);
  const bars = values.map((v, i) =>
    `<rect x="${i * step}" y="${height - v * scale}" width="${step * 0.8}" height="${v * scale}"/>`
  );
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" fill="#3b73d9">${
    bars.join("")
  }</svg>`;
}
