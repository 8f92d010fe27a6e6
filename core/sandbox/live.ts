/** Runs one eval for real: calls go out to the world, and results come back one at a time, each logged first. */
import type { Evaluation } from "../capability.ts";
import { type Failure, LambkinError, messageOf } from "../../memory/errors.ts";
import { createQueue } from "../../memory/queue.ts";
import { limitError, type LimitName, type Limits } from "../limits.ts";
import type { Runtime } from "../runtime.ts";
import { Countdown } from "./countdown.ts";
import { type Delivery, hostCall } from "./host_call.ts";
import type { Instance } from "./instance.ts";
import type { Ending, Fatal, GuestCall, Request, Response } from "./protocol.ts";

/** More calls than this wait their turn, so that mapping `fetch` over a long list runs out of no sockets. */
const CALLS_AT_ONCE = 64;

export class LiveEval {
  readonly logs: string[] = [];
  /** What its host calls remarked, and how they failed. */
  readonly notes = new Set<string>();
  readonly userNotes = new Set<string>();
  readonly routineNotes = new Set<string>();
  readonly failures: (Failure & { effect?: boolean })[] = [];
  computeMs = 0;

  readonly #stopped = new AbortController();
  readonly #timers = new Map<number, ReturnType<typeof setTimeout>>();
  readonly #calls = new Map<number, AbortController>();
  readonly #slots = createQueue(CALLS_AT_ONCE);
  /** Results and timer firings that the guest has not been given yet. */
  readonly #arrived: Delivery[] = [];
  readonly #waiting: Countdown;
  #wake = () => {};

  constructor(
    private readonly runtime: Runtime,
    private readonly instance: Instance,
    private readonly evaluation: Evaluation,
  ) {
    const { limits } = runtime;
    this.#waiting = new Countdown(
      limits.waitSeconds * 1000,
      () => this.#stop(stoppedAt("wait_limit", "waitSeconds", limits)),
    );
  }

  /** Gives the response that holds the ending. Rejects if the eval is aborted, and the instance is then dead. */
  async run(start: Request, cancel: AbortSignal): Promise<Response & { ending: Ending }> {
    const cancelled = () => this.#stop(cancel.reason);
    cancel.addEventListener("abort", cancelled);
    try {
      cancel.throwIfAborted();
      for (let request = start;; request = await this.#nextDelivery()) {
        const response = await this.#send(request);
        if (response.ending) return { ...response, ending: response.ending };
        this.#dispatch(response);
      }
    } catch (error) {
      const finished = this.#arrived.filter(({ effect }) => effect);
      this.#stop(error);
      await this.instance.kill();
      // These effects are known to have happened, though the guest never heard.
      for (const { entry } of finished) this.runtime.session.add(entry);
      throw this.#stopped.signal.reason;
    } finally {
      cancel.removeEventListener("abort", cancelled);
      for (const timer of this.#timers.values()) clearTimeout(timer);
    }
  }

  /** Lets the guest compute, within what is left of its time. */
  async #send(request: Request): Promise<Response> {
    const { session, limits } = this.runtime;
    const allowedMs = limits.timeoutSeconds * 1000, began = performance.now();
    const response = await this.instance.send({ ...request, budgetMs: allowedMs - this.computeMs })
      .catch((error): Response => ({ fatal: { cause: "crash", detail: messageOf(error) } }));
    this.computeMs += response.ms ?? performance.now() - began;
    for (const line of response.logs ?? []) {
      this.logs.push(line.text);
      session.emit(line);
    }
    this.#stopped.signal.throwIfAborted();
    if (response.fatal) throw fatalError(response.fatal, limits);
    if (this.computeMs > allowedMs && !response.ending) throw fatalError({ cause: "time" }, limits);
    return response;
  }

  #dispatch({ calls = [], timers = [], cleared = [] }: Response): void {
    for (const call of calls) this.#call(call);
    for (const { n, ms } of timers) {
      const fire = () => this.#arrive({ entry: { type: "tick", n }, json: "" });
      this.#timers.set(n, setTimeout(fire, ms));
    }
    for (const n of cleared) {
      this.#calls.get(n)?.abort(new LambkinError("aborted", "The call was aborted."));
      clearTimeout(this.#timers.get(n));
      this.#timers.delete(n);
    }
  }

  #call(call: GuestCall): void {
    const own = new AbortController(), stopped = this.#stopped.signal;
    this.#calls.set(call.n, own);
    this.#slots(async () => {
      if (stopped.aborted) return;
      const delivery = await hostCall(call, {
        runtime: this.runtime,
        signal: own.signal,
        limits: this.runtime.limits,
        secrets: this.runtime.secrets,
        evaluation: this.evaluation,
        hold: () => Promise.resolve(),
        look: () => Promise.resolve(),
        logChange: () => Promise.resolve(),
        note: (text, options) =>
          (options?.to ? this.userNotes : options?.routine ? this.routineNotes : this.notes).add(text),
        waitForUser: (answer) => this.#waiting.pauseFor(answer),
      }, stopped);
      this.#arrive(delivery);
    }).catch((error) => this.#stop(error)).finally(() => this.#calls.delete(call.n));
  }

  #arrive(delivery: Delivery): void {
    this.#arrived.push(delivery);
    this.#wake();
  }

  async #nextDelivery(): Promise<Request> {
    const { session } = this.runtime;
    while (true) {
      this.#stopped.signal.throwIfAborted();
      if (!this.#arrived.length) {
        await this.#waiting.runFor(new Promise<void>((resolve) => this.#wake = resolve));
        continue;
      }
      const { entry, json, effect } = this.#arrived.shift()!;
      // A timer can be cleared after it has fired and before its turn has come.
      if (entry.type === "tick" && !this.#timers.delete(entry.n)) continue;
      if (entry.type === "return" && entry.error && entry.error.code !== "aborted") {
        this.failures.push({ ...entry.error, effect });
      }
      session.add(entry);
      if (effect) await session.log.flush();
      return { op: "deliver", n: entry.n, json };
    }
  }

  #stop(reason: unknown): void {
    this.#stopped.abort(reason);
    for (const call of this.#calls.values()) call.abort(this.#stopped.signal.reason);
    this.instance.kill();
    this.#wake();
  }
}

function stoppedAt(code: string, limit: LimitName, limits: Limits): LambkinError {
  return limitError(limits, limit, (described) => `Stopped at ${described}.`, code);
}

function fatalError({ cause, detail }: Fatal, limits: Limits): LambkinError {
  if (cause === "time") return stoppedAt("timeout", "timeoutSeconds", limits);
  if (cause === "memory") return stoppedAt("out_of_memory", "heapMb", limits);
  const deep = /call stack/i.test(detail ?? "") ? " Something is nested too deeply." : "";
  return new LambkinError("crashed", `The sandbox crashed: ${detail}.${deep}`);
}
