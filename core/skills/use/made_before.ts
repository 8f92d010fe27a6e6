/** Lets a failed call be made again without its effects: each that it had made gets its recorded result instead. */
import { LambkinError } from "../../../memory/errors.ts";
import { fingerprint } from "../../../memory/hash.ts";
import { type EventOf } from "../../../memory/transcript/events.ts";
import type { EvalRecord } from "../../../memory/transcript/records.ts";
import { isEffect } from "../../../memory/transcript/steps.ts";
import { isWorthKeeping } from "../../capabilities/unanswered.ts";
import { type Action, perEval } from "../../capability.ts";
import { fromWire, toWire } from "../../sandbox/wire.ts";
import type { SkillContext } from "../context.ts";

/** A file that was read and then changed is an input that is gone. */
function changedInput(calls: EventOf<"call">[]): string | undefined {
  const read = new Set<string>();
  for (const call of calls) {
    for (const { kind, resource } of call.access ?? []) {
      if (!isEffect(call)) read.add(resource);
      else if (kind === "write" && read.has(resource)) return resource;
    }
  }
}

/** Holds until it is disposed of. `answered` are the summaries of the effects that will not be made again. */
export async function answerFromRecord(
  { capabilities, session }: SkillContext["owner"],
  record?: EvalRecord,
): Promise<Disposable & { answered: string[] }> {
  const calls = [...record?.calls.values() ?? []];
  const changed = changedInput(calls);
  if (changed) {
    const remedy = "Ask for the change in a prompt.";
    throw new LambkinError("not_repaired", `The call failed after it had changed its input, ${changed}. ${remedy}`);
  }

  const results = new Map(record?.deliveries.map((result) => [result.n, result]));
  const made: { name: string; hash: string; summary: string; value: unknown }[] = [];
  for (const { n, name, hash, summary } of calls.filter(isEffect)) {
    const result = results.get(n);
    // A page must be driven from its start.
    if (result?.type !== "return" || result.error || name.startsWith("page.")) continue;
    const value = await session.blobs.get(result).then((json) => json && fromWire(json));
    if (isWorthKeeping(name, value)) made.push({ name, hash, summary, value });
  }
  const leftIn = perEval(() => [...made]);
  const before = [...capabilities].filter(([name]) => made.some((one) => one.name === name));
  for (const [name, capability] of before) {
    capabilities.set(name, {
      ...capability,
      plan(args, call): Action | Promise<Action> {
        const left = leftIn(call);
        const at = left.findIndex((one) => one.name === name && one.hash === fingerprint(toWire(args)!));
        if (at < 0) return capability.plan(args, call);
        const [{ summary, value }] = left.splice(at, 1);
        return { summary: `${summary} (made before)`, risk: "read", run: () => value };
      },
    });
  }
  return {
    answered: made.map(({ summary }) => summary),
    [Symbol.dispose]: () => before.forEach(([name, capability]) => capabilities.set(name, capability)),
  };
}
