import type { Event } from "../../memory/transcript/events.ts";
import { startsStep } from "../../memory/transcript/history.ts";
import type { Failure } from "../../memory/errors.ts";

/** The last turns and direct evals of a path, each with its events. The rest of the path is not read. */
export function lastSteps(path: Event[], count: number): { steps: Event[][]; earlier: boolean } {
  const steps: Event[][] = [];
  for (let end = path.length, index = end - 1; index >= 0; index--) {
    if (!startsStep(path[index])) continue;
    if (steps.length === count) return { steps, earlier: true };
    steps.unshift(path.slice(index, end));
    end = index;
  }
  return { steps, earlier: false };
}

/** Whether a turn or a direct eval is under way. */
export function isWorking(path: Event[]): boolean {
  const start = path.findLastIndex(startsStep), first = path[start];
  if (!first || first.type === "prompt" && first.source === "import") return false;
  return path.findLastIndex(({ type }) => type === (first.type === "prompt" ? "stop" : "outcome")) < start;
}

/** Whether the conversation shows a failure already, as the end of its last turn. */
export function isShown(path: Event[], { message }: Failure): boolean {
  return path.findLast((event) => event.type === "stop")?.text === message;
}
