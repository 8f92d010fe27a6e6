/** The stretch of the transcript that the model still sees, in the pieces that compaction may shorten or drop. */
import { byEvent, type Redact } from "../../memory/forgotten.ts";
import type { Event, EventOf, Picture, StopReason } from "../../memory/transcript/events.ts";
import type { Session } from "../../memory/transcript/session.ts";
import { scrubDeep } from "../grants/scrub.ts";
import type { Message } from "../model/model.ts";
import { clip, paragraphs } from "../../memory/text.ts";
import { isEffect } from "../../memory/transcript/steps.ts";

/** One thing said or done. A reply and its results are one passage, so that no cut can part them. */
export interface Passage {
  event: EventOf<"prompt" | "steer" | "notice" | "reply" | "eval" | "stop">;
  /** By the id of the call that each answers; a direct eval's is under "". */
  outputs: Map<string, string>;
  /** Lambkin's own words after a reply's calls, which ride on the last result. */
  remarks: string[];
  /** The calls whose code was at fault for an error, and had made no effect by then; and those that made one. */
  failed: Set<string>;
  acted: Set<string>;
  /** A prompt came with a draft's clean outputs. */
  hasOutputs?: boolean;
  /** By the id of the call that each came with; those of a prompt or a direct eval are under "". */
  pictures: Map<string, EventOf<"picture">[]>;
}

/** A picture in a message, whose bytes are read from its blob only when the message is sent. */
export type StoredPicture = Picture & { blob?: string };

export interface View {
  system?: EventOf<"system">;
  compaction?: EventOf<"compaction">;
  checkpoint?: string;
  passages: Passage[];
}

/** What is left of an old output. */
export const SHRUNK_CHARS = 200;
/** Code and replies keep this many times more characters than outputs do. */
const WORDS_FACTOR = 5;

/** The codes of errors that other code may avoid, as it cannot a refusal or a limit. */
const MISTAKE = /^(threw|syntax_error|bad_query|bad_argument)$/;

/** Only the newest pictures are sent. */
const PICTURES = 6;
/** A session that has no compaction within this many segments is cut there. Only direct evals can make it so long. */
const SEGMENTS = 64;

const ENDINGS: Record<Exclude<StopReason, "answered">, string> = {
  steps: "I reached the limit of steps",
  tokens: "I reached the limit of tokens",
  no_progress: "I was making no progress",
  cancelled: "the user cancelled this request",
  failed: "there was a technical failure",
  crashed: "the program was interrupted",
  waiting: "I was waiting for the user, who went on to other work",
};

/** Extends a session's path as far back as the model still sees. */
export async function loadView(session: Session): Promise<void> {
  let loaded = 0;
  await session.loadUntil((path) => {
    const compaction = path.findLast((event) => event.type === "compaction");
    return loaded++ === SEGMENTS || compaction && path[0].id <= compaction.through + 1;
  });
}

/** Reads back only as far as the last compaction, so that a step costs the same however long the session is. */
export function viewOf(path: Event[], clean: <E extends Event>(event: E) => E = (event) => event): View {
  const last = path.findLast((event) => event.type === "compaction");
  const compaction = last && clean(last);
  const system = path.findLast((event) => event.type === "system");
  const events = path.slice(last ? path.findLastIndex(({ id }) => id <= last.through) + 1 : 0).map(clean);
  const checkpoint = events.findLast((event) => event.type === "checkpoint")?.text ?? compaction?.checkpoint;
  return { system, compaction, checkpoint, passages: passagesOf(events) };
}

/** Takes the facts that were forgotten later out of the events that a model reads. */
export function withoutForgotten(redact: Redact): <E extends Event>(event: E) => E {
  const forgetIn = byEvent(redact);
  return (event) => {
    const isRead = /^(prompt|steer|notice|reply|eval|outcome|checkpoint|compaction)$/.test(event.type);
    return isRead ? scrubDeep(event, forgetIn(event)) as typeof event : event;
  };
}

