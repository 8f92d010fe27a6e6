import { fitWidth } from "../../core/capabilities/chart/width.ts";
import { count } from "../../core/text.ts";
import { bold, cells, dim, wrap } from "./text.ts";

const NARROWEST = 8, GAP = 2;
const NUMBER = /^[-+−(]?[$€£]?\d[\d.,' ]*(e[-+]?\d+)?[%)]?$|^$/;

/**
 * Aligns `safe` cells within a width, numbers to the right. Long cells are cut and far columns left out, with a word
 * to say so; with `whole`, cells are folded instead.
 */
export function tableText(header: string[], rows: string[][], columns: number, { whole = false } = {}): string {
  const widths = header.map((name, i) => Math.max(1, cells(name), ...rows.map((row) => cells(row[i] ?? ""))));
  const numeric = header.map((_, i) => rows.some((row) => row[i]) && rows.every((row) => NUMBER.test(row[i] ?? "")));
  // A number that is cut would be another number.
  const least = widths.map((width, i) =>
    Math.max(Math.min(width, NARROWEST), ...numeric[i] ? rows.map((row) => cells(row[i] ?? "")) : [])
  );
  const total = (list: number[]) => list.reduce((sum, width) => sum + width + GAP, -GAP);
  if (!whole) least.splice(columns);
  while (!whole && least.length > 1 && total(least) > columns) least.pop();
  const shares = [...least];
  for (let spare = columns - total(least), grew = true; grew;) {
    grew = false;
    shares.forEach((share, i) => share < widths[i] && spare > 0 && (shares[i]++, spare--, grew = true));
  }

  const lines = (row: string[]) => {
    const folded = shares.map((share, i) =>
      whole ? wrap(row[i] ?? "", share, { words: true }) : [fitWidth(row[i] ?? "", share)]
    );
    return Array.from(
      { length: Math.max(...folded.map(({ length }) => length)) },
      (_, line) =>
        folded.map((cell, i) => {
          const text = cell[line] ?? "", padding = " ".repeat(Math.max(0, shares[i] - cells(text)));
          return numeric[i] ? padding + text : text + padding;
        }).join(" ".repeat(GAP)).trimEnd(),
    );
  };
  const left = header.slice(shares.length);
  return [
    ...lines(header).map(bold),
    dim(shares.map((share) => "─".repeat(share)).join(" ".repeat(GAP))),
    ...rows.flatMap(lines),
    ...left.length ? [dim(fitWidth(`… and ${count(left.length, "more column")}: ${left.join(", ")}`, columns))] : [],
  ].join("\n");
}
