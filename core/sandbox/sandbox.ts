import { LambkinError } from "../../memory/errors.ts";
import { createQueue } from "../../memory/queue.ts";
import type { Event, Stub } from "../../memory/transcript/events.ts";
import type { Session } from "../../memory/transcript/session.ts";
import { saveImage } from "./images.ts";
import { Instance } from "./instance.ts";
import type { HeapEntry, IsolateSource } from "./protocol.ts";
import { restore } from "./restore.ts";

/** An image is worth taking once replay would cost this much more than loading the image does. */
const IMAGE_GAIN_MS = 25, IMAGE_BYTES_PER_MS = 300_000;
/** It is taken when the session pauses, or at once if so much replay has piled up that a crash would be felt. */
const IDLE_MS = 500, URGENT_FACTOR = 100;

/** A session's heap. It starts when first needed, and always matches the session's path by then. */
export class Sandbox {
  readonly #turns = createQueue();
  readonly #closing = new AbortController();
  #booting: Promise<Instance> | undefined;
  #instance: Instance | undefined;
  /** The array that the heap was built from. When the session replaces it, the heap is out of date. */
  #path: Event[] | undefined;
  #replayMs = 0;
  #heapBytes = 0;
  #idle: ReturnType<typeof setTimeout> | undefined;
  #saving: Promise<void> | undefined;

  constructor(
    private readonly session: Session,
    private readonly options: { isolates: IsolateSource; heapMb: number; stubs: Stub[]; images: boolean },
    booting?: Promise<Instance>,
  ) {
    this.#booting = booting;
  }

  /** Lends the instance, to one borrower at a time. A borrower that spoils the heap kills it, which rolls it back. */
  use<T>(work: (instance: Instance) => T | Promise<T>, signal?: AbortSignal): Promise<T> {
    return this.#turns(async () => {
      if (!this.#instance?.alive || this.#path !== this.session.path) await this.#rebuild(signal);
      return await work(this.#instance!);
    });
  }

  /** Counts what an eval will cost to replay, and plans an image when that has grown. */
  spent(ms: number, heapBytes = 0): void {
    this.#replayMs += ms;
    this.#heapBytes = heapBytes || this.#heapBytes;
    clearTimeout(this.#idle);
    if (this.#imageWorth(URGENT_FACTOR)) this.#takeImage();
    else if (this.#imageWorth(1)) this.#idle = setTimeout(() => this.#takeImage(), IDLE_MS);
  }

  /** What the session has defined. */
  async list(): Promise<HeapEntry[]> {
    const { answer = [] } = await this.use((instance) => instance.send({ op: "list", budgetMs: 5000 }));
    return answer as HeapEntry[];
  }

  /** The property names of the value at a path from the global object, for completion. */
  async members(path: string[]): Promise<string[]> {
    const { answer = [] } = await this.use((instance) => instance.send({ op: "members", names: path, budgetMs: 1000 }));
    return answer as string[];
  }

  async close(): Promise<void> {
    this.#closing.abort();
    clearTimeout(this.#idle);
    await this.#saving;
    if (this.#imageWorth(1)) await this.#takeImage();
    await this.#turns(async () => {
      clearTimeout(this.#idle);
      await Instance.discard(this.#booting);
      await this.#instance?.kill();
    });
  }

  async #rebuild(cancel: AbortSignal | undefined): Promise<void> {
    const { session, options } = this;
    const signal = AbortSignal.any([this.#closing.signal, cancel ?? this.#closing.signal]);
    signal.throwIfAborted();
    await this.#instance?.kill();
    const booting = this.#booting ?? Instance.boot(options.isolates, options.heapMb);
    this.#booting = undefined;
    this.#path = session.path;
    const { instance, replayMs } = await restore(session, booting, { ...options, signal });
    this.#instance = instance;
    this.#replayMs = 0;
    await this.#installNewStubs(instance);
    this.spent(replayMs);
  }

  /** Brings the heap's capabilities up to those of this surface and release. */
  async #installNewStubs(instance: Instance): Promise<void> {
    const logged = this.session.path.flatMap((event) => event.type === "stubs" ? event.stubs : []);
    const installed = new Map(logged.map(({ name, source }) => [name, source]));
    const stubs = this.options.stubs.filter(({ name, source }) =>
      !installed.has(name) || installed.get(name) !== source
    );
    if (!stubs.length) return;
    const { fatal } = await instance.send({ op: "install", stubs, budgetMs: 10_000 });
    if (fatal) {
      throw new LambkinError("sandbox_failed", "This heap takes no new functions. Rewind, or use another session.");
    }
    this.session.add({ type: "stubs", stubs });
  }

  #imageWorth(factor: number): boolean {
    return this.options.images && this.#replayMs > factor * IMAGE_GAIN_MS + this.#heapBytes / IMAGE_BYTES_PER_MS;
  }

  /** Only the copying holds the instance; hashing and writing go on beside the next eval. */
  #takeImage(): Promise<void> {
    return this.#saving ??= this.#turns(async () => {
      if (!this.#instance?.alive || this.#path !== this.session.path) return;
      this.#replayMs = 0;
      // The image is named by its last outcome, which is durable, and not by whatever may have been added since.
      const events = this.#path.slice(0, this.#path.findLastIndex(({ type }) => /^(outcome|stubs)$/.test(type)) + 1);
      return { events, response: await this.#instance.send({ op: "image" }) };
    }).then(async (taken) => {
      if (!taken?.response.bytes) return;
      // An image must not outlive the notice of what replay has lost.
      await this.session.log.flush();
      await saveImage(this.session, taken.events, {
        identity: String(taken.response.answer),
        bytes: taken.response.bytes,
      });
    }).catch(() => {}).finally(() => this.#saving = undefined);
  }
}
