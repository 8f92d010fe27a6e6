/** Runs one eval for real: calls go out to the world, and results come back one at a time, each logged first. */
import { type Failure, failureOf, LambkinError, messageOf } from "../../memory/errors.ts";
import { createQueue } from "../../memory/queue.ts";
import { describeLimit } from "../limits.ts";
import type { Runtime } from "../runtime.ts";
import { clip } from "../text.ts";
import { Countdown } from "./countdown.ts";
import { type Delivery, hostCall } from "./host_call.ts";
import type { Instance } from "./instance.ts";
import type { Fatal, Request, Response } from "./protocol.ts";

/** More calls than this wait their turn, so that mapping `fetch` over a long list runs out of no sockets. */
const CALLS_AT_ONCE = 64;
const LOG_CHARS = 4000;

export type Failed = Failure & { effect?: boolean };
export type Run =
  & { logs: string; notes: string[]; ms: number; failures: Failed[] }
  & ({ last: Response; aborted?: undefined } | { aborted: Failure });

export async function runLive(runtime: Runtime, instance: Instance, start: Request, cancel: AbortSignal): Promise<Run> {
  const { session, limits } = runtime;
  const abort = new AbortController(), { signal } = abort;
  const ready: Delivery[] = [], logs: string[] = [], failures: Failed[] = [];
  const notes = new Set<string>(), routineNotes = new Set<string>();
  const timers = new Map<number, ReturnType<typeof setTimeout>>();
  const inFlight = new Map<number, AbortController>();
  const running = createQueue(CALLS_AT_ONCE);
  let wake = () => {}, ms = 0;

  function stop(reason: unknown): void {
    abort.abort(reason);
    for (const call of inFlight.values()) call.abort(signal.reason);
    instance.kill();
    wake();
  }
  const cancelled = () => stop(new LambkinError("cancelled", "Stopped by the user."));
  const waiting = new Countdown(
    limits.waitSeconds * 1000,
    () => stop(new LambkinError("wait_limit", `Stopped at ${describeLimit("waitSeconds", limits.waitSeconds)}.`)),
  );
  const arrive = (delivery: Delivery) => void (ready.push(delivery), wake());
  const context = {
    runtime,
    note: (text: string, options?: { routine: boolean }) => void (options?.routine ? routineNotes : notes).add(text),
    waitForUser: <T>(answer: Promise<T>) => (waiting.hold(), answer.finally(() => waiting.release())),
  };

  function dispatch({ calls = [], timers: armed = [], cleared = [] }: Response): void {
    for (const call of calls) {
      const own = new AbortController();
      inFlight.set(call.n, own);
      running(async () => signal.aborted || arrive(await hostCall(call, { ...context, signal: own.signal }, signal)))
        .catch(stop).finally(() => inFlight.delete(call.n));
    }
    for (const { n, ms } of armed) {
      timers.set(
        n,
        setTimeout(() => arrive({ entry: { type: "tick", n }, answer: "" }), ms),
      );
    }
    for (const n of cleared) {
      inFlight.get(n)?.abort(new LambkinError("aborted", "The call was aborted."));
      clearTimeout(timers.get(n));
      timers.delete(n);
    }
  }

  async function next(): Promise<Request> {
    while (true) {
      signal.throwIfAborted();
      const delivery = ready.shift();
      if (!delivery) {
        waiting.release();
        await new Promise<void>((resolve) => wake = resolve);
        waiting.hold();
        continue;
      }
      const { entry, answer, effect } = delivery;
      if (entry.type === "tick" && !timers.delete(entry.n)) continue;
      if (entry.type === "return" && entry.error && entry.error.code !== "aborted") {
        failures.push({ ...entry.error, effect });
      }
      session.add(entry);
      if (effect) await session.log.flush();
      return { op: "deliver", n: entry.n, json: answer };
    }
  }

  const summary = () => ({
    logs: clip(logs.join("\n"), LOG_CHARS),
    notes: [...first(routineNotes, 5), ...first(notes, 20)],
    ms,
    failures,
  });
  cancel.addEventListener("abort", cancelled);
  try {
    if (cancel.aborted) cancelled();
    for (let request = start;; request = await next()) {
      const began = performance.now();
      const response = await instance.send({ ...request, budgetMs: limits.timeoutSeconds * 1000 - ms })
        .catch((error): Response => ({ fatal: { cause: "crash", detail: messageOf(error) } }));
      ms += response.ms ?? performance.now() - began;
      for (const line of response.logs ?? []) logs.push(line.text), session.emit(line);
      signal.throwIfAborted();
      if (response.fatal || ms > limits.timeoutSeconds * 1000 && !response.ending) {
        throw fatalError(response.fatal ?? { cause: "time" }, runtime);
      }
      if (response.ending) return { ...summary(), last: response };
      dispatch(response);
    }
  } catch (error) {
    const finished = ready.filter(({ effect }) => effect);
    stop(error);
    await instance.kill();
    // These effects are known to have happened, though the guest never heard.
    for (const { entry } of finished) session.add(entry);
    return { ...summary(), aborted: failureOf(signal.reason) };
  } finally {
    cancel.removeEventListener("abort", cancelled);
    for (const timer of timers.values()) clearTimeout(timer);
  }
}

function first(notes: Set<string>, most: number): string[] {
  return [...notes].slice(0, most).concat(notes.size > most ? `And ${notes.size - most} more like these.` : []);
}

function fatalError({ cause, detail }: Fatal, { limits }: Runtime): LambkinError {
  if (cause === "time") {
    return new LambkinError("timeout", `Stopped at ${describeLimit("timeoutSeconds", limits.timeoutSeconds)}.`);
  }
  if (cause === "memory") {
    return new LambkinError("out_of_memory", `Stopped at ${describeLimit("heapMb", limits.heapMb)}.`);
  }
  const deep = /call stack/i.test(detail ?? "") ? " Something is nested too deeply." : "";
  return new LambkinError("crashed", `The sandbox crashed: ${detail}.${deep}`);
}
