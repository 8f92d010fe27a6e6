/** The live world of one eval: its calls go out, its timers run, and each result is logged before the guest gets it. */
import { type Failure, LambkinError, messageOf } from "../../memory/errors.ts";
import { createQueue } from "../../memory/queue.ts";
import type { EventOf, Question } from "../../memory/transcript/events.ts";
import type { EvalRecord } from "../../memory/transcript/records.ts";
import { isEffect } from "../../memory/transcript/steps.ts";
import type { Evaluation } from "../capability.ts";
import { limitError, type LimitName, type Limits, MB } from "../limits.ts";
import { ByteBudget } from "./byte_budget.ts";
import { Countdown } from "./countdown.ts";
import { BATCH_CHARS, type Delivery, drive, type Live, type Wait } from "./driver.ts";
import { type Arrival, type CallHost, type CallScope, hostCall, skippedCall } from "./host_call.ts";
import type { Instance } from "./instance.ts";
import { joinQuestions, Parked } from "./parking.ts";
import type { Ending, Fatal, GuestCall, Request, Response } from "./protocol.ts";

/** More calls than this wait their turn, so that mapping `fetch` over a long list runs out of no sockets. */
const CALLS_AT_ONCE = 64;
const HELD_BYTES = 32 * MB;
/** Reads are written in batches: once this many events, or this many characters of results, are not durable yet. */
const BACKLOG = { events: 4000, chars: 4_000_000 };

export interface LiveOptions {
  signal: AbortSignal;
  /** A missing grant or an `ask` parks the eval. */
  askLater?: boolean;
  /** The eval goes on after a stop. Its effects that have no result are made again, unless they are to be skipped. */
  resumed?: { skip?: boolean; parkedAt?: number };
}

export class LiveEval implements Live, CallScope {
  readonly logs: string[] = [];
  /** What its host calls remarked, and how they failed. */
  readonly notes = new Set<string>();
  readonly userNotes = new Set<string>();
  readonly routineNotes = new Set<string>();
  readonly failures: (Failure & { effect?: boolean })[] = [];
  readonly evaluation: Evaluation;
  readonly slots = createQueue(CALLS_AT_ONCE);
  readonly waiting: Countdown;
  readonly askLater: boolean;
  computeMs = 0;
  /** How many results and timer firings it has had. */
  deliveries = 0;

  readonly #bytes = new ByteBudget(HELD_BYTES);
  readonly #stopping = new AbortController();
  readonly #timers = new Map<number, ReturnType<typeof setTimeout>>();
  readonly #calls = new Map<number, AbortController>();
  /** Results and timer firings that the guest has not been given yet. */
  #arrived: Arrival[] = [];
  readonly #questions: Question[] = [];
  #backlogChars = 0;
  /** What a resumed eval prints while its record lasts has been seen already. */
  #isCatchingUp: boolean;
  #wake = () => {};

  constructor(
    readonly host: CallHost,
    private readonly instance: Instance,
    readonly record: EvalRecord,
    private readonly options: LiveOptions,
  ) {
    const { limits } = host;
    this.evaluation = { id: record.eval.seed.join(), byModel: record.eval.callId !== undefined };
    this.askLater = Boolean(options.askLater);
    this.#isCatchingUp = options.resumed !== undefined;
    const expire = () => this.#stop(stoppedAt("wait_limit", "waitSeconds", limits));
    this.waiting = new Countdown(limits.waitSeconds * 1000, expire);
    for (const event of record.deliveries) this.#count(event, isEffect(record.calls.get(event.n) ?? event));
  }

  get stopped(): AbortSignal {
    return this.#stopping.signal;
  }

