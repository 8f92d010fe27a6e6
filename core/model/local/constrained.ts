// How a small model is made to call eval. Asked for a tool call, it answers from memory or mangles the JSON. So it sees
// the conversation as plain messages, after a few examples, and a grammar leaves it only a code block or an answer.

import { LambkinError } from "../../../memory/errors.ts";
import type { Json } from "../../../memory/json.ts";
import type { AskOptions, Message, Progress, Reply, Usage } from "../model.ts";
import { hidePictures, picturesIn } from "../pictures.ts";
import { asBlocks } from "../tool_modes.ts";
import { nextStep } from "./next_step.ts";
import { type PlainNames, plainNames } from "./plain_names.ts";
import { primerFor } from "./primer.ts";

export interface ChatMessage {
  role: "system" | "user" | "assistant";
  content: string;
}

/** What a runtime is asked to continue. `grammar` is in llama.cpp's GBNF. */
export interface Prompt {
  messages: ChatMessage[];
  /** How many of the first messages are the same in every conversation. */
  primerLength?: number;
  grammar?: string;
  schema?: Json;
  temperature: number;
  maxTokens: number;
}

export interface Completion {
  text: string;
  cutOff: boolean;
  usage: Usage;
}

export type Complete = (prompt: Prompt, onText: (text: string) => void) => Promise<Completion>;

/** The window that a runtime opens. More costs memory, and small models make little use of it. */
export const WINDOW_TOKENS = 8192;
const REPLY_TOKENS = 1024;
export const EXAMPLE_TOKENS = 2304;
/** What the window leaves for the system message and the conversation. */
export const CONTEXT_TOKENS = WINDOW_TOKENS - REPLY_TOKENS - EXAMPLE_TOKENS;

/** The fences of a block, or as much of them as has been written. */
const FENCES = /^.*\n?|\n`{0,3}\s*$/g;

export function reading(tokens: number, total: number): Progress {
  return { type: "status", text: `Reading the conversation, ${Math.floor(100 * tokens / total)}%` };
}

export function overflow(): LambkinError {
  return new LambkinError("context_overflow", "The conversation does not fit the local model. Start a new session.");
}

export async function askConstrained(
  complete: Complete,
  history: Message[],
  { tool, schema, onProgress }: AskOptions,
): Promise<Omit<Reply, "model">> {
  const unanswered = history.slice(history.findLastIndex(({ role }) => role === "assistant") + 1);
  if (unanswered.flatMap(picturesIn).length) {
    onProgress?.({ type: "warning", text: "The local model cannot see the picture, and goes on without it." });
  }
  const step = tool ? nextStep(history) : undefined;
  if (step && "code" in step) {
    onProgress?.({ type: "delta", part: "code", text: step.code });
    const usage = { inputTokens: 0, cachedTokens: 0, outputTokens: 0 };
    return { text: "", calls: [{ id: crypto.randomUUID(), code: step.code }], cutOff: false, usage };
  }
  const messages = hidePictures(history, () => true);
  const names = plainNames(tool ? messages : []);
  const prompt = step
    ? { ...withPrimer(messages, names), ...step }
    : { messages: chatMessages(messages), schema, temperature: 0 };
  const codeIn = (text: string) => tool && text.startsWith("`") ? text.replace(FENCES, "") : undefined;
  let written = "";
  let shown = 0;
  function show(text: string): void {
    const code = codeIn(text);
    const fresh = (code ?? text).slice(shown);
    shown += fresh.length;
    if (fresh) onProgress?.({ type: "delta", part: code === undefined ? "text" : "code", text: fresh });
  }
  const { cutOff, usage, ...completion } = await complete({ ...prompt, maxTokens: REPLY_TOKENS }, (more) => {
    written += more;
    // The last word may be the start of a name that is to be restored.
    show(names.areInUse ? names.restore(written.replace(/\S+$/, "")) : written);
  });
  const text = names.restore(completion.text);
  if (names.areInUse) show(text);
  const code = codeIn(text);
  if (code === undefined) return { text: text.trim(), calls: [], cutOff, usage };
  const call = { id: crypto.randomUUID(), code };
  const fault = "Your code was too long and was cut off, so it did not run. Write less at once.";
  return { text: "", calls: [cutOff ? { ...call, fault } : call], cutOff, usage };
}

function withPrimer(
  [system, ...conversation]: Message[],
  names: PlainNames,
): Pick<Prompt, "messages" | "primerLength"> {
  const primer = primerFor(system.text, conversation);
  const messages = chatMessages([...primer, ...conversation])
    .map((message, at) => at < primer.length ? message : { ...message, content: names.hide(message.content) });
  return { messages, primerLength: primer.length };
}

function chatMessages(messages: Message[]): ChatMessage[] {
  return asBlocks(messages, false).map(({ role, text }) => ({ role: role === "tool" ? "user" : role, content: text }));
}
