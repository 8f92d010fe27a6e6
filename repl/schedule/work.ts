/** What a run's transcript says that it did. */
import type { Result } from "../../core/runtime.ts";
import { detailsOf, type Failure } from "../../memory/errors.ts";
import { isRecord } from "../../memory/json.ts";
import type { Store } from "../../memory/store.ts";
import type { Event, EventOf } from "../../memory/transcript/events.ts";
import { transcriptKey } from "../../memory/transcript/format.ts";
import { readLaunch } from "../../memory/transcript/launch.ts";
import { Session } from "../../memory/transcript/session.ts";
import { isEffect, startsStep } from "../../memory/transcript/steps.ts";
import { closeInterrupted, type Unfinished, unfinishedOf } from "../../memory/transcript/unfinished.ts";
import type { Run } from "./jobs.ts";

export interface Work {
  /** The outline of its turn or eval. It is empty if that never began. */
  events: Event[];
  /** Its effects, its calls of `job.*` and the calls that were refused before they ran, in order. */
  calls: { call: EventOf<"call">; result?: EventOf<"return"> }[];
}

export interface Transcript {
  /** Absent if the run left none. */
  session?: Session;
  work: Work;
  unfinished?: Unfinished;
}

const NO_WORK: Work = { events: [], calls: [] };

/** Reads the session of a run that is over, without its lock. */
export async function readTranscript(store: Store, run: Run | undefined): Promise<Transcript> {
  if (!run?.session || !(await store.list(transcriptKey(run.session))).length) return { work: NO_WORK };
  const session = await Session.read(store, run.session);
  // The user may have opened the session since, and done other work in it.
  const launch = await readLaunch(store, run.session);
  if (!isRecord(launch) || !launch.job) return { session, work: NO_WORK };
  closeInterrupted(session);
  return { session, work: await readWork(session, run.resumes ?? run.started), unfinished: unfinishedOf(session) };
}

/** The session's last step, unless that began before `since`, as the step of a goal's earlier run did. */
export async function readWork(session: Session, since: string): Promise<Work> {
  const start = session.path.findLast(startsStep);
  if (!start || start.at < Date.parse(since)) return NO_WORK;
  const calls: Work["calls"] = [];
  const open = new Map<number, Work["calls"][number]>();
  for await (const batch of session.events(start.id - 1)) {
    for (const event of batch) {
      if (event.type === "eval") open.clear();
      if (event.type === "return" && open.has(event.n)) open.get(event.n)!.result = event;
      // A call that was made again after a resume is one call.
      if (event.type !== "call" || open.has(event.n)) continue;
      if (event.risk && !event.name.startsWith("job.") && !isEffect(event)) continue;
      calls.push({ call: event });
      open.set(event.n, calls.at(-1)!);
    }
  }
  return { events: session.since(start.id - 1), calls };
}

/** The successful calls of one function. */
export function answered({ calls }: Work, name: string): Work["calls"] {
  return calls.filter(({ call, result }) => call.name === name && result && !result.error);
}

/** Whether `job.set` followed an effect, and so recorded progress that a failure must not take back. */
export function hasCheckpoint({ calls }: Work): boolean {
  const first = calls.findIndex(({ call }) => isEffect(call));
  return first >= 0 && calls.slice(first).some(({ call }) => call.name === "job.set");
}

/** A model may carry on after a refusal that nobody chose, but the job has not been done. A skill that catches one means to. */
export function withRefusal(result: Result, { calls, events }: Work): Result {
  const isRefusal = (error?: Failure) => /^(not_granted|read_only|no_user)$/.test(error?.code ?? "");
  const refusal = calls.map(({ result }) => result?.error).find(isRefusal);
  if (!result.ok || !refusal || events[0].type !== "prompt") return result;
  const said = typeof result.value === "string" && result.value ? `\nThe run went on, and gave: ${result.value}` : "";
  return { ok: false, error: { code: refusal.code, ...detailsOf(refusal), message: refusal.message + said } };
}

/** The result of work that had ended well when its process died. Of an eval's value only the printed form is left. */
export function finishedResult({ events }: Work): Result | undefined {
  const end = events.findLast(({ type }) => type === (events[0].type === "prompt" ? "stop" : "outcome"));
  if (end?.type === "stop" && end.reason === "answered") return { ok: true, value: end.text };
  if (end?.type !== "outcome" || end.status !== "ok") return undefined;
  return { ok: true, value: /^(undefined|null|\[\])$/.test(end.text) ? undefined : end.text };
}
