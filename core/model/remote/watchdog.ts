import type { Endpoint } from "../endpoint.ts";
import type { AskOptions } from "../model.ts";
import { endlessReply, RequestError, serverName } from "./explain_errors.ts";

const IDLE_MS = 120_000;
/** A server on the user's machine may first have to load the model, and read the prompt on a CPU. */
const LOCAL_START_MS = 600_000;
/** Pings stand in for a reply for this many idle timeouts, since a model may think that long out of sight. */
const PING_FACTOR = 5;
const LONGEST_REPLY_MS = 3_600_000;
/** After the reply's end only the usage is still to come. */
const USAGE_WAIT_MS = 3000;
/** The user is told of a silence this often. */
const STATUS_MS = 15_000;

/** Aborts its signal when a server stays silent, sends only pings or never ends, and tells the user while it waits. */
export class Watchdog {
  readonly signal: AbortSignal;
  readonly #controller = new AbortController();
  readonly #timer: ReturnType<typeof setInterval>;
  readonly #idleMs: number;
  readonly #statusMs: number;
  readonly #startedAt = performance.now();
  #bytesAt = this.#startedAt;
  #contentAt = this.#startedAt;
  #statusAt = this.#startedAt;
  #patienceMs: number;
  #ended = false;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly options: Pick<AskOptions, "signal" | "onProgress">,
  ) {
    const isLocal = /^(localhost|127\.[\d.]+|\[::1\])$/.test(endpoint.url.hostname);
    this.#idleMs = endpoint.idleTimeoutMs ?? IDLE_MS;
    this.#patienceMs = endpoint.idleTimeoutMs ?? (isLocal ? LOCAL_START_MS : IDLE_MS);
    this.#statusMs = Math.min(STATUS_MS, this.#idleMs / 2);
    this.signal = AbortSignal.any([options.signal, this.#controller.signal]);
    this.#timer = setInterval(() => this.#check(), Math.min(500, this.#idleMs / 8));
  }

  sawBytes(): void {
    this.#bytesAt = performance.now();
  }

  sawContent(): void {
    this.#contentAt = this.#statusAt = performance.now();
    this.#patienceMs = this.#idleMs;
  }

  sawEnd(): void {
    if (!this.#ended) this.sawContent();
    this.#ended = true;
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  #check(): void {
    const now = performance.now();
    const waitedMs = now - this.#contentAt;
    const server = serverName(this.endpoint);
    const pingsMs = Math.max(this.#patienceMs, PING_FACTOR * this.#idleMs);
    if (this.#ended) {
      if (waitedMs > USAGE_WAIT_MS) this.#timeOut(`No usage came from ${server}`, USAGE_WAIT_MS);
    } else if (now - this.#bytesAt > this.#patienceMs) this.#timeOut(`Nothing came from ${server}`, this.#patienceMs);
    else if (waitedMs > pingsMs) this.#timeOut(`Nothing but pings came from ${server}`, pingsMs);
    else if (now - this.#startedAt > LONGEST_REPLY_MS) this.#controller.abort(endlessReply(this.endpoint, "an hour"));
    else if (now - this.#statusAt > this.#statusMs) {
      this.#statusAt = now;
      const text = `Still waiting for ${server}, which has been silent for ${Math.round(waitedMs / 1000)} s`;
      this.options.onProgress?.({ type: "status", text });
    }
  }

  #timeOut(what: string, ms: number): void {
    const error = new RequestError("model_timeout", `${what} for ${ms / 1000} s.`, "Try again, or use another model.");
    this.#controller.abort(error);
  }
}
