/** The transcript's two forms, JSON Lines in a store and one JSON file when exported. See docs/transcript.md. */
import { LambkinError } from "../errors.ts";
import { isRecord } from "../json.ts";
import { readText, type Store } from "../store.ts";

export const FORMAT = 1;

/** What the log adds to every entry. Ids rise through the log; `at` is milliseconds since 1970. */
export interface Stamp {
  id: number;
  at: number;
}

export interface Logged extends Stamp {
  type: string;
}

/** Says what is wrong with an event's own fields, if anything. */
export type Check = (event: Record<string, unknown>) => string | undefined;

export const HEADER = { type: "session", id: 0, format: FORMAT };

export function sessionFolder(name: string): string {
  if (typeof name !== "string" || !/^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.@+ -]{0,79}$/u.test(name) || /[. ]$/.test(name)) {
    throw new LambkinError(
      "usage",
      `${JSON.stringify(name)} cannot name a session: use up to 80 letters, digits, dots, dashes and underscores.`,
    );
  }
  return `sessions/${name}`;
}

export const transcriptKey = (name: string): string => `${sessionFolder(name)}/transcript.jsonl`;

export function checkFormat(format: unknown, place: string): void {
  if (format === FORMAT) return;
  throw typeof format === "number" && format > FORMAT
    ? new LambkinError(
      "format_too_new",
      `${place} has format ${format}, and this Lambkin reads up to ${FORMAT}. Upgrade Lambkin; the file is untouched.`,
    )
    : new LambkinError("transcript_damaged", `${place} does not start as a Lambkin transcript does; it is untouched.`);
}

/** Says why a value cannot follow `previous` in a log, if it cannot. */
export function faultOf(event: unknown, previous: Logged | undefined, check?: Check): string | undefined {
  if (!isRecord(event) || typeof event.type !== "string") return "it is not a JSON event";
  if (!Number.isInteger(event.id) || Number(event.id) <= (previous?.id ?? 0)) return "its id is out of order";
  return check?.(event);
}

/** Parses JSON Lines. `intact` is the text without its torn last line, if it has one. */
export function parseLog<E extends Logged>(
  text: string,
  place: string,
  check?: Check,
): { events: E[]; intact: string } {
  const lines = text.trimEnd().split("\n");
  const events: E[] = [];
  let headed = false;
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index];
    let event: unknown;
    try {
      event = JSON.parse(line);
    } catch {
      if (!line.trim()) continue;
      const torn = index === lines.length - 1 && (line[0] === "{" || line[0] === "\0");
      if (torn) return { events, intact: lines.slice(0, index).map((line) => line + "\n").join("") };
    }
    if (!headed && isRecord(event)) {
      checkFormat(event.format, place);
      headed = true;
      continue;
    }
    const fault = faultOf(event, events.at(-1), check);
    if (fault) {
      const remedy = "Mend that line or use another session; the file is untouched.";
      throw new LambkinError("transcript_damaged", `${place} is damaged at line ${index + 1}: ${fault}. ${remedy}`);
    }
    events.push(event as E);
  }
  return { events, intact: text };
}

/** Reads a session's whole log without taking its lock, so its writer may be at work. */
export async function readLog<E extends Logged>(store: Store, name: string, check?: Check): Promise<E[]> {
  const key = transcriptKey(name);
  return parseLog<E>(await readText(store, key) ?? "", store.locate(key), check).events;
}

/** The events that still count: a rewind takes back everything after the event it names. */
export function livePath<E extends Logged>(events: E[]): E[] {
  const path: E[] = [];
  for (const event of events) {
    if (event.type !== "rewind" || !("to" in event)) path.push(event);
    else path.length = path.findLastIndex(({ id }) => id <= Number(event.to)) + 1;
  }
  return path;
}

export interface SessionInfo {
  name: string;
  bytes: number;
  modifiedMs: number;
}

/** The sessions of a home, newest first. `bytes` counts the transcript and its blobs. */
export async function listSessions(store: Store): Promise<SessionInfo[]> {
  const folders = Map.groupBy(await store.list("sessions"), ({ key }) => key.split("/")[1]);
  return [...folders].flatMap(([name, keys]) => {
    const log = keys.find(({ key }) => key === `sessions/${name}/transcript.jsonl`);
    return log ? [{ name, bytes: keys.reduce((sum, { bytes }) => sum + bytes, 0), modifiedMs: log.modifiedMs }] : [];
  }).sort((a, b) => b.modifiedMs - a.modifiedMs);
}

/** Everything disposable that derives from one session lives here, so that removing the session removes it too. */
export const cacheFolder = (name: string): string => `cache/${sessionFolder(name)}`;
