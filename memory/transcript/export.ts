/**
 * A session as one JSON document: export, import and fork. The document has one value on each line, so that it can be
 * written and read in pieces whatever its size.
 */
import { LambkinError, messageOf } from "../errors.ts";
import { sha256 } from "../hash.ts";
import { isRecord, parseJson } from "../json.ts";
import { MissingFile } from "./blobs.ts";
import type { Event } from "./events.ts";
import { checkFormat, faultOf, FORMAT, isLive, type Range, sessionFolder } from "./format.ts";
import { conversationEntries } from "./openai_messages.ts";
import { abandonedRanges } from "./records.ts";
import { withoutValue } from "./segments.ts";
import type { Session } from "./session.ts";
import { closeInterrupted } from "./unfinished.ts";

/** An exported session. `blobs` holds the large values that its events name by hash, and `pictures` is in base64. */
export interface SessionExport {
  lambkin: "session";
  format: number;
  events: Event[];
  blobs: Record<string, unknown>;
  pictures?: Record<string, string>;
}

/** One piece of an export. All the events come first. */
export type Piece = { events: Event[] } | { blob: string; json: string } | { picture: string; base64: string };

export interface ExportOptions {
  /** The id of the last event to take. */
  through?: number;
  /** Gives what may leave of an event, or nothing. */
  select?(event: Event): Promise<Event | undefined>;
  /** Takes out of a value what must not leave. `event` is the one that holds it. */
  redact?<Value>(value: Value, event: Event): Value;
}

const OPENING = `{"lambkin":"session","format":${FORMAT},"events":[`;
const SECTIONS = { blobs: '],"blobs":{', pictures: '},"pictures":{', end: "}}" };

/** The live path. What files held before they were changed stays behind, and so does the right to resume. */
export async function* exportPieces(session: Session, options: ExportOptions = {}): AsyncGenerator<Piece> {
  const { through = Infinity, select, redact } = options;
  /** An event that names each value, by the hash that the value has in the export. */
  const values = new Map<string, Event>();
  const hashes = new Map<string, string | undefined>();
  const pictures = new Set<string>();

  // A missing file must not keep the rest from being saved. Replay reports what it costs.
  function orWarn(error: unknown): undefined {
    if (!(error instanceof MissingFile)) throw error;
    session.emit({ type: "warning", text: `The export is not whole: ${error.message}` });
  }
  async function valueOf(event: Event): Promise<string | undefined> {
    const json = await session.blobs.get(event as object).catch(orWarn);
    return json && redact ? JSON.stringify(redact(JSON.parse(json), event)) : json;
  }
  async function withValue(event: Event): Promise<Event> {
    if (event.type === "picture") pictures.add(event.blob);
    if (event.type !== "return" && event.type !== "show" || !event.blob && !event.pack) return event;
    const place = event.blob ?? `${event.pack} ${event.item}`;
    const bare = { ...event, blob: undefined, pack: undefined, item: undefined };
    if (event.pack && !hashes.has(place)) {
      // A small value stands in its event the first time, and is a blob if it comes again.
      hashes.set(place, undefined);
      const json = await valueOf(event);
      return json ? { ...bare, value: JSON.parse(json) } : { ...bare, blob: event.pack };
    }
    if (!hashes.get(place)) {
      const json = event.pack || redact ? await valueOf(event) : undefined;
      hashes.set(place, json ? await sha256(json) : event.blob ?? event.pack);
      values.set(hashes.get(place)!, event);
    }
    return { ...bare, blob: hashes.get(place) };
  }

  // What an aborted eval read is needed by no copy, and gc may have freed it.
  const aborted: Range[] = [];
  for await (const batch of session.outline()) aborted.push(...abandonedRanges(batch.map(withoutAuthority)));

  let lastId = 0;
  let gap: Event | undefined;
  for await (const batch of session.events()) {
    const events: Event[] = [];
    for (const stored of batch) {
      if (stored.type === "gap") session.emit({ type: "warning", text: `The export is not whole: ${stored.text}` });
      // A gap has the id of its segment's first event. In the copy it takes the place of the first event that is lost.
      if (stored.type === "gap" && stored.id <= lastId) gap = stored;
      else if (gap && !select && stored.id > lastId + 1 && stored.id <= through) {
        events.push({ ...gap, id: ++lastId });
        gap = undefined;
      }
      const event = stored.id > through || stored.id <= lastId ? undefined : select ? await select(stored) : stored;
      if (!event || event.type === "change") continue;
      lastId = event.id;
      const whole = await withValue(
        event.type === "return" && !isLive(aborted, event.id) ? withoutValue(event) : withoutAuthority(event),
      );
      events.push(redact ? redact(whole, event) : whole);
    }
    yield { events };
  }
  for (const [blob, event] of values) {
    const json = await valueOf(event);
    if (json) yield { blob, json };
  }
  for (const picture of pictures) {
    const bytes = await session.blobs.read("blobs", picture).catch(orWarn);
    if (bytes) yield { picture, base64: bytes.toBase64() };
  }
}

