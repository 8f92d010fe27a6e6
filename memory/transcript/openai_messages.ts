import { isRecord } from "../json.ts";
import type { Entry } from "./events.ts";

function contentText(content: unknown): string {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  return content.map((part) => typeof part?.text === "string" ? part.text : `[${part?.type}]`).join("\n");
}

/** Reads OpenAI chat messages as a past conversation. Their tool calls and results become words: none is ever run. */
export function conversationEntries(messages: unknown[], refuse: (why: string) => Error): Entry[] {
  return messages.flatMap((message, index): Entry[] => {
    if (!isRecord(message) || !/^(system|developer|user|assistant|tool|function)$/.test(String(message.role))) {
      throw refuse(`message ${index + 1} has no role that OpenAI knows`);
    }
    const text = contentText(message.content);
    if (message.role === "user") return [{ type: "prompt", text, source: "import" }];
    if (message.role !== "assistant") {
      return [{ type: "notice", to: "model", text: `Imported ${message.role} message: ${text}` }];
    }
    const calls = (Array.isArray(message.tool_calls) ? message.tool_calls : [])
      .map((call) => `[called ${call?.function?.name} with ${call?.function?.arguments}]`);
    const words = [text, ...calls].filter(Boolean).join("\n");
    return words ? [{ type: "reply", model: "import", text: words, calls: [] }] : [];
  });
}
