/** The one reading of events that every front end draws: steps, their effects, and whether work is under way. */
import type { Event, EventOf } from "./events.ts";

/** A step of a session is a turn or a direct eval. */
export function startsStep(event: Event): event is EventOf<"prompt" | "eval"> {
  return event.type === "prompt" || event.type === "eval" && event.callId === undefined;
}

/** The last steps of a path, each with its events. The rest of the path is not read. */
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
  const start = path.findLastIndex(startsStep);
  const first = path[start];
  if (!first || first.type === "prompt" && first.source === "import") return false;
  return path.findLastIndex(({ type }) => type === (first.type === "prompt" ? "stop" : "outcome")) < start;
}

/** Whether an eval has begun and has no outcome yet. */
export function isEvaluating(path: Event[]): boolean {
  return path.findLast(({ type }) => type === "eval" || type === "outcome")?.type === "eval";
}

/** Whether an event is a host call that was allowed to change something outside the sandbox. */
export function isEffect(event: Event): event is EventOf<"call"> & { risk: "write" | "dangerous" } {
  return event.type === "call" && event.risk !== undefined && event.risk !== "read" && !event.idempotent;
}

export interface Effect {
  name: string;
  summary: string;
  /** The start of what it sent. */
  body?: string;
  at: number;
  /** One that is `unknown` has no result: it may or may not have happened. The user can have it `skipped`. */
  status: "done" | "failed" | "unknown" | "skipped";
}

/** What some events did to the world, in order, those of sub-agents included. */
export function effectsOf(events: Event[]): Effect[] {
  const effects: Effect[] = [];
  const open = new Map<number, Effect>();
  for (const event of events) {
    if (event.type === "eval") open.clear();
    if (event.type === "delegated") {
      effects.push({ name: "agent", summary: event.summary, body: event.body, at: event.at, status: "unknown" });
    } else if (isEffect(event)) {
      const { name, summary, body, at } = event;
      effects.push({ name, summary, body, at, status: "unknown" });
      open.set(event.n, effects.at(-1)!);
    } else if (event.type === "return" && open.has(event.n)) {
      open.get(event.n)!.status = event.skipped ? "skipped" : event.error ? "failed" : "done";
    }
  }
  return effects;
}
