/**
 * A time limit that counts only while something runs it and nothing pauses it. It is started and stopped for every host
 * call, so its timer is left alone meanwhile, and looks at the time that is left when it fires.
 */
export class Countdown {
  #holds = 1;
  #since = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #isEnded = false;

  constructor(private leftMs: number, private readonly expire: () => void) {}

  runFor<T>(work: Promise<T>): Promise<T> {
    this.#release();
    return work.finally(() => this.#hold());
  }

  pauseFor<T>(work: Promise<T>): Promise<T> {
    this.#hold();
    return work.finally(() => this.#release());
  }

  end(): void {
    this.#isEnded = true;
    clearTimeout(this.#timer);
  }

  #hold(): void {
    if (!this.#holds++) this.leftMs -= performance.now() - this.#since;
  }

  #release(): void {
    if (--this.#holds || this.#isEnded) return;
    this.#since = performance.now();
    this.#timer ??= setTimeout(() => this.#check(), Math.max(0, this.leftMs));
  }

  #check(): void {
    this.#timer = undefined;
    if (this.#holds) return;
    const leftMs = this.leftMs - (performance.now() - this.#since);
    if (leftMs > 0) this.#timer = setTimeout(() => this.#check(), leftMs);
    else this.expire();
  }
}
