/**
 * What the model is sent. It follows from logged events alone, so between compactions each request extends the last
 * one byte for byte, also across restarts, and providers' caches hit.
 */
import type { CompactionEntry } from "../../memory/transcript/events.ts";
import { EVAL_TOOL, type Message } from "../model/model.ts";
import { estimateTokens } from "../model/tokens.ts";
import { messagesIn, type View, viewOf } from "./passages.ts";
import { type SystemEntry, systemEntry } from "./prompt.ts";
import type { Runtime } from "../runtime.ts";
import { clip, paragraphs } from "../../memory/text.ts";

export interface NextRequest {
  messages: Message[];
  /** Where the tokens go. All counts are estimates that err on the high side. */
  layers: { name: string; tokens: number }[];
  tokens: number;
  /** A request of more tokens than this is compacted before it is sent. */
  budgetTokens: number;
}

/** What is left of an old output. */
export const SHRUNK_CHARS = 200;
/** What a call's wrapping costs on the wire. */
const CALL_TOKENS = 24;
export const TOOL_TOKENS = tokensIn(EVAL_TOOL);

/** What the model would be sent next, before any new prompt. It changes nothing. */
export async function nextRequest(runtime: Runtime): Promise<NextRequest> {
  const view = viewOf(runtime.session.path), fresh = await systemEntry(runtime);
  const system = view.system?.text === fresh.text ? view.system : fresh;
  const messages = messagesOf(runtime, view, system), tokens = TOOL_TOKENS + tokensOf(messages);
  const inText = (text?: string) => text ? tokensIn(text) : 0;
  const named = {
    system: tokensOf([{ role: "system", text: system.text }]),
    tool: TOOL_TOKENS,
    skills: inText(system.index),
    summary: inText(view.compaction && preambleOf(view.compaction)),
    recalled: view.passages.reduce((sum, { event }) => sum + (event.type === "prompt" ? inText(event.context) : 0), 0),
    results: tokensOf(messages.filter(({ role }) => role === "tool")),
  };
  const conversation = Math.max(0, Object.values(named).reduce((rest, tokens) => rest - tokens, tokens));
  const layers = Object.entries({ ...named, conversation }).map(([name, tokens]) => ({ name, tokens }));
  return { messages, layers, tokens, budgetTokens: budgetTokensOf(runtime) };
}

/** The most that one request may hold. A model's window must also take its reply. */
export function budgetTokensOf({ limits, model }: Runtime): number {
  const window = model?.contextTokens ?? Infinity;
  return Math.floor(Math.min(limits.contextTokens, window - Math.min(window / 8, 4000)));
}

/** Neighbours of one role are joined, since many servers insist that user and assistant take turns. */
export function messagesOf(
  { secrets }: Runtime,
  { compaction, passages, ...view }: View,
  system: SystemEntry | undefined = view.system,
): Message[] {
  const messages = [systemMessage(system)];
  const preamble = compaction && preambleOf(compaction);
  if (preamble) messages.push({ role: "user", text: preamble });
  for (const passage of passages) {
    for (const message of messagesIn(passage, charsKept(passage.event.id, compaction))) {
      const last = messages.at(-1)!;
      if (message.role === "assistant" && last.role === "system") messages.push({ role: "user", text: "(start)" });
      if (message.role === "tool" || message.role !== last.role) messages.push(message);
      else messages[messages.length - 1] = { ...message, text: paragraphs(last.text, message.text) };
    }
  }
  // A key may have been said before it was declared a secret.
  return secrets.scrubValue(messages);
}

/** How much of an event's output the last compaction left, if it cut any. */
function charsKept(id: number, compaction: View["compaction"]): number | undefined {
  if (!compaction || id > compaction.id) return undefined;
  return id <= compaction.shrunk ? SHRUNK_CHARS : compaction.recentChars;
}

export function systemMessage(system: SystemEntry | undefined): Message {
  return { role: "system", text: [system?.text, system?.index].filter(Boolean).join("\n") };
}

/** What stands in for the start of the conversation. */
function preambleOf({ summary, checkpoint, heap, task }: CompactionEntry): string {
  return paragraphs(
    summary && `Earlier in this conversation:\n${summary}`,
    checkpoint && `Your checkpoint:\n${checkpoint}`,
    heap && `Still defined:\n${heap}`,
    task && `The user's request at this point:\n${task}`,
  );
}

/** Counts messages as JSON, which covers their ids, their echoes and the escapes in code. */
export function tokensOf(messages: Message[]): number {
  const calls = messages.filter(({ role }) => role === "tool").length;
  return messages.reduce((sum, message) => sum + tokensIn(message), calls * CALL_TOKENS);
}

export function tokensIn(value: string | object): number {
  return estimateTokens(JSON.stringify(value));
}

/** Cuts the middle out of a text until it fits. */
export function clipTokens(text: string, tokens: number): string {
  let kept = text;
  for (let chars = text.length, size; chars && (size = tokensIn(kept)) > tokens;) {
    chars = Math.floor(Math.min(chars, kept.length) * Math.max(0, tokens / size) * 0.97);
    kept = chars ? clip(text, chars) : "";
  }
  return kept;
}
