/** One run of one job, from its lock to its record. A run goes on with unfinished work before it starts any anew. */
import type { RuntimeOptions } from "../../core/options.ts";
import { type ResumeOptions, resumptionOf } from "../../core/resume.ts";
import type { Result } from "../../core/runtime.ts";
import { failureOf, LambkinError } from "../../memory/errors.ts";
import type { Store } from "../../memory/store.ts";
import { clip } from "../../memory/text.ts";
import { effectsOf } from "../../memory/transcript/steps.ts";
import { advise } from "../host/advise.ts";
import { goalEnding } from "./goal.ts";
import {
  dropSessions,
  goalOf,
  type Job,
  keepRun,
  lastRun,
  lockJob,
  readJob,
  type Run,
  sessionOf,
  writeJson,
} from "./jobs.ts";
import { releaseKeys } from "./once.ts";
import { enter, openJob } from "./open_job.ts";
import { answerFrom, decide, sentBy } from "./sent.ts";
import { changeState, commitMarks, decideOnNews, readState, type Scope } from "./state.ts";
import { isDue } from "./timing.ts";
import {
  answered,
  finishedResult,
  hasCheckpoint,
  readTranscript,
  readWork,
  type Transcript,
  withRefusal,
} from "./work.ts";

export interface Runner {
  store: Store;
  /** The home, and the model for a job that names none. */
  options: Pick<RuntimeOptions, "home" | "model">;
  signal: AbortSignal;
  /** Hears of every run once it is on record, also of one that was found cut short. It must not throw. */
  onEnd?(name: string, job: Job, run: Run): Promise<void>;
}

export interface RunOptions extends ResumeOptions {
  /** Whether or not it is due. */
  now?: boolean;
  /** It is only to go on with the unfinished work in this session. */
  session?: string;
}

/** How many of a job's transcripts are kept beside the last. Results and effects are all kept. */
const EARLIER_SESSIONS = 9;
const LOG_CHARS = 20_000;

/** Gives "busy" if it is running elsewhere, and nothing if it is not due or is waiting for an answer. */
export async function runJob(name: string, runner: Runner, how: RunOptions = {}): Promise<Run | "busy" | undefined> {
  const unlock = await lockJob(runner.store, name);
  if (!unlock) return "busy";
  try {
    return await new JobRun(name, await readJob(runner.store, name), runner, how).run();
  } finally {
    await unlock();
  }
}

const workBegan = (run: Run) => run.resumes ?? run.started;

class JobRun {
  readonly #store: Store;
  readonly #scope: Scope;
  /** The hashes of the calls that failed with no answer. */
  readonly #lost = new Set<string>();

  constructor(readonly name: string, readonly job: Job, readonly runner: Runner, readonly how: RunOptions) {
    this.#store = runner.store;
    this.#scope = { store: runner.store, job: name, doubts: how.retry ? "retry" : how.skip ? "skip" : undefined };
  }

