/** A time limit that counts only while something runs it and nothing pauses it. */
export class Countdown {
  #holds = 1;
  #since = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(private leftMs: number, private readonly expire: () => void) {}

  runFor<T>(work: Promise<T>): Promise<T> {
    this.#release();
    return work.finally(() => this.#hold());
  }

  pauseFor<T>(work: Promise<T>): Promise<T> {
    this.#hold();
    return work.finally(() => this.#release());
  }

  #hold(): void {
    if (this.#holds++) return;
    clearTimeout(this.#timer);
    this.leftMs -= performance.now() - this.#since;
  }

  #release(): void {
    if (--this.#holds) return;
    this.#since = performance.now();
    this.#timer = setTimeout(this.expire, Math.max(0, this.leftMs));
  }
}
