/** One eval, from its text to its durable outcome. */
import { type Failure, failureOf, LambkinError } from "../../memory/errors.ts";
import { fingerprint } from "../../memory/hash.ts";
import { clip } from "../../memory/text.ts";
import type { EvalEntry, OutcomeEntry } from "../../memory/transcript/events.ts";
import { addToRecord, type EvalRecord, fromLastEval, newRecord } from "../../memory/transcript/records.ts";
import { isEffect } from "../../memory/transcript/steps.ts";
import { abortedOutcome, isTemporary } from "../../memory/transcript/unfinished.ts";
import { runHook } from "../hooks.ts";
import { limitError, MB } from "../limits.ts";
import { ReplayMismatch } from "./driver.ts";
import { fullHeapAdvice, heapWarning } from "./heap_use.ts";
import type { CallHost } from "./host_call.ts";
import type { Instance } from "./instance.ts";
import { LiveEval, type LiveOptions } from "./live.ts";
import { decisionOf, Parked } from "./parking.ts";
import type { Region } from "./protocol.ts";
import { logsOf, notesOf } from "./remarks.ts";
import type { Sandbox } from "./sandbox.ts";

/** What an eval needs of its agent. */
export interface EvalHost extends CallHost {
  readonly sandbox: Sandbox;
  readonly platform: CallHost["platform"] & { commandLine?: boolean; region?: Region };
  readonly recall: { prepare(code: string): Promise<Pick<EvalEntry, "skills" | "trace">> };
}

export interface EvalOptions extends LiveOptions {
  /** The model's tool call that this answers. */
  callId?: string;
  /** Whether the whole value is wanted, as JSON text. */
  json?: boolean;
}

export interface Evaluated {
  outcome: OutcomeEntry;
  json?: string;
}

/** What replaying an eval costs beyond compiling and computing it, for its start and for each result. */
const ROUND_TRIP_MS = 0.2;
/** An eval that was stopped after more reads than this, and no effect, is a runaway. Its reads are not kept. */
const RESUMABLE_READS = 2000;

let region: Region | undefined;

/** Whatever the code does ends in an outcome. This rejects only when the log or the sandbox cannot work at all. */
export async function evaluate(host: EvalHost, code: string, options: EvalOptions): Promise<Evaluated> {
  const entry = entryOf(host, code, options);
  const evaluated = await host.sandbox.use(async (instance) => {
    const refusal = await admit(host, entry, options.signal).catch((error) => threw(host, error));
    const record = newRecord(host.session.add(entry));
    return await finish(host, refusal ?? await attempt(host, instance, record, options));
  }, options.signal);
  return await explainFullHeap(host, evaluated);
}

/** Goes on with the session's last eval, whose closing has been taken back. */
export async function resumeEval(host: EvalHost, options: LiveOptions): Promise<Evaluated> {
  const [event] = fromLastEval(host.session.path);
  if (event?.type !== "eval") throw new Error("There is no eval to resume.");
  const record = newRecord(event);
  for await (const batch of host.session.events(event.id)) batch.forEach((later) => addToRecord(record, later));
  // What the user allowed for the session while it was parked holds for the rest of it, in whichever process.
  for (const answer of record.answers) {
    const { access, risk } = answer.question;
    if (access && decisionOf(answer).decision === "session") await host.gate.apply("session", access, risk!);
  }
  const evaluated = await host.sandbox.use(
    async (instance) => finish(host, await attempt(host, instance, record, { resumed: {}, ...options })),
    options.signal,
  );
  return await explainFullHeap(host, evaluated);
}

/** All that replay needs to start the eval in the same way. */
function entryOf({ secrets, limits, platform }: EvalHost, code: string, { callId, json }: EvalOptions): EvalEntry {
  const { timeoutSeconds, waitSeconds, heapMb, logMb, maxCalls } = limits;
  const { timeZone, locale } = platform.region ?? (region ??= new Intl.DateTimeFormat().resolvedOptions());
  return {
    type: "eval",
    code: secrets.scrub(code),
    callId,
    json,
    seed: [...crypto.getRandomValues(new Int32Array(4))],
    zone: timeZone,
    locale,
    limits: { timeoutSeconds, waitSeconds, heapMb, logMb, maxCalls },
    noFlags: !platform.commandLine || undefined,
  };
}

/** Throws if the code may not run. Otherwise adds to its entry the skills that it names and the functions to trace. */
async function admit({ limits, options, recall }: EvalHost, entry: EvalEntry, signal: AbortSignal): Promise<undefined> {
  if (entry.code.length > limits.sourceMb * MB) {
    entry.code = clip(entry.code, 200);
    throw limitError(limits, "sourceMb", (limit) => `Past ${limit}. Read data from a file instead.`);
  }
  await runHook(options.hooks, "beforeEval", { code: entry.code }, signal);
  Object.assign(entry, await recall.prepare(entry.code));
}

