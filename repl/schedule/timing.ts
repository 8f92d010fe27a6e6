import { Cron } from "croner";
import { LambkinError, messageOf } from "../../memory/errors.ts";
import type { Job, Run } from "./jobs.ts";

/**
 * When a job is next due: at its first time after its last run ended. If that is past, it is due now, and once,
 * however many times were missed.
 */
export function dueAt({ cron, zone, added }: Pick<Job, "cron" | "zone" | "added">, last?: Run): Date {
  const refuse = (why: string) =>
    new LambkinError(
      "usage",
      `"${cron}" ${why}. Write minute, hour, day, month and weekday in quotes: "0 9 * * MON-FRI".`,
    );
  // The library would take a date, for a single run.
  if (cron.includes(":")) throw refuse("is not a cron expression");
  const after = new Date(last?.ended ?? last?.started ?? added);
  let next;
  try {
    next = new Cron(cron, { timezone: zone, sloppyRanges: true }).nextRun(after);
  } catch (error) {
    throw refuse(`is not a cron expression (${messageOf(error).replace(/^Cron\w+: |\.$/g, "")})`);
  }
  if (!next) throw refuse("names no time to come");
  return next;
}
