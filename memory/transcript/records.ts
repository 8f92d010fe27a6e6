import type { Event, EventOf, OutcomeEntry } from "./events.ts";

/** One eval and what happened in it. Without an outcome, it is still running, or its process died. */
export interface EvalRecord {
  eval: EventOf<"eval">;
  calls: Map<number, EventOf<"call">>;
  deliveries: EventOf<"return" | "tick">[];
  outcome?: EventOf<"outcome">;
}

export function recordsOf(events: Event[]): EvalRecord[] {
  const records: EvalRecord[] = [];
  for (const event of events) {
    const open = records.at(-1);
    if (event.type === "eval") records.push({ eval: event, calls: new Map(), deliveries: [] });
    else if (!open || open.outcome) continue;
    else if (event.type === "call") open.calls.set(event.n, event);
    else if (event.type === "return" || event.type === "tick") open.deliveries.push(event);
    else if (event.type === "outcome") open.outcome = event;
  }
  return records;
}

/** The record of the last eval on a path, found without reading the rest. */
export function lastRecord(path: Event[]): EvalRecord | undefined {
  return recordsOf(path.slice(path.findLastIndex(({ type }) => type === "eval")))[0];
}

/** Rolling back undoes the heap but not the world, so the outcome says what the world has seen. */
export function abortedOutcome({ calls, deliveries }: EvalRecord, code: string, cause: string): OutcomeEntry {
  const returned = new Set(deliveries.filter((event) => event.type === "return" && !event.error).map(({ n }) => n));
  const effects = [...calls.values()].filter(({ risk }) => risk && risk !== "read");
  const list = (lead: string, done: boolean) => {
    const summaries = effects.filter(({ n }) => returned.has(n) === done).map(({ summary }) => summary);
    const more = summaries.length > 20 ? `; and ${summaries.length - 20} more` : "";
    return summaries.length ? ` ${lead}: ${summaries.slice(0, 20).join("; ")}${more}.` : "";
  };
  const text = `${cause} The heap is as it was before this eval.` + list("These had already happened", true) +
    list("These may have happened, so check before you repeat them", false);
  return { type: "outcome", status: "aborted", code, text, ms: 0 };
}
