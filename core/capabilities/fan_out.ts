/** Bounds what code hands to the model: how many calls at once, how deep, and how many before the user is asked. */
import { LambkinError } from "../../memory/errors.ts";
import { createQueue, type Queue } from "../../memory/queue.ts";
import { Budget } from "../budget.ts";
import type { Call } from "../capability.ts";
import { inTurn } from "../grants/turns.ts";
import type { Runtime } from "../runtime.ts";

const CALLS_AT_ONCE = 8, AGENTS_AT_ONCE = 4, MAX_DEPTH = 2;
/** So many calls need no question. Each yes allows ten times as many. */
const UNASKED = 20, GROWTH = 10;

const fanOuts = new WeakMap<Budget | AbortSignal, FanOut>();

/** That of the turn, which its children share. A direct eval has one of its own. */
export function fanOutOf({ runtime, signal }: Call): FanOut {
  runtime.requireModel();
  const shared = runtime.turn?.budget, key = shared ?? signal;
  if (!fanOuts.has(key)) fanOuts.set(key, new FanOut(shared ?? new Budget(runtime.limits)));
  return fanOuts.get(key)!;
}

class FanOut {
  readonly calls = createQueue(CALLS_AT_ONCE);
  /** A queue for each depth: in a shared one, parents could take every place and wait for their children for ever. */
  readonly #agents = Array.from({ length: MAX_DEPTH }, () => createQueue(AGENTS_AT_ONCE));
  /** A refusal stands until its eval ends. */
  readonly #refusals = new WeakMap<AbortSignal, LambkinError>();
  #wanted = 0;
  #allowed = UNASKED;

  constructor(readonly budget: Budget) {}

  agentsUnder(runtime: Runtime): Queue {
    let depth = 0;
    for (let above = runtime.options.parent; above; above = above.options.parent) depth++;
    if (depth < MAX_DEPTH) return this.#agents[depth];
    throw new LambkinError("too_deep", `Agents nest only ${MAX_DEPTH} deep. Do this task yourself.`);
  }

  /** Counts a call when it is planned, so that a batch is asked about before any of it runs. Call the result then. */
  announce(call: Call): () => Promise<void> {
    this.#wanted++;
    return async () => {
      const { user } = call.runtime.options, { signal } = call;
      if (this.#wanted > this.#allowed) {
        await (user ? call.waitForUser(inTurn(user, () => this.#decide(call))) : this.#decide(call));
      }
      const refusal = this.#refusals.get(signal);
      if (!refusal) return;
      this.#wanted--;
      throw refusal;
    };
  }

  async #decide({ runtime, signal }: Call): Promise<void> {
    if (this.#wanted <= this.#allowed || this.#refusals.has(signal)) return;
    signal.throwIfAborted();
    const { user, limits } = runtime.options, more = this.#allowed * GROWTH;
    // A step limit that somebody chose is their word on how much may be spent, and no answer raises it.
    const chosen = limits?.maxSteps !== undefined;
    const refuse = (code: string, message: string) => void this.#refusals.set(signal, new LambkinError(code, message));
    if (!user) {
      if (chosen) return;
      return refuse(
        "fan_out",
        `More than ${UNASKED} calls of llm() or agent() need the user's consent, and nobody is there to ask. ` +
          "Put more items in each call, or the user can allow more with --max-steps N (limits.maxSteps).",
      );
    }
    const most = chosen ? Math.min(more, this.budget.maxSteps) : more;
    const question = `The code wants to call ${runtime.requireModel().name} more than ${this.#allowed} times. ` +
      `Allow up to ${most} calls?`;
    if (most > this.#allowed && !/^\s*y/i.test(await user.ask(question, { choices: ["Yes", "No"], signal }))) {
      return refuse("denied", `The user said no to more than ${this.#allowed} calls of llm() or agent().`);
    }
    if (!chosen) this.budget.maxSteps += more - this.#allowed;
    this.#allowed = more;
  }
}
