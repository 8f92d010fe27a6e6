import type { ResumeOptions } from "../../core/resume.ts";
import { LambkinError, unwrap } from "../../memory/errors.ts";
import { readLaunch } from "../../memory/transcript/launch.ts";
import { listUnfinished, unfinishedOf } from "../../memory/transcript/unfinished.ts";
import { requireSaving } from "./checks.ts";
import { type Command, type Invocation, misuse, type Output } from "./command.ts";
import { type Launch, relaunch } from "./launch.ts";
import { resultOutput } from "./result.ts";

export const command: Command = {
  usage: [
    ["resume", "go on with the eval, turn or run that was cut off"],
    ["resume --retry", "make a call that is in doubt again"],
    ["resume --skip", "take it as done"],
  ],
  flags: { retry: "boolean", skip: "boolean" },
  fits: (words) => !words.length,
  async run(invocation) {
    const { words, flags, options, platform: { store } } = invocation;
    if (words.length) throw misuse("resume takes no arguments. Name a session with --session.");
    const session = options.session ?? "main";
    return await resumeSession(session, { retry: Boolean(flags.retry), skip: Boolean(flags.skip) }, invocation).catch(
      async (error) => {
        if (!(error instanceof LambkinError) || error.code !== "nothing_to_resume") throw error;
        const others = (await listUnfinished(store)).map(({ session }) => session).slice(0, 10).join(", ");
        throw others ? new LambkinError(error.code, `${error.message} These have (--session NAME): ${others}`) : error;
      },
    );
  },
};

/** Resumes a session as it was launched, and gives the result of its work. */
export async function resumeSession(session: string, how: ResumeOptions, invocation: Invocation): Promise<Output> {
  const { options, platform: { store }, runtime: inRepl, open, signal } = invocation;
  // Effects that are made with nothing saved would be made again by the next resume.
  requireSaving(options, "resume");
  const launch = await readLaunch(store, session) as Launch | undefined;
  if (inRepl && (inRepl.session.name !== session || launch && (launch.cwd !== Deno.cwd() || launch.job))) {
    const command = how.answer ? `answer ${how.answer.id} …` : `resume --session "${session}"`;
    throw misuse(`That work was started elsewhere. Go on with it outside the REPL: lambkin ${command}`);
  }
  if (launch?.job) return await (await import("./schedule_run.ts")).runNow(launch.job, { ...how, session }, invocation);
  const runtime = inRepl ?? await open({ ...launch && relaunch(launch, invocation), session });
  const isTurn = unfinishedOf(runtime.session)?.start.type === "prompt";
  const result = await runtime.resume({ ...how, signal });
  if (!isTurn) return resultOutput(runtime, result);
  const answer = String(unwrap(result));
  return { value: answer, text: answer };
}
