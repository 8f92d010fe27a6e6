import { LambkinError, type Result } from "../../../memory/errors.ts";
import { oneLine } from "../../../memory/text.ts";
import { effectsOf } from "../../../memory/transcript/steps.ts";
import type { Budget } from "../../budget.ts";
import type { Call, Capability } from "../../capability.ts";
import { describeDone } from "../../stop_rules.ts";
import type { Child, Delegator } from "./delegator.ts";

/** Runs one turn of a sub-agent. Its transcript is thrown away, so its parent's keeps what it did to the world. */
export async function runChild(
  parent: Delegator,
  { task, input, budget }: { task: string; input: unknown; budget: Budget },
  { signal, note }: Call,
): Promise<string> {
  signal.throwIfAborted();
  const takeInput: Capability = {
    name: "takeInput",
    signature: "takeInput()",
    doc: "Gives the input that came with the task.",
    risk: "read",
    listing: "none",
    plan: () => ({ summary: "input", run: () => input }),
  };
  const child = await parent.openChild(budget, [takeInput]);
  child.session.subscribe((event) => {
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
      valueOf(child, await child.eval("const input = await takeInput(); input", { signal, json: false }));
    }
    return valueOf(child, await child.run(task, { signal, source: "agent" }));
  } finally {
    const effects = effectsOf(child.session.path).map(({ summary }) => summary);
    if (effects.length) note(`A sub-agent's outside actions (${effects.length}): ${oneLine(effects.join("; "), 400)}`);
    await child.close();
  }
}

function valueOf<T>({ session }: Child, result: Result<T>): T {
  if (result.ok) return result.value;
  const { code, message, what = message, remedy } = result.error;
  const report = session.path.findLast((event) => event.type === "stop")?.report;
  const why = report ? `${what}\n${describeDone(report)}` : what;
  throw new LambkinError(code, `The sub-agent gave no answer. ${why}`, { remedy });
}