function passagesOf(events: Event[]): Passage[] {
  const passages: Passage[] = [];
  const start = (event: Passage["event"]) =>
    passages.push({ event, outputs: new Map(), remarks: [], failed: new Set(), acted: new Set(), pictures: new Map() });
  let running: { passage?: Passage; callId: string } | undefined;
  const seen = new Set<Event>(events.filter(({ type }) => type === "picture").slice(-PICTURES));
  for (const [index, event] of events.entries()) {
    const last = passages.at(-1);
    if (event.type === "prompt") start(mergeRetry(event, passages, events[index + 1]));
    if (event.type === "reuse" && last) last.hasOutputs = event.clean;
    if (event.type === "steer" || event.type === "reply") start(event);
    if (event.type === "stop" && event.reason !== "answered") start(event);
    if (event.type === "notice" && event.to !== "user") {
      if (last?.event.type === "reply" && last.event.calls.length) last.remarks.push(event.text);
      else start(event);
    }
    if (event.type === "eval") {
      if (event.callId === undefined) start(event);
      running = { passage: passages.at(-1), callId: event.callId ?? "" };
    }
    if (event.type === "picture" && last && seen.has(event)) {
      const callId = running?.passage === last ? running.callId : "";
      last.pictures.set(callId, [...last.pictures.get(callId) ?? [], event]);
    }
    if (isEffect(event)) running?.passage?.acted.add(running.callId);
    if (event.type === "outcome" && running?.passage) {
      const { passage: { outputs, failed, acted }, callId } = running;
      outputs.set(callId, outputOf(event));
      if (MISTAKE.test(event.code ?? "") && !acted.has(callId)) failed.add(callId);
    }
  }
  return passages;
}

/** A prompt that repeats the last one, which got no reply at all, takes its place and what was recalled for it. */
function mergeRetry(prompt: EventOf<"prompt">, passages: Passage[], next?: Event): EventOf<"prompt"> {
  const before = passages.at(-2)?.event;
  if (passages.at(-1)?.event.type !== "stop" || before?.type !== "prompt" || before.text !== prompt.text) return prompt;
  // A picture may have come with the first try only.
  if (passages.at(-2)!.pictures.size && next?.type !== "picture") return prompt;
  passages.length -= 2;
  // A draft's outputs are only right whole, and the earlier ones are stale.
  if (next?.type === "reuse") return prompt;
  const told = new Set(before.context?.split("\n"));
  return {
    ...prompt,
    context: paragraphs(before.context, prompt.context?.split("\n").filter((line) => !told.has(line)).join("\n")),
  };
}

/** An eval's outcome, as the model reads it. After logs, a value that adds nothing to them is left out. */
export function outputOf({ status, logs, text, notes = [] }: EventOf<"outcome">): string {
  const redundant = status === "ok" && logs && (text === "undefined" || text === logs);
  return [logs, !redundant && text, ...notes].filter(Boolean).join("\n");
}

/** With `chars`, outputs are cut to that length and reasoning and old pictures are left out. Every call gets a result, run or not. */
export function messagesIn(passage: Passage, chars = Infinity): Message[] {
  const { event, outputs, remarks, failed, acted, hasOutputs, pictures } = passage;
  function picturesOf(callId: string): { pictures: StoredPicture[] } | undefined {
    const shown = chars === SHRUNK_CHARS ? undefined : pictures.get(callId);
    const bytes = new Uint8Array();
    return shown &&
      { pictures: shown.map(({ blob, mediaType, width, height }) => ({ blob, mediaType, width, height, bytes })) };
  }
  const words = (text: string) => clip(text, chars * WORDS_FACTOR);
  switch (event.type) {
    case "prompt":
      return [{
        role: "user",
        text: paragraphs(event.context, event.text),
        ownChars: event.text.length,
        ...hasOutputs && { hasOutputs },
        ...event.tables && { tables: event.tables },
        ...picturesOf(""),
      }];
    case "steer":
    case "notice":
      return [{ role: "user", text: event.text }];
    case "eval":
      return [{
        role: "user",
        text: `I evaluated:\n${words(event.code)}\n=> ${clip(outputs.get("") ?? "", chars)}`,
        ...picturesOf(""),
      }];
    case "stop": {
      const why = ENDINGS[event.reason as keyof typeof ENDINGS] ?? ENDINGS.failed;
      return [{ role: "assistant", text: `(Stopped before an answer: ${why}.)`, calls: [] }];
    }
    case "reply": {
      const calls = event.calls.map(({ id, code }) => ({ id, code: words(code) }));
      const results = event.calls.map(({ id, fault }, index): Message => {
        const output = clip(fault ?? outputs.get(id) ?? "Not run: the turn was stopped first.", chars);
        return {
          role: "tool",
          callId: id,
          text: paragraphs(output, ...index === calls.length - 1 ? remarks : []),
          ...failed.has(id) && { failed: true },
          ...acted.has(id) && { hasEffects: true },
          ...remarks.length > 0 && { hasRemarks: true },
          ...picturesOf(id),
        };
      });
      const echo = chars === Infinity ? event.echo : undefined;
      return [{ role: "assistant", text: words(event.text), calls, ...echo && { echo } }, ...results];
    }
  }
}
