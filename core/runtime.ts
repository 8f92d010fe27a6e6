/** An open agent with its parts in view, as front ends use it. The public face is core/agent.ts. */
import { errorOf, failureOf, LambkinError, type Result } from "../memory/errors.ts";
import { createQueue } from "../memory/queue.ts";
import { ramStore } from "../memory/ram_store.ts";
import type { Store } from "../memory/store.ts";
import { paragraphs } from "../memory/text.ts";
import { writeLaunch } from "../memory/transcript/launch.ts";
import { type ScratchStore, scratchStore } from "../memory/transcript/scratch.ts";
import { Session } from "../memory/transcript/session.ts";
import { closeInterrupted, unfinishedOf } from "../memory/transcript/unfinished.ts";
import type { Budget } from "./budget.ts";
import { delegating } from "./capabilities/delegate/capabilities.ts";
import { ownFunctions } from "./capabilities/own_functions.ts";
import { portable } from "./capabilities/portable.ts";
import type { Capability } from "./capability.ts";
import { EffectLog } from "./effect_log.ts";
import { Gate } from "./grants/gate.ts";
import { Secrets } from "./grants/secrets.ts";
import { History } from "./history.ts";
import { type Limits, resolveLimits } from "./limits.ts";
import { loop } from "./loop.ts";
import type { Model } from "./model/model.ts";
import { openModel } from "./model/open_model.ts";
import type { AgentOptions, Platform, RuntimeOptions } from "./options.ts";
import { type ResumeOptions, resumptionOf, withResumeRemedy } from "./resume.ts";
import { evaluate, type Evaluated, resumeEval } from "./sandbox/evaluate.ts";
import { Instance } from "./sandbox/instance.ts";
import type { LiveOptions } from "./sandbox/live.ts";
import { Sandbox } from "./sandbox/sandbox.ts";
import type { CallOptions, KeepOptions, Kept } from "./skills/context.ts";
import { Recall } from "./skills/recall.ts";
import { type Stop, Turn } from "./turn.ts";

export type { Result };

export interface Cancellable {
  signal?: AbortSignal;
}

interface Parts {
  /** The home, or its stand-in when nothing is saved. */
  store: Store;
  limits: Limits;
  session: Session;
  gate: Gate;
  secrets: Secrets;
  booting?: Promise<Instance>;
  scratch?: ScratchStore;
  /** Of a sub-agent: the agent whose code has started it, and the budget that they share. */
  parent?: { runtime: Runtime; budget: Budget };
}

const FOR_A_PROGRAM = "A program gave you this task and will use your answer as it stands, so give only the result.";
const SECRETS_FRESH_MS = 100;

export class Runtime {
  readonly store: Store;
  readonly limits: Limits;
  readonly session: Session;
  readonly effects: EffectLog;
  readonly gate: Gate;
  readonly secrets: Secrets;
  readonly capabilities: Map<string, Capability>;
  readonly sandbox: Sandbox;
  readonly recall: Recall;
  readonly history: History = new History(this);
  readonly depth: number;
  model: Model | undefined;
  /** The turn in progress. */
  turn: Turn | undefined;
  readonly #scratch: Parts["scratch"];
  readonly #parent: Parts["parent"];
  /** Prompts, evals and rewinds run one at a time. */
  readonly #mutex = createQueue();
  #running: AbortController | undefined;
  #closed: Promise<void> | undefined;
  #secretsReadAt = performance.now();
  #launched: Pick<RuntimeOptions, "launch"> | undefined;
  /** What was found cut short on opening, when nobody was listening yet. */
  #interrupted: string | undefined;

  private constructor(readonly platform: Platform, readonly options: RuntimeOptions, parts: Parts) {
    this.store = parts.store;
    this.limits = parts.limits;
    this.session = parts.session;
    this.effects = new EffectLog(parts.session, parts.scratch, parts.parent?.runtime.effects);
    this.gate = parts.gate;
    this.secrets = parts.secrets;
    this.#scratch = parts.scratch;
    this.#parent = parts.parent;
    this.depth = parts.parent ? parts.parent.runtime.depth + 1 : 0;
    this.#interrupted = closeInterrupted(this.session);
    this.recall = new Recall(this);
    this.model = this.#openModel(options.model);
    const all = [
      platform.capabilities,
      portable(this),
      delegating(this),
      this.recall.capabilities,
      ownFunctions(options.functions),
    ];
    this.capabilities = new Map(all.flat().map((capability) => [capability.name, capability]));
    for (const name of options.without ?? []) this.capabilities.delete(name);
    this.recall.watch(this.capabilities);
    const stubs = [...this.capabilities.values()].filter(({ name }) => name !== "import")
      .map(({ name, guest }) => ({ name, source: guest && String(guest) }));
    const images = !options.throwaway && !options.scratch;
    const { isolates } = platform;
    this.sandbox = new Sandbox(this.session, { isolates, heapMb: this.limits.heapMb, stubs, images }, parts.booting);
  }

