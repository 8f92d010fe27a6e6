/** Finds the trouble in a reply that its server does not report. */
import type { Endpoint } from "../endpoint.ts";
import type { Message, Usage } from "../model.ts";

const CALL =
  /<\|?tool_call|<\|python_tag\|>|\[TOOL_(CALLS|REQUEST)\]|<function=|<invoke name=|to=functions\.|"(name|tool|function)"\s*:\s*"eval"|\beval\s*\(\s*(\{\s*"?code"?\s*:|code\s*=)/;

export const NOT_A_CALL = "That tool call was written as text, so nothing ran. " +
  "To run code, make a real call to the eval tool. Otherwise, answer in words.";

/** Whether a reply is a tool call written out (`alone`), or has one among its words (`amid`). */
export function callAsText(text: string): "alone" | "amid" | undefined {
  if (/^\s*eval\([^]+\);?\s*$/.test(text)) return "alone";
  if (!CALL.test(text)) return undefined;
  return /^\s*(```|[<[{]|eval\b)/.test(text) ? "alone" : "amid";
}

const TINY_COUNT = 1000;
const SURELY_FITS = 1500;

/** Ollama drops whatever does not fit its window, and the only sign is a count of prompt tokens that is too low. */
export function cutPromptWarning({ name, provider }: Endpoint, messages: Message[], usage?: Usage): string | undefined {
  const read = usage?.inputTokens;
  // Behind a bare address it may be Ollama too, but a tiny count there is more likely a server that does not count.
  if (!read || (provider?.id !== "ollama" && (provider || read < TINY_COUNT))) return undefined;
  const texts = messages.flatMap((message) => [
    message.text,
    ...(message.role === "assistant" ? message.calls.map(({ code }) => code) : []),
  ]);
  // A floor, since a false alarm would mislead: a word takes at least one token.
  const atLeast = texts.reduce((sum, text) => sum + (text.match(/[\p{L}\p{N}]{1,10}/gu)?.length ?? 0), 0);
  if (atLeast < SURELY_FITS || read >= atLeast * 0.9) return undefined;
  return `${name} read only ${read} tokens of a prompt of at least ${atLeast}, so it is missing part of the ` +
    "conversation. Give the server a larger window (for Ollama, start it with OLLAMA_CONTEXT_LENGTH=32768).";
}
