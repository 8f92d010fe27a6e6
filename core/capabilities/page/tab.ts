/** One page, used by one call at a time: it holds navigations at the gate, and waits for the page to come to rest. */
import { LambkinError } from "../../../memory/errors.ts";
import { createQueue } from "../../../memory/queue.ts";
import type { Call } from "../../capability.ts";
import { covers, flagOf } from "../../grants/access.ts";
import { hostOf } from "../../grants/hosts.ts";
import { oneLine } from "../../text.ts";
import type { Drive, Driver, Navigation, Watch } from "./driver.ts";
import type { Commands } from "./in_page.ts";
import { intentOf } from "./intent.ts";
import { changes, outline } from "./outline.ts";
import type { Snapshot } from "./scan.ts";

const ANSWER_MS = 60_000, POLL_MS = 50;
/** Some pages never stop loading, or never stop moving. */
const LOADING_MS = 10_000, MOVING_MS = 2000;

type Input<Name extends keyof Commands> = Parameters<Commands[Name]>[0];
type Output<Name extends keyof Commands> = Awaited<ReturnType<Commands[Name]>>;

/** An action under way. `cleared` is a navigation that it was approved with; `refusal` is why one was stopped. */
type Acting = { cleared?: Navigation; refusal?: unknown };

export const pause = (ms = POLL_MS): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

export class Tab implements Watch {
  readonly driver: Driver;
  readonly #turns = createQueue();
  #refs = 0;
  #remarks: string[] = [];
  /** The call that has the page, or had it last. */
  #call: Call | undefined;
  #action: Acting | undefined;
  /** The host that the page was last allowed to go to. */
  #host: string | undefined;
  #asking = 0;

  constructor(drive: Drive) {
    this.driver = drive(this);
  }

  use<T>(call: Call, work: () => Promise<T>): Promise<T> {
    return this.#turns(() => {
      call.signal.throwIfAborted();
      this.#call = call;
      return work().finally(() => new Set(this.#remarks.splice(0)).forEach((text) => call.note(text)));
    });
  }

  remark(text: string): void {
    this.#remarks = [...this.#remarks.slice(-9), text];
  }

  allows(navigation: Navigation): boolean | Promise<boolean> {
    const { cleared } = this.#action ?? {}, host = hostOf(new URL(navigation.url));
    const isCleared = cleared && host === hostOf(new URL(cleared.url)) &&
      ["GET", cleared.method].includes(navigation.method);
    if (!isCleared) return this.#decide(navigation, host);
    if (!navigation.frame) this.#host = host;
    return true;
  }

  async #decide(navigation: Navigation, host: string): Promise<boolean> {
    const call = this.#call!, action = this.#action, intent = intentOf(navigation), [access] = intent.access;
    const isNear = host === this.#host;
    if (action && (!navigation.frame || isNear && access.kind === "net")) {
      this.#asking++;
      await call.authorize(intent).catch((error) => action.refusal = error).finally(() => this.#asking--);
      if (action.refusal) return false;
      // Where a form's answer redirects on its own host is part of what was allowed.
      action.cleared = { ...navigation, method: "GET" };
    } else if (
      !(isNear && access.kind === "get") &&
      !(await call.runtime.gate.list()).some((grant) => covers(grant, access, intent.risk))
    ) {
      this.remark(`${navigation.frame ? "A frame" : "The page"} was kept from going to ${host} (${flagOf(access)}).`);
      return false;
    }
    if (!navigation.frame) this.#host = host;
    return true;
  }

  /** For a command that only reads, and so can be sent again to the next document. */
  async read<Name extends Exclude<keyof Commands, "act">>(command: Name, input: Input<Name>): Promise<Output<Name>> {
    for (let tries = 0; tries < 100; tries++, await pause()) {
      const reply = await this.send(command, input);
      if (reply) return reply.value as Output<Name>;
    }
    throw new LambkinError("page_failed", "The page keeps reloading. Open another.");
  }

  async send<Name extends keyof Commands>(command: Name, input: Input<Name>): Promise<{ value?: unknown } | undefined> {
    const reply = await this.patiently(this.driver.send({ command, input, refs: this.#refs }));
    this.#refs = Math.max(this.#refs, reply?.refs ?? 0);
    if (reply?.failure) throw new LambkinError(reply.failure.code, oneLine(this.#scrub(reply.failure.message), 1000));
    return reply;
  }

  /** Secrets go before any text is cut, since half of one would not be recognized. */
  async snapshot(options: { urls?: boolean } = {}): Promise<Snapshot & { birth: string }> {
    return this.#call!.runtime.secrets.scrubValue(await this.read("snapshot", options));
  }

  /** Does something that may change the page, and waits until the page has been calm for `calmMs`. */
  async act<T>(work: () => Promise<T>, { cleared, calmMs }: { cleared?: Navigation; calmMs: number }): Promise<T> {
    const action: Acting = this.#action = { cleared }, began = performance.now();
    try {
      const value = await work();
      await this.#settle(began, calmMs);
      if (action.refusal) throw action.refusal;
      return value;
    } catch (error) {
      throw action.refusal ?? error;
    } finally {
      this.#action = undefined;
    }
  }

  /** What is different since `before`: all of it, if this is another document. */
  async since(before: Snapshot & { birth: string }): Promise<string> {
    const after = await this.snapshot();
    return after.birth === before.birth ? changes(before, after) : outline(after);
  }

  /** Ends with the eval, or when the page is silent for too long. The user's time to answer does not count. */
  async patiently<T>(work: Promise<T>): Promise<T> {
    const { signal } = this.#call!,
      stopped = Promise.withResolvers<never>(),
      abort = () => stopped.reject(signal.reason);
    let waitedMs = 0;
    const timer = setInterval(() => {
      if (this.#asking || (waitedMs += 1000) < ANSWER_MS) return;
      const message = `The page gave no answer in ${ANSWER_MS / 1000} s. page.open starts afresh.`;
      stopped.reject(new LambkinError("page_timeout", message));
      this.driver.abandon().catch(() => {});
    }, 1000);
    signal.addEventListener("abort", abort);
    if (signal.aborted) abort();
    return await Promise.race([work, stopped.promise]).finally(() => {
      clearInterval(timer);
      signal.removeEventListener("abort", abort);
    });
  }

  async #settle(began: number, calmMs: number): Promise<void> {
    let from = performance.now(), loaded = from, stirred = from, last: string | undefined;
    while (true) {
      const asked = performance.now(), { mark, busy } = await this.read("pulse", undefined), now = performance.now();
      if (this.#asking) from = now;
      if (this.#asking || busy || this.driver.loading(began)) {
        if (now - from > LOADING_MS) return this.remark("The page is still loading. page.wait(text) waits longer.");
        loaded = stirred = now;
      } else if (mark !== last && now - loaded < MOVING_MS) stirred = now;
      else if (asked - stirred >= calmMs) return;
      last = mark;
      await pause();
    }
  }

  #scrub(text: string): string {
    return this.#call!.runtime.secrets.scrub(text);
  }
}
