/** Lets a failed call be made again without its effects: each that it had made gets its recorded result instead. */
import { LambkinError } from "../../../memory/errors.ts";
import { fingerprint } from "../../../memory/hash.ts";
import type { EvalRecord } from "../../../memory/transcript/records.ts";
import { isEffect } from "../../../memory/transcript/steps.ts";
import { type Action, perEval } from "../../capability.ts";
import { fromWire, toWire } from "../../sandbox/wire.ts";
import type { SkillContext } from "../context.ts";

/** Holds until it is disposed of. It refuses a call that had changed a file that it reads, whose input is then gone. */
export function answerFromRecord({ capabilities, session }: SkillContext["owner"], record?: EvalRecord): Disposable {
  const calls = [...record?.calls.values() ?? []];
  const resourcesOf = (kind: string, among: typeof calls) =>
    among.flatMap(({ access = [] }) => access).filter((one) => one.kind === kind).map(({ resource }) => resource);
  const read = resourcesOf("read", calls.filter((call) => !isEffect(call)));
  const changed = resourcesOf("write", calls.filter(isEffect)).find((path) => read.includes(path));
  if (changed) {
    const remedy = "Ask for the change in a prompt.";
    throw new LambkinError("not_repaired", `The call failed after it had changed its input, ${changed}. ${remedy}`);
  }

  const results = new Map(record?.deliveries.map((result) => [result.n, result]));
  const made = calls.filter(isEffect).flatMap(({ n, name, hash, summary }) => {
    const result = results.get(n);
    return result?.type === "return" && !result.error ? [{ name, hash, summary, result }] : [];
  });
  const leftIn = perEval(() => [...made]);
  const before = [...capabilities].filter(([name]) => made.some((one) => one.name === name));
  for (const [name, capability] of before) {
    capabilities.set(name, {
      ...capability,
      plan(args, call): Action | Promise<Action> {
        const left = leftIn(call);
        const at = left.findIndex((one) => one.name === name && one.hash === fingerprint(toWire(args)!));
        if (at < 0) return capability.plan(args, call);
        const [{ summary, result }] = left.splice(at, 1);
        const run = () => session.blobs.get(result).then((json) => json && fromWire(json));
        return { summary: `${summary} (made before)`, risk: "read", run };
      },
    });
  }
  return { [Symbol.dispose]: () => before.forEach(([name, capability]) => capabilities.set(name, capability)) };
}
