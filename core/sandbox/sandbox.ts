import { LambkinError } from "../../memory/errors.ts";
import { createQueue } from "../../memory/queue.ts";
import type { Stub } from "../../memory/transcript/events.ts";
import type { Session } from "../../memory/transcript/session.ts";
import { isEvaluating } from "../../memory/transcript/steps.ts";
import { saveImage } from "./images.ts";
import { Instance } from "./instance.ts";
import type { HeapEntry, ImageInfo, IsolateSource } from "./protocol.ts";
import { restore } from "./restore.ts";

/** An image is worth taking once replay would cost this much more than loading the image does. */
const IMAGE_GAIN_MS = 25;
const IMAGE_BYTES_PER_MS = 300_000;
/** It is taken when the session pauses, or at once if so much replay has piled up that a crash would be felt. */
const IDLE_MS = 500;
const URGENT_FACTOR = 100;

/** A session's heap. It starts when first needed, and always matches the session's path by then. */
export class Sandbox {
  /** How much of the heap is in use. */
  heapBytes = 0;
  readonly #lock = createQueue();
  readonly #closing = new AbortController();
  #booting: Promise<Instance> | undefined;
  #instance: Instance | undefined;
  /** The session's generation that the heap was built from. */
  #generation = 0;
  #hasStubs = false;
  /** What the next start would cost: the image that it would load, and the replay after that. */
  #imageBytes = 0;
  #replayMs = 0;
  #missing: string | undefined;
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
    return this.#lock(async () => {
      if (!this.#isCurrent) await this.#rebuild(signal);
      if (!this.#hasStubs && !isEvaluating(this.session.path)) await this.#installNewStubs(this.#instance!);
      return await work(this.#instance!);
    });
  }

  /** Runs work that changes the log's files at a time when no replay is reading them. */
  whileIdle<T>(work: () => Promise<T>): Promise<T> {
    return this.#lock(work);
  }

  /** Counts what an eval will cost to replay, and plans an image when that has grown. */
  spent(ms: number, heapBytes = 0): void {
    this.#replayMs += ms;
    this.heapBytes = heapBytes || this.heapBytes;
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
    await this.#lock(async () => {
      clearTimeout(this.#idle);
      await Instance.discard(this.#booting);
      await this.#instance?.kill();
    });
  }

  get #isCurrent(): boolean {
    return Boolean(this.#instance?.alive) && this.#generation === this.session.generation;
  }

  async #rebuild(cancel: AbortSignal | undefined): Promise<void> {
    const { session, options } = this;
    const signal = AbortSignal.any([this.#closing.signal, cancel ?? this.#closing.signal]);
    signal.throwIfAborted();
    await this.#instance?.kill();
    const booting = this.#booting ?? Instance.boot(options.isolates, options.heapMb);
    this.#booting = undefined;
    this.#generation = session.generation;
    const { instance, imageBytes, replayMs, missing } = await restore(session, booting, { ...options, signal });
    this.#instance = instance;
    this.#hasStubs = false;
    this.#missing = missing;
    this.#imageBytes = imageBytes;
    this.#replayMs = 0;
    this.spent(replayMs, imageBytes);
  }

  /** Brings the heap's capabilities up to those of this surface and release. An eval that resumes keeps the old ones. */
  async #installNewStubs(instance: Instance): Promise<void> {
    const { fatal, answer } = await instance.send({ op: "install", stubs: this.options.stubs, budgetMs: 10_000 });
    if (fatal) {
      throw new LambkinError("sandbox_failed", "This heap takes no new functions. Rewind, or use another session.");
    }
    const stubs = (String(answer).match(/\d+/g) ?? []).map((index) => this.options.stubs[Number(index)]);
    if (stubs.length) this.session.add({ type: "stubs", stubs });
    this.#hasStubs = true;
  }

  #imageWorth(factor: number): boolean {
    const savedMs = this.#replayMs + Math.max(0, this.#imageBytes - this.heapBytes) / IMAGE_BYTES_PER_MS;
    return this.options.images && savedMs > factor * IMAGE_GAIN_MS + this.heapBytes / IMAGE_BYTES_PER_MS;
  }

  /** Only the copying holds the instance; hashing and writing go on beside the next eval. */
  #takeImage(): Promise<void> {
    const { session } = this;
    return this.#saving ??= this.#lock(async () => {
      // The image is named by the last event that has left a mark on it, and that a resume cannot take back.
      const last = session.path.findLast((event) =>
        event.type === "stubs" || event.type === "outcome" && !event.resumable
      );
      if (!this.#isCurrent || !last) return;
      const { bytes, answer } = await this.#instance!.send({ op: "image" });
      this.#replayMs = 0;
      this.#imageBytes = this.heapBytes;
      return bytes && { ...answer as ImageInfo, bytes, lastId: last.id, missing: this.#missing };
    }).then(async (image) => {
      if (!image) return;
      // An image must not outlive the notice of what replay has lost.
      await session.flush();
      await saveImage(session, image);
    }).catch(() => {}).finally(() => this.#saving = undefined);
  }
}
