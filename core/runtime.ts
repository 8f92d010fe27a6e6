/** An open agent with its parts in view, as front ends and capabilities use it. The public face is core/agent.ts. */
import { failureOf, LambkinError, type Result } from "../memory/errors.ts";
import { createQueue } from "../memory/queue.ts";
import { ramStore } from "../memory/ram_store.ts";
import type { Store } from "../memory/store.ts";
import { DELEGATING } from "./capabilities/delegate/capabilities.ts";
import { ownFunctions } from "./capabilities/own_functions.ts";
import { PORTABLE } from "./capabilities/portable.ts";
import type { Capability } from "./capability.ts";
import { evaluate } from "./sandbox/evaluate.ts";
import { exportEvents, importInto, readExport, type SessionExport, withoutData } from "../memory/transcript/export.ts";
import { Gate } from "./grants/gate.ts";
import { Secrets } from "./grants/secrets.ts";
import { eventsThrough, mend, rewindTarget } from "../memory/transcript/history.ts";
import { type Limits, resolveLimits } from "./limits.ts";
import { loop } from "./loop.ts";
import type { Model } from "./model/model.ts";
import { openModel } from "./model/open_model.ts";
import type { AgentOptions, Platform, RuntimeOptions } from "./options.ts";
import type { CallOptions, KeepOptions, Kept } from "./skills/context.ts";
import { Recall } from "./skills/recall.ts";
import { Instance } from "./sandbox/instance.ts";
import { Sandbox } from "./sandbox/sandbox.ts";
import { Session } from "../memory/transcript/session.ts";
import { Turn } from "./turn.ts";

export type { Result };

export interface Cancellable {
  signal?: AbortSignal;
}

export class Runtime {
  readonly capabilities: Map<string, Capability>;
  readonly sandbox: Sandbox;
  readonly recall: Recall;
  model: Model | undefined;
  /** The turn in progress. */
  turn: Turn | undefined;
  /** Prompts, evals and rewinds take turns. */
  readonly #door = createQueue();
  #running: AbortController | undefined;
  #closed: Promise<void> | undefined;
  /** What was found cut short on opening, when nobody was listening yet. */
  #interrupted: string | undefined;

  private constructor(
    readonly platform: Platform,
    readonly options: RuntimeOptions,
    /** The home, or its stand-in when nothing is saved. */
    readonly store: Store,
    readonly limits: Limits,
    readonly session: Session,
    readonly gate: Gate,
    readonly secrets: Secrets,
    booting: Promise<Instance> | undefined,
  ) {
    this.#interrupted = mend(session);
    this.recall = new Recall(this);
    this.model = this.#openModel(options.model);
    const all = [
      platform.capabilities,
      PORTABLE,
      DELEGATING,
      this.recall.capabilities,
      ownFunctions(options.functions),
    ];
    this.capabilities = new Map(all.flat().map((capability) => [capability.name, capability]));
    for (const name of options.without ?? []) this.capabilities.delete(name);
    this.recall.watch(this.capabilities);
    const stubs = [...this.capabilities.values()].filter(({ name }) => name !== "import")
      .map(({ name, guest }) => ({ name, source: guest && String(guest) }));
    const { isolates } = platform, images = !options.throwaway;
    this.sandbox = new Sandbox(session, { isolates, heapMb: limits.heapMb, stubs, images }, booting);
  }

  static async open(platform: Platform, options: RuntimeOptions = {}): Promise<Runtime> {
    const limits = resolveLimits(options.limits);
    const store = options.save === false ? ramStore(platform.store) : platform.store;
    const booting = options.warm === true ? Instance.boot(platform.isolates, limits.heapMb) : options.warm || undefined;
    let session: Session | undefined;
    try {
      session = await Session.open(options.throwaway ? ramStore() : store, options.session ?? "main");
      const gate = options.parent?.gate ?? await Gate.open(store, options, platform.realName);
      const secrets = options.parent?.secrets ?? await Secrets.open(store, options.secrets);
      return new Runtime(platform, options, store, limits, session, gate, secrets, booting);
    } catch (error) {
      await session?.log.close();
      await Instance.discard(booting);
      throw error;
    }
  }

  /** Opens another runtime on this one's isolates, for work that must leave this session as it is. */
  openAside(platform: Omit<Platform, "isolates">, options: RuntimeOptions): Promise<Runtime> {
    return Runtime.open({ ...platform, isolates: this.platform.isolates }, { ...options, throwaway: true });
  }