async function attempt(
  host: EvalHost,
  instance: Instance,
  record: EvalRecord,
  options: LiveOptions,
): Promise<Evaluated> {
  const { session, sandbox, secrets, options: { hooks } } = host;
  const event = record.eval;
  const live = new LiveEval(host, instance, record, options);
  try {
    const { compile, explain } = await import("./compile/compile.ts");
    const began = performance.now();
    const start = await compile(event).catch((error) => threw(host, error));
    if ("outcome" in start) return start;
    const compileMs = performance.now() - began;

    const { ending, reads, json, heapBytes = 0 } = await live.run(start);
    const { ok } = ending;
    const said = secrets.scrubValue(ok ? { text: ending.text } : await explain(ending, event.id, session));
    const logs = logsOf(live);
    await runHook(hooks, "afterEval", { code: event.code, ok, text: said.text, logs }, options.signal);
    const notes = await notesOf(event, live, ending, { text: said.text, logs });
    notes.push(...await heapWarning(instance, sandbox.heapBytes, heapBytes));
    sandbox.spent(compileMs + live.computeMs + ROUND_TRIP_MS * (1 + live.deliveries), heapBytes);
    const outcome: OutcomeEntry = {
      type: "outcome",
      status: ok ? "ok" : "threw",
      code: ok ? undefined : ending.code ?? "threw",
      ...said,
      ...!ok && causeOf(said.text, live.failures),
      logs: logs || undefined,
      notes: notes.length ? secrets.scrubValue(notes) : undefined,
      userNotes: live.userNotes.size ? [...live.userNotes] : undefined,
      ms: Math.round(live.computeMs),
      digest: fingerprint(ending.sample),
      traces: secrets.scrubValue(ending.traces),
      ...reads,
    };
    return { outcome, json: json && secrets.scrub(json) };
  } catch (error) {
    // Whatever went wrong, the heap must not keep what the log does not account for.
    await instance.kill();
    return { outcome: aborted(host, live, error) };
  }
}

/** The data of the host's failure that the code died of, if it was one. */
function causeOf(text: string, failures: Failure[]): Pick<Failure, "what" | "remedy"> | undefined {
  const failure = failures.findLast(({ message, remedy }) => remedy && text.includes(message));
  return failure && { what: failure.what ?? failure.message, remedy: failure.remedy };
}

function aborted({ session, platform }: EvalHost, live: LiveEval, error: unknown): OutcomeEntry {
  const cause = error instanceof ReplayMismatch
    ? new LambkinError("cannot_resume", `The eval cannot go on, since it does not replay: ${error.message}.`)
    : error;
  const failure = failureOf(cause, platform.advise);
  const { code } = failure;
  const isRunaway = live.deliveries > RESUMABLE_READS && !fromLastEval(session.path).some(isEffect);
  // A model hears that its eval has waited too long, and its turn goes on without that eval.
  const isCutOff = code === "cancelled" || code === "wait_limit" && !live.evaluation.byModel;
  const resumable = isCutOff && !isRunaway || isTemporary(code);
  const outcome = abortedOutcome(session.path, failure);
  return {
    ...outcome,
    ...error instanceof Parked && { text: failure.message, question: error.question },
    resumable: resumable || undefined,
    ms: Math.round(live.computeMs),
    // A hook that refuses an eval withholds its output too.
    logs: code !== "refused" && logsOf(live) || undefined,
  };
}

/** The outcome of code that never started, and so left no mark on the heap. */
function threw({ platform }: EvalHost, error: unknown): Evaluated {
  const { message, ...failure } = failureOf(error, platform.advise);
  return { outcome: { type: "outcome", status: "threw", text: message, ms: 0, ...failure } };
}

/** A full heap is logged only once it has been weighed, for which the sandbox must first be built anew. */
async function finish({ session }: EvalHost, evaluated: Evaluated): Promise<Evaluated> {
  if (evaluated.outcome.code !== "out_of_memory") await session.save(evaluated.outcome);
  return evaluated;
}

async function explainFullHeap({ session, sandbox }: EvalHost, evaluated: Evaluated): Promise<Evaluated> {
  const { outcome } = evaluated;
  if (outcome.code !== "out_of_memory") return evaluated;
  const advice = await sandbox.use(fullHeapAdvice).catch(() => "");
  if (advice) Object.assign(outcome, { text: `${outcome.text} ${advice}`, what: `${outcome.what} ${advice}` });
  await session.save(outcome);
  return evaluated;
}
