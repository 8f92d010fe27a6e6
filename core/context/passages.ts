/** The stretch of the transcript that the model still sees, in the pieces that compaction may shorten or drop. */
import type { Event, EventOf, StopReason } from "../../memory/transcript/events.ts";
import type { Message } from "../model/model.ts";
import { clip, paragraphs } from "../../memory/text.ts";

/** One thing said or done. A reply and its results are one passage, so that no cut can part them. */
export interface Passage {
  event: EventOf<"prompt" | "steer" | "notice" | "reply" | "eval" | "stop">;
  /** By the id of the call that each answers; a direct eval's is under "". */
  outputs: Map<string, string>;
  /** Lambkin's own words after a reply's calls, which ride on the last result. */
  remarks: string[];
}

export interface View {
  system?: EventOf<"system">;
  compaction?: EventOf<"compaction">;
  checkpoint?: string;
  passages: Passage[];
}

/** Code and replies keep this many times more characters than outputs do. */
const WORDS_FACTOR = 5;

const ENDINGS: Record<Exclude<StopReason, "answered">, string> = {
  steps: "I reached the limit of steps",
  tokens: "I reached the limit of tokens",
  no_progress: "I was making no progress",
  cancelled: "the user cancelled this request",
  failed: "there was a technical failure",
  crashed: "the program was interrupted",
  waiting: "I was waiting for the user, who went on to other work",
};

/** Reads back only as far as the last compaction, so that a step costs the same however long the session is. */
export function viewOf(path: Event[]): View {
  const compaction = path.findLast((event) => event.type === "compaction");
  const system = path.findLast((event) => event.type === "system");
  const events = path.slice(compaction ? path.findLastIndex(({ id }) => id <= compaction.through) + 1 : 0);
  const checkpoint = events.findLast((event) => event.type === "checkpoint")?.text ?? compaction?.checkpoint;
  return { system, compaction, checkpoint, passages: passagesOf(events) };
}

function passagesOf(events: Event[]): Passage[] {
  const passages: Passage[] = [];
  const start = (event: Passage["event"]) => passages.push({ event, outputs: new Map(), remarks: [] });
  let running: { passage?: Passage; callId: string } | undefined;
  for (const event of events) {
    const last = passages.at(-1);
    if (event.type === "prompt") start(mergeRetry(event, passages));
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
    if (event.type === "outcome") running?.passage?.outputs.set(running.callId, outputOf(event));
  }
  return passages;
}

/** A prompt that repeats the last one, which got no reply at all, takes its place and what was recalled for it. */
function mergeRetry(prompt: EventOf<"prompt">, passages: Passage[]): EventOf<"prompt"> {
  const before = passages.at(-2)?.event;
  if (passages.at(-1)?.event.type !== "stop" || before?.type !== "prompt" || before.text !== prompt.text) return prompt;
  passages.length -= 2;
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

/** With `chars`, outputs are cut to that length and reasoning is left out. Every call gets a result, run or not. */
export function messagesIn({ event, outputs, remarks }: Passage, chars = Infinity): Message[] {
  const words = (text: string) => clip(text, chars * WORDS_FACTOR);
  switch (event.type) {
    case "prompt":
      return [{ role: "user", text: paragraphs(event.context, event.text) }];
    case "steer":
    case "notice":
      return [{ role: "user", text: event.text }];
    case "eval":
      return [{ role: "user", text: `I evaluated:\n${words(event.code)}\n=> ${clip(outputs.get("") ?? "", chars)}` }];
    case "stop": {
      const why = ENDINGS[event.reason as keyof typeof ENDINGS] ?? ENDINGS.failed;
      return [{ role: "assistant", text: `(Stopped before an answer: ${why}.)`, calls: [] }];
    }
    case "reply": {
      const calls = event.calls.map(({ id, code }) => ({ id, code: words(code) }));
      const results = event.calls.map(({ id, fault }, index): Message => {
        const output = clip(fault ?? outputs.get(id) ?? "Not run: the turn was stopped first.", chars);
        return { role: "tool", callId: id, text: paragraphs(output, ...index === calls.length - 1 ? remarks : []) };
      });
      const echo = chars === Infinity ? event.echo : undefined;
      return [{ role: "assistant", text: words(event.text), calls, ...echo && { echo } }, ...results];
    }
  }
}
