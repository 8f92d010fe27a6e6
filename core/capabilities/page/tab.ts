/** One page, used by one call at a time: it holds navigations at the gate, and waits for the page to come to rest. */
import { LambkinError } from "../../../memory/errors.ts";
import { createQueue } from "../../../memory/queue.ts";
import { unlessAborted } from "../../abort.ts";
import type { Call } from "../../capability.ts";
import { flagOf } from "../../grants/access.ts";
import { hostOf } from "../../grants/hosts.ts";
import { oneLine } from "../../../memory/text.ts";
import type { Drive, Driver, Navigation, Watch } from "./driver.ts";
import type { Commands } from "./in_page.ts";
import { intentOf } from "./intent.ts";
import { changes, outline } from "./outline.ts";
import type { Snapshot } from "./scan.ts";

const ANSWER_SECONDS = 60;
const POLL_MS = 50;
const MAX_RELOADS = 100;
const MAX_REMARKS = 10;
/** Some pages never stop loading, or never stop moving. */
const LOADING_MS = 10_000;
const MOVING_MS = 2000;

type Input<Name extends keyof Commands> = Parameters<Commands[Name]>[0];
type Output<Name extends keyof Commands> = Awaited<ReturnType<Commands[Name]>>;

/** An action under way. `cleared` is a navigation that it was approved with; `refusal` is why one was stopped. */
type Acting = { cleared?: Navigation; refusal?: unknown };

export const pause = (ms = POLL_MS): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

export class Tab implements Watch {
  readonly #driver: Driver;
  readonly #mutex = createQueue();
  #refs = 0;
  #remarks: string[] = [];
  /** The call that has the page, or had it last. */
  #call: Call | undefined;
  #action: Acting | undefined;
  /** The host that the page was last allowed to go to. */
  #host: string | undefined;
  /** How many navigations wait for the user. */
  #asking = 0;

  constructor(drive: Drive) {
    this.#driver = drive(this);
  }

  use<T>(call: Call, work: () => Promise<T>): Promise<T> {
    return this.#mutex(() => {
      call.signal.throwIfAborted();
      this.#call = call;
      return work().finally(() => new Set(this.#remarks.splice(0)).forEach((text) => call.note(text)));
    });
  }

  remark(text: string): void {
    this.#remarks = [...this.#remarks, text].slice(-MAX_REMARKS);
  }

  allows(navigation: Navigation): boolean | Promise<boolean> {
    const { cleared } = this.#action ?? {};
    const host = hostOf(new URL(navigation.url));
    const isCleared = cleared && host === hostOf(new URL(cleared.url)) &&
      ["GET", cleared.method].includes(navigation.method);
    // At once where it can be, since the element cannot hold a form and send it later.
    const settle = (allowed: boolean) => {
      if (allowed && !navigation.frame) this.#host = host;
      return allowed;
    };
    return isCleared ? settle(true) : this.#decide(navigation, host === this.#host).then(settle);
  }

  /** The user is asked only about what an action caused. `isNear` is for the host that the page is at. */
  async #decide(navigation: Navigation, isNear: boolean): Promise<boolean> {
    const call = this.#call!;
    const action = this.#action;
    const intent = intentOf(navigation);
    const [access] = intent.access;
    if (action && (!navigation.frame || isNear && access.kind === "net")) {
      this.#asking++;
      await call.authorize(intent).catch((error) => action.refusal = error).finally(() => this.#asking--);
      if (action.refusal) return false;
      // Where a form's answer redirects on its own host is part of what was allowed.
      action.cleared = { ...navigation, method: "GET" };
      return true;
    }
    if (isNear && access.kind === "get") return true;
    if (await call.isGranted(access, intent.risk)) return true;
    const what = navigation.frame ? "A frame" : "The page";
    this.remark(`${what} was kept from going to ${access.resource} (${flagOf(access)}).`);
    return false;
  }

  /** For a command that only reads, and so can be sent again to the next document. */
  async read<Name extends Exclude<keyof Commands, "act">>(command: Name, input: Input<Name>): Promise<Output<Name>> {
    for (let tries = 0; tries < MAX_RELOADS; tries++) {
      const reply = await this.send(command, input);
      if (reply) return reply.value as Output<Name>;
      await pause();
    }
    throw new LambkinError("page_failed", "The page keeps reloading. Open another.");
  }

  async send<Name extends keyof Commands>(command: Name, input: Input<Name>): Promise<{ value?: unknown } | undefined> {
    const reply = await this.#patiently(this.#driver.send({ command, input, refs: this.#refs }));
    this.#refs = Math.max(this.#refs, reply?.refs ?? 0);
    if (!reply?.failure) return reply;
    const { code, message } = reply.failure;
    throw new LambkinError(code, oneLine(this.#call!.secrets.scrub(message), 1000));
  }

  async url(): Promise<string> {
    return (await this.read("pulse", undefined)).url;
  }

  open(url: string): Promise<void> {
    return this.#patiently(this.#driver.open(url));
  }

  evaluate(code: string): Promise<unknown> {
    return this.#patiently(this.#driver.evaluate(code));
  }

  /** A secret cannot be taken out of a picture, so none is made of a page whose text has one. */
  async screenshot(): Promise<Uint8Array> {
    const bytes = await this.#patiently(this.#driver.screenshot!());
    const snapshot = await this.read("snapshot", {});
    if (JSON.stringify(this.#call!.secrets.scrubValue(snapshot)) === JSON.stringify(snapshot)) return bytes;
    throw new LambkinError("forbidden", "The page shows a secret, which a screenshot would give away. Use page.scan.");
  }

  /** Secrets go before any text is cut, since half of one would not be recognized. */
  async snapshot(options: { urls?: boolean } = {}): Promise<Snapshot & { birth: string }> {
    return this.#call!.secrets.scrubValue(await this.read("snapshot", options));
  }

  /** Does something that may change the page, and waits until the page has been calm for `calmMs`. */
  async act<T>(work: () => Promise<T>, { cleared, calmMs }: { cleared?: Navigation; calmMs: number }): Promise<T> {
    const action: Acting = { cleared };
    const began = performance.now();
    this.#action = action;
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
  #patiently<T>(work: Promise<T>): Promise<T> {
    const silence = Promise.withResolvers<never>();
    let seconds = 0;
    const timer = setInterval(() => {
      if (!this.#asking) seconds++;
      if (seconds < ANSWER_SECONDS) return;
      silence.reject(
        new LambkinError("page_timeout", `The page gave no answer in ${seconds} s. page.open starts afresh.`),
      );
      this.#driver.abandon().catch(() => {});
    }, 1000);
    return unlessAborted(Promise.race([work, silence.promise]), this.#call!.signal).finally(() => clearInterval(timer));
  }

  async #settle(began: number, calmMs: number): Promise<void> {
    // When the wait for loading began, when the page was last loading, and when it last changed.
    let from = performance.now();
    let loaded = from;
    let stirred = from;
    let lastMark: string | undefined;
    while (true) {
      const asked = performance.now();
      const { mark, busy } = await this.read("pulse", undefined);
      const now = performance.now();
      if (this.#asking) from = now;
      if (this.#asking || busy || this.#driver.loading(began)) {
        if (now - from > LOADING_MS) return this.remark("The page is still loading. page.wait(text) waits longer.");
        loaded = stirred = now;
      } else if (mark !== lastMark && now - loaded < MOVING_MS) stirred = now;
      else if (asked - stirred >= calmMs) return;
      lastMark = mark;
      await pause();
    }
  }
}
