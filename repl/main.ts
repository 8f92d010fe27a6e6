/** The `lambkin` command. */
import { type CommandLine, parseCommandLine, wantsJson } from "./args.ts";
import type { Command } from "./commands/command.ts";
import { isCommand, loadCommand } from "./commands/registry.ts";
import { Front } from "./terminal/front.ts";
import { fail, INTERRUPTED, printResult } from "./terminal/results.ts";
import { stderr, stdout } from "./terminal/screen.ts";
import { settingsOf } from "./terminal/settings.ts";

/** After a signal, whatever has not stopped by then is left to the transcript's recovery. */
const GRACE_MS = 10_000;

async function main(args: string[]): Promise<number> {
  if (args[0] === "--complete") {
    const { completeLine } = await import("./terminal/shell_completion.ts");
    for (const candidate of await completeLine(args[1], args[2] ?? "")) stdout.print(candidate);
    return 0;
  }
  const line = await parseCommandLine(args);
  const json = Boolean(line.flags.json);
  if (line.flags.help || line.flags.version) return await printHelp(line);
  const interactive = !line.name && !line.words.length && !json && Deno.stdin.isTerminal() && stdout.isTerminal;
  const front = new Front(await settingsOf(line), json, interactive ? stdout : stderr);
  front.attachments.push(...line.attachments);
  const leave = watchSignals(front, interactive);
  try {
    if (!interactive) return await dispatch(front, line, leave);
    const { Repl } = await import("./terminal/repl.ts");
    await new Repl(front).run(leave);
    return leave.aborted ? INTERRUPTED : 0;
  } finally {
    await front.close();
  }
}

async function printHelp({ name, flags }: CommandLine): Promise<number> {
  const { commandLineHelp, VERSION } = await import("./terminal/help.ts");
  const text = flags.help ? await commandLineHelp(name) : VERSION;
  if (flags.json) printResult(text);
  else stdout.print(text);
  return 0;
}

/** Each signal stops what is running. The one that this gives fires when Lambkin is to end as well. */
function watchSignals(front: Front, interactive: boolean): AbortSignal {
  const leave = new AbortController();
  const signals: Deno.Signal[] = Deno.build.os === "windows" ? ["SIGINT"] : ["SIGINT", "SIGTERM", "SIGHUP"];
  for (const signal of signals) {
    Deno.addSignalListener(signal, () => {
      const reason = front.interrupt();
      if (interactive && signal === "SIGINT") return;
      leave.abort(reason);
      setTimeout(() => Deno.exit(fail(reason, front.json)), GRACE_MS);
    });
  }
  return leave.signal;
}

async function dispatch(front: Front, line: CommandLine, leave: AbortSignal): Promise<number> {
  const { name, words } = line;
  if (!name && !words.length) return await (await import("./terminal/lines.ts")).runLines(front, leave);
  const run: Command["run"] = async (invocation) => {
    if (isCommand(name)) return await (await loadCommand(name)).run(invocation);
    return await (await import("./terminal/turn.ts")).runPrompt(front, invocation);
  };
  if (!line.options.notify || name === "schedule") return await front.perform(run, line);
  const { runAndNotify } = await import("./notify/single_run.ts");
  return await front.perform((invocation) => runAndNotify(run, invocation), line);
}

Deno.exit(await main(Deno.args).catch((error) => fail(error, wantsJson(Deno.args))));
