/** One eval, from its text to its durable outcome. */
import { failureOf, LambkinError } from "../../memory/errors.ts";
import { fingerprint } from "../../memory/hash.ts";
import type { EvalEntry, EventOf, OutcomeEntry } from "../../memory/transcript/events.ts";
import { runHook } from "../hooks.ts";
import { describeLimit, MB } from "../limits.ts";
import type { Runtime } from "../runtime.ts";
import type { Instance } from "./instance.ts";
import { LiveEval } from "./live.ts";
import { abortedOutcome, lastRecord } from "../../memory/transcript/records.ts";
import { logsOf, notesOf } from "./remarks.ts";
import { clip } from "../../memory/text.ts";

export interface EvalOptions {
  signal: AbortSignal;
  /** The model's tool call that this answers. */
  callId?: string;
  /** Whether the whole value is wanted, as JSON text. */
  json?: boolean;
}

interface Evaluated {
  outcome: OutcomeEntry;
  json?: string;
}

/** What replaying an eval costs beyond compiling and computing it. */
const ROUND_TRIP_MS = 0.2;

let place: Intl.ResolvedDateTimeFormatOptions | undefined;

/** Whatever the code does ends in an outcome. This rejects only when the log or the sandbox cannot work at all. */
export function evaluate(runtime: Runtime, code: string, options: EvalOptions): Promise<Evaluated> {
  const { session, sandbox } = runtime, { signal } = options;
  const entry = entryOf(runtime, code, options);
  return sandbox.use(async (instance) => {
    const refusal = await admit(runtime, entry, signal).catch(threw);
    const event = session.add(entry);
    const evaluated = refusal ?? await attempt(runtime, instance, event, signal);
    await session.save(evaluated.outcome);
    return evaluated;
  }, signal);
}

/** All that replay needs to start the eval in the same way. */
function entryOf({ secrets, limits }: Runtime, code: string, { callId, json }: EvalOptions): EvalEntry {
  const { timeoutSeconds, waitSeconds, heapMb, logMb, maxCalls } = limits;
  // The first use of Intl is slow, and is best made while the isolate is still starting.
  const { timeZone, locale } = place ??= new Intl.DateTimeFormat().resolvedOptions();
  return {
    type: "eval",
    code: secrets.scrub(code),
    callId,
    json,
    seed: [...crypto.getRandomValues(new Int32Array(4))],
    zone: timeZone,
    locale,
    limits: { timeoutSeconds, waitSeconds, heapMb, logMb, maxCalls },
  };
}

/** Throws if the code may not run. Otherwise adds to its entry the skills that it names and the functions to trace. */
async function admit({ limits, options, recall }: Runtime, entry: EvalEntry, signal: AbortSignal): Promise<undefined> {
  if (entry.code.length > limits.sourceMb * MB) {
    entry.code = clip(entry.code, 200);
    const limit = describeLimit("sourceMb", limits.sourceMb);
    throw new LambkinError("limit", `Past ${limit}. Read data from a file instead.`);
  }
  await runHook(options.hooks, "beforeEval", { code: entry.code }, signal);
  Object.assign(entry, await recall.prepare(entry.code));
}

async function attempt(
  runtime: Runtime,
  instance: Instance,
  event: EventOf<"eval">,
  signal: AbortSignal,
): Promise<Evaluated> {
  const { session, sandbox, options: { hooks } } = runtime;
  const live = new LiveEval(runtime, instance, { id: event.seed.join(), byModel: event.callId !== undefined });
  try {
    const { compile, explain } = await import("./compile/compile.ts");
    const began = performance.now();
    const start = await compile(event).catch(threw);
    if ("outcome" in start) return start;
    const compileMs = performance.now() - began;

    const { ending, reads, json, heapBytes } = await live.run(start, signal), { ok } = ending;
    const text = ok ? ending.text : await explain(ending, event.id, session.path), logs = logsOf(live);
    await runHook(hooks, "afterEval", { code: event.code, ok, text, logs }, signal);
    sandbox.spent(compileMs + live.computeMs + ROUND_TRIP_MS, heapBytes);
    const notes = notesOf(event, live, ending, { text, logs });
    const outcome: OutcomeEntry = {
      type: "outcome",
      status: ok ? "ok" : "threw",
      code: ok ? undefined : ending.code ?? "threw",
      text,
      logs: logs || undefined,
      notes: notes.length ? notes : undefined,
      userNotes: live.userNotes.size ? [...live.userNotes] : undefined,
      ms: Math.round(live.computeMs),
      digest: fingerprint(ending.sample),
      traces: ending.traces,
      ...reads,
    };
    return { outcome, json };
  } catch (error) {
    // Whatever went wrong, the heap must not keep what the log does not account for.
    await instance.kill();
    const { code, message } = failureOf(error, runtime.platform.advise);
    const outcome = abortedOutcome(lastRecord(session.path)!, code, message.replace(/\.?$/, "."));
    // A hook that refuses an eval withholds its output too.
    const logs = code === "refused" ? "" : logsOf(live);
    return { outcome: { ...outcome, ms: Math.round(live.computeMs), logs: logs || undefined } };
  }
}

/** The outcome of code that never started, and so left no mark on the heap. */
function threw(error: unknown): Evaluated {
  const { code, message } = failureOf(error);
  return { outcome: { type: "outcome", status: "threw", code, text: message, ms: 0 } };
}
