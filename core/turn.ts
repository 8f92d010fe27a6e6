import { failureOf } from "../memory/errors.ts";
import { askModel } from "./ask_model.ts";
import { Budget } from "./budget.ts";
import { budgetTokensOf, messagesOf, tokensOf, TOOL_TOKENS } from "./context/request.ts";
import { evaluate } from "./sandbox/evaluate.ts";
import type { Event, StopReason } from "../memory/transcript/events.ts";
import type { Message, Reply, ToolCall } from "./model/model.ts";
import { viewOf } from "./context/passages.ts";
import { systemEntry } from "./context/prompt.ts";
import type { Runtime } from "./runtime.ts";
import { Repeats, reportOf, WORDS } from "./stop_rules.ts";
import { paragraphs } from "../memory/text.ts";

export interface Stop {
  reason: StopReason;
  text: string;
  code?: string;
}

/** How often a request that the server calls too long is cut and sent again. */
const OVERFLOW_RETRIES = 3;
/** However a server complains, a request is cut to no less than its system message and this. */
const LEAST_CONVERSATION_TOKENS = 1000;
const FOR_A_PROGRAM = "A program gave you this task and will use your answer as it stands, so give only the result.";

/** What the loop calls on, from one prompt to its stop. */
export class Turn {
  readonly budget: Budget;
  /** The steps that this turn leaves untouched, so that each agent above it can still answer. */
  readonly spare: number;
  readonly #began = performance.now();
  readonly #typed: string[] = [];
  readonly #repeats = new Repeats();
  /** Where this turn's prompt and its latest reply are on the path. */
  #from: number;
  #replyAt: number | undefined;
  /** The size of the latest request, and what a server's refusal has taught about the largest. */
  #requestTokens = 0;
  #ceilingTokens = Infinity;
  #nudged = false;

  constructor(private readonly runtime: Runtime, readonly signal: AbortSignal) {
    const { budget, parent } = runtime.options;
    this.#from = runtime.session.path.length;
    this.budget = budget ?? new Budget(runtime.limits);
    this.spare = parent?.turn ? parent.turn.spare + 1 : 0;
  }

  /** Logs the prompt, after a new system message if the last one was for other capabilities or instructions. */
  async begin(prompt: string, source: string): Promise<void> {
    const { session, recall, secrets, options } = this.runtime;
    const text = secrets.scrub(prompt), system = await systemEntry(this.runtime);
    if (session.path.findLast((event) => event.type === "system")?.text !== system.text) session.add(system);
    const setting = options.parent ? FOR_A_PROGRAM : options.context?.();
    const recalled = await recall.beginTurn({ prompt: text, source, signal: this.signal });
    const context = paragraphs(setting, secrets.describe(), recalled.context);
    this.#from = session.path.length;
    await session.save({ type: "prompt", text, source, context: secrets.scrub(context) || undefined });
    if (recalled.reuse) session.add(recalled.reuse);
  }

  steer(text: string): void {
    if (text.trim()) this.#typed.push(this.runtime.secrets.scrub(text));
  }

  failed(error: unknown): Stop {
    const { aborted, reason } = this.signal, { code, message } = failureOf(aborted ? reason : error);
    return { reason: aborted ? "cancelled" : "failed", code, text: this.runtime.secrets.scrub(message) };
  }

