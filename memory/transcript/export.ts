/** A session as one JSON document: export, import and fork. */
import { LambkinError, messageOf } from "../errors.ts";
import { isRecord } from "../json.ts";
import { checkFormat, faultOf, FORMAT } from "./format.ts";
import { checkEvent } from "./check_event.ts";
import { conversationEntries } from "./openai_messages.ts";
import type { Entry, Event } from "./events.ts";
import type { Session } from "./session.ts";

/** An exported session. `blobs` holds the large values that its events name by hash. */
export interface SessionExport {
  lambkin: "session";
  format: number;
  events: Event[];
  blobs: Record<string, unknown>;
}

const LEFT_OUT = "(left out of the export)";

export async function exportEvents(session: Session, events: Event[]): Promise<SessionExport> {
  const blobs: Record<string, unknown> = {};
  for (const event of events) {
    // A missing blob must not keep the rest from being saved. Replay reports what it costs.
    const json = "blob" in event && event.blob && await session.log.get(event).catch(() => undefined);
    if (json) blobs[event.blob!] = JSON.parse(json);
  }
  return { lambkin: "session", format: FORMAT, events: structuredClone(events), blobs };
}

/** Keeps the conversation and the functions: no host results, outputs, recalled facts, summaries or typed-in values. */
export async function withoutData(events: Event[]): Promise<Event[]> {
  const { definitionsOf, parseSnippet } = await import("../../core/sandbox/compile/compile.ts");
  const kept: Event[] = [];
  for (const event of events) {
    const { type, id, at } = event;
    if (type === "steer" || type === "stop" || type === "stubs") kept.push(event);
    if (type === "prompt") kept.push({ ...event, context: undefined });
    if (type === "reply") kept.push({ ...event, echo: undefined });
    if (type === "eval") {
      const definitions = event.callId ? [] : await parseSnippet(event.code).then(definitionsOf, () => []);
      const code = event.callId ? event.code : definitions.map(({ source }) => source).join("\n");
      kept.push({ ...event, code, skills: undefined });
    }
    if (type === "outcome") {
      kept.push({
        type,
        id,
        at,
        status: event.status,
        text: LEFT_OUT,
        ms: 0,
        digest: event.digest && "-",
        functionsOnly: true,
      });
    }
  }
  return kept;
}

/** Checks a whole document before any of it is used. It may be an export or an array of OpenAI messages, or their text. */
export function readExport(data: unknown): { events: Entry[]; blobs: Record<string, unknown> } {
  const refuse = (why: string) =>
    new LambkinError("bad_import", `This cannot be imported: ${why}. Nothing was changed.`);
  if (typeof data === "string") {
    try {
      data = JSON.parse(data.replace(/^\uFEFF/, ""));
    } catch (error) {
      throw refuse(`it is not JSON (${messageOf(error)})`);
    }
  }
  const messages = isRecord(data) ? data.messages : data;
  if (Array.isArray(messages)) return { events: conversationEntries(messages, refuse), blobs: {} };
  if (!isRecord(data) || data.lambkin !== "session") {
    throw refuse("it is neither an export nor a list of OpenAI messages");
  }
  checkFormat(data.format, "The export");
  const { events, blobs } = data;
  if (!Array.isArray(events) || !isRecord(blobs)) throw refuse("its events or blobs are missing");
  events.forEach((event, index) => {
    const fault = event?.type === "rewind" ? "exports hold no rewinds" : faultOf(event, events[index - 1], checkEvent);
    if (fault) throw refuse(`event ${index + 1} is damaged: ${fault}`);
  });
  return { events, blobs };
}

/** Fills an empty session in one write, so that a failure leaves it empty. Events keep their ids, which code can see. */
export async function importInto(session: Session, { events, blobs }: ReturnType<typeof readExport>): Promise<void> {
  const { log } = session;
  if (log.events.some(({ type }) => type !== "stubs")) {
    throw new LambkinError(
      "session_not_empty",
      `Session "${session.name}" is not empty. Choose a new name (--session).`,
    );
  }
  for (const value of Object.values(blobs)) await log.putBlob(JSON.stringify(value));
  await session.replace(events);
}
