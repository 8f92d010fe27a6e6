import { detailsOf, errorOf, failureOf, LambkinError } from "../memory/errors.ts";
import { paragraphs } from "../memory/text.ts";
import type { Event, EventOf, Picture, StopEntry, StopReason } from "../memory/transcript/events.ts";
import { isEvaluating } from "../memory/transcript/steps.ts";
import { isTemporary } from "../memory/transcript/unfinished.ts";
import { askModel, type ModelHost } from "./ask_model.ts";
import { Budget } from "./budget.ts";
import { TurnChecks } from "./checks/turn_checks.ts";
import { loadView } from "./context/passages.ts";
import { currentSystem } from "./context/prompt.ts";
import {
  budgetTokensOf,
  currentView,
  messagesOf,
  type RequestSource,
  tokensOf,
  TOOL_TOKENS,
} from "./context/request.ts";
import type { Message, Reply, ToolCall } from "./model/model.ts";
import { type EvalHost, evaluate, type Evaluated, resumeEval } from "./sandbox/evaluate.ts";
import { addPicture } from "./sandbox/host_call.ts";
import type { LiveOptions } from "./sandbox/live.ts";
import type { Recall } from "./skills/recall.ts";
import { describeDone, describeLeft, Repeats, reportOf, WORDS } from "./stop_rules.ts";

export type Stop = Omit<StopEntry, "type" | "modelCalls" | "usage" | "ms">;

/** What a turn needs of its agent. */
export type TurnHost = EvalHost & RequestSource & ModelHost & { readonly recall: Recall };

export interface TurnOptions extends LiveOptions {
  /** Those of a sub-agent: its parent's budget, and how many steps it must leave so that those above can answer. */
  budget?: Budget;
  spare?: number;
}

export interface Prompt {
  text: string;
  source: string;
  /** Goes to the model ahead of the text. */
  setting?: string;
  /** The paths of the files that go with it. */
  attached?: string[];
  pictures?: { name: string; picture: Picture }[];
}

/** How often a request that the server calls too long is cut and sent again. */
const OVERFLOW_RETRIES = 3;
/** However a server complains, a request is cut to no less than its system message and this. */
const LEAST_CONVERSATION_TOKENS = 1000;

/** What the loop calls on, from one prompt to its stop. */
export class Turn {
  readonly budget: Budget;
  readonly spare: number;
  readonly signal: AbortSignal;
  /** A question of the model's that nobody was there to answer. After one, the turn makes no more effects. */
  unanswered: string | undefined;
  readonly #began = performance.now();
  readonly #typed: string[] = [];
  readonly #repeats = new Repeats();
  readonly #checks: TurnChecks;
  /** The ids of this turn's prompt and of its latest reply. */
  #promptId = Infinity;
  #replyId: number | undefined;
  /** The size of the latest request, and what a server's refusal has taught about the largest. */
  #requestTokens = 0;
  #ceilingTokens = Infinity;
  #hasObjected = false;
  /** Why the answer stands although it failed its check. */
  #unsupported: string | undefined;

  constructor(private readonly host: TurnHost, private readonly options: TurnOptions) {
    this.budget = options.budget ?? new Budget(host.limits);
    this.spare = options.spare ?? 0;
    this.signal = options.signal;
    this.#checks = new TurnChecks(host.session, (name) => host.capabilities.has(name));
  }

  /** Logs the prompt, after a new system message if the last one is outdated. */
  async begin({ source, setting, attached, pictures = [], ...prompt }: Prompt): Promise<undefined> {
    const { session, recall, secrets } = this.host;
    await loadView(session);
    const text = secrets.scrub(prompt.text);
    const logged = session.path.findLast((event) => event.type === "system");
    const system = await currentSystem(this.host, logged);
    if (system !== logged) session.add(system);
    const recalling = recall.beginTurn({ prompt: text, source, attached, signal: this.signal });
    // The prompt is logged even if this is stopped. Without it, the stop would pass for the end of the turn before.
    const recalled = await recalling.catch((): Partial<Awaited<typeof recalling>> => ({}));
    const context = secrets.scrub(paragraphs(setting, secrets.describe(), recalled.context)) || undefined;
    const tables = recalled.tables?.map((name) => secrets.scrub(name));
    this.#promptId = session.add({ type: "prompt", text, source, context, tables }).id;
    if (recalled.reuse) session.add(recalled.reuse);
    for (const { name, picture } of pictures) await addPicture(session, name, picture);
    await recalling;
    await session.flush();
  }

