/** The path as a person sees it: a row of turns and direct evals. */
import { startsStep } from "./steps.ts";
import { LambkinError } from "../errors.ts";
import type { Event } from "./events.ts";
import { abortedOutcome, lastRecord } from "./records.ts";
import type { Session } from "./session.ts";
import { count } from "../text.ts";

export { startsStep };

/** The id of the event that a rewind of `steps` turns or direct evals goes back to. */
export function rewindTarget(path: Event[], steps: number): number {
  if (!Number.isInteger(steps) || steps < 1) throw new LambkinError("usage", "Rewind takes a whole number, 1 or more.");
  const starts = path.filter(startsStep);
  if (steps <= starts.length) return path[path.indexOf(starts.at(-steps)!) - 1]?.id ?? 0;
  throw new LambkinError(
    "nothing_to_rewind",
    `This session has ${count(starts.length, "step")} to undo, not ${steps}.`,
  );
}

/** The path up to the event `id`, and on to the end of the turn or direct eval that it lies in. */
export function eventsThrough(path: Event[], id: number): Event[] {
  const next = path.findIndex((event) => event.id > id && startsStep(event));
  return path.slice(0, next < 0 ? undefined : next);
}

/** Closes the eval and the turn that a dead process, or a refused write, left open. Gives the eval's outcome. */
export function mend(session: Session): string | undefined {
  const record = lastRecord(session.path);
  const outcome = record && !record.outcome
    ? session.add(abortedOutcome(record, "crashed", "Lambkin was interrupted during an eval."))
    : undefined;
  const last = session.path.findLast(({ type }) => type === "prompt" || type === "stop");
  if (last?.type === "prompt" && last.source !== "import") {
    const usage = { inputTokens: 0, cachedTokens: 0, outputTokens: 0 };
    session.add({ type: "stop", reason: "crashed", text: "The turn was interrupted.", modelCalls: 0, usage, ms: 0 });
  }
  return outcome?.text;
}
