/** One eval, from its text to its durable outcome. */
import { failureOf, LambkinError } from "../memory/errors.ts";
import { fingerprint } from "../memory/hash.ts";
import type { EvalEntry, EventOf, OutcomeEntry } from "./events.ts";
import { runHook } from "./hooks.ts";
import { describeLimit, MB } from "./limits.ts";
import type { Runtime } from "./runtime.ts";
import type { Source } from "./sandbox/explain.ts";
import type { Instance } from "./sandbox/instance.ts";
import { type Run, runLive } from "./sandbox/live.ts";
import type { Ending } from "./sandbox/protocol.ts";
import { abortedOutcome, lastRecord } from "./sandbox/records.ts";
import { clip, count } from "./text.ts";

export interface EvalOptions {
  signal: AbortSignal;
  /** The model's tool call that this answers. */
  callId?: string;
  /** Whether the whole value is wanted, as JSON text. */
  json?: boolean;
}

export interface Evaluated {
  outcome: EventOf<"outcome">;
  json?: string;
}

/** What replaying an eval costs beyond compiling and computing it. */
const ROUND_TRIP_MS = 0.2;

let place: Intl.ResolvedDateTimeFormatOptions | undefined;

/** Whatever the code does ends in an outcome. This rejects only when the log or the sandbox cannot work at all. */
export function evaluate(runtime: Runtime, code: string, { signal, callId, json }: EvalOptions): Promise<Evaluated> {
  const { session, limits: { timeoutSeconds, waitSeconds, heapMb, logMb, maxCalls, sourceMb } } = runtime;
  // The first use of Intl is slow, and is best made while the isolate is still starting.
  const { timeZone, locale } = place ??= new Intl.DateTimeFormat().resolvedOptions();
  return runtime.sandbox.use(async (instance) => {
    const entry: EvalEntry = {
      type: "eval",
      code: runtime.secrets.scrub(code),
      callId,
      json,
      seed: [...crypto.getRandomValues(new Int32Array(4))],
      zone: timeZone,
      locale,
      limits: { timeoutSeconds, waitSeconds, heapMb, logMb, maxCalls },
    };
    let refusal: unknown;
    try {
      if (code.length > sourceMb * MB) {
        entry.code = clip(entry.code, 200);
        throw new LambkinError("limit", `Past ${describeLimit("sourceMb", sourceMb)}. Read data from a file instead.`);
      }
      await runHook(runtime.options.hooks, "beforeEval", { code: entry.code }, signal);
      Object.assign(entry, await runtime.recall.prepare(entry.code));
    } catch (error) {
      refusal = error;
    }
    const { outcome, json: value } = await attempt(runtime, instance, session.add(entry), { signal, refusal })
      .catch(async (error) => {
        // Whatever went wrong, the heap must not keep what the log does not account for.
        await instance.kill();
        const { code, message } = failureOf(error);
        return {
          outcome: abortedOutcome(lastRecord(session.path)!, code, message.replace(/\.?$/, ".")),
          json: undefined,
        };
      });
    return { outcome: await session.save(outcome), json: value };
  }, signal);
}

async function attempt(
  runtime: Runtime,
  instance: Instance,
  event: EventOf<"eval">,
  { signal, refusal }: { signal: AbortSignal; refusal: unknown },
): Promise<{ outcome: OutcomeEntry; json?: string }> {
  const { compile, explain } = await import("./sandbox/compile.ts");
  const began = performance.now();
  let request;
  try {
    if (refusal) throw refusal;
    request = await compile(event);
  } catch (error) {
    const { code, message } = failureOf(error);
    return { outcome: { type: "outcome", status: "threw", code, text: message, ms: 0 } };
  }
  const compileMs = performance.now() - began;
  const run = await runLive(runtime, instance, request, signal);
  const { logs } = run, ms = Math.round(run.ms);
  if (run.aborted) {
    const { code, message } = run.aborted;
    return {
      outcome: { ...abortedOutcome(lastRecord(runtime.session.path)!, code, message), ms, logs: logs || undefined },
    };
  }

  const { reads, json, heapBytes } = run.last, ending = run.last.ending!, { ok } = ending;
  const sourceOf = async (id: number): Promise<Source | undefined> => {
    const found = runtime.session.path.findLast((event) => event.id === id);
    return found?.type === "eval" ? { ...found, scripts: (await compile(found)).start } : undefined;
  };
  const text = ok ? ending.text : await explain(ending, event.id, sourceOf);
  await runHook(runtime.options.hooks, "afterEval", { code: event.code, ok, text, logs }, signal);
  runtime.sandbox.spent(compileMs + run.ms + ROUND_TRIP_MS, heapBytes);
  const notes = notesOf(run, ending, text, event.code + (event.skills ?? []).map(({ source }) => source));
  return {
    json,
    outcome: {
      type: "outcome",
      status: ok ? "ok" : "threw",
      code: ok ? undefined : ending.code ?? "threw",
      text,
      logs: logs || undefined,
      notes: notes.length ? notes : undefined,
      ms,
      digest: fingerprint(ending.sample),
      traces: ending.traces,
      ...reads,
    },
  };
}

function notesOf({ notes, failures, logs }: Run, ending: Ending, text: string, source: string): string[] {
  const { shadowed = [], shapes = [], cancelledTimers, unfinished } = ending;
  // The rejection of a promise that nobody awaits vanishes in the guest, so failed calls are reported from here.
  // But where the code catches, a read that fails is how it finds out that a file is not there yet.
  const catches = /\bcatch\b|allSettled/.test(source);
  const serious = failures.filter(({ code, effect }) =>
    !catches || effect || /^(not_granted|denied|read_only)$/.test(code)
  );
  const unseen = [...new Set(serious.map(({ message }) => message))]
    .filter((message) => !(text + logs).includes(message.slice(0, 30)));
  return [
    ...notes,
    ...shapes,
    ...unseen.slice(0, 3).map((message) => `A host call failed: ${clip(message, 300)}`),
    ...shadowed.map((name) =>
      `\`${name}\` now hides the built-in, which is still there as ${name === "host" ? "$lambkin" : "host"}.${name}.`
    ),
    ...unfinished ? [`${count(unfinished, "async call")} had no \`await\`, and did not finish.`] : [],
    ...cancelledTimers ? [`${count(cancelledTimers, "timer")} still pending at the end, and cancelled.`] : [],
  ];
}
