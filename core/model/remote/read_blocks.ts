/** Reads the replies of a model without tool calls, in which a fenced block stands for a call. */
import { tokenizer } from "acorn";
import { messageOf } from "../../../memory/errors.ts";
import type { Progress, ToolCall } from "../model.ts";

const FENCE = /^ {0,3}(`{3,})\s*([^`\s]*)[^`]*$/;
const RUNS = /^(js|javascript|eval)$/i;
const NOT_CLOSED = "The code block was not closed, so it did not run. Write it again, shorter.";

/** Words after the first block are dropped: they were written without its result, and often invent one. */
export function readBlocks(reply: string): { text: string; calls: ToolCall[] } {
  const words: string[] = [];
  const calls: ToolCall[] = [];
  let open: { fence: string; lines?: string[] } | undefined;
  for (const line of reply.split(/\r?\n/)) {
    const [, fence, language] = line.match(FENCE) ?? [];
    const closes = open && fence && !language && fence.length >= open.fence.length && !endsInComment(open.lines);
    if (!open && fence) open = { fence, lines: RUNS.test(language) ? [] : undefined };
    else if (!closes) open?.lines?.push(line);
    if (!open?.lines && !calls.length) words.push(line);
    if (closes) {
      if (open?.lines) calls.push({ id: "", code: open.lines.join("\n") });
      open = undefined;
    }
  }
  if (open?.lines) {
    const fault = endsInComment(open.lines) ? "A /* comment was not closed, so nothing ran." : NOT_CLOSED;
    calls.push({ id: "", code: open.lines.join("\n"), fault });
  }
  return { text: calls.length ? words.join("\n").trimEnd() : reply, calls };
}

/** A doc comment may quote an example between fences of its own. */
function endsInComment(lines: string[] = []): boolean {
  try {
    Array.from(tokenizer(lines.join("\n"), { ecmaVersion: "latest" }));
    return false;
  } catch (error) {
    return messageOf(error).startsWith("Unterminated comment");
  }
}

/** Holds back streamed text from the first fence on, as it may be a call. `release` shows what was words after all. */
export function holdBlocks(
  onProgress?: (progress: Progress) => void,
): { onProgress(progress: Progress): void; release(text: string): void } {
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
