import { unlessAborted } from "../commands/files.ts";
import type { Front } from "./front.ts";
import { Shell } from "./shell.ts";

/** The REPL without a terminal: each line of standard input is run as if it were typed. Gives the first failure's status. */
export async function runLines(front: Front, leave: AbortSignal): Promise<number> {
  const shell = new Shell(front), lines = linesOf(Deno.stdin.readable);
  let status = 0, ran = false, named = false, pending = "";
  await shell.enter(front.options.session);
  if (Deno.stdin.isTerminal()) front.say("Type a prompt or a slash command on each line. Ctrl-D ends.");
  for (let ended = false; !ended && !shell.exited;) {
    const { done, value = "" } = await unlessAborted(lines.next(), leave);
    ended = Boolean(done);
    const line = pending + value;
    pending = !ended && await shell.isUnfinished(line) ? line + "\n" : "";
    if (pending || !line.trim()) continue;
    if (!named && !shell.javascript && !shell.slashOf(line)) front.say(await shell.changeModel("")), named = true;
    const last = await shell.execute(line);
    if (leave.aborted) return 130;
    status ||= last;
    ran = true;
  }
  if (!ran) front.say("Standard input held no lines. `lambkin --help` shows the ways to use it.");
  return ran ? status : await front.perform(() => Promise.resolve({}));
}

async function* linesOf(input: ReadableStream<Uint8Array<ArrayBuffer>>): AsyncGenerator<string, undefined> {
  let decoder: TextDecoder | undefined, rest = "";
  for await (const bytes of input) {
    // PowerShell pipes and saves UTF-16.
    decoder ??= new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8");
    const lines = (rest + decoder.decode(bytes, { stream: true })).split(/\r?\n/);
    rest = lines.pop()!;
    yield* lines;
  }
  if (rest) yield rest;
}
