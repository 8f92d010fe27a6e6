import type { LambkinError } from "../memory/errors.ts";
import { limitError, type Limits } from "./limits.ts";
import type { Usage } from "./model/model.ts";
import { addUsage } from "./model/usage.ts";

export type Spent = "steps" | "tokens";

/** However little is left, a reply may be this long, so that the last one is not cut off. */
const LEAST_REPLY_TOKENS = 8000;

/** What one turn or direct eval may spend on the model, and has spent. `llm()` and child agents draw on the same one. */
export class Budget {
  /** Steps and summaries. */
  modelCalls = 0;
  usage: Usage = { inputTokens: 0, cachedTokens: 0, outputTokens: 0 };
  maxSteps: number;
  readonly #maxTokens: number;
  #steps = 0;

  constructor({ maxSteps, maxTokens }: Limits) {
    this.maxSteps = maxSteps;
    this.#maxTokens = maxTokens;
  }

  /** The limit that forbids a step, if `spare` more must remain after it, of about `stepTokens` each. */
  spent(spare = 0, stepTokens = 0): Spent | undefined {
    if (this.#steps + spare >= this.maxSteps) return "steps";
    if (this.usage.inputTokens + this.usage.outputTokens + spare * stepTokens >= this.#maxTokens) return "tokens";
  }

  /** How long a reply may run on. */
  get replyTokens(): number {
    return Math.max(LEAST_REPLY_TOKENS, this.#maxTokens - this.usage.inputTokens - this.usage.outputTokens);
  }

  errorOf(spent: Spent): LambkinError {
    const limits = { maxSteps: this.maxSteps, maxTokens: this.#maxTokens };
    return limitError(limits, spent === "steps" ? "maxSteps" : "maxTokens", (limit) => `Stopped at ${limit}.`, spent);
  }

  /** Counts a step before it is made, so that calls made at once cannot pass the limit together. */
  takeStep(spare: number): void {
    const spent = this.spent(spare);
    if (spent) throw this.errorOf(spent);
    this.#steps++;
  }

  /** Counts a step that was made before its turn was resumed. */
  recount(usage: Usage | undefined): void {
    this.#steps++;
    if (usage) this.charge(usage);
  }

  charge(usage: Usage): void {
    this.modelCalls++;
    this.usage = addUsage(this.usage, usage);
  }
}
