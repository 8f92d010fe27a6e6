/** The `lambkin` command. */
import { type CommandLine, parseCommandLine, wantsJson } from "./args.ts";
import { isCommand, loadCommand } from "./commands/registry.ts";
import { fail, Front } from "./terminal/front.ts";
import { stderr, stdout } from "./terminal/screen.ts";
import { settingsOf } from "./terminal/settings.ts";

/** After a signal, whatever has not stopped by then is left to the transcript's recovery. */
const GRACE_MS = 10_000;

async function main(args: string[]): Promise<number> {
  const line = await parseCommandLine(args), json = Boolean(line.flags.json);
  if (line.flags.help || line.flags.version) {
    const { commandLineHelp, VERSION } = await import("./terminal/help.ts");
    const text = line.flags.help ? await commandLineHelp(line.name) : VERSION;
    stdout.print(json ? JSON.stringify({ type: "result", ok: true, value: text }) : text);
    return 0;
  }
  const interactive = !line.name && !line.words.length && !json && Deno.stdin.isTerminal() && stdout.isTerminal;
  const front = new Front(await settingsOf(line), json, interactive ? stdout : stderr);
  const leave = new AbortController();
  const signals: Deno.Signal[] = Deno.build.os === "windows" ? ["SIGINT"] : ["SIGINT", "SIGTERM", "SIGHUP"];
  for (const signal of signals) {
    Deno.addSignalListener(signal, () => {
      const reason = front.interrupt();
      if (interactive && signal === "SIGINT") return;
      leave.abort(reason);
      setTimeout(() => Deno.exit(fail(reason, json)), GRACE_MS);
    });
  }
  try {
    if (!interactive) return await dispatch(front, line, leave.signal);
    await new (await import("./terminal/repl.ts")).Repl(front).run(leave.signal);
    return leave.signal.aborted ? 130 : 0;
  } finally {
    await front.close();
  }
}

async function dispatch(front: Front, line: CommandLine, leave: AbortSignal): Promise<number> {
  const { name, words } = line;
  if (!name && !words.length) return await (await import("./terminal/lines.ts")).runLines(front, leave);
  return await front.perform(async (invocation) => {
    if (isCommand(name)) return await (await loadCommand(name)).run(invocation);
    return await (await import("./terminal/turn.ts")).runPrompt(front, invocation);
  }, line);
}

Deno.exit(await main(Deno.args).catch((error) => fail(error, wantsJson(Deno.args))));