  static async open(platform: Platform, options: RuntimeOptions = {}): Promise<Runtime> {
    const { session: name = "main", warm } = options;
    const limits = resolveLimits(options.limits);
    const store = options.save === false ? ramStore(platform.store) : platform.store;
    const booting = warm === true ? Instance.boot(platform.isolates, limits.heapMb) : warm || undefined;
    let session: Session | undefined;
    try {
      const scratch = options.scratch ? scratchStore(store, name) : undefined;
      session = await Session.open(scratch ?? (options.throwaway ? ramStore() : store), name);
      const gate = await Gate.open(store, options, platform.realName);
      const secrets = await Secrets.open(store, options.secrets, platform.store);
      return new Runtime(platform, options, { store, limits, session, gate, secrets, booting, scratch });
    } catch (error) {
      await session?.close();
      await Instance.discard(booting);
      throw error;
    }
  }

  /** Opens another runtime on this one's isolates, for work that must leave this session as it is. */
  openAside(platform: Omit<Platform, "isolates">, options: RuntimeOptions): Promise<Runtime> {
    return Runtime.open({ ...platform, isolates: this.platform.isolates }, { ...options, throwaway: true });
  }

  /** The platform and the model are only lent, so the child gets no way to close them. Nobody watches its session. */
  async openChild(budget: Budget, extra: Capability[]): Promise<Runtime> {
    const { store, limits, gate, secrets, platform, options } = this;
    const booting = Instance.boot(platform.isolates, limits.heapMb);
    const session = await Session.open(ramStore(), this.session.name);
    const without = [...options.without ?? [], "show", "show.chart"];
    const child = new Runtime(
      { ...platform, capabilities: [...platform.capabilities, ...extra], close: undefined },
      {
        ...options,
        without,
        context: () => FOR_A_PROGRAM,
        model: undefined,
        learn: false,
        askLater: false,
        throwaway: true,
      },
      { store, limits, session, gate, secrets, booting, parent: { runtime: this, budget } },
    );
    const { name, contextTokens } = this.requireModel();
    child.model = { name, contextTokens, ask: (messages, options) => this.requireModel().ask(messages, options) };
    return child;
  }

  /** The session is in the home, or will be. A scratch one is only once it has made an effect or is waiting. */
  get isPersistent(): boolean {
    return this.#scratch?.isPersistent ?? !this.options.throwaway;
  }