/** Only the original may be resumed: a copy that went on as well would make the same effects. */
function withoutAuthority(event: Event): Event {
  return "resumable" in event ? { ...event, resumable: undefined } : event;
}

/** Keeps the conversation and the functions: no host results, outputs, recalled facts, summaries or typed-in values. */
export function withoutData(definitionsIn: (code: string) => Promise<string>): ExportOptions["select"] {
  const LEFT_OUT = "(left out of the export)";
  return async (event) => {
    const { id, at } = event;
    switch (event.type) {
      case "steer":
      case "stubs":
        return event;
      case "prompt":
        return { ...event, context: undefined, tables: undefined };
      case "reply":
        return { ...event, echo: undefined };
      case "stop": {
        // A turn that was stopped quotes its last result, and an error can quote anything.
        const { type, reason, code, modelCalls, usage, ms } = event;
        return {
          type,
          id,
          at,
          reason,
          code,
          text: reason === "answered" ? event.text : LEFT_OUT,
          modelCalls,
          usage,
          ms,
        };
      }
      case "eval":
        return { ...event, code: event.callId ? event.code : await definitionsIn(event.code), skills: undefined };
      case "outcome": {
        const { type, status, digest } = event;
        return { type, id, at, status, text: LEFT_OUT, ms: 0, digest: digest && "-", functionsOnly: true };
      }
    }
  };
}

/** The text of an export, in parts. */
export async function* exportText(pieces: AsyncIterable<Piece>): AsyncGenerator<string> {
  const later = [SECTIONS.blobs, SECTIONS.pictures];
  let separator = "\n";
  function* item(section: number, text: string): Generator<string> {
    for (; later.length > 2 - section; separator = "\n") yield `\n${later.shift()}`;
    yield separator + text;
    separator = ",\n";
  }
  yield OPENING;
  for await (const piece of pieces) {
    if ("blob" in piece) yield* item(1, `"${piece.blob}":${piece.json}`);
    else if ("picture" in piece) yield* item(2, `"${piece.picture}":"${piece.base64}"`);
    else if (piece.events.length) yield* item(0, piece.events.map((event) => JSON.stringify(event)).join(",\n"));
  }
  yield `\n${[...later, SECTIONS.end].join("\n")}\n`;
}

export async function exportDocument(pieces: AsyncIterable<Piece>): Promise<SessionExport> {
  const document: SessionExport = { lambkin: "session", format: FORMAT, events: [], blobs: {} };
  for await (const piece of pieces) {
    if ("blob" in piece) document.blobs[piece.blob] = JSON.parse(piece.json);
    else if ("picture" in piece) (document.pictures ??= {})[piece.picture] = piece.base64;
    else for (const event of piece.events) document.events.push(JSON.parse(JSON.stringify(event)));
  }
  return document;
}

const refuse = (why: string) => new LambkinError("bad_import", `This cannot be imported: ${why}. Nothing was changed.`);

