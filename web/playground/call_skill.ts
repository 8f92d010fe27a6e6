import type { Result } from "../../memory/errors.ts";
import { isRecord } from "../../memory/json.ts";
import type { PanelProps } from "./playground.ts";

/** Runs a skill in the conversation. Gives the result only if the conversation has nothing to show of it. */
export async function callSkill(
  { playground, runtime }: PanelProps,
  name: string,
  args: unknown[],
  { acceptInput = false } = {},
): Promise<Result | undefined> {
  const { session } = runtime;
  const before = session.lastId;
  playground.handOver();
  const result = await runtime.call(name, args, { acceptInput });
  const events = session.since(before);
  const outcome = events.findLast((event) => event.type === "outcome");
  if (!outcome) return result;
  if (result.ok) {
    const { value } = result;
    // Rows that a skill only returns would be printed as code, and cut short.
    if (Array.isArray(value) && isRecord(value[0]) && !events.some(({ type }) => type === "show")) {
      await session.save({ type: "show", view: "table", ...await session.blobs.put(JSON.stringify(value)) });
    }
  } else {
    const { error } = result;
    const { isRepairable } = await import("../../core/skills/use/repair.ts");
    // The eval may have ended well, and its result must not stand without the doubt about it.
    if (outcome.code !== error.code) {
      await session.save({ type: "notice", to: "user", text: error.what ?? error.message });
    }
    if (isRepairable(error)) playground.set({ failedCall: { name, args, error, lastId: session.lastId } });
  }
  playground.invalidate();
}