  /** Finishes the step at which a turn was cut off or parked. Gives the stop if that step was its answer. */
  async resume(prompt: EventOf<"prompt">): Promise<Stop | undefined> {
    const { session } = this.host;
    await loadView(session);
    this.#promptId = prompt.id;
    const events = this.#events();
    const replies = events.filter((event) => event.type === "reply");
    for (const { usage } of replies) this.budget.recount(usage);
    const refused = events.findIndex((event) => event.type === "return" && event.error?.code === "no_user");
    this.unanswered = events.slice(0, refused + 1).filter((event) => event.type === "call").at(-1)?.summary;

    const reply = replies.at(-1);
    if (!reply) return undefined;
    this.#replyId = reply.id;
    const since = session.since(reply.id);
    const isSentBack = since.some((event) => event.type === "steer" || event.type === "notice" && event.to === "model");
    if (isSentBack && !reply.calls.length) return undefined;
    if (await this.isAnswer(reply)) return { reason: "answered", text: reply.text };
    if (isEvaluating(session.path)) this.#stopIfUnfinished(await resumeEval(this.host, this.options));
    const begun = new Set(since.map((event) => event.type === "eval" && event.callId));
    for (const call of reply.calls) if (!begun.has(call.id)) await this.evaluate(call);
  }

  steer(text: string): void {
    if (text.trim()) this.#typed.push(this.host.secrets.scrub(text));
  }

