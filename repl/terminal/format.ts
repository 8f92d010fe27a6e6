/** Events as lines of text, the same while they happen and when a session is read again. */
import type { Event, EventOf } from "../../memory/transcript/events.ts";
import type { Runtime } from "../../core/runtime.ts";
import { count } from "../../memory/text.ts";
import { bold, cells, cyan, dim, green, hang, NARROWEST, red, safe, size, wrap, yellow } from "./text.ts";

/** A progress bar at its widest, and the room that is kept beside it. */
const BAR_CELLS = 30;
const FIGURES_CELLS = 28;

export interface Room {
  columns: number;
  /** How many rows a snippet or a result may take. */
  rows: number;
}

function rowsOf(text: string, margin: number, { columns, rows: most }: Room, words = false): string[] {
  const rows = wrap(safe(text).replace(/^\s*\n/, "").trimEnd(), Math.max(NARROWEST, columns - margin - 1), { words });
  return rows.length <= most + 1 ? rows : [...rows.slice(0, most), `… ${count(rows.length - most, "more line")}`];
}

export function codeText(code: string, room: Room): string {
  return hang(dim("  ⤷ "), rowsOf(code, 4, room).map(cyan));
}

/** A result, after its code if that is given, and on the same line if there is room. */
export function resultText({ status, text }: EventOf<"outcome">, room: Room, code?: string): string {
  const rows = rowsOf(text, 7, room, true).map(status === "ok" ? green : red);
  const result = hang(dim("    => "), rows);
  if (code === undefined) return result;
  const head = codeText(code, room);
  const line = `${head}  ${dim("=>")} ${rows[0]}`;
  const fits = rows.length === 1 && cells(line.slice(line.lastIndexOf("\n") + 1)) < room.columns;
  return fits ? line : `${head}\n${result}`;
}

/** A side remark within a step: a log line, a host call, a note. */
export function aside(mark: string, text: string, room: Room): string {
  return rowsOf(text, 6, room, true).map((row, i) => `    ${i && mark !== "│" ? " " : mark} ${row}`).join("\n");
}

export const modelText = (runtime: Runtime): string => `Model: ${runtime.requireModel().name}`;

export function usageText({ modelCalls, usage, ms }: Pick<EventOf<"stop">, "modelCalls" | "usage" | "ms">): string {
  const { inputTokens, cachedTokens, outputTokens, costUsd, estimated } = usage;
  const number = (n: number) => (estimated ? "~" : "") + n.toLocaleString("en");
  const cached = cachedTokens ? ` (${number(cachedTokens)} cached)` : "";
  return [
    count(modelCalls, "model call"),
    inputTokens + outputTokens > 0 && `${number(inputTokens)} tokens in${cached}, ${number(outputTokens)} out`,
    `${(ms / 1000).toFixed(1)} s`,
    costUsd !== undefined && `$${costUsd < 0.01 ? Number(costUsd.toPrecision(2)) : costUsd.toFixed(3)}`,
  ].filter(Boolean).join(" · ");
}

export function progressBar(done: number, total: number, columns: number): string {
  const share = Math.min(1, done / total);
  const figures = ` ${Math.floor(share * 100)}% ${size(done)} of ${size(total)}`;
  const width = Math.max(0, Math.min(BAR_CELLS, columns - FIGURES_CELLS));
  const filled = Math.round(share * width);
  return `  ${"█".repeat(filled)}${dim("░".repeat(width - filled))}${figures}`;
}

/** What the user typed to start a step. */
export function stepText(start: Event | undefined): string {
  if (start?.type === "prompt") return start.text;
  return start?.type === "eval" ? start.code : "";
}

/** A stretch of a transcript. */
export function transcriptText(events: Event[], room: Room): string {
  let running: EventOf<"eval"> | undefined;
  const words = (text: string) => rowsOf(text, 2, room, true);
  return events.flatMap((event) => {
    if (event.type === "eval") running = event;
    if (event.type === "prompt" || event.type === "steer") return hang(bold("› "), words(event.text).map(bold));
    if (event.type === "reply" && event.text.trim()) return words(event.text);
    if (event.type === "notice" && event.to !== "model") return words(event.text).map(yellow);
    if (event.type === "stop" && event.reason !== "answered") return words(event.text).map(red);
    if (event.type !== "outcome" || !running) return [];
    if (!event.logs) return resultText(event, room, running.code);
    return [codeText(running.code, room), dim(aside("│", event.logs, room)), resultText(event, room)];
  }).join("\n");
}
