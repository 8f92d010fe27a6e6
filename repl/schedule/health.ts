/** Notices jobs that nothing is running. */
import { messageOf } from "../../memory/errors.ts";
import type { Store } from "../../memory/store.ts";
import { count, oneLine } from "../../memory/text.ts";
import { localTime } from "../terminal/text.ts";
import { jobNames, lastRun, lockJob, readJob } from "./jobs.ts";
import { newsOf } from "./news.ts";
import { dueAt } from "./timing.ts";

interface Finding {
  status: "ok" | "note" | "failed";
  text: string;
}

export const HOW_TO_RUN = "Jobs run after `lambkin schedule install`, or while `lambkin schedule run` does.";

/** Its time of change is when something last looked for due jobs. */
const LOOKED = "cache/schedule-looked";
const NOTE_EVERY_MS = 50_000;
const LATE_MS = 5 * 60_000;

async function sinceLookMs(store: Store): Promise<number> {
  const [file] = await store.list(LOOKED);
  return Math.abs(Date.now() - (file?.modifiedMs ?? 0));
}

export async function noteLook(store: Store): Promise<void> {
  if (await sinceLookMs(store) > NOTE_EVERY_MS) await store.write(LOOKED, "").catch(() => {});
}

export const isWatched = async (store: Store): Promise<boolean> => await sinceLookMs(store) < LATE_MS;

/** For `doctor`. Gives nothing if there are no jobs. */
export async function checkJobs(store: Store): Promise<Finding | undefined> {
  const names = await jobNames(store);
  if (!names.length) return undefined;
  const findings: Finding[] = [];
  let isRunning = await isWatched(store);
  let isNeeded = false;
  let isLate = false;
  for (const name of names) {
    try {
      const [job, last] = [await readJob(store, name), await lastRun(store, name)];
      if (last?.done) continue;
      isNeeded = true;
      // A runner that is busy with a long job does not look at the others meanwhile.
      const unlock = last && !last.result ? await lockJob(store, name) : async () => {};
      isRunning ||= !unlock;
      await unlock?.();
      const due = dueAt(job, last);
      const news = last && newsOf(last);
      if (news?.kind === "question" || news?.kind === "failure") {
        const said = news.kind === "failure" ? "failed" : "waits";
        findings.push({ status: "note", text: `${name} ${said}: ${oneLine(news.text, 200)}` });
      }
      if (unlock && news?.kind !== "question" && Date.now() - due.getTime() > LATE_MS) {
        isLate = true;
        findings.push({ status: "note", text: `${name} has been due since ${localTime(due)}.` });
      }
    } catch (error) {
      findings.push({ status: "failed", text: messageOf(error) });
    }
  }
  const jobs = count(names.length, "job");
  findings.unshift(
    isRunning || !isNeeded
      ? { status: "ok", text: `${jobs}, ${isNeeded ? "being run" : "done"}.` }
      : { status: isLate ? "failed" : "note", text: `${jobs}, which nothing is running. ${HOW_TO_RUN}` },
  );
  const status = (["failed", "note", "ok"] as const).find((status) => findings.some((one) => one.status === status))!;
  return { status, text: findings.map(({ text }) => text).join("\n") };
}