  failed(error: unknown): Stop {
    const { aborted, reason } = this.signal;
    const failure = this.host.secrets.scrubValue(failureOf(aborted ? reason : error, this.host.platform.advise));
    const { code, message: text } = failure;
    const stop = { code, text, ...detailsOf(failure) };
    if (aborted) return { reason: "cancelled", ...stop, resumable: this.#promptId < Infinity };
    const resumable = isTemporary(code) && this.#promptId < Infinity || undefined;
    return { reason: code === "waiting" ? code : "failed", ...stop, resumable };
  }

  /** Keeps what worked, and logs the stop. Words that came too late for this turn are left for the next one. */
  async end(stop: Stop): Promise<void> {
    const { session, recall } = this.host;
    const { modelCalls, usage } = this.budget;
    this.#logSteering();
    if (stop.reason !== "waiting") await recall.endTurn(this.#events(), { answered: stop.reason === "answered" });
    const ms = Math.round(performance.now() - this.#began);
    await session.save({ type: "stop", ...stop, unsupported: this.#unsupported, modelCalls, usage, ms });
  }

  /** Gives the stop if a rule ends the turn here. Otherwise it warns the model where that is due, and takes a step. */
  beginStep(): Stop | undefined {
    this.signal.throwIfAborted();
    const verdict = this.#replyId === undefined || this.#typed.length
      ? undefined
      : this.#repeats.judge(this.#events(this.#replyId));
    const spent = this.budget.spent(this.spare);
    if (spent) return this.#stop(spent, this.budget.errorOf(spent));
    if (verdict === "stop") {
      return this.#stop("no_progress", new LambkinError("no_progress", "Stopped: the model kept repeating itself."));
    }
    if (verdict === "warn") this.#tell(WORDS.repeating);
    if (this.#replyId !== undefined && this.#endsWithin(1)) this.#tell(WORDS.lastStep);
    this.budget.takeStep(this.spare);
  }

  /** The next request, compacted first if it has outgrown its budget. */
  async messages(): Promise<Message[]> {
    const budgetTokens = Math.min(budgetTokensOf(this.host), this.#ceilingTokens);
    this.#logSteering();
    const messages = await this.#assemble();
    return this.#requestTokens <= budgetTokens ? messages : await this.#compact(budgetTokens);
  }

  async ask(messages: Message[]): Promise<Reply> {
    const reply = await this.#askShortening(messages, OVERFLOW_RETRIES);
    const event = await this.host.session.save({ type: "reply", ...reply });
    this.#replyId = event.id;
    return event;
  }

  /** Words are an answer if they are whole, the user has said nothing since, and nothing objects to them. */
  async isAnswer({ text, calls, cutOff }: Reply): Promise<boolean> {
    if (calls.length) return false;
    const objection = cutOff && WORDS.cutOff || !text.trim() && WORDS.empty || await this.#objectionToKeeping();
    if (objection) this.#tell(objection);
    if (objection || this.#typed.length) return false;
    const { stands, warning } = await this.#checks.onAnswer(await this.#assemble(), !this.#endsWithin(2));
    const isFinal = stands && !this.#typed.length;
    if (isFinal) this.#unsupported = warning;
    return isFinal;
  }

  async evaluate({ id, code, fault }: ToolCall): Promise<void> {
    const { signal, askLater } = this.options;
    if (fault || signal.aborted) return;
    this.#stopIfUnfinished(await evaluate(this.host, code, { signal, askLater, callId: id }));
    await this.#checks.afterEval();
  }

  #stopIfUnfinished({ outcome }: Evaluated): void {
    if (outcome.resumable) throw errorOf({ ...outcome, code: outcome.code!, message: outcome.text });
  }

  async #askShortening(messages: Message[], retries: number): Promise<Reply> {
    const { host, budget, signal } = this;
    try {
      return await askModel(host, messages, { tool: true, budget, signal });
    } catch (error) {
      if (!retries || failureOf(error).code !== "context_overflow") throw error;
      const least = TOOL_TOKENS + tokensOf([messages[0]]) + LEAST_CONVERSATION_TOKENS;
      this.#ceilingTokens = Math.max(Math.floor(this.#requestTokens * 0.7), least);
      host.session.emit({ type: "retry", text: "The request was too long for the model. Shortening it." });
      const shorter = await this.#compact(Math.min(budgetTokensOf(host), this.#ceilingTokens));
      return await this.#askShortening(shorter, retries - 1);
    }
  }

  async #compact(budgetTokens: number): Promise<Message[]> {
    const { host, budget, signal } = this;
    const { compact } = await import("./context/compaction.ts");
    const ask = (messages: Message[]) =>
      askModel(host, messages, { tool: false, budget, signal })
        .then(({ text }) => text, () => void signal.throwIfAborted());
    await compact(host, { turn: this.#events(), budgetTokens, ask });
    return await this.#assemble();
  }

  async #assemble(): Promise<Message[]> {
    const messages = messagesOf(this.host, await currentView(this.host));
    this.#requestTokens = TOOL_TOKENS + tokensOf(messages);
    return messages;
  }

  /** Says why the job cannot be kept: at most once, and never where that could cost the turn the answer that it has. */
  async #objectionToKeeping(): Promise<string | undefined> {
    if (this.#hasObjected || this.#typed.length || this.#endsWithin(3)) return undefined;
    const words = await this.host.recall.objection(this.#events());
    this.#hasObjected = Boolean(words);
    return words;
  }

  #endsWithin(steps: number): boolean {
    return this.budget.spent(this.spare + steps, this.#requestTokens) !== undefined;
  }

  #logSteering(): void {
    if (this.#typed.length) this.#repeats.forget();
    for (const text of this.#typed.splice(0)) this.host.session.add({ type: "steer", text });
  }

  #tell(text: string): void {
    this.host.session.add({ type: "notice", to: "model", text });
  }

  #stop(reason: StopReason, error: LambkinError): Stop {
    const { message, remedy } = failureOf(error, this.host.platform.advise);
    const report = reportOf(this.#events());
    const text = [message, describeDone(report), describeLeft(report)].join("\n");
    return { reason, text, what: error.message, remedy, report };
  }

  #events(fromId = this.#promptId): Event[] {
    return this.host.session.since(fromId - 1);
  }
}