/** Reads an export, or an array of OpenAI messages, parsed or as text. */
export function readExport(data: unknown): Pick<SessionExport, "events" | "blobs" | "pictures"> {
  if (typeof data === "string") {
    try {
      data = JSON.parse(data.replace(/^\uFEFF/, ""));
    } catch (error) {
      throw refuse(`it is not JSON (${messageOf(error)})`);
    }
  }
  const messages = isRecord(data) ? data.messages : data;
  if (Array.isArray(messages)) {
    const events = conversationEntries(messages, refuse).map((entry, index) => ({
      ...entry,
      id: index + 1,
      at: Date.now(),
    }));
    return { events, blobs: {} };
  }
  if (!isRecord(data) || data.lambkin !== "session") {
    throw refuse("it is neither an export nor a list of OpenAI messages");
  }
  checkFormat(data.format, "The export");
  if (!Array.isArray(data.events) || !isRecord(data.blobs)) throw refuse("its events or blobs are missing");
  return data as unknown as SessionExport;
}

export function* documentPieces(data: unknown): Generator<Piece> {
  const { events, blobs, pictures = {} } = readExport(data);
  yield { events };
  for (const [blob, value] of Object.entries(blobs)) yield { blob, json: JSON.stringify(value) };
  for (const [picture, base64] of Object.entries(pictures)) yield { picture, base64 };
}

/** Reads an export line by line if it is laid out as `exportText` does it. Any other text is read whole. */
export async function* textPieces(batches: AsyncIterable<{ lines: string[] }>): AsyncGenerator<Piece> {
  let other: string[] | undefined;
  let section: string | undefined;
  for await (const { lines } of batches) {
    const events: Event[] = [];
    for (const text of lines) {
      const line = text.trimEnd().replace(/,$/, "");
      if (other || !section && line !== OPENING) (other ??= []).push(text);
      else if (!section || Object.values(SECTIONS).includes(line)) section = line;
      else if (section === OPENING) events.push(parseJson(line) as Event);
      else if (line) {
        if (events.length) yield { events: events.splice(0) };
        const [hash, value] = [line.slice(1, 65), line.slice(67)];
        yield section === SECTIONS.blobs ? { blob: hash, json: value } : { picture: hash, base64: value.slice(1, -1) };
      }
    }
    if (events.length) yield { events };
  }
  if (!section) yield* documentPieces(other?.join("\n") ?? "");
  else if (section !== SECTIONS.end) throw refuse("it breaks off before its end");
}

/** Fills an empty session. Its log is replaced last, so that a failure leaves it empty. Events keep their ids. */
export async function importInto(session: Session, pieces: AsyncIterable<Piece> | Iterable<Piece>): Promise<void> {
  if (!session.isEmpty) {
    const remedy = { kind: "commandLine", text: "Choose a new name (--session)." } as const;
    throw new LambkinError("session_not_empty", `Session "${session.name}" is not empty.`, { remedy });
  }
  let lastId = 0;
  let number = 0;
  function checked(event: Event): Event {
    const fault = event?.type === "rewind" ? "exports hold no rewinds" : faultOf(event, lastId);
    number++;
    if (fault) throw refuse(`event ${number} is damaged: ${fault}`);
    lastId = event.id;
    return event.type === "return" && event.pack ? withoutValue(event) : withoutAuthority(event);
  }
  async function* batches(): AsyncGenerator<Event[]> {
    for await (const piece of pieces) {
      if ("blob" in piece) await session.blobs.write("blobs", piece.json);
      else if ("picture" in piece) await session.blobs.write("blobs", Uint8Array.fromBase64(piece.base64));
      // Undo acts on `change` events without asking, so none is taken from a file.
      else yield piece.events.map(checked).filter(({ type }) => type !== "change");
    }
  }
  try {
    await session.replace(batches());
  } catch (error) {
    for (const kind of ["blobs", "packs", "segments"]) {
      await session.store.remove(`${sessionFolder(session.name)}/${kind}`);
    }
    await session.blobs.close();
    throw error;
  }
  closeInterrupted(session, { resumable: false });
}
