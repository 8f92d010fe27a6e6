/** Goes on with work that a job or a terminal began. It has its own folder and grants, so it gets its own process. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Result } from "../../memory/errors.ts";
import { isRecord, parseJson } from "../../memory/json.ts";
import type { Store } from "../../memory/store.ts";
import { readLaunch } from "../../memory/transcript/launch.ts";
import { spawnProgram } from "../host/child.ts";
import { ownCommand } from "../host/locations.ts";
import { lastRun, readJob } from "../schedule/jobs.ts";

/** The run that asked may still hold its job for a moment. */
const BUSY_ATTEMPTS = 5;
const BUSY_MS = 1000;

export interface Continuation {
  home: string;
  session: string;
  /** Without one, the work is resumed. */
  answer?: { id: string; text: string };
}

/** Gives the result, unless the work is a job that sends its own to the chat. */
export async function goOnElsewhere(store: Store, how: Continuation, signal: AbortSignal): Promise<Result | undefined> {
  const { home, session, answer } = how;
  const launch = await readLaunch(store, session);
  const job = isRecord(launch) && typeof launch.job === "string" ? launch.job : undefined;
  const notifies = job && (await readJob(store, job)).notify?.some(({ kind }) => kind === "telegram");
  const before = notifies ? await lastRun(store, job) : undefined;
  const words = answer ? ["answer", "--", answer.id, answer.text] : ["resume", `--session=${session}`];
  const run = () => runLambkin(["--json", `--home=${home}`, ...words], signal);
  let result = await run();
  for (let attempt = 1; attempt < BUSY_ATTEMPTS && !result.ok && result.error.code === "job_busy"; attempt++) {
    await sleep(BUSY_MS, undefined, { signal });
    result = await run();
  }
  if (!notifies) return result;
  return answer && (await lastRun(store, job))?.started === before?.started ? result : undefined;
}

async function runLambkin(words: string[], signal: AbortSignal): Promise<Result> {
  signal.throwIfAborted();
  const [program, ...args] = ownCommand();
  const child = spawnProgram(program, { args: [...args, ...words], signal }, undefined);
  const { stdout } = await child.output();
  const lines = new TextDecoder().decode(stdout).trimEnd();
  const last = parseJson(lines.slice(lines.lastIndexOf("\n") + 1));
  if (!isRecord(last) || last.type !== "result") {
    return { ok: false, error: { code: "crashed", message: "The work was cut short. `lambkin resume` goes on." } };
  }
  return last as unknown as Result;
}
