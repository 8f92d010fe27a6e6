import { CALL_EXAMPLE, type Message, type Progress, type ToolCall } from "./model.ts";

// The tool mode for models without tool calls: a fenced block stands for a call, and a user message for its result.

const RULE = "To call eval, write the code in a ```js block and end your reply: the result comes in the next message." +
  " Every ```js block is run. To show code without running it, use ```text. A reply with no ```js block is your answer.";
const FENCE = /^ {0,3}(`{3,})\s*([^`\s]*)[^`]*$/;
const RUNS = /^(js|javascript|eval)$/i;

/** Neighbours of one role are joined, since the chat templates of such models often insist on turns. */
export function asBlocks(messages: Message[], tool: boolean): Message[] {
  const plain: Message[] = [];
  for (const message of messages.map((message) => plainMessage(message, tool))) {
    const last = plain.at(-1);
    if (last?.role === message.role) last.text += `\n\n${message.text}`;
    else plain.push(message);
  }
  return plain;
}

function plainMessage(message: Message, tool: boolean): Message {
  if (message.role === "tool") return { role: "user", text: `Result:\n${message.text}` };
  if (message.role === "assistant") {
    const blocks = message.calls.map(({ code }) => {
      const fence = (code.match(/`{3,}/g) ?? []).reduce((fence, run) => run < fence ? fence : `${run}\``, "```");
      return `${fence}js\n${code}\n${fence}`;
    });
    return { ...message, text: [message.text, ...blocks].filter(Boolean).join("\n\n"), calls: [] };
  }
  if (message.role === "user") return { ...message };
  const text = message.text.replace(`\n${CALL_EXAMPLE}`, "");
  return { role: "system", text: tool ? `${text}\n\n${RULE}` : text };
}

/** Words after the first block are dropped: they were written without its result, and often invent one. */
export function readBlocks(reply: string): { text: string; calls: ToolCall[] } {
  const words: string[] = [];
  const calls: ToolCall[] = [];
  let open: { fence: string; lines?: string[] } | undefined;
  for (const line of reply.split(/\r?\n/)) {
    const [, fence, language] = line.match(FENCE) ?? [];
    const closes = open && fence && !language && fence.length >= open.fence.length;
    if (!open && fence) open = { fence, lines: RUNS.test(language) ? [] : undefined };
    else if (!closes) open?.lines?.push(line);
    if (!open?.lines && !calls.length) words.push(line);
    if (closes) {
      if (open?.lines) calls.push({ id: "", code: open.lines.join("\n") });
      open = undefined;
    }
  }
  const fault = "The code block was not closed, so it did not run. Write it again, shorter.";
  if (open?.lines) calls.push({ id: "", code: open.lines.join("\n"), fault });
  return { text: calls.length ? words.join("\n").trimEnd() : reply, calls };
}

/** Holds back streamed text from the first fence on, as it may be a call. `release` shows what was words after all. */
export function holdBlocks(onProgress?: (progress: Progress) => void) {
  let shown = 0;
  let held = "";
  function show(text: string): void {
    if (text) onProgress?.({ type: "delta", part: "text", text });
  }
  return {
    onProgress(progress: Progress): void {
      if (progress.type !== "delta" || progress.part !== "text") return onProgress?.(progress);
      held += progress.text;
      const safe = held.search(/```|`*$/);
      show(held.slice(0, safe));
      shown += safe;
      held = held.slice(safe);
    },
    release: (text: string) => show(text.slice(shown)),
  };
}
