import { clip } from "../../memory/text.ts";
import { listPending, type Pending } from "../../memory/transcript/unfinished.ts";
import { localTime } from "../terminal/text.ts";
import { type Command, misuse } from "./command.ts";

const PREVIEW_CHARS = 4000;

export const command: Command = {
  usage: [["pending", "list the questions that parked work waits for"]],
  fits: (words) => !words.length,
  async run({ words, platform: { store } }) {
    if (words.length) throw misuse("pending takes no arguments.");
    const value = await listPending(store);
    return { value, text: value.map(questionText).join("\n\n") || "Nothing is waiting." };
  },
};

function questionText({ id, session, at, summary, preview, access, choices }: Pending): string {
  const forms = access ? "yes|no|session|always" : choices?.join("|") ?? "TEXT";
  const lines = [access ? `Allow ${summary}?` : summary, preview && clip(preview, PREVIEW_CHARS)].filter(Boolean);
  const body = lines.join("\n").replace(/^/gm, "  │ ");
  return `${id}  session ${session}, since ${localTime(new Date(at))}\n${body}\n  lambkin answer ${id} ${forms}`;
}
