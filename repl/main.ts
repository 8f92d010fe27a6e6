/** The `lambkin` command. */
import { parseCommandLine, wantsJson } from "./args.ts";
import { runPrompt } from "./commands/prompt.ts";
import { isCommand, loadCommand } from "./commands/registry.ts";
import { fail, Front } from "./terminal/front.ts";
import { settingsOf } from "./terminal/settings.ts";

async function main(args: string[]): Promise<number> {
  const line = await parseCommandLine(args);
  const front = new Front(await settingsOf(line), Boolean(line.flags.json));
  for (const signal of ["SIGINT", "SIGTERM"] as const) Deno.addSignalListener(signal, () => front.interrupt());
  try {
    return await front.perform(isCommand(line.name) ? (await loadCommand(line.name)).run : runPrompt, line);
  } finally {
    await front.close();
  }
}

Deno.exit(await main(Deno.args).catch((error) => fail(error, wantsJson(Deno.args))));