  /** One turn. Typed prompts, schedules and page calls all enter here, and say which they are in `source`. */
  run(text: string, options: Cancellable & { source?: string; attach?: string[] } = {}): Promise<Result<string>> {
    const { source = "user", attach: paths } = options;
    return this.#step(options.signal, async (live) => {
      if (typeof text !== "string" || !text.trim()) throw new LambkinError("usage", "The prompt is empty.");
      this.requireModel();
      const attached = paths?.length ? await (await import("./attach.ts")).attach(this, paths, live.signal) : {};
      await this.#writeLaunch();
      const setting = paragraphs(this.options.context?.(), attached.setting);
      return await this.#takeTurn(live, (turn) => turn.begin({ ...attached, text, source, setting, attached: paths }));
    });
  }

  /** Evaluates without a model. With `json: false` the value stays in the heap, and only the outcome's text shows it. */
  eval(code: string, { signal, json = true }: Cancellable & { json?: boolean } = {}): Promise<Result> {
    return this.#step(signal, async (live) => {
      if (typeof code !== "string") throw new LambkinError("usage", "eval takes the code as a string.");
      await this.#writeLaunch();
      return await this.#finishEval(this.session.lastId, evaluate(this, code, { ...live, json }));
    });
  }

  call(skill: string, args: unknown[], options?: CallOptions): Promise<Result> {
    return this.#resultOf(this.recall.call(skill, args, options));
  }

  /** Keeps the last answered turn as a skill, which then runs without a model. It takes one turn. */
  keep(name: string, options?: KeepOptions): Promise<Result<Kept>> {
    return this.#resultOf(this.recall.keepLastTurn(name, options));
  }

  /** Goes on with the last step, if it was cut off or parked, and gives its result. */
  resume({ signal, ...options }: Cancellable & ResumeOptions = {}): Promise<Result> {
    const { session } = this;
    this.#interrupted = undefined;
    return this.#step(signal, async (given) => {
      const { start, to, parked, question } = resumptionOf(session, options);
      if (start.type === "prompt") this.requireModel();
      await this.#writeLaunch();
      const answer = options.answer &&
        {
          question: parked!,
          text: this.secrets.scrub(options.answer.text),
          askedAt: question!.at,
          waitedMs: Date.now() - question!.at,
        };
      // What was typed during the eval lies behind its outcome, and is taken back with it.
      const typed = session.since(to).filter((event) => event.type === "steer");
      await session.save({ type: "resume", to, answer });
      // Work that has been parked once is parked again, rather than refused for want of somebody to ask.
      const askLater = given.askLater || parked && !this.options.user;
      const live = { ...given, askLater, resumed: { skip: options.skip, parkedAt: answer ? undefined : question?.at } };
      if (start.type !== "prompt") return await this.#finishEval(start.id - 1, resumeEval(this, live));
      return await this.#takeTurn(live, (turn) => {
        for (const { text } of typed) turn.steer(text);
        return turn.resume(start);
      });
    });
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

  /** Takes effect at the next model call, also in the middle of a turn. */
  async setModel(model: AgentOptions["model"]): Promise<void> {
    const old = this.model;
    this.model = this.#openModel(model);
    const close = () => old?.close?.();
    // Closing a local model would stop the reply that it is writing.
    if (this.turn) this.#mutex(close).catch(() => {});
    else await close();
  }

  requireModel(): Model {
    if (this.model) return this.model;
    throw new LambkinError("no_model", "No model is set. Name one in the `model` option; `eval` and `call` need none.");
  }

  /** Runs work between steps, when nothing else is using the session. */
  exclusive<T>(work: (signal: AbortSignal) => Promise<T>, outer?: AbortSignal): Promise<T> {
    return this.#mutex(async () => {
      if (this.#closed) throw new LambkinError("closed", "This agent is closed. Open it again.");
      const { signal } = this.#running = new AbortController();
      const cancel = () => this.cancel();
      outer?.addEventListener("abort", cancel);
      try {
        if (outer?.aborted) cancel();
        signal.throwIfAborted();
        if (this.#interrupted) this.session.emit({ type: "warning", text: this.#interrupted });
        this.#interrupted = undefined;
        if (this.session.log.failure) await this.sandbox.whileIdle(() => this.session.recover());
        // A resume that was stopped while the heap was being restored has left its step open, as a crash does.
        closeInterrupted(this.session);
        await this.#reloadSecrets();
        return await work(signal);
      } finally {
        outer?.removeEventListener("abort", cancel);
      }
    });
  }

  close(): Promise<void> {
    this.cancel();
    return this.#closed ??= this.#mutex(async () => {
      // All that was acknowledged is durable already, so a failure here loses nothing that anyone was promised.
      if (!this.session.isEmpty) await this.session.flush().catch(() => {});
      await Promise.allSettled([this.sandbox.close(), this.model?.close?.(), this.platform.close?.()]);
      await this.session.close();
      await this.#scratch?.close();
    });
  }

  /** Runs a turn or a direct eval, and tidies the log after it. */
  #step<T>(outer: AbortSignal | undefined, work: (live: LiveOptions) => Promise<T>): Promise<Result<T>> {
    const { session, sandbox, platform, options: { askLater } } = this;
    return this.#resultOf(this.exclusive(async (signal) => {
      try {
        return await work({ signal, askLater });
      } catch (error) {
        if (this.#scratch && unfinishedOf(session)?.question) await this.#scratch.persist();
        throw withResumeRemedy(session, error, platform.advise);
      } finally {
        if (session.log.isLong && this.isPersistent) await sandbox.whileIdle(() => session.seal()).catch(() => {});
      }
    }, outer));
  }

  async #takeTurn(live: LiveOptions, start: (turn: Turn) => Promise<Stop | undefined>): Promise<string> {
    // Replay comes first, since it may have something to tell the model.
    await this.sandbox.use(() => {}, live.signal);
    const above = this.#parent?.runtime.turn;
    const turn = this.turn = new Turn(this, {
      ...live,
      budget: this.#parent?.budget,
      spare: above ? above.spare + 1 : 0,
    });
    const stop = await start(turn).then((stop) => stop ?? loop(turn)).catch((error) => turn.failed(error));
    this.turn = undefined;
    await turn.end(stop);
    if (stop.reason === "answered") return stop.text;
    throw errorOf({ ...stop, code: stop.code ?? stop.reason, message: stop.text });
  }

  async #finishEval(afterId: number, evaluating: Promise<Evaluated>): Promise<unknown> {
    const { outcome, json } = await evaluating;
    await this.recall.saveSkills(this.session.since(afterId));
    await this.session.flush();
    if (outcome.status !== "ok") {
      throw errorOf({ ...outcome, code: outcome.code ?? outcome.status, message: outcome.text });
    }
    return json === undefined ? undefined : JSON.parse(json);
  }

  /** Another process may have added a secret. A program that evaluates in a tight loop does not pay for each look. */
  async #reloadSecrets(): Promise<void> {
    if (performance.now() - this.#secretsReadAt < SECRETS_FRESH_MS) return;
    await this.secrets.reload();
    this.#secretsReadAt = performance.now();
  }

  async #writeLaunch(): Promise<void> {
    const { launch } = this.options;
    if (this.#launched && this.#launched.launch === launch) return;
    await writeLaunch(this.session.store, this.session.name, launch);
    this.#launched = { launch };
  }

  #openModel(model: AgentOptions["model"]): Model | undefined {
    if (model === undefined) return undefined;
    const settings = [model].flat().map((one) => typeof one === "string" ? { name: one } : one);
    const { env, savedKey, localModel: local } = this.platform;
    return openModel(settings, { env, savedKey, local });
  }

  #resultOf<T>(work: Promise<T>): Promise<Result<T>> {
    const { advise } = this.platform;
    return work.then((value) => ({ ok: true, value }), (error) => ({ ok: false, error: failureOf(error, advise) }));
  }
}
