import type { Chart } from "./spec.ts";

export function chartText(chart: Chart, { columns }: { columns: number }): string {
  return chart.data.map((row) => `${row[chart.x]}  ${chart.y.map((y) => row[y]).join("  ")}`.slice(0, columns)).join(
    "\n",
  );
}
