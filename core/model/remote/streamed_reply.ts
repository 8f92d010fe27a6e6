import { isRecord, type Json, parseJson } from "../../../memory/json.ts";
import type { ToolCall, Usage } from "../../../memory/transcript/events.ts";
import { EVAL_TOOL, type Progress } from "../model.ts";

export interface StreamedCall {
  id: string;
  index?: number;
  name: string;
  arguments: string;
  /** The part of `code` that has come so far, and where in `arguments` it ends. */
  code: string;
  decodedTo?: number;
}

export type Ending = "whole" | "cut" | "filtered" | "malformedCall" | "failed";

export const ONLY_EVAL = 'The only tool is eval: call it with JavaScript in "code".';
const THINK_TAGS = ["<think>", "<thinking>", "<thought>"];
const STRING_PART = /(?:[^"\\]+|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*/y;

/** A reply as it streams in, whichever API brings it. */
export class StreamedReply {
  text = "";
  calls: StreamedCall[] = [];
  /** This is set once the reply is over. */
  ending?: Ending;
  /** The server's own word for the ending. */
  finishReason?: string;
  /** How many characters of words, reasoning and arguments have come. */
  chars = 0;
  usage?: Usage;
  echo?: Json;
  /** Whether the echo has a signature that covers the whole conversation before it, as Claude's does. */
  echoIsSigned = false;
  /** Content that may yet turn out to be a tag. */
  #held = "";
  #closingTag?: string;
  #onProgress?: (progress: Progress) => void;

  constructor(onProgress?: (progress: Progress) => void) {
    this.#onProgress = onProgress;
  }

  end(ending: Ending, finishReason?: string): void {
    this.ending = ending;
    this.finishReason = finishReason;
  }

  show(part: "text" | "reasoning" | "code", text: string): void {
    if (part !== "code") this.chars += text.length;
    if (text) this.#onProgress?.({ type: "delta", part, text });
  }

  /** Content that opens with `<think>` is reasoning until that tag closes. */
  addContent(content: string): void {
    const text = this.#held + content;
    this.#held = "";
    if (this.#closingTag) {
      const end = text.indexOf(this.#closingTag);
      const certain = end < 0 ? Math.max(0, text.length - this.#closingTag.length) : end;
      this.show("reasoning", text.slice(0, certain));
      if (end < 0) {
        this.#held = text.slice(certain);
        return;
      }
      const rest = text.slice(end + this.#closingTag.length);
      this.#closingTag = undefined;
      return this.addContent(rest);
    }
    if (this.text) return this.addText(text);
    const start = text.replace(/^\s*\n/, "");
    const opening = start.trimStart();
    const tag = THINK_TAGS.find((tag) => opening.startsWith(tag));
    if (tag) {
      this.#closingTag = tag.replace("<", "</");
      this.addContent(opening.slice(tag.length));
    } else if (THINK_TAGS.some((tag) => tag.startsWith(opening))) this.#held = start;
    else this.addText(start);
  }

  startCall(fields: Pick<StreamedCall, "id" | "index">): StreamedCall {
    const call = { name: "", arguments: "", code: "", ...fields };
    this.calls.push(call);
    return call;
  }

  addArguments(call: StreamedCall, piece: string): void {
    call.arguments += piece;
    this.chars += piece.length;
    call.decodedTo ??= call.arguments.slice(0, 100).match(/^\s*\{\s*"code"\s*:\s*"/)?.[0].length;
    if (call.decodedTo === undefined) return;
    STRING_PART.lastIndex = call.decodedTo;
    const part = STRING_PART.exec(call.arguments)![0];
    const code = parseJson(`"${part}"`);
    if (typeof code !== "string" || !code.isWellFormed()) return;
    call.decodedTo += part.length;
    call.code += code;
    this.show("code", code);
  }

  finish(): { text: string; calls: ToolCall[]; cutOff: boolean } {
    if (!this.#closingTag) this.addText(this.#held.trim());
    // Some chat templates open the tag themselves, so that only its end is in the reply.
    const text = this.text.includes("<think>") ? this.text : this.text.replace(/^[^]*?\n<\/think>\s*\n/, "");
    const calls = this.calls.map(parseToolCall);
    return { text, calls, cutOff: this.ending === "cut" || (Boolean(this.#closingTag) && !calls.length) };
  }

  addText(text: string): void {
    this.text += text;
    this.show("text", text);
  }
}

function parseToolCall({ id, name, arguments: json, code }: StreamedCall): ToolCall {
  const parsed = parseJson(json);
  const input = typeof parsed === "string" ? parseJson(parsed) : parsed;
  const whole = isRecord(input) && typeof input.code === "string" ? input.code : undefined;
  const refuse = (fault: string) => ({ id, code: whole ?? code, fault });
  if (name.replace(/^functions\./, "") !== EVAL_TOOL.name) {
    return refuse(`There is no tool "${name.slice(0, 80)}". ${ONLY_EVAL}`);
  }
  if (whole !== undefined) return { id, code: whole };
  return refuse(
    parsed === undefined && json.trim()
      ? "The arguments were cut off or are not valid JSON, so nothing ran. Call eval again, with shorter code."
      : 'eval takes {"code": "…"}, with JavaScript as one string. Nothing ran.',
  );
}
