/** One run of one job: alone, in its own folder, with its own grants and nobody to ask. */
import type { RuntimeOptions } from "../../core/options.ts";
import { type Result, Runtime } from "../../core/runtime.ts";
import { clip } from "../../core/text.ts";
import { failureOf, LambkinError } from "../../memory/errors.ts";
import { removeSession } from "../../memory/log.ts";
import type { Store } from "../../memory/store.ts";
import { listSessions } from "../../memory/transcript.ts";
import { denoPlatform } from "../platform.ts";
import { jobCapabilities, type Keeper, readState } from "./job_state.ts";
import { folderOf, type Job, keepRun, lastRun, readJob, type Run, writeJson } from "./jobs.ts";
import { dueAt } from "./timing.ts";

export interface Runner {
  store: Store;
  /** The home, and the model for a job that names none. */
  options: Pick<RuntimeOptions, "home" | "model">;
  signal: AbortSignal;
}

/** The transcripts of a job's prompts that are kept. Results are all kept. */
const SESSIONS = 10;
const CUT_SHORT = {
  code: "crashed",
  message: "The run was cut short. Part of it may have happened; it was not repeated.",
};

export const lockJob = (store: Store, name: string) => store.lock(`schedule ${name}`);

/** Without `now`, only if it is due. Gives "busy" if it is running elsewhere. */
export async function runJob(name: string, runner: Runner, { now = false } = {}): Promise<Run | "busy" | undefined> {
  const { store } = runner, unlock = await lockJob(store, name);
  if (!unlock) return "busy";
  try {
    const job = await readJob(store, name), last = await lastRun(store, name);
    if (last && !last.result) await keepRun(store, name, { ...last, result: { ok: false, error: CUT_SHORT } });
    if (!now && dueAt(job, last) > new Date()) return undefined;

    const started = new Date().toISOString();
    const session = "prompt" in job.task ? `schedule-${name}-${started.replace(/\D/g, "")}` : undefined;
    const run: Run = { format: 1, started, session };
    await writeJson(store, name, "last.json", run);
    const outcome = await perform(name, job, session, runner).catch((error) => ({
      result: { ok: false, error: failureOf(error) },
    }));
    await keepRun(store, name, Object.assign(run, { ended: new Date().toISOString() }, outcome));
    if (session) await dropSessions(store, name, SESSIONS);
    return run;
  } finally {
    await unlock();
  }
}

export async function dropSessions(store: Store, job: string, kept: number): Promise<void> {
  const names = (await listSessions(store)).map(({ name }) => name).filter((name) =>
    /^schedule-(.*)-\d{17}$/.exec(name)?.[1] === job
  );
  // One that somebody has open stays until the next time.
  for (const name of names.sort().reverse().slice(kept)) await removeSession(store, name).catch(() => {});
}

async function perform(
  name: string,
  job: Job,
  session: string | undefined,
  runner: Runner,
): Promise<{ result: Result; logs?: string }> {
  const { task, grants, limits, readOnly, mcpConfig, model = runner.options.model } = job, { store, signal } = runner;
  const before = await readState(store, `${folderOf(name)}/state.json`);
  let state = before;
  const keeper: Keeper = {
    read: () => Promise.resolve(state),
    change: (edit) => Promise.try(() => void (state = edit(state))),
  };

  using _ = enter(job.cwd);
  const options: RuntimeOptions = {
    ...{ home: runner.options.home, model, grants, limits, readOnly, mcpConfig, secrets: secretsOf(job) },
    ...{ session, throwaway: !session, fixedGrants: true, warm: true },
  };
  const platform = denoPlatform(options, { stdin: false });
  const capabilities = [...platform.capabilities, ...jobCapabilities(keeper, "signature")];
  const runtime = await Runtime.open({ ...platform, capabilities }, options);
  try {
    const result = "prompt" in task
      ? await runtime.run(task.prompt, { signal, source: "schedule" })
      : await runtime.call(task.skill, task.args, { signal });
    // What a failed run saw is still news to the next.
    if (result.ok && state !== before) await writeJson(store, name, "state.json", { format: 1, ...state });
    const logs = session ? undefined : runtime.session.path.findLast((event) => event.type === "outcome")?.logs;
    return { result, logs: logs && clip(logs, 20_000) };
  } finally {
    await runtime.close();
  }
}

function enter(folder: string): Disposable {
  const before = Deno.cwd();
  try {
    Deno.chdir(folder);
  } catch {
    throw new LambkinError(
      "not_found",
      `The job's folder ${folder} is gone. Remove the job, and add it again elsewhere.`,
    );
  }
  return { [Symbol.dispose]: () => Deno.chdir(before) };
}

function secretsOf({ secrets }: Job): RuntimeOptions["secrets"] {
  return Object.fromEntries(
    Object.entries(secrets).map(([name, hosts]) => {
      const value = Deno.env.get(name);
      if (value) return [name, { value, hosts }];
      throw new LambkinError(
        "no_secret",
        `The job needs ${name} in its environment. Export it, or add the job again without --secret after \`lambkin secret add\`.`,
      );
    }),
  );
}
