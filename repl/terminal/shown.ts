/** What `show` and `show.chart` put before the user, as text. */
import { checkChart } from "../../core/capabilities/chart/spec.ts";
import { chartText } from "../../core/capabilities/chart/text.ts";
import type { EventOf } from "../../memory/transcript/events.ts";
import { clip, count } from "../../memory/text.ts";
import { Markdown } from "./markdown.ts";
import { tableText } from "./table.ts";
import { dim, safe } from "./text.ts";

const MAX_ROWS = 40;
const MAX_CHARS = 20_000;

function cellText(cell: unknown): string {
  const text = typeof cell === "object" && cell !== null ? JSON.stringify(cell) : String(cell ?? "");
  return safe(text.slice(0, 500).replace(/\s+/g, " "));
}

function table(all: Record<string, unknown>[], columns: number): string {
  const rows = all.slice(0, MAX_ROWS);
  const header = [...new Set(rows.flatMap(Object.keys))];
  if (!header.length) return dim("(an empty table)");
  const body = rows.map((row) => header.map((name) => cellText(Object.hasOwn(row, name) ? row[name] : "")));
  const more = all.length > rows.length ? dim(`\n… and ${count(all.length - rows.length, "more row")}`) : "";
  return tableText(header.map(cellText), body, columns) + more;
}

export function shownText(view: EventOf<"show">["view"], value: unknown, columns: number): string {
  if (view === "chart") return safe(chartText(checkChart(value), { columns })).trimEnd();
  if (view === "table") return table(value as Record<string, unknown>[], columns);
  if (typeof value !== "string") return safe(clip(JSON.stringify(value, null, 2) ?? "undefined", MAX_CHARS));
  const markdown = new Markdown(() => columns);
  return [...markdown.push(clip(value, MAX_CHARS)), ...markdown.end()].join("\n");
}
