/** Which runs of a job become notices. */
import { Secrets } from "../../core/grants/secrets.ts";
import type { Failure } from "../../memory/errors.ts";
import { fingerprint } from "../../memory/hash.ts";
import type { Store } from "../../memory/store.ts";
import type { Job, Run } from "../schedule/jobs.ts";
import { newsOf } from "../schedule/news.ts";
import { enqueue, type Notices, openNotices, titleOf, type Told } from "./outbox.ts";
import { dropTargets } from "./targets.ts";

const HOUR_MS = 3_600_000;
/** A failure that goes on is told daily, and one that comes and goes at most hourly. */
const MUTED_MS = 24 * HOUR_MS;
const REMEMBERED_RUNS = 5;
const HTTP_ERROR = /^[45]\d\d\W?$/;

function toldOf({ told }: Notices, job: string): Told {
  // The prefix keeps a job's name from being one of an object's own.
  return told[`job ${job}`] ??= { runs: [], muted: {} };
}

/** Two failures are the same if they differ only in times, counts and ids. */
function failureKey({ code, message, what = message }: Failure): string {
  const words = what.split("\n")[0].split(" ");
  return fingerprint([code, ...words.filter((word) => !/\d/.test(word) || HTTP_ERROR.test(word))].join(" "));
}

/** Mutes the key, and says whether it had been muted already. */
function mute(told: Told, key: string): boolean {
  const now = Date.now();
  told.muted = Object.fromEntries(Object.entries(told.muted).filter(([, { at, until }]) => at <= now && now < until));
  if (told.muted[key]) return true;
  told.muted[key] = { at: now, until: now + MUTED_MS };
  return false;
}

/** Queues what a run has to tell. Doing this twice for one run is harmless. */
export async function queueRun(store: Store, name: string, { notify }: Job, run: Run): Promise<void> {
  const { result, started, question } = run;
  const notices = openNotices(store);
  if (!notify?.length || !result || toldOf(await notices.read(), name).runs.includes(started)) return;
  await notices.update((all) => {
    const told = toldOf(all, name);
    if (told.runs.includes(started)) return;
    told.runs = [...told.runs, started].slice(-REMEMBERED_RUNS);
    const { kind, text } = newsOf(run);
    const asked = kind === "question" ? question : undefined;
    if (result.ok) { for (const muted of Object.values(told.muted)) muted.until = muted.at + HOUR_MS; }
    else if (mute(told, asked?.id ?? failureKey(result.error))) return;
    if (kind !== "quiet") enqueue(all, { kind, text, title: titleOf(name, kind), question: asked }, notify, name);
  });
}

/** Queues the reason why a job could not be run at all. */
export async function queueProblem(store: Store, name: string, { notify }: Job, problem: Failure): Promise<void> {
  if (!notify?.length) return;
  await openNotices(store).update((all) => {
    if (mute(toldOf(all, name), failureKey(problem))) return;
    enqueue(all, { kind: "failure", title: titleOf(name, "failure"), text: problem.message }, notify, name);
  });
}

/** Deletes a removed job's addresses, and its notices that were never sent. */
export async function forgetJob(store: Store, name: string, { notify }: Job): Promise<void> {
  if (!notify?.length) return;
  await dropTargets(await Secrets.open(store), notify);
  await openNotices(store).update((all) => {
    all.outbox = all.outbox.filter(({ job }) => job !== name);
    delete all.told[`job ${name}`];
  });
}
