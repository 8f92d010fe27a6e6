/** A time limit that counts only while nothing holds it. It starts held once. */
export class Countdown {
  #holds = 1;
  #since = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(private leftMs: number, private readonly expire: () => void) {}

  hold(): void {
    if (this.#holds++) return;
    clearTimeout(this.#timer);
    this.leftMs -= performance.now() - this.#since;
  }

  release(): void {
    if (--this.#holds) return;
    this.#since = performance.now();
    this.#timer = setTimeout(this.expire, Math.max(0, this.leftMs));
  }
}
