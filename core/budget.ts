import { LambkinError } from "../memory/errors.ts";
import { describeLimit, type Limits } from "./limits.ts";
import type { Usage } from "./model/model.ts";
import { addUsage } from "./model/usage.ts";

export type Spent = "steps" | "tokens";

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

  describe(spent: Spent): string {
    const limit = spent === "steps"
      ? describeLimit("maxSteps", this.maxSteps)
      : describeLimit("maxTokens", this.#maxTokens);
    return `Stopped at ${limit}.`;
  }

  /** Counts a step before it is made, so that calls made at once cannot pass the limit together. */
  takeStep(spare: number): void {
    const spent = this.spent(spare);
    if (spent) throw new LambkinError(spent, this.describe(spent));
    this.#steps++;
  }

  charge(usage: Usage): void {
    this.modelCalls++;
    this.usage = addUsage(this.usage, usage);
  }
}
