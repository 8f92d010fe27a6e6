import { unlessAborted } from "../../core/abort.ts";
import { linesOf } from "../../memory/store.ts";
import { modelText } from "./format.ts";
import type { Front } from "./front.ts";
import { INTERRUPTED, printResult } from "./results.ts";
import { Shell } from "./shell.ts";

/** The REPL without a terminal: each line of standard input is run as if it were typed. Gives the first failure's status. */
export async function runLines(front: Front, leave: AbortSignal): Promise<number> {
  const shell = new Shell(front);
  const entries = entriesOf(Deno.stdin.readable, shell);
  await shell.enter();
  if (Deno.stdin.isTerminal()) front.say("Type a prompt or a slash command on each line. Ctrl-D ends.");
  let status: number | undefined;
  let announced = false;
  while (!shell.exited) {
    const { value: line } = await unlessAborted(entries.next(), leave);
    if (line === undefined) break;
    if (!announced && shell.isPrompt(line)) {
      front.say(modelText(shell.runtime));
      announced = true;
    }
    const last = await shell.execute(line);
    if (leave.aborted) return INTERRUPTED;
    status ||= last;
  }
  if (status !== undefined) return status;
  front.say("Standard input held no lines. `lambkin --help` shows the ways to use it.");
  if (front.json) printResult();
  return 0;
}

/** The lines that are not blank. JavaScript goes on until it is finished. */
async function* entriesOf(input: AsyncIterable<Uint8Array>, shell: Shell): AsyncGenerator<string, undefined> {
  let unfinished = "";
  for await (const { lines } of linesOf(input)) {
    for (const line of lines) {
      const entry = unfinished + line.replace(/\r$/, "");
      unfinished = await shell.isUnfinished(entry) ? entry + "\n" : "";
      if (!unfinished && entry.trim()) yield entry;
    }
  }
  if (unfinished) yield unfinished;
}
