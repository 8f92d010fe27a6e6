/** Bounds the bytes that the running calls of one eval hold on the host. The oldest holder never waits, so all end. */
export class ByteBudget {
  readonly #held = new Map<number, number>();
  readonly #forHeap = new Map<number, number>();
  #total = 0;
  #freed = Promise.withResolvers<void>();

  constructor(private readonly most: number) {}

  /** Notes that a result of this size is on its way to the heap, and gives the size of all that are. */
  announce(holder: number, bytes: number): number {
    return this.#forHeap.set(holder, bytes).values().reduce((sum, each) => sum + each, 0);
  }

  async hold(holder: number, bytes: number, signal: AbortSignal): Promise<void> {
    if (!this.#held.has(holder)) this.#held.set(holder, 0);
    while (this.#total + bytes > this.most && this.#held.keys().next().value !== holder) {
      await this.#freed.promise;
      signal.throwIfAborted();
    }
    this.#held.set(holder, this.#held.get(holder)! + bytes);
    this.#total += bytes;
  }

  release(holder: number): void {
    if (!this.#held.has(holder)) return;
    this.#forHeap.delete(holder);
    this.#total -= this.#held.get(holder)!;
    this.#held.delete(holder);
    this.#freed.resolve();
    this.#freed = Promise.withResolvers();
  }
}
