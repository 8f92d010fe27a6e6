/** Runs what is due, one job after another: once, or for as long as it is left running. */
import { setTimeout as sleep } from "node:timers/promises";
import { type Failure, failureOf } from "../../memory/errors.ts";
import { noteLook } from "./health.ts";
import { jobNames, lastRun, readJob, type Run } from "./jobs.ts";
import { runJob, type Runner } from "./run_job.ts";
import { isDue } from "./timing.ts";
import { readTranscript } from "./work.ts";

/** A job that could not be run at all has a `problem`. */
export type Report = { job: string } & (Run | { busy: true } | { problem: Failure });

const LOOK_MS = 1000;

export async function* runDue(runner: Runner): AsyncGenerator<Report> {
  const { store, signal } = runner;
  await noteLook(store);
  for (const job of await jobNames(store)) {
    signal.throwIfAborted();
    try {
      // Looking without the lock leaves it free for those who change the job.
      const last = await lastRun(store, job);
      const isCutShort = last && !last.result;
      if (!isCutShort && !isDue(await readJob(store, job), last)) continue;
      if (last?.question && (await readTranscript(store, last)).unfinished?.question) continue;
      const run = await runJob(job, runner);
      if (run) yield run === "busy" ? { job, busy: true } : { job, ...run };
    } catch (error) {
      yield { job, problem: failureOf(error) };
    }
  }
}

/** It looks at the store and the clock afresh each second, and so follows new jobs and a machine that has slept. */
export async function* runForever(runner: Runner): AsyncGenerator<Report> {
  // A problem that stays is told once.
  let told = new Set<string>();
  while (true) {
    const standing = new Set<string>();
    for await (const report of runDue(runner)) {
      const text = JSON.stringify(report);
      if (!told.has(text)) yield report;
      standing.add(text);
    }
    told = standing;
    await sleep(LOOK_MS, undefined, { signal: runner.signal });
  }
}
