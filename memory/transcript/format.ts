/** Where a session's files are, and how its lines are read. docs/transcript.md describes the format. */
import { LambkinError } from "../errors.ts";
import { isRecord, parseJson } from "../json.ts";
import { linesOf, type Store } from "../store.ts";
import { checkEvent } from "./check_event.ts";
import type { Event } from "./events.ts";

export const FORMAT = 2;

/** The first line of transcript.jsonl. */
export interface Header {
  type: "session";
  id: 0;
  format: number;
  /** Tells this log from an earlier one of the same name. */
  origin?: string;
  /** What came before the events in this file. */
  sealed?: Sealed;
}

export interface Sealed {
  segments: Segment[];
  undone: Range[];
  carried: Carried;
}

/** Whole steps, from event `first` to event `last`, in files that are named by their SHA-256. */
export interface Segment {
  first: number;
  last: number;
  outline: string;
  /** The many reads of large evals, which only replay needs. */
  details: string[];
}

/** The events between these two ids, both excluded, no longer count. */
export type Range = [after: number, before: number];

/** What sealed evals have left in the heap that the next eval must know of. */
export interface Carried {
  traced: string[];
  /** The source of each skill that is loaded. */
  skills: Record<string, string>;
}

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

/** Everything disposable that derives from one session lives here, so that removing the session removes it too. */
export const cacheFolder = (name: string): string => `cache/${sessionFolder(name)}`;

export function checkFormat(format: unknown, place: string): void {
  if (format === 1 || format === FORMAT) return;
  throw typeof format === "number" && format > FORMAT
    ? new LambkinError(
      "format_too_new",
      `${place} has format ${format}, and this Lambkin reads up to ${FORMAT}. Upgrade Lambkin; the file is untouched.`,
    )
    : new LambkinError("transcript_damaged", `${place} does not start as a Lambkin transcript does; it is untouched.`);
}

/** Says why a value cannot follow the event `previousId` in a log, if it cannot. */
export function faultOf(event: unknown, previousId: number): string | undefined {
  if (!isRecord(event) || typeof event.type !== "string") return "it is not a JSON event";
  if (!Number.isInteger(event.id) || Number(event.id) <= previousId) return "its id is out of order";
  return checkEvent(event);
}

export const sealedThrough = (header?: Header): number => header?.sealed?.segments.at(-1)?.last ?? 0;

/** One pass over transcript.jsonl, which holds the events since the last seal. It needs no lock. */
export class TranscriptFile {
  /** Known once the first event has been read. An empty file has none. */
  header: Header | undefined;
  /** The characters of the events read so far. */
  chars = 0;
  /** The file is plain UTF-8 and ends in a whole line. */
  appendable = false;

  constructor(private readonly store: Store, private readonly name: string) {}

  /** Gives the events in batches, each with its line. A last line that a crash has torn is dropped. */
  async *read(): AsyncGenerator<{ event: Event; line: string }[]> {
    const key = transcriptKey(this.name);
    const place = this.store.locate(key);
    let number = 0;
    let lastId = 0;
    let torn: LambkinError | undefined;
    for await (const { lines, ended, encoding } of linesOf(this.store.chunks(key))) {
      const batch = [];
      for (const text of lines) {
        number++;
        const line = text.trim();
        if (!line) continue;
        if (torn) throw torn;
        const event = parseJson(line);
        if (!this.header && isRecord(event)) {
          checkFormat(event.format, place);
          this.header = event as unknown as Header;
          lastId = sealedThrough(this.header);
          continue;
        }
        const fault = faultOf(event, lastId);
        if (fault) {
          const remedy = "Mend that line or use another session; the file is untouched.";
          torn = new LambkinError("transcript_damaged", `${place} is damaged at line ${number}: ${fault}. ${remedy}`);
          if (event === undefined && /^[{\0]/.test(line)) continue;
          throw torn;
        }
        lastId = (event as Event).id;
        this.chars += line.length;
        batch.push({ event: event as Event, line });
      }
      this.appendable = ended && !torn && encoding === "utf-8" && this.header !== undefined;
      yield batch;
    }
  }
}

/** Adds what a rewind or a resume takes back. Other events change nothing. */
export function addUndone(undone: Range[], event: Event): Range[] {
  if (event.type !== "rewind" && event.type !== "resume") return undone;
  const end = event.type === "rewind" ? event.id + 1 : event.id;
  return [...undone.filter(([after]) => after < event.to), [event.to, end]];
}

export function isLive(undone: Range[], id: number): boolean {
  return !undone.some(([after, before]) => after < id && id < before);
}

export interface SessionInfo {
  name: string;
  bytes: number;
  modifiedMs: number;
}

/** The sessions of a home, newest first. `bytes` counts all their files but the cache. */
export async function listSessions(store: Store): Promise<SessionInfo[]> {
  const folders = Map.groupBy(await store.list("sessions"), ({ key }) => key.split("/")[1]);
  return [...folders].flatMap(([name, keys]) => {
    const log = keys.find(({ key }) => key === `sessions/${name}/transcript.jsonl`);
    return log ? [{ name, bytes: keys.reduce((sum, { bytes }) => sum + bytes, 0), modifiedMs: log.modifiedMs }] : [];
  }).sort((a, b) => b.modifiedMs - a.modifiedMs);
}
