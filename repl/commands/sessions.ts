import { checkEvent } from "../../core/session/check_event.ts";
import type { Event } from "../../core/events.ts";
import { startsStep } from "../../core/session/history.ts";
import type { RuntimeOptions } from "../../core/options.ts";
import type { Runtime } from "../../core/runtime.ts";
import { oneLine } from "../../core/text.ts";
import { LambkinError } from "../../memory/errors.ts";
import { removeSession } from "../../memory/log.ts";
import type { Store } from "../../memory/store.ts";
import { listSessions, livePath, readLog, transcriptKey } from "../../memory/transcript.ts";
import { transcriptText } from "../terminal/format.ts";
import { stdout } from "../terminal/screen.ts";
import { tableText } from "../terminal/table.ts";
import { safe, size, unstyled } from "../terminal/text.ts";
import type { Command, Invocation, Output } from "./command.ts";

export const command: Command = {
  usage: [
    ["sessions [list]", "list the sessions, newest first"],
    ["sessions show [NAME]", "print one in full"],
    ["sessions rm NAME…", "delete them, with their blobs, images, search entries and history"],
  ],
  async run({ words: [verb = "list", ...names], options, platform: { store } }) {
    if (verb === "list" && !names.length) return await list(store);
    if (verb === "show" && names.length < 2) {
      const name = names[0] ?? options.session ?? "main";
      await requireSession(store, name);
      const events = await pathOf(store, name), columns = stdout.isTerminal ? stdout.size.columns : Infinity;
      return { value: events, text: unstyled(transcriptText(events, { columns, rows: Infinity })) };
    }
    if (verb !== "rm" || !names.length) throw new LambkinError("usage", "sessions takes list, show [NAME] or rm NAME.");
    requireSaving(options, "sessions rm");
    for (const name of names) await requireSession(store, name);
    for (const name of new Set(names)) await removeSession(store, name);
    return { value: { removed: names }, text: `Deleted ${names.join(", ")}.` };
  },
};

const pathOf = async (store: Store, name: string) => livePath(await readLog<Event>(store, name, checkEvent));

async function list(store: Store): Promise<Output> {
  const value = [];
  for (const { name, bytes, modifiedMs } of await listSessions(store)) {
    // One damaged transcript must not hide the others.
    const starts = (await pathOf(store, name).catch(() => undefined))?.filter(startsStep), last = starts?.at(-1);
    const words = last?.type === "prompt"
      ? last.text
      : last?.type === "eval"
      ? last.code
      : starts
      ? ""
      : "(unreadable)";
    value.push({
      name,
      steps: starts?.length ?? null,
      bytes,
      modified: new Date(modifiedMs),
      last: oneLine(words, 60),
    });
  }
  if (!value.length) return { value, text: "There are no sessions yet." };
  // A name that is cut could not be typed back, so names stand outside the table.
  const names = ["session", "", ...value.map(({ name }) => name)],
    width = Math.max(...names.map(({ length }) => length));
  const rows = value.map(({ steps, bytes, modified, last }) => [
    String(steps ?? ""),
    size(bytes),
    modified.toLocaleString("sv").slice(0, 16),
    safe(last),
  ]);
  const lines = unstyled(
    tableText(["steps", "size", "changed", "last"], rows, Math.max(50, stdout.size.columns - width - 3)),
  );
  const text = lines.split("\n").map((line, i) => `${names[i].padEnd(width, i === 1 ? "─" : " ")}  ${line}`).join("\n");
  return { value, text };
}

/** A mistyped name must not pass for an empty session. */
export async function requireSession(store: Store, name: string): Promise<void> {
  if ((await store.list(transcriptKey(name))).length) return;
  throw new LambkinError("not_found", `There is no session "${name}". \`lambkin sessions\` lists them.`);
}

export function requireSaving({ save }: RuntimeOptions, what: string): void {
  if (save === false) throw new LambkinError("usage", `${what} changes the home, which --no-save forbids.`);
}

/** Opens the session without its lock, so that it can be read while it is in use. */
export async function openToRead({ open, platform }: Invocation): Promise<Runtime> {
  const runtime = await open({ save: false }), { name, path } = runtime.session;
  if (!path.length) await requireSession(platform.store, name);
  return runtime;
}
