/**
 * What the model is sent. It follows from logged events alone, so between compactions each request extends the last
 * one byte for byte, also across restarts, and providers' caches hit.
 */
import type { Facts } from "../../memory/facts.ts";
import type { Redact } from "../../memory/forgotten.ts";
import type { CompactionEntry } from "../../memory/transcript/events.ts";
import type { Session } from "../../memory/transcript/session.ts";
import type { Secrets } from "../grants/secrets.ts";
import type { Limits } from "../limits.ts";
import { EVAL_TOOL, type Message, type Model } from "../model/model.ts";
import { picturesIn } from "../model/pictures.ts";
import { estimateEchoTokens, estimateTokens } from "../model/tokens.ts";
import { CALL_EXAMPLE } from "../model/tool_modes.ts";
import { loadView, messagesIn, SHRUNK_CHARS, type View, viewOf, withoutForgotten } from "./passages.ts";
import { currentSystem, type PromptSource, type SystemEntry } from "./prompt.ts";
import { clip, paragraphs } from "../../memory/text.ts";

/** What a request is made of, and what bounds it. */
export interface RequestSource extends PromptSource {
  readonly session: Session;
  readonly recall: PromptSource["recall"] & { facts: Pick<Facts, "redactor"> };
  readonly limits: Limits;
  readonly model: Model | undefined;
}

export interface NextRequest {
  messages: Message[];
  /** Where the tokens go. All counts are estimates that err on the high side. */
  layers: { name: string; tokens: number }[];
  tokens: number;
  /** A request of more tokens than this is compacted before it is sent. */
  budgetTokens: number;
}

const PIXELS_PER_TOKEN = 750;
/** What a call's wrapping costs on the wire. */
const CALL_TOKENS = 24;
export const TOOL_TOKENS = tokensIn(EVAL_TOOL) + tokensIn(CALL_EXAMPLE);

/** What the model would be sent next, before any new prompt. It changes nothing. */
export async function nextRequest(source: RequestSource): Promise<NextRequest> {
  await loadView(source.session);
  const view = await currentView(source);
  const system = await currentSystem(source, view.system);
  const messages = messagesOf(source, view, system);
  const tokens = TOOL_TOKENS + tokensOf(messages);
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
  return { messages, layers, tokens, budgetTokens: budgetTokensOf(source) };
}

/** What the model still sees, without the facts that have been forgotten since they were said. */
export async function currentView({ session, recall }: RequestSource): Promise<View> {
  const redact: Redact | undefined = await recall.facts.redactor();
  return viewOf(session.path, redact && withoutForgotten(redact));
}

/** The most that one request may hold. A model's window must also take its reply. */
export function budgetTokensOf({ limits, model }: Pick<RequestSource, "limits" | "model">): number {
  const window = model?.contextTokens ?? Infinity;
  return Math.floor(Math.min(limits.contextTokens, window - Math.min(window / 8, 4000)));
}

/** Neighbours of one role are joined, since many servers insist that user and assistant take turns. */
export function messagesOf(
  { secrets }: RequestSource,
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
      else {
        const pictures = [last, message].flatMap(picturesIn);
        messages[messages.length - 1] = {
          ...message,
          text: paragraphs(last.text, message.text),
          ...pictures[0] && { pictures },
        };
      }
    }
  }
  // A key may have been said before it was declared a secret.
  return scrubMessages(secrets, messages);
}

export function scrubMessages(secrets: Secrets, messages: Message[]): Message[] {
  return messages.map((message) => {
    const pictures = picturesIn(message);
    return pictures[0]
      ? { ...secrets.scrubValue({ ...message, pictures: [] }), pictures }
      : secrets.scrubValue(message);
  });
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
function preambleOf({ summary, checkpoint, heap, context, task }: CompactionEntry): string {
  return paragraphs(
    summary && `Earlier in this conversation:\n${summary}`,
    checkpoint && `Your checkpoint:\n${checkpoint}`,
    heap && `Still defined:\n${heap}`,
    context,
    task && `The user's request at this point:\n${task}`,
  );
}

/** Counts messages as JSON, which covers their ids and the escapes in code. */
export function tokensOf(messages: Message[]): number {
  const calls = messages.filter(({ role }) => role === "tool").length;
  return messages.reduce((sum, message) => {
    const echo = "echo" in message && message.echo ? estimateEchoTokens(message.echo) : 0;
    const pixels = picturesIn(message).reduce((sum, { width, height }) => sum + width * height, 0);
    const words = tokensIn({
      ...message,
      echo: undefined,
      pictures: undefined,
      ownChars: undefined,
      hasOutputs: undefined,
    });
    return sum + words + echo + Math.ceil(pixels / PIXELS_PER_TOKEN);
  }, calls * CALL_TOKENS);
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