  /** Gives the response that holds the ending. Rejects if the eval is aborted, and the instance is then dead. */
  async run(start: Request & { op: "start" }): Promise<Response & { ending: Ending }> {
    const { signal } = this.options;
    const { session } = this.host;
    const cancel = () => this.#stop(signal.reason);
    signal.addEventListener("abort", cancel);
    try {
      signal.throwIfAborted();
      return await drive(start, this.record, {
        send: (request) => this.#send(request),
        blobs: session.blobs,
        live: this,
      });
    } catch (error) {
      const finished = this.#arrived.filter(({ effect }) => effect);
      this.#stop(error);
      await this.instance.kill();
      // These effects are known to have happened, though the guest never heard.
      for (const { entry } of finished) session.add(entry);
      throw this.stopped.reason;
    } finally {
      signal.removeEventListener("abort", cancel);
      this.waiting.end();
      for (const timer of this.#timers.values()) clearTimeout(timer);
    }
  }

  async next(started: Wait[], cancelled: number[]): Promise<Delivery[]> {
    for (const wait of started) {
      if ("name" in wait) this.#call(wait);
      else this.#arm(wait);
      if (wait.cancelled) this.#cancel(wait.n);
    }
    for (const n of cancelled) this.#cancel(n);
    this.#isCatchingUp = false;

    while (true) {
      this.stopped.throwIfAborted();
      if (this.#questions.length && !this.#calls.size && !this.#arrived.some(({ entry }) => entry.type === "return")) {
        throw new Parked(joinQuestions(this.#questions));
      }
      if (!this.#arrived.length) await this.waiting.runFor(new Promise<void>((resolve) => this.#wake = resolve));
      const batch = this.#takeBatch();
      if (batch.length) return await this.#log(batch);
    }
  }

  hold(n: number, bytes: number, { forHeap, signal }: { forHeap?: boolean; signal: AbortSignal }): Promise<void> {
    const { limits } = this.host;
    if (forHeap && this.#bytes.announce(n, bytes) > limits.heapMb * MB) {
      const words = (limit: string) => `The results of the calls made together pass ${limit}. Await them one by one.`;
      this.#stop(limitError(limits, "heapMb", words));
    }
    signal.throwIfAborted();
    return this.#bytes.hold(n, bytes, signal);
  }

  /** Lets the guest compute, within what is left of its time. A resumed eval has that time twice: it first catches up. */
  async #send(request: Request): Promise<Response> {
    const { session, limits, secrets } = this.host;
    const allowedMs = limits.timeoutSeconds * (this.options.resumed ? 2000 : 1000);
    const began = performance.now();
    const response = await this.instance.send({ ...request, budgetMs: allowedMs - this.computeMs })
      .catch((error): Response => ({ fatal: { cause: "crash", detail: messageOf(error) } }));
    this.computeMs += response.ms ?? performance.now() - began;
    for (const line of response.logs ?? []) {
      this.logs.push(line.text = secrets.scrub(line.text));
      if (!this.#isCatchingUp) session.emit(line);
    }
    this.stopped.throwIfAborted();
    if (response.fatal) throw fatalError(response.fatal, limits);
    if (response.lost) throw lostError(response.lost);
    if (response.heapBytes! > this.instance.heapMb * MB) throw fatalError({ cause: "memory" }, limits);
    if (response.ending) return response;
    if (this.computeMs > allowedMs) throw fatalError({ cause: "time" }, limits);
    if (response.reads) session.add({ type: "reads", ...response.reads });
    return response;
  }

  /** A timer goes on where it was. The time for which the eval was parked does not count. */
  #arm({ n, ms, at }: { n: number; ms: number; at?: number }): void {
    const { resumed } = this.options;
    const parkedMs = this.record.answers.reduce(
      (sum, { askedAt = 0, waitedMs = 0 }) => at && askedAt >= at ? sum + waitedMs : sum,
      0,
    );
    const passedMs = resumed && at ? Math.max(0, (resumed.parkedAt ?? Date.now()) - at - parkedMs) : 0;
    const fire = () => this.#arrive({ entry: { type: "tick", n }, json: "" });
    this.#timers.set(n, setTimeout(fire, Math.max(0, ms - passedMs)));
  }

  #cancel(n: number): void {
    this.#calls.get(n)?.abort(new LambkinError("aborted", "The call was aborted."));
    clearTimeout(this.#timers.get(n));
    this.#timers.delete(n);
  }

  async #call(call: GuestCall): Promise<void> {
    const own = new AbortController();
    const logged = this.record.calls.get(call.n);
    const isSkipped = this.options.resumed?.skip && logged && isEffect(logged);
    this.#calls.set(call.n, own);
    try {
      const arrival = await (isSkipped ? skippedCall(call, this.host) : hostCall(call, this, own.signal));
      // A call that ends after the stop was aborted, so what it says of itself proves nothing. It stays in doubt.
      if (!this.stopped.aborted) this.#arrived.push(arrival);
    } catch (error) {
      this.#bytes.release(call.n);
      if (error instanceof Parked) this.#questions.push(error.question);
      else this.#stop(error);
    }
    this.#calls.delete(call.n);
    this.#wake();
  }

  #arrive(arrival: Arrival): void {
    this.#arrived.push(arrival);
    this.#wake();
  }

  /** The results that have arrived, or one timer's firing. A timer can be cleared after it has fired. */
  #takeBatch(): Arrival[] {
    const first = this.#arrived[0]?.entry;
    if (first?.type === "tick") return this.#arrived.splice(0, 1).filter(() => this.#timers.delete(first.n));
    let chars = 0;
    const end = this.#arrived.findIndex(({ entry, json }, index) =>
      entry.type === "tick" || (chars += json.length) > BATCH_CHARS && index > 0
    );
    return this.#arrived.splice(0, end < 0 ? Infinity : end);
  }

  async #log(batch: Arrival[]): Promise<Delivery[]> {
    const { session } = this.host;
    let isDue = false;
    for (const { entry, json, effect, durable } of batch) {
      this.#count(session.add(entry, { inline: durable }), effect);
      this.#backlogChars += json.length;
      isDue ||= Boolean(durable);
      this.#bytes.release(entry.n);
    }
    if (isDue || session.log.backlog > BACKLOG.events || this.#backlogChars > BACKLOG.chars) {
      this.#backlogChars = 0;
      await session.flush();
    }
    return batch.map(({ entry, json }) => ({ n: entry.n, json }));
  }

  #count(event: EventOf<"return" | "tick">, effect: boolean | undefined): void {
    this.deliveries++;
    if (event.type === "tick") return;
    event.notes?.forEach((note) => this.notes.add(note));
    event.userNotes?.forEach((note) => this.userNotes.add(note));
    if (event.error && event.error.code !== "aborted") this.failures.push({ ...event.error, effect });
  }

  #stop(reason: unknown): void {
    this.#stopping.abort(reason);
    for (const [n, call] of this.#calls) {
      call.abort(this.stopped.reason);
      this.#bytes.release(n);
    }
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

function lostError({ name, cause }: { name: string; cause: string }): LambkinError {
  return new LambkinError("data_lost", `The value of \`${name}\` is not known: ${cause} Or compute \`${name}\` anew.`);
}
