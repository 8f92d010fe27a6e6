/** Bounds what code hands to the model: how many calls at once, how deep, and how many before the user is asked. */
import { LambkinError } from "../../../memory/errors.ts";
import { createQueue, type Queue } from "../../../memory/queue.ts";
import { Budget } from "../../budget.ts";
import { type Call, perEval } from "../../capability.ts";
import { queueQuestion } from "../../grants/question_queue.ts";
import { count } from "../../../memory/text.ts";
import type { Delegator } from "./delegator.ts";

const CALLS_AT_ONCE = 8;
const AGENTS_AT_ONCE = 4;
const MAX_DEPTH = 2;
/** So many calls need no question. Each yes allows ten times as many. */
const UNASKED = 20;
const GROWTH = 10;

const fanOuts = new WeakMap<Budget, FanOut>();
/** A refusal stands until its eval ends. */
const stateOf = perEval((): { budget?: Budget; refusal?: LambkinError } => ({}));

/** That of the turn, which its children share. */
export function fanOutOf(host: Delegator, call: Call): FanOut {
  host.requireModel();
  const state = stateOf(call);
  state.budget ??= host.turn?.budget ?? ownBudget(host);
  const { budget } = state;
  if (!fanOuts.has(budget)) fanOuts.set(budget, new FanOut(budget));
  return fanOuts.get(budget)!;
}

/** A direct eval has a budget of its own. No `stop` event follows it, so a notice says what it spent. */
function ownBudget({ limits, session }: Delegator): Budget {
  const budget = new Budget(limits);
  const unsubscribe = session.subscribe(({ type }) => {
    if (type !== "outcome") return;
    unsubscribe();
    const { modelCalls, usage: { inputTokens, outputTokens, estimated } } = budget;
    if (!modelCalls) return;
    const tokens = `${estimated ? "about " : ""}${count(inputTokens, "token")} in, ${
      outputTokens.toLocaleString("en")
    } out`;
    session.add({ type: "notice", to: "user", text: `This eval made ${count(modelCalls, "model call")}: ${tokens}.` });
  });
  return budget;
}

class FanOut {
  readonly calls = createQueue(CALLS_AT_ONCE);
  /** A queue for each depth: in a shared one, parents could take every place and wait for their children for ever. */
  readonly #agents = Array.from({ length: MAX_DEPTH }, () => createQueue(AGENTS_AT_ONCE));
  #wanted = 0;
  #allowed = UNASKED;

  constructor(readonly budget: Budget) {}

  agentsAt(depth: number): Queue {
    if (depth < MAX_DEPTH) return this.#agents[depth];
    throw new LambkinError("too_deep", `Agents nest only ${MAX_DEPTH} deep. Do this task yourself.`);
  }

  /** Counts a call when it is planned, so that a batch is asked about before any of it runs. Call the result then. */
  announce(host: Delegator, call: Call): () => Promise<void> {
    const { user } = host.options;
    const state = stateOf(call);
    const decide = async () => {
      state.refusal ??= await this.#refusal(host, call);
    };
    this.#wanted++;
    return async () => {
      if (this.#wanted > this.#allowed) await (user ? call.waitForUser(queueQuestion(user, decide)) : decide());
      if (!state.refusal) return;
      this.#wanted--;
      throw state.refusal;
    };
  }

  /** Allows more calls, or gives the reason why not. */
  async #refusal(host: Delegator, { signal }: Call): Promise<LambkinError | undefined> {
    if (this.#wanted <= this.#allowed) return;
    signal.throwIfAborted();
    const { user, limits } = host.options;
    const more = this.#allowed * GROWTH;
    // A step limit that somebody chose is their word on how much may be spent, and no answer raises it.
    const chosen = limits?.maxSteps !== undefined;
    if (!user) {
      if (chosen) return;
      return new LambkinError(
        "fan_out",
        `More than ${UNASKED} calls of llm() or agent() need the user's consent, and nobody is there to ask. ` +
          "Put more items in each call.",
        { remedy: { kind: "limit", limit: "maxSteps" } },
      );
    }
    const most = chosen ? Math.min(more, this.budget.maxSteps) : more;
    const question = `The code wants to call ${host.requireModel().name} more than ${this.#allowed} times. ` +
      `Allow up to ${most} calls?`;
    if (most > this.#allowed && !/^\s*y/i.test(await user.ask(question, { choices: ["Yes", "No"], signal }))) {
      return new LambkinError("denied", `The user said no to more than ${this.#allowed} calls of llm() or agent().`);
    }
    if (!chosen) this.budget.maxSteps += more - this.#allowed;
    this.#allowed = more;
  }
}