  /** Keeps what worked, and logs the stop. Words that came too late for this turn are left for the next one. */
  async end(stop: Stop): Promise<void> {
    const { session, recall } = this.runtime, { modelCalls, usage } = this.budget;
    this.#hear();
    await recall.endTurn(this.#events(), { answered: stop.reason === "answered" });
    await session.save({ type: "stop", ...stop, modelCalls, usage, ms: Math.round(performance.now() - this.#began) });
  }

  /** Where there is none, the next step is booked at once, ahead of other agents that share the budget. */
  reasonToStop(): Stop | undefined {
    this.signal.throwIfAborted();
    const verdict = this.#replyAt === undefined || this.#typed.length
      ? undefined
      : this.#repeats.judge(this.#events(this.#replyAt));
    const spent = this.budget.spent(this.spare);
    if (spent) return this.#stop(spent, this.budget.describe(spent));
    if (verdict === "stop") return this.#stop("no_progress", "Stopped: the model kept repeating itself.");
    if (verdict === "warn") this.#tell(WORDS.repeating);
    if (this.#replyAt !== undefined && this.#endsWithin(1)) this.#tell(WORDS.lastStep);
    this.budget.takeStep(this.spare);
  }

  /** The next request, compacted first if it has outgrown its budget. */
  async messages(): Promise<Message[]> {
    const { runtime } = this, budgetTokens = Math.min(budgetTokensOf(runtime), this.#ceilingTokens);
    this.#hear();
    const messages = this.#assemble();
    return this.#requestTokens <= budgetTokens ? messages : await this.#compact(budgetTokens);
  }

  async ask(messages: Message[]): Promise<Reply> {
    const reply = await this.#askShortening(messages, OVERFLOW_RETRIES);
    this.#replyAt = this.runtime.session.path.length;
    return await this.runtime.session.save({ type: "reply", ...reply });
  }

  /** Words are an answer if they are whole, the user has said nothing since, and memory has nothing to ask. */
  async isAnswer({ text, calls, cutOff }: Reply): Promise<boolean> {
    if (calls.length) return false;
    const objection = cutOff && WORDS.cutOff || !text.trim() && WORDS.empty || await this.#nudge();
    if (objection) this.#tell(objection);
    return !objection && !this.#typed.length;
  }

  async evaluate({ id, code, fault }: ToolCall): Promise<void> {
    if (!fault && !this.signal.aborted) await evaluate(this.runtime, code, { signal: this.signal, callId: id });
  }

  async #askShortening(messages: Message[], retries: number): Promise<Reply> {
    const { runtime, budget, signal } = this;
    try {
      return await askModel(runtime, messages, { tool: true, budget, signal });
    } catch (error) {
      if (!retries || failureOf(error).code !== "context_overflow") throw error;
      const least = TOOL_TOKENS + tokensOf([messages[0]]) + LEAST_CONVERSATION_TOKENS;
      this.#ceilingTokens = Math.max(Math.floor(this.#requestTokens * 0.7), least);
      runtime.session.emit({ type: "retry", text: "The request was too long for the model. Shortening it." });
      const shorter = await this.#compact(Math.min(budgetTokensOf(runtime), this.#ceilingTokens));
      return await this.#askShortening(shorter, retries - 1);
    }
  }

  async #compact(budgetTokens: number): Promise<Message[]> {
    const { runtime, budget, signal } = this, { compact } = await import("./context/compaction.ts");
    const ask = (messages: Message[]) =>
      askModel(runtime, messages, { tool: false, budget, signal })
        .then(({ text }) => text, () => void signal.throwIfAborted());
    await compact(runtime, { turn: this.#events(), budgetTokens, ask });
    return this.#assemble();
  }

  #assemble(): Message[] {
    const messages = messagesOf(this.runtime, viewOf(this.runtime.session.path));
    this.#requestTokens = TOOL_TOKENS + tokensOf(messages);
    return messages;
  }

  /** At most once, and never where it could cost the turn the answer that it has. */
  async #nudge(): Promise<string | undefined> {
    if (this.#nudged || this.#typed.length || this.#endsWithin(3)) return undefined;
    const words = await this.runtime.recall.nudge(this.#events());
    this.#nudged = Boolean(words);
    return words;
  }

  #endsWithin(steps: number): boolean {
    return this.budget.spent(this.spare + steps, this.#requestTokens) !== undefined;
  }

  #hear(): void {
    if (this.#typed.length) this.#repeats.forget();
    for (const text of this.#typed.splice(0)) this.runtime.session.add({ type: "steer", text });
  }

  #tell(text: string): void {
    this.runtime.session.add({ type: "notice", to: "model", text });
  }

  #stop(reason: StopReason, why: string): Stop {
    return { reason, text: `${why}\n${reportOf(this.#events())}` };
  }

  #events(from = this.#from): Event[] {
    return this.runtime.session.path.slice(from);
  }
}
