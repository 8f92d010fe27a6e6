import { type Failure, LambkinError } from "../../../memory/errors.ts";
import type { Budget } from "../../budget.ts";
import type { Call, Capability } from "../../capability.ts";
import type { Model } from "../../model/model.ts";
import { Runtime } from "../../runtime.ts";
import { oneLine } from "../../../memory/text.ts";

/** Runs one turn in a runtime of its own: a fresh isolate and session, behind the parent's gate. */
export async function runChild(task: string, input: unknown, call: Call & { budget: Budget }): Promise<string> {
  const { runtime: parent, budget, signal } = call;
  signal.throwIfAborted();
  const child = await openChild(parent, budget, input);

  // Its transcript is thrown away, so the parent's keeps what it did to the world.
  const effects: string[] = [];
  child.session.subscribe((event) => {
    if (event.type === "call" && event.risk && event.risk !== "read") effects.push(event.summary);
    if (event.type === "grant" && !signal.aborted) {
      parent.session.add({ type: "grant", access: event.access, decision: event.decision });
    }
    if (event.type === "warning" || event.type === "status") parent.session.emit(event);
    if (event.type === "eval" && event.callId) {
      parent.session.emit({ type: "status", text: `Sub-agent: ${oneLine(event.code, 60)}` });
    }
  });
  try {
    if (input !== undefined) {
      valueOf(await child.eval("const input = await takeInput(); input", { signal, json: false }));
    }
    return valueOf(await child.run(task, { signal, source: "agent" }));
  } finally {
    if (effects.length) {
      call.note(`A sub-agent's outside actions (${effects.length}): ${oneLine(effects.join("; "), 400)}`);
    }
    await child.close();
  }
}

async function openChild(parent: Runtime, budget: Budget, input: unknown): Promise<Runtime> {
  const takeInput: Capability = {
    name: "takeInput",
    signature: "takeInput()",
    doc: "Gives the input that came with the task.",
    risk: "read",
    listing: "none",
    plan: () => ({ summary: "input", run: () => input }),
  };
  // The platform and the model are only lent, so the child gets no way to close them.
  const capabilities = [...parent.platform.capabilities, takeInput];
  const child = await Runtime.open({ ...parent.platform, store: parent.store, capabilities, close: undefined }, {
    ...parent.options,
    parent,
    budget,
    model: undefined,
    save: true,
    learn: false,
    // Nobody watches its session.
    without: [...parent.options.without ?? [], "show", "show.chart"],
    throwaway: true,
    warm: true,
  });
  child.model = modelOf(parent);
  return child;
}

function valueOf<T>(result: { ok: true; value: T } | { ok: false; error: Failure }): T {
  if (result.ok) return result.value;
  // What follows "Left:" is for a user who could go on in that session.
  const [why] = result.error.message.split("\nLeft:");
  throw new LambkinError(result.error.code, `The sub-agent gave no answer. ${why}`);
}

/** Whichever model the parent has at the time. */
function modelOf(parent: Runtime): Model {
  return {
    get name() {
      return parent.requireModel().name;
    },
    get contextTokens() {
      return parent.model?.contextTokens;
    },
    ask: (messages, options) => parent.requireModel().ask(messages, options),
  };
}
