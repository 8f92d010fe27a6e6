/** One run of one job: alone, in its own folder, with its own grants and nobody to ask. */
import type { RuntimeOptions } from "../../core/options.ts";
import { type Result, Runtime } from "../../core/runtime.ts";
import { clip } from "../../memory/text.ts";
import { failureOf, LambkinError } from "../../memory/errors.ts";
import type { Store } from "../../memory/store.ts";
import { denoPlatform } from "../host/platform.ts";
import { jobCapabilities, type Keeper, readState } from "./job_state.ts";
import {
  dropSessions,
  folderOf,
  type Job,
  keepRun,
  lastRun,
  lockJob,
  readJob,
  type Run,
  sessionOf,
  writeJson,
} from "./jobs.ts";
import { dueAt } from "./timing.ts";

export interface Runner {
  store: Store;
  /** The home, and the model for a job that names none. */
  options: Pick<RuntimeOptions, "home" | "model">;
  signal: AbortSignal;
}

/** The transcripts of a job's prompts that are kept. Results are all kept. */
const SESSIONS = 10;
const LOG_CHARS = 20_000;
const CUT_SHORT = {
  code: "crashed",
  message: "The run was cut short. Part of it may have happened; it was not repeated.",
};

/** Without `now`, only if it is due. Gives "busy" if it is running elsewhere. */
export async function runJob(name: string, runner: Runner, { now = false } = {}): Promise<Run | "busy" | undefined> {
  const { store } = runner, unlock = await lockJob(store, name);
  if (!unlock) return "busy";
  try {
    const job = await readJob(store, name), last = await lastRun(store, name);
    if (last && !last.result) await keepRun(store, name, { ...last, result: { ok: false, error: CUT_SHORT } });
    if (!now && dueAt(job, last) > new Date()) return undefined;

    const started = new Date().toISOString();
    const session = "prompt" in job.task ? sessionOf(name, started) : undefined;
    const run: Run = { format: 1, started, session };
    await writeJson(store, name, "last.json", run);
    const outcome = await perform(name, job, session, runner)
      .catch((error) => ({ result: { ok: false as const, error: failureOf(error) } }));
    const finished: Run = { ...run, ended: new Date().toISOString(), ...outcome };
    await keepRun(store, name, finished);
    if (session) await dropSessions(store, name, SESSIONS);
    return finished;
  } finally {
    await unlock();
  }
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
    read: () => state,
    change(edit) {
      state = edit(state);
    },
  };

  using _ = enter(job.cwd);
  const own = { model, grants, limits, readOnly, mcpConfig, secrets: secretsOf(job) }, { home } = runner.options;
  const options: RuntimeOptions = { ...own, home, session, throwaway: !session, fixedGrants: true, warm: true };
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
    return { result, logs: logs && clip(logs, LOG_CHARS) };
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
