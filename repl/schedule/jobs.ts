/** Schedules as they are stored: `schedules/NAME/` holds job.json, state.json, last.json and runs.jsonl. */
import { faultOfGrants, type Grants } from "../../core/grants/access.ts";
import { badFile, readJson } from "../../memory/json_file.ts";
import type { Limits } from "../../core/limits.ts";
import type { AgentOptions } from "../../core/options.ts";
import type { Result } from "../../core/runtime.ts";
import { LambkinError } from "../../memory/errors.ts";
import { isRecord, parseJson } from "../../memory/json.ts";
import { removeSession } from "../../memory/transcript/session.ts";
import { readText, type Store } from "../../memory/store.ts";
import { listSessions } from "../../memory/transcript/format.ts";
import type { Effect } from "../../memory/transcript/steps.ts";
import type { Pending } from "../../memory/transcript/unfinished.ts";
import { timeZone } from "../host/time_zone.ts";
import type { Target } from "../notify/targets.ts";
import { onceFolder } from "./once.ts";

export interface Job {
  format: 1;
  cron: string;
  /** The time zone and the folder that it was added in, since system cron runs in others. */
  zone: string;
  cwd: string;
  added: string;
  task: { skill: string; args: unknown[] } | { prompt: string; goal?: Goal };
  grants: Grants;
  limits: Partial<Limits>;
  readOnly?: boolean;
  askLater?: boolean;
  model?: AgentOptions["model"];
  mcpConfig?: AgentOptions["mcpConfig"];
  /** The hosts of each `--secret`, whose value is read from the environment at each run. */
  secrets: Record<string, string[]>;
  /** Where its news goes. */
  notify?: Target[];
}

/** Makes a prompt a standing goal, whose runs share one session. */
export interface Goal {
  dailyTokens: number;
}

/** One that has no `result` is running, or was cut short. */
export interface Run {
  format: 1;
  started: string;
  ended?: string;
  result?: Result;
  logs?: string;
  /** Where its transcript is. A skill has one only if it made an effect or waits. */
  session?: string;
  effects?: Effect[];
  /** It went on with the work of the run that started at this time. */
  resumes?: string;
  /** Its work can go on, and the next run will do that. */
  unfinished?: boolean;
  /** What that work waits for. */
  question?: Pending;
  /** Says which figures of its answer no output held. */
  unsupported?: string;
  /** The goal has been reached, so the job is never due again. */
  done?: boolean;
  /** Tells the user that a skill could replace this goal. */
  proposal?: string;
}

export function folderOf(name: string): string {
  if (/^[\p{L}\p{N}_][\p{L}\p{N}_-]{0,39}$/u.test(name)) return `schedules/${name}`;
  throw new LambkinError(
    "usage",
    `${JSON.stringify(name)} cannot name a job: use up to 40 letters, digits and dashes.`,
  );
}

export async function jobNames(store: Store): Promise<string[]> {
  return (await store.list("schedules")).flatMap(({ key }) => /^schedules\/([^/]+)\/job\.json$/.exec(key)?.[1] ?? [])
    .sort();
}

function noJob(name: string): LambkinError {
  return new LambkinError("not_found", `There is no job "${name}". \`lambkin schedule list\` lists them.`);
}

export async function readJob(store: Store, name: string): Promise<Job> {
  const key = `${folderOf(name)}/job.json`;
  const job = await readJson(store, key);
  if (!job) throw noJob(name);
  // A job that was added under a TZ with no name may have none.
  if (!job.zone || job.zone === "Etc/Unknown") job.zone = timeZone();
  const { cron, zone, cwd, added, task, grants, limits, secrets, notify = [] } = job;
  const hasTask = isRecord(task) &&
    (typeof task.prompt === "string" || typeof task.skill === "string" && Array.isArray(task.args));
  const sound = [cron, zone, cwd, added].every((field) => typeof field === "string") &&
    Date.parse(String(added)) >= 0 &&
    hasTask && !faultOfGrants(grants) && isRecord(limits) && isRecord(secrets) &&
    Array.isArray(notify) && notify.every(isRecord);
  if (sound) return job as unknown as Job;
  throw badFile(store, key, "does not describe a job");
}

/** Held while a job runs or is changed. */
export const lockJob = (store: Store, name: string) => store.lock(`schedule ${name}`);

export function jobBusy(name: string): LambkinError {
  return new LambkinError("job_busy", `The job "${name}" is running. Try again when it has ended.`);
}

async function changeJob(store: Store, name: string, change: () => Promise<void>): Promise<void> {
  const unlock = await lockJob(store, name);
  if (!unlock) throw jobBusy(name);
  await change().finally(unlock);
}

export function addJob(store: Store, name: string, job: Job): Promise<void> {
  return changeJob(store, name, async () => {
    if (!(await store.list(`${folderOf(name)}/job.json`)).length) return await writeJson(store, name, "job.json", job);
    throw new LambkinError("name_taken", `There is a job "${name}" already. Remove it first, or choose another name.`);
  });
}

/** One that is damaged can be removed too. */
export function removeJob(store: Store, name: string): Promise<void> {
  return changeJob(store, name, async () => {
    if (!(await store.list(folderOf(name))).length) throw noJob(name);
    await store.remove(folderOf(name));
    await store.remove(onceFolder(name));
    await dropSessions(store, name, 0);
  });
}

export function writeJson(store: Store, name: string, file: string, value: object): Promise<void> {
  return store.write(`${folderOf(name)}/${file}`, JSON.stringify(value, null, 2) + "\n");
}

export async function lastRun(store: Store, name: string): Promise<Run | undefined> {
  const key = `${folderOf(name)}/last.json`;
  const run = await readJson(store, key);
  if (!run || Date.parse(String(run.ended ?? run.started)) >= 0) return run as Run | undefined;
  throw badFile(store, key, "does not describe a run");
}

/** Oldest first. A line that a crash tore is passed over. */
export async function readRuns(store: Store, name: string): Promise<Run[]> {
  const lines = (await readText(store, `${folderOf(name)}/runs.jsonl`) ?? "").split("\n");
  return lines.map(parseJson).filter((run) => isRecord(run) && run.result) as Run[];
}

/** Each line starts with its line break, so that it is whole even after a torn one. */
export async function keepRun(store: Store, name: string, run: Run): Promise<void> {
  await store.append(`${folderOf(name)}/runs.jsonl`, "\n" + JSON.stringify(run));
  await writeJson(store, name, "last.json", run);
}

export const goalOf = ({ task }: Job): Goal | undefined => "prompt" in task ? task.goal : undefined;

/** The session of a run. All the runs of a goal have the same one. */
export function sessionOf(name: string, job: Job, started: string): string {
  return `schedule-${name}-${(goalOf(job) ? job.added : started).replace(/\D/g, "")}`;
}

/** Removes all but the newest `kept` of a job's sessions, and never the one to `spare`. */
export async function dropSessions(store: Store, job: string, kept: number, spare?: string): Promise<void> {
  const names = (await listSessions(store)).map(({ name }) => name)
    .filter((name) => name !== spare && /^schedule-(.*)-\d{17}$/.exec(name)?.[1] === job);
  // One that somebody has open stays until the next time.
  for (const name of names.sort().reverse().slice(kept)) await removeSession(store, name).catch(() => {});
}
