import { Cron } from "croner";
import { LambkinError, messageOf } from "../../memory/errors.ts";
import type { Job, Run } from "./jobs.ts";

/** A time that lies further ahead than this was read from a clock that was wrong. */
const SKEW_MS = 5 * 60_000;

/**
 * When a job is next due: at its first time after its last run ended. If that is past, it is due now, and once,
 * however many times were missed. A goal that has spent its tokens waits for the next day.
 */
export function dueAt({ cron, zone, added }: Pick<Job, "cron" | "zone" | "added">, last?: Run, now = Date.now()): Date {
  const refuse = (why: string) =>
    new LambkinError(
      "usage",
      `"${cron}" ${why}. Write minute, hour, day, month and weekday in quotes: "0 9 * * MON-FRI".`,
    );
  // The library would take a date, for a single run.
  if (cron.includes(":")) throw refuse("is not a cron expression");
  const times = [last?.ended ?? last?.started, added].map((time) => Date.parse(String(time)));
  let after = new Date(times.find((time) => time <= now + SKEW_MS) ?? 0);
  let next;
  try {
    if (last?.result?.ok === false && last.result.error.code === "daily_tokens") {
      after = new Date(new Cron("@daily", { timezone: zone }).nextRun(after)!.getTime() - 1000);
    }
    next = new Cron(cron, { timezone: zone, sloppyRanges: true }).nextRun(after);
  } catch (error) {
    throw refuse(`is not a cron expression (${messageOf(error).replace(/^Cron\w+: |\.$/g, "")})`);
  }
  if (!next) throw refuse("names no time to come");
  return next;
}

export const isDue = (job: Job, last: Run | undefined): boolean => !last?.done && dueAt(job, last) <= new Date();
