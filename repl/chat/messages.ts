/** Builds the chat's messages: plain words, questions with their buttons, and pieces that fit an app's limits. */
import { toBytes } from "../../memory/store.ts";
import { oneLine } from "../../memory/text.ts";
import type { Pending } from "../../memory/transcript/unfinished.ts";
import { safe } from "../terminal/text.ts";
import { type Chat, type Message, type Part, PART_BREAK, type TextMessage } from "./chat.ts";

/** A text that would take more messages than this goes as a file. */
const MAX_PIECES = 5;
const MAX_BUTTONS = 20;
const LABEL_CHARS = 60;
const APPROVAL = [
  { label: "Allow", answer: "yes" },
  { label: "Allow, and its like for this step", answer: "session" },
  { label: "Refuse", answer: "no" },
];

export const plain = (text: string): TextMessage => ({ parts: [{ text }] });

/** Only for text that holds nothing from a model or a file. */
export const own = (text: string): TextMessage => ({ parts: [{ text, style: "own" }] });

/** A button names its question and its place in this list, so it needs no state of its own. */
export function choicesOf({ access, choices = ["yes", "no"] }: Pending): { label: string; answer: string }[] {
  return access ? APPROVAL : choices.map((answer) => ({ label: oneLine(safe(answer), LABEL_CHARS) || "…", answer }));
}

export function questionMessage(question: Pending, title?: string): TextMessage {
  const { id, access, summary, preview } = question;
  const choices = choicesOf(question);
  const listed = choices.slice(MAX_BUTTONS).map(({ answer }) => answer).join(", ");
  const parts: Part[] = access
    ? [{ text: "Allow this?" }, { text: `${summary}\n${preview ?? ""}`, style: "code" }]
    : [{ text: summary }, { text: `Or reply to this message${listed && `, also with: ${listed}`}.` }];
  return {
    parts: [{ text: title ?? "" }, ...parts],
    buttons: choices.slice(0, MAX_BUTTONS).map(({ label }, index) => ({ label, data: `${id} ${index}` })),
  };
}

/** Gives messages within the limits that leave nothing out. The buttons go with the last one. */
export function fit(message: Message, limits: Chat["limits"]): Message[] {
  const { messageChars, uploadBytes } = limits;
  if ("bytes" in message) {
    const { name, bytes } = message;
    if (bytes.length && bytes.length <= uploadBytes) return [message];
    return [plain(`${safe(name)} is ${bytes.length ? "too large to send" : "empty"}.`)];
  }
  const { buttons } = message;
  const parts = message.parts.map((part) => ({ ...part, text: safe(part.text).toWellFormed().trimEnd() }));
  const whole = parts.map(({ text }) => text).join(PART_BREAK).trim();
  if (whole.length > MAX_PIECES * messageChars) {
    const start = plain(`${oneLine(whole, 500)}${PART_BREAK}That is only the start. The whole is in message.txt.`);
    const file = { name: "message.txt", bytes: toBytes(whole) };
    return [...fit(file, limits), { ...start, buttons }];
  }
  const messages: TextMessage[] = [];
  let room = 0;
  for (const part of parts) {
    for (const text of cut(part.text, messageChars).filter((text) => text.trim())) {
      if (text.length > room) {
        messages.push({ parts: [] });
        room = messageChars;
      }
      messages.at(-1)!.parts.push({ ...part, text });
      room -= text.length + PART_BREAK.length;
    }
  }
  if (buttons) messages.at(-1)!.buttons = buttons;
  return messages;
}

/** Cuts at a line's end, or else at a space, and never within a surrogate pair. */
function cut(text: string, chars: number): string[] {
  if (text.length <= chars) return [text];
  const gap = ["\n", " "].map((gap) => text.lastIndexOf(gap, chars)).find((at) => at > chars / 2);
  const end = gap ?? (text.slice(0, chars).isWellFormed() ? chars : chars - 1);
  return [text.slice(0, end), ...cut(text.slice(gap ? end + 1 : end), chars)];
}
