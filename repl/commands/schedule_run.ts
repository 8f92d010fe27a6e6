/** `schedule run`, and what `resume` and `answer` do for a job's session. */
import { LambkinError, messageOf, unwrap } from "../../memory/errors.ts";
import { count } from "../../memory/text.ts";
import { queueRun } from "../notify/jobs.ts";
import { jobBusy, jobNames } from "../schedule/jobs.ts";
import { newsOf, textOf } from "../schedule/news.ts";
import { type Report, runDue, runForever, sendNotices } from "../schedule/run_due.ts";
import { runJob, type Runner, type RunOptions } from "../schedule/run_job.ts";
import { printJson } from "../terminal/results.ts";
import { stderr, stdout } from "../terminal/screen.ts";
import { localTime, safe } from "../terminal/text.ts";
import { type Invocation, misuse, type Output } from "./command.ts";

function runnerOf({ options, platform: { store }, signal }: Invocation, say: Invocation["say"]): Runner {
  if (options.readOnly) {
    throw misuse("A job keeps the settings that it was added with. Give --read-only to `schedule add`.");
  }
  const onEnd: Runner["onEnd"] = (name, job, run) =>
    queueRun(store, name, job, run).catch((error) => say(messageOf(error)));
  return { store, options, signal, onEnd };
}

/** A watcher meets the same trouble each second, and tells of it once. */
function sayingOnce({ say }: Invocation): Invocation["say"] {
  let last: string | undefined;
  return (text) => {
    if (text !== last) say(text);
    last = text;
  };
}

export async function runNow(name: string, how: RunOptions, invocation: Invocation): Promise<Output> {
  const say = sayingOnce(invocation);
  const run = await runJob(name, runnerOf(invocation, say), { ...how, now: true });
  await sendNotices(invocation.platform.store, say);
  if (run === "busy") throw jobBusy(name);
  const { result, logs, unsupported, proposal } = run!;
  for (const remark of [unsupported, proposal]) if (remark) say(remark);
  return { value: unwrap(result!) ?? logs };
}

export async function run(name: string | undefined, invocation: Invocation): Promise<Output> {
  const { flags: { due, retry, skip, json }, platform: { store }, signal } = invocation;
  const say = sayingOnce(invocation);
  if (name ? due : retry || skip) throw misuse("--due goes without a job's name, and --retry or --skip with one.");
  if (retry && skip) throw misuse("An effect is either retried or skipped, not both.");
  if (name) return await runNow(name, { retry: Boolean(retry), skip: Boolean(skip) }, invocation);
  if (!due) say(`Watching ${count((await jobNames(store)).length, "job")}. Ctrl-C stops.`);
  const reports: Report[] = [];
  for await (const report of (due ? runDue : runForever)(runnerOf(invocation, say), say)) {
    if (json) printJson({ type: "run", ...report });
    else tell(report);
    if (due) reports.push(report);
  }
  signal.throwIfAborted();
  const failed = reports.filter(hasFailed).map(({ job }) => job);
  if (!failed.length) return { value: reports, text: "" };
  throw new LambkinError("job_failed", `${count(failed.length, "job")} failed: ${failed.join(", ")}.`);
}

function hasFailed(report: Report): boolean {
  return "problem" in report || "started" in report && newsOf(report).kind === "failure";
}

function tell(report: Report): void {
  const line = (text: string) => safe(`${localTime(new Date())} ${report.job}: ${text}`);
  if ("busy" in report) return stderr.print(line("is still running, so it was not started again"));
  const text = "problem" in report ? report.problem.message : textOf(report);
  if (text) (hasFailed(report) ? stderr : stdout).print(line(text));
}