  /** One turn. Typed prompts, schedules and page calls all enter here, and say which they are in `source`. */
  run(prompt: string, { signal, source = "user" }: Cancellable & { source?: string } = {}): Promise<Result<string>> {
    return resultOf(this.#enter(signal, async (signal) => {
      if (typeof prompt !== "string" || !prompt.trim()) throw new LambkinError("usage", "The prompt is empty.");
      this.requireModel();
      // Replay comes first, since it may have something to tell the model.
      await this.sandbox.use(() => {}, signal);
      const turn = this.turn = new Turn(this, signal);
      const stop = await turn.begin(prompt, source).then(() => loop(turn)).catch((error) => turn.failed(error));
      this.turn = undefined;
      await turn.end(stop);
      if (stop.reason === "answered") return stop.text;
      throw new LambkinError(stop.code ?? stop.reason, stop.text);
    }));
  }

  /** Evaluates without a model. With `json: false` the value stays in the heap, and only the outcome's text shows it. */
  eval(code: string, { signal, json = true }: Cancellable & { json?: boolean } = {}): Promise<Result> {
    return resultOf(this.#enter(signal, async (signal) => {
      if (typeof code !== "string") throw new LambkinError("usage", "eval takes the code as a string.");
      const from = this.session.path.length;
      const { outcome, json: value } = await evaluate(this, code, { signal, json });
      await this.recall.keep(this.session.path.slice(from));
      await this.session.log.flush();
      if (outcome.status !== "ok") throw new LambkinError(outcome.code ?? outcome.status, outcome.text);
      return value === undefined ? undefined : JSON.parse(value);
    }));
  }

  call(skill: string, args: unknown[], options?: CallOptions): Promise<Result> {
    return resultOf(this.recall.call(skill, args, options));
  }

  /** Keeps the last answered turn as a skill, which then runs without a model. It takes one turn. */
  keep(name: string, options?: KeepOptions): Promise<Result<Kept>> {
    return resultOf(this.recall.keepLastTurn(name, options));
  }

  /** Hands words to the turn in progress, for its next step. False if there is none. */
  steer(text: string): boolean {
    this.turn?.steer(text);
    return this.turn !== undefined;
  }

  /** Stops the turn or eval in progress, and keeps the session. */
  cancel(): void {
    this.#running?.abort(new LambkinError("cancelled", "Stopped by the user."));
  }

  /** Undoes the last turns or direct evals, or everything after the event `to`. The world is not undone. */
  rewind(back: number | { to: number } = 1): Promise<void> {
    return this.#enter(undefined, async () => {
      const { path } = this.session;
      const to = typeof back === "number" ? rewindTarget(path, back) : eventsThrough(path, back.to).at(-1)?.id ?? 0;
      await this.recall.rewind(to);
      this.session.add({ type: "rewind", to });
      mend(this.session);
      await this.session.log.flush();
    });
  }

  /** Copies the live path, or its start through the event `to`, into a new session. This one stays open. */
  fork(given?: string, { to }: { to?: number } = {}): Promise<string> {
    return this.#enter(undefined, async () => {
      const name = given ?? `fork-${crypto.randomUUID().slice(0, 8)}`;
      const events = to === undefined ? this.session.path : eventsThrough(this.session.path, to);
      const copy = await Session.open(this.store, name);
      await exportEvents(this.session, events).then((data) => importInto(copy, data)).finally(copy.log.close);
      return name;
    });
  }

  export({ data = true }: { data?: boolean } = {}): Promise<SessionExport> {
    return this.#enter(undefined, async () => {
      const { path } = this.session;
      return await exportEvents(this.session, data ? path : await withoutData(path));
    });
  }

  /** Fills this session, which must be empty, from an export or from OpenAI messages, parsed or as text. */
  import(data: unknown): Promise<void> {
    return this.#enter(undefined, async () => {
      await importInto(this.session, readExport(data));
      mend(this.session);
    });
  }

  /** Takes effect at the next model call, also in the middle of a turn. */
  async setModel(model: AgentOptions["model"]): Promise<void> {
    const old = this.model;
    this.model = this.#openModel(model);
    await old?.close?.();
  }

  requireModel(): Model {
    if (this.model) return this.model;
    throw new LambkinError("no_model", "No model is set. Name one in the `model` option; `eval` and `call` need none.");
  }

  close(): Promise<void> {
    this.cancel();
    return this.#closed ??= this.#door(async () => {
      // All that was acknowledged is durable already, so a failure here loses nothing that anyone was promised.
      if (this.session.path.some(({ type }) => type !== "stubs")) await this.session.log.flush().catch(() => {});
      await Promise.allSettled([this.sandbox.close(), this.model?.close?.(), this.platform.close?.()]);
      await this.session.log.close();
    });
  }

  #openModel(model: AgentOptions["model"]): Model | undefined {
    if (model === undefined) return undefined;
    const settings = [model].flat().map((one) => typeof one === "string" ? { name: one } : one);
    const { env, savedKey, localModel: local } = this.platform;
    const host = { env, savedKey, local };
    return openModel(settings, host);
  }

  #enter<T>(outer: AbortSignal | undefined, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return this.#door(async () => {
      if (this.#closed) throw new LambkinError("closed", "This agent is closed. Open it again.");
      const { signal } = this.#running = new AbortController();
      const cancel = () => this.cancel();
      outer?.addEventListener("abort", cancel);
      try {
        if (outer?.aborted) cancel();
        signal.throwIfAborted();
        if (this.#interrupted) this.session.emit({ type: "warning", text: this.#interrupted });
        this.#interrupted = undefined;
        if (this.session.recover()) mend(this.session);
        return await work(signal);
      } finally {
        outer?.removeEventListener("abort", cancel);
      }
    });
  }
}

function resultOf<T>(work: Promise<T>): Promise<Result<T>> {
  return work.then((value) => ({ ok: true, value }), (error) => ({ ok: false, error: failureOf(error) }));
}
