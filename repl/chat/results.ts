/** What a step has to show in a chat: its answer, tables, charts and files, or its failure. */
import { basename } from "node:path";
import { lexer } from "marked";
import type { Changes } from "../../core/undo/report.ts";
import type { Failure } from "../../memory/errors.ts";
import { isRecord } from "../../memory/json.ts";
import { count } from "../../memory/text.ts";
import type { Event, EventOf } from "../../memory/transcript/events.ts";
import type { Session } from "../../memory/transcript/session.ts";
import { diskTools } from "../host/host_tools.ts";
import { Markdown } from "../terminal/markdown.ts";
import { shownText } from "../terminal/shown.ts";
import { tableText } from "../terminal/table.ts";
import { safe, unstyled } from "../terminal/text.ts";
import type { Message, Part } from "./chat.ts";
import { own, plain } from "./messages.ts";

const COLUMNS = 48;
const UNFOLDED = 100_000;
const MAX_ROWS = 20;
const MAX_SHOWN = 10;
const MAX_FILES = 10;

/** Markdown becomes text to read, with each link's address in view. Tables and code keep their columns. */
function markdownMessage(markdown: string): Message {
  const parts = lexer(markdown).map((token): Part => {
    if (token.type === "code") return { text: token.text, style: "code" };
    const isTable = token.type === "table";
    const renderer = new Markdown(() => isTable ? COLUMNS : UNFOLDED);
    const text = unstyled([...renderer.push(token.raw), ...renderer.end()].join("\n"));
    return { text, style: isTable ? "code" : undefined };
  });
  return { parts };
}

const code = (text: string): Message => ({ parts: [{ text: unstyled(text), style: "code" }] });

export async function valueMessages(value: unknown): Promise<Message[]> {
  if (value == null || value === "") return [];
  if (typeof value === "string") return [markdownMessage(value)];
  if (Array.isArray(value) && value.length && value.every(isRecord)) return await tableMessages(value);
  return [code(JSON.stringify(value, null, 2))];
}

/** A table that does not fit a phone goes as a file too. */
async function tableMessages(rows: Record<string, unknown>[]): Promise<Message[]> {
  const { sheetOf, writeTable } = await import("../../core/capabilities/table/write_table.ts");
  const [header, ...body] = sheetOf(rows.slice(0, MAX_ROWS))
    .map((row) => row.map((cell) => safe(String(cell ?? "")).replace(/\s+/g, " ")));
  const text = tableText(header, body, COLUMNS);
  if (rows.length <= MAX_ROWS && text === tableText(header, body, 10 * COLUMNS)) return [code(text)];
  const file = { name: "table.csv", bytes: await writeTable(rows, "table.csv") };
  return [code(`${text}\n\ntable.csv has it whole: ${count(rows.length, "row")}.`), file];
}

async function chartMessage(spec: unknown): Promise<Message> {
  const { chartFile } = await import("../../core/capabilities/chart/chart_file.ts");
  // The font for pictures lacks some scripts, which the phone's own has.
  return await chartFile(spec, "png", diskTools).then(
    (bytes) => ({ name: "chart.png", bytes, picture: true }),
    () => code(shownText("chart", spec, COLUMNS)),
  );
}

/** What `show` and Lambkin's own notices put before the user among these events. */
export async function shownMessages({ blobs }: Session, events: Event[]): Promise<Message[]> {
  const shown = events.filter((event): event is EventOf<"show"> => event.type === "show");
  const messages: Message[] = [];
  if (shown.length > MAX_SHOWN) messages.push(plain(`Of ${shown.length} things shown, these are the last.`));
  for (const event of shown.slice(-MAX_SHOWN)) {
    const value = JSON.parse(await blobs.get(event) ?? "null");
    messages.push(...event.view === "chart" ? [await chartMessage(value)] : await valueMessages(value));
  }
  const notices = events.flatMap((event) =>
    event.type === "notice" && event.to !== "model" ? [event.text] : "userNotes" in event ? event.userNotes ?? [] : []
  );
  return [...messages, { parts: [...new Set(notices)].map((text) => ({ text })) }];
}

/** The files that a step has made or changed. */
export async function fileMessages({ files }: Changes, uploadBytes: number): Promise<Message[]> {
  const written = files.filter(({ kind, change }) => kind === "file" && (change === "added" || change === "changed"));
  if (written.length > MAX_FILES) return [plain(`${written.length} files were written, which is too many to send.`)];
  return await Promise.all(written.map(async ({ path }) => {
    if ((await Deno.stat(path)).size > uploadBytes) return plain(`${path} is too large to send.`);
    return { name: basename(path), bytes: await Deno.readFile(path) };
  }));
}

export function failureMessages({ code, message, what = message, remedy }: Failure): Message[] {
  if (code === "cancelled") return [plain("Stopped.")];
  if (remedy?.kind !== "resume") return [plain(remedy?.kind === "commandLine" ? message : what)];
  const choice = "Check, then send /retry to make the call again, or /skip to take it as done.";
  return [plain(what), own(remedy.doubt ? choice : "/resume goes on from there.")];
}

export function undoMessage({ files, stays }: Changes): Message {
  const list = (title: string, lines: string[]) => ({ text: lines.length ? [title, ...lines].join("\n• ") : "" });
  return {
    parts: [
      { text: "Undid the last step." },
      list("Files put back as they were:", files.map(({ path }) => path)),
      list("Not taken back:", stays),
    ],
  };
}
