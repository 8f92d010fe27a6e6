/** What a job keeps from one run to the next. Every change is durable at once. */
import { LambkinError } from "../../memory/errors.ts";
import { isRecord } from "../../memory/json.ts";
import { badFile, changeJson, readJson } from "../../memory/json_file.ts";
import type { Store } from "../../memory/store.ts";

export interface JobState {
  values: Record<string, unknown>;
  /** The values as they were when the current run began, if it has set any. */
  before?: Record<string, unknown>;
  /** Fingerprints of what `job.unseen` was given, the most recent last. */
  seen: string[];
  /** Those of each call of `job.unseen` in the current run. They join `seen` if it succeeds. */
  marked?: string[][];
  /** The eval that marked last, and where its calls start among those. */
  marking?: { evalId: string; from: number };
  /** The marks of a run whose transcript was lost, until the user says whether it had acted on them. */
  doubtful?: string[][];
  /** What runs that failed have already done about their news. */
  sent?: Sent[];
}

export interface Sent {
  name: string;
  /** The fingerprint of the call's arguments. */
  hash: string;
  summary: string;
  body?: string;
  /** Its result, as it crossed into the sandbox. */
  json?: string;
  /** It may or may not have happened. */
  unknown?: boolean;
}

/** Whose state the `job.*` functions use. */
export interface Scope {
  store: Store;
  /** Outside a schedule there is one state for the home, so trying a skill out takes no news from its job. */
  job?: string;
  /** What the user has decided about work that may or may not have happened. */
  doubts?: "retry" | "skip";
}

export const SEEN_ITEMS = 100_000;

const keyOf = ({ job }: Scope) => job === undefined ? "schedules/unscheduled.json" : `schedules/${job}/state.json`;

function stateIn(scope: Scope, file: Record<string, unknown> = {}): JobState {
  const { values = {}, seen = [], marked = [], sent = [] } = file;
  if (isRecord(values) && [seen, marked, sent].every(Array.isArray)) return { ...file, values, seen } as JobState;
  throw badFile(scope.store, keyOf(scope), "does not hold a job's state");
}

export async function readState(scope: Scope): Promise<JobState> {
  return stateIn(scope, await readJson(scope.store, keyOf(scope)));
}

export function changeState(scope: Scope, edit: (state: JobState) => JobState): Promise<void> {
  return changeJson(scope.store, keyOf(scope), (file) => ({ format: 1, ...edit(stateIn(scope, file)) }));
}

/** Takes all that is marked as seen. */
export function commitMarks({ marked = [], marking: _, ...state }: JobState): JobState {
  const latestFirst = new Set([...state.seen, ...marked.flat()].reverse());
  return { ...state, seen: [...latestFirst].slice(0, SEEN_ITEMS).reverse() };
}

/** Applies the user's decision about `doubtful` news, and throws if there is none. */
export async function decideOnNews(scope: Scope): Promise<void> {
  if (!scope.doubts) {
    const what = "A run was cut short and its session has changed since, so it may or may not have acted on its news.";
    throw new LambkinError("outcome_unknown", what, {
      remedy: { kind: "commandLine", text: adviceOnDoubt(scope.job!) },
    });
  }
  await changeState(
    scope,
    ({ doubtful, ...state }) => scope.doubts === "skip" ? commitMarks({ ...state, marked: doubtful }) : state,
  );
}

/** Says how the user decides about work that may or may not have happened. */
export const adviceOnDoubt = (job: string): string =>
  `Check, then run \`lambkin schedule run ${job}\` with --retry (do it again) or --skip (take it as done).`;