  async run(): Promise<Run | undefined> {
    const { name, job, how } = this;
    let last = await lastRun(this.#store, name);
    const wasKilled = last && !last.result;
    const before = await readTranscript(this.#store, last);
    if (last && wasKilled) last = await this.#record(last, before);
    const unfinished = last?.unfinished ? before.unfinished : undefined;
    // The process that recorded the last run may have died before it settled it.
    if (last && !unfinished) await this.#settle(last, before);

    if (how.session !== undefined) {
      if (!unfinished || how.session !== last!.session) {
        throw new LambkinError("nothing_to_resume", `The job "${name}" has nothing to resume in that session.`);
      }
      // A wrong answer or an open doubt is the user's to correct, and makes no run.
      resumptionOf(before.session!, how);
    } else if (!how.now) {
      const isWanted = wasKilled && unfinished || isDue(job, last);
      if (unfinished?.question || !isWanted) return wasKilled && last!.result!.ok ? last : undefined;
    }
    if (last?.done) throw new LambkinError("goal_done", `The goal "${name}" is done. Remove it, and add another.`);

    const started = new Date().toISOString();
    const session = unfinished ? last!.session! : sessionOf(name, job, started);
    const run: Run = { format: 1, started, session, resumes: unfinished && workBegan(last!) };
    await writeJson(this.#store, name, "last.json", run);
    const outcome = await this.#perform(run, before)
      .catch((error) => ({ result: { ok: false as const, error: failureOf(error, advise) } }));
    const after = await readTranscript(this.#store, run);
    const finished = await this.#record({ ...run, ended: new Date().toISOString(), ...outcome }, after);
    if (!finished.unfinished) await this.#settle(finished, after);
    if (finished.session) await dropSessions(this.#store, name, EARLIER_SESSIONS, session);
    return finished;
  }

  async #perform(run: Run, before: Transcript): Promise<{ result: Result; logs?: string }> {
    const { name, job, how, runner: { signal, options } } = this;
    const { task } = job;
    // A call of `job.unseen` whose result the transcript lacks will be made again, so its marks must go.
    const calls = answered(before.work, "job.unseen").length;
    const state = await readState(this.#scope);
    if (state.doubtful) await decideOnNews(this.#scope);
    const sent = decide(state.sent ?? [], this.#scope.doubts, { resumes: Boolean(run.resumes) });
    if (state.marked || state.sent) {
      await changeState(this.#scope, (state) => ({ ...state, sent, marked: state.marked?.slice(0, calls) }));
    }

    using _ = enter(job.cwd);
    const existing = before.session?.name === run.session ? before.session : undefined;
    const { home, model } = options;
    const runtime = await openJob(job, this.#scope, { home, model, session: run.session!, existing, sent });
    try {
      answerFrom(sent, runtime.capabilities, name, this.#lost);
      // A draft of the last run would be tried without the heap that a goal's code builds on.
      if (goalOf(job) && !run.resumes) await runtime.recall.drafts.removeAfter(run.session!, 0);
      const result = run.resumes
        ? await runtime.resume({ retry: how.retry, skip: how.skip, answer: how.answer, signal })
        : "prompt" in task
        ? await runtime.run(task.prompt, { signal, source: "schedule" })
        : await runtime.call(task.skill, task.args, { signal });
      const work = await readWork(runtime.session, workBegan(run));
      const logs = "prompt" in task ? undefined : work.events.findLast((event) => event.type === "outcome")?.logs;
      return { result: withRefusal(result, work), logs: logs && clip(logs, LOG_CHARS) };
    } finally {
      await runtime.close();
    }
  }

  /** Completes a run's record from its transcript, keeps it, and tells of it. One without a result was killed. */
  async #record(run: Run, transcript: Transcript): Promise<Run> {
    const { name, job } = this;
    const { session, work, unfinished } = transcript;
    const all = effectsOf(work.events);
    const effects = all.filter(({ at }) => at >= Date.parse(run.started));
    // Work that has only read is better done afresh.
    const goesOn = unfinished && Boolean(all.length || unfinished.question || run.resumes);
    const result = run.result ?? resultOfKilled(transcript, goesOn);
    const record: Run = {
      ...run,
      result,
      session: session?.name,
      effects: effects.length ? effects : undefined,
      unfinished: goesOn || undefined,
      question: unfinished?.question,
      unsupported: work.events.findLast((event) => event.type === "stop")?.unsupported,
      ...goalOf(job) && session && !goesOn && goalEnding(name, session, work, result),
    };
    await keepRun(this.#store, name, record);
    await this.runner.onEnd?.(name, job, record);
    return record;
  }

  /** After work that will not go on. What a failed run saw is still news to the next. Doing this twice is harmless. */
  async #settle(run: Run, { session, work }: Transcript): Promise<void> {
    const { result, effects = [] } = run;
    const hadOnlyAsked = run.question && !effects.length && !run.resumes;
    // The user has removed the run's session or worked in it, so nothing says how far the run had come.
    const isUnknown = run.session && !work.events.length && !hadOnlyAsked;
    await releaseKeys(this.#scope, isUnknown ? Infinity : [...effects, ...effectsOf(work.events)].at(-1)?.at ?? 0);
    const { marked, sent, before } = await readState(this.#scope);
    if (before) {
      const stands = result?.ok || hasCheckpoint(work);
      await changeState(this.#scope, ({ before: _, ...state }) => stands ? state : { ...state, values: before });
    }
    if (result?.ok && (marked || sent)) {
      await changeState(this.#scope, ({ sent: _, ...state }) => commitMarks(state));
    } else if (marked && isUnknown) {
      await changeState(this.#scope, ({ marked, ...state }) => ({ ...state, doubtful: marked }));
    } else if (marked) {
      const all = [...sent ?? [], ...session ? await sentBy(work, session.blobs, this.#lost) : []];
      await changeState(this.#scope, ({ marked: _, ...state }) => ({ ...state, sent: all.length ? all : undefined }));
    }
  }
}

function resultOfKilled({ work, unfinished }: Transcript, goesOn: boolean | undefined): Result {
  const finished = finishedResult(work);
  if (finished) return withRefusal(finished, work);
  const question = unfinished?.question;
  if (question) {
    const remedy = { kind: "answer", id: question.id } as const;
    const waiting = new LambkinError("waiting", `Waiting for the user: ${question.summary}`, { remedy });
    return { ok: false, error: failureOf(waiting, advise) };
  }
  const next = goesOn ? "The next run goes on from there." : "The next run starts afresh.";
  return { ok: false, error: { code: "crashed", message: `The run was cut short. ${next}` } };
}
