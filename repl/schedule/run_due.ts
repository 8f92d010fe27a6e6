/** Runs what is due, one job after another: once, or for as long as it is left running. */
import { setTimeout as sleep } from "node:timers/promises";
import { type Failure, failureOf, messageOf } from "../../memory/errors.ts";
import type { Store } from "../../memory/store.ts";
import { queueProblem } from "../notify/jobs.ts";
import { deliver } from "../notify/outbox.ts";
import { noteLook } from "./health.ts";
import { type Job, jobNames, lastRun, readJob, type Run } from "./jobs.ts";
import { runJob, type Runner } from "./run_job.ts";
import { isDue } from "./timing.ts";
import { readTranscript } from "./work.ts";

/** A job that could not be run at all has a `problem`. */
export type Report = { job: string } & (Run | { busy: true } | { problem: Failure });

type Say = (text: string) => void;

const LOOK_MS = 1000;

/** `say` hears of notices that could not be sent. */
export async function* runDue(runner: Runner, say: Say): AsyncGenerator<Report> {
  const { store, signal } = runner;
  await noteLook(store);
  for (const job of await jobNames(store)) {
    signal.throwIfAborted();
    let settings: Job | undefined;
    try {
      settings = await readJob(store, job);
      // Looking without the lock leaves it free for those who change the job.
      const last = await lastRun(store, job);
      // The process that recorded the last run may have died before it queued the notice.
      if (last?.result) await runner.onEnd?.(job, settings, last);
      const isCutShort = last && !last.result;
      if (!isCutShort && !isDue(settings, last)) continue;
      if (last?.question && (await readTranscript(store, last)).unfinished?.question) continue;
      const run = await runJob(job, runner);
      // A run that is under way is news only once it holds up the next.
      if (run === "busy" && isDue(settings, last)) yield { job, busy: true };
      if (run && run !== "busy") yield { job, ...run };
    } catch (error) {
      const problem = failureOf(error);
      if (settings) await queueProblem(store, job, settings, problem).catch((error) => say(messageOf(error)));
      yield { job, problem };
    }
    await sendNotices(store, say);
  }
  await sendNotices(store, say);
}

/** Notices go once a job's lock is free, so that an answer to one can be taken at once. */
export function sendNotices(store: Store, say: Say): Promise<void> {
  return deliver(store, say).catch((error) => say(messageOf(error)));
}

/** It looks at the store and the clock afresh each second, and so follows new jobs and a machine that has slept. */
export async function* runForever(runner: Runner, say: Say): AsyncGenerator<Report> {
  // A problem that stays is told once.
  let told = new Set<string>();
  while (true) {
    const standing = new Set<string>();
    for await (const report of runDue(runner, say)) {
      const text = JSON.stringify(report);
      if (!told.has(text)) yield report;
      standing.add(text);
    }
    told = standing;
    await sleep(LOOK_MS, undefined, { signal: runner.signal });
  }
}
