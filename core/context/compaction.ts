/** Cuts a conversation that has outgrown its budget to half of it: old outputs shrink, or else the past is summarised. */
import { LambkinError } from "../../memory/errors.ts";
import {
  clipTokens,
  currentView,
  type RequestSource,
  scrubMessages,
  systemMessage,
  tokensIn,
  tokensOf,
  TOOL_TOKENS,
} from "./request.ts";
import type { CompactionEntry, Entry, Event } from "../../memory/transcript/events.ts";
import { messagesIn, type Passage, SHRUNK_CHARS } from "./passages.ts";
import { systemEntry } from "./prompt.ts";
import type { HeapEntry } from "../sandbox/protocol.ts";
import { type AskInWords, summarise } from "./summary.ts";
import { oneLine, paragraphs } from "../../memory/text.ts";

/** With less than this beside the system message, there is no room to work. */
const LEAST_ROOM_TOKENS = 400;
/** A newest step that does not fit even with outputs this short goes into the summary. */
const LEAST_CHARS = 10;
/** Of what the system message leaves, the most that the task may take. */
const TASK = { words: 0.6, recalled: 0.15 };
/** The most that each part may take of the room beside the task. */
const SHARES = { recent: 0.5, summary: 0.2, heap: 0.15, checkpoint: 0.15, context: 0.15 };

export interface CompactOptions {
  /** The events of the turn in progress, from its prompt on. */
  turn: Event[];
  budgetTokens: number;
  ask: AskInWords;
}

interface CompactionSource extends RequestSource {
  readonly sandbox: { list(): Promise<HeapEntry[]> };
  readonly recall: RequestSource["recall"] & { relevant(prompt: string, told: { path: Entry[] }): Promise<string> };
}

/** Logs a fresh system message and a compaction, after which the request fits. */
export async function compact(
  source: CompactionSource,
  { turn, budgetTokens, ask }: CompactOptions,
): Promise<void> {
  const { session, secrets } = source;
  const heap = await source.sandbox.list().catch(() => []);
  const system = await systemEntry(source);
  system.index &&= clipTokens(system.index, budgetTokens / 10);
  const fixed = TOOL_TOKENS + tokensOf([systemMessage(system)]);
  const free = budgetTokens - fixed;
  if (free < LEAST_ROOM_TOKENS) {
    throw new LambkinError(
      "context_overflow",
      `The system message takes about ${fixed} of the ${budgetTokens} tokens that a request may hold. ` +
        "Shorten the instructions, or use a model with a larger window.",
      { remedy: { kind: "limit", limit: "contextTokens" } },
    );
  }
  const { passages, compaction: before, checkpoint = "" } = await currentView(source);
  const task = taskOf(secrets.scrubValue(turn.filter(({ type }) => type === "prompt" || type === "steer")), free);
  const room = Math.max(budgetTokens / 2 - fixed - task.tokens, (free - task.tokens) / 3);

  // The prompt is paid for as the task, and one that had to be cut cannot stay where it is.
  function size(passage: Passage, chars?: number): number {
    if (passage.event.id === turn[0].id) return task.cut ? Infinity : 0;
    return tokensOf(scrubMessages(secrets, messagesIn(passage, chars)));
  }
  const { start, recentChars, tokens } = recentOf(passages, size, room * SHARES.recent);
  const old = passages.slice(0, start);
  const shrunk = (passages[start]?.event.id ?? session.path.at(-1)!.id + 1) - 1;
  const pinned = {
    checkpoint: clipTokens(secrets.scrub(checkpoint), room * SHARES.checkpoint) || undefined,
    heap: heapText(secrets.scrubValue(heap), room * SHARES.heap) || undefined,
  };
  let through = before?.through ?? 0;
  let summary = before?.summary ?? "";
  if (old.reduce((sum, one) => sum + size(one, SHRUNK_CHARS), tokens + tokensIn({ ...pinned, summary })) > room) {
    through = shrunk;
    summary = await summarise(summary, old, { ask, budgetTokens, summaryTokens: room * SHARES.summary });
  }
  const entry: CompactionEntry = { type: "compaction", through, shrunk, recentChars, summary, ...pinned };
  if (turn[0].id <= through) entry.task = task.text;
  if (through && turn[0].type === "prompt") {
    // A prompt brings only the facts that no earlier one has brought.
    const path = [system, turn[0], ...passages.map(({ event }) => event).filter(({ id }) => id > through)];
    const context = await source.recall.relevant(turn[0].text, { path });
    entry.context = clipTokens(secrets.scrub(context), room * SHARES.context) || undefined;
  }

  if (task.wordsCut && !turn.some((event) => event.type === "notice" && event.about?.includes(turn[0].id))) {
    const text = "Your message is too long for the context, so the model sees only its start and its end. " +
      "Put long data in a file.";
    session.add({ type: "notice", to: "user", text, about: [turn[0].id] });
  }
  session.add(system);
  await session.save(entry);
}

/** The user's words in this turn, with what was recalled for them. */
function taskOf(said: Event[], free: number): { text: string; tokens: number; cut: boolean; wordsCut: boolean } {
  const recalled = said[0].type === "prompt" && said[0].context || "";
  const words = paragraphs(...said.map((event) => "text" in event ? event.text : ""));
  const kept = clipTokens(words, free * TASK.words);
  const text = paragraphs(clipTokens(recalled, free * TASK.recalled), kept);
  return { text, tokens: tokensIn(text), cut: text !== paragraphs(recalled, words), wordsCut: kept !== words };
}

/** The newest passages that fit whole. If the last one alone does not, they are all cut as far as it needs. */
function recentOf(passages: Passage[], size: (passage: Passage, chars?: number) => number, room: number) {
  const last = passages.at(-1);
  let recentChars: number | undefined;
  let start = passages.length;
  let tokens = 0;
  while (last?.event.type === "reply" && recentChars !== LEAST_CHARS && size(last, recentChars) > room) {
    recentChars = Math.max(LEAST_CHARS, Math.floor((recentChars ?? 10_000) * 0.8));
  }
  for (; start; start--) {
    const more = size(passages[start - 1], recentChars);
    if (tokens + more > room) break;
    tokens += more;
  }
  return { start, recentChars, tokens };
}

/** A line for each name, with as much of its shape as there is room for. */
function heapText(entries: HeapEntry[], tokens: number): string {
  for (const chars of [200, 100, 50]) {
    const lines = entries.map(({ name, kind, text }) =>
      `${name} = ${oneLine(kind === "value" ? text : text.split(/(?<=\))\s*\{|(?<==>)/)[0], chars)}`
    ).join("\n");
    if (tokensIn(lines) <= tokens) return lines;
  }
  return clipTokens(entries.map(({ name }) => name).join(", "), tokens);
}
