import { startsStep } from "../../memory/transcript/steps.ts";
import { oneLine } from "../../memory/text.ts";
import { countSteps } from "../../memory/transcript/history.ts";
import { removeSession, Session, streamOutline } from "../../memory/transcript/session.ts";
import type { Store } from "../../memory/store.ts";
import { listSessions } from "../../memory/transcript/format.ts";
import { stepText, transcriptText } from "../terminal/format.ts";
import { stdout } from "../terminal/screen.ts";
import { tableText } from "../terminal/table.ts";
import { localTime, safe, size, unstyled } from "../terminal/text.ts";
import { requireSaving, requireSession } from "./checks.ts";
import { type Command, misuse, type Output, withVerb } from "./command.ts";

export const command: Command = {
  usage: [
    ["sessions [list]", "list the sessions, newest first"],
    ["sessions show [NAME]", "print one in full"],
    ["sessions rm NAME…", "delete them, with their blobs, images, search entries and history"],
  ],
  async run({ words, options, platform: { store } }) {
    const [verb, ...names] = withVerb(words);
    if (verb === "list" && !names.length) return await list(store);
    if (verb === "show" && names.length < 2) {
      const name = names[0] ?? options.session ?? "main";
      await requireSession(store, name);
      const events = await Array.fromAsync(streamOutline(store, name));
      const columns = stdout.isTerminal ? stdout.size.columns : Infinity;
      return { value: events, text: unstyled(transcriptText(events, { columns, rows: Infinity })) };
    }
    if (verb !== "rm" || !names.length) throw misuse("sessions takes list, show [NAME] or rm NAME.");
    requireSaving(options, "sessions rm");
    for (const name of names) await requireSession(store, name);
    for (const name of new Set(names)) await removeSession(store, name);
    return { value: { removed: names }, text: `Deleted ${names.join(", ")}.` };
  },
};

async function list(store: Store): Promise<Output> {
  const value = [];
  for (const { name, bytes, modifiedMs } of await listSessions(store)) {
    // One damaged transcript must not hide the others.
    const session = await Session.read(store, name).catch(() => undefined);
    const last = session ? oneLine(stepText(session.path.findLast(startsStep)), 60) : "(unreadable)";
    value.push({
      name,
      steps: session ? await countSteps(session) : null,
      bytes,
      modified: new Date(modifiedMs),
      last,
    });
  }
  if (!value.length) return { value, text: "There are no sessions yet." };
  const rows = value.map(({ name, steps, bytes, modified, last }) => {
    const minute = localTime(modified).replace(/:\d\d$/, "");
    return [name, String(steps ?? ""), size(bytes), minute, safe(last)];
  });
  // A name that is cut could not be typed back.
  const header = ["session", "steps", "size", "changed", "last"];
  const uncut = ["session", "changed"];
  return { value, text: unstyled(tableText(header, rows, stdout.size.columns - 1, { uncut })) };
}
