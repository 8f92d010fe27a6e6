/** `--notify` on a prompt, `eval`, `run`, `resume` or `answer`. */
import { Secrets } from "../../core/grants/secrets.ts";
import { failureOf, messageOf, type Result } from "../../memory/errors.ts";
import { oneLine } from "../../memory/text.ts";
import { listPending } from "../../memory/transcript/unfinished.ts";
import { requireSaving } from "../commands/checks.ts";
import type { Command, Invocation, Output } from "../commands/command.ts";
import { advise } from "../host/advise.ts";
import type { Run } from "../schedule/jobs.ts";
import { newsOf } from "../schedule/news.ts";
import { deliver, enqueue, openNotices, titleOf } from "./outbox.ts";
import { type Address, keepTargets, readAddresses } from "./targets.ts";

/** The user was there to see these. */
const UNTOLD = ["usage", "cancelled"];

/** Runs the command, and tells how it ended. A notice that fails does not change the command's own result. */
export async function runAndNotify(run: Command["run"], invocation: Invocation): Promise<Output> {
  const { options, platform: { store }, say, signal } = invocation;
  requireSaving(options, "--notify");
  const addresses = await readAddresses(store, options.notify);
  const seen: Pick<Run, "logs" | "unsupported"> = {};
  const open: Invocation["open"] = async (overrides) => {
    const runtime = await invocation.open(overrides);
    runtime.session.subscribe((event) => {
      if (event.type === "outcome" && !runtime.turn) seen.logs = event.logs;
      if (event.type === "stop") seen.unsupported = event.unsupported;
    });
    return runtime;
  };
  const tell = (result: Result) =>
    notify({ format: 1, started: "", result, ...seen }, addresses, invocation)
      .catch((error) => say(`No notice was sent. ${messageOf(error)}`));
  const output = await run({ ...invocation, open }).catch(async (error) => {
    const failure = failureOf(error, advise);
    if (!signal.aborted && !UNTOLD.includes(failure.code)) await tell({ ok: false, error: failure });
    throw error;
  });
  await tell({ ok: true, value: output.value });
  return output;
}

async function notify(run: Run, addresses: Address[], invocation: Invocation): Promise<void> {
  const { words, options, platform: { store }, say } = invocation;
  const remedy = run.result!.ok ? undefined : run.result!.error.remedy;
  const question = remedy?.kind === "answer"
    ? (await listPending(store)).find(({ id }) => id === remedy.id)
    : undefined;
  const { kind, text } = newsOf({ ...run, question });
  if (kind !== "quiet") {
    const secrets = await Secrets.open(store, options.secrets);
    const targets = await keepTargets(secrets, addresses);
    const subject = words.length ? `Lambkin (${oneLine(secrets.scrub(words.join(" ")), 60)})` : "Lambkin";
    const notice = { kind, text: secrets.scrub(text), title: titleOf(subject, kind), question };
    await openNotices(store).update((all) => enqueue(all, notice, targets));
  }
  await deliver(store, say);
}
