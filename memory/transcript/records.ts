import type { Answer, Event, EventOf, Reads } from "./events.ts";
import type { Range } from "./format.ts";

/** One eval and what happened in it. Without an outcome, it is still running, or its process died. */
export interface EvalRecord {
  eval: EventOf<"eval">;
  calls: Map<number, EventOf<"call">>;
  deliveries: EventOf<"return" | "tick">[];
  reads: Required<Reads>;
  /** What the user answered while it was parked. */
  answers: Answer[];
  outcome?: EventOf<"outcome">;
}

export function newRecord(event: EventOf<"eval">): EvalRecord {
  return { eval: event, calls: new Map(), deliveries: [], reads: { clock: [], answers: {} }, answers: [] };
}

/** Adds the next event to the record of the eval that is running. */
export function addToRecord(record: EvalRecord, event: Event): void {
  if (record.outcome) return;
  if (event.type === "call") record.calls.set(event.n, event);
  if (event.type === "return" || event.type === "tick") record.deliveries.push(event);
  if (event.type === "resume" && event.answer) record.answers.push(event.answer);
  if (event.type === "outcome") record.outcome = event;
  if (event.type === "reads" || event.type === "outcome") {
    for (const number of event.clock ?? []) record.reads.clock.push(number);
    Object.assign(record.reads.answers, event.answers);
  }
}

export function recordsOf(events: Event[]): EvalRecord[] {
  const records: EvalRecord[] = [];
  for (const event of events) {
    if (event.type === "eval") records.push(newRecord(event));
    else if (records.length) addToRecord(records.at(-1)!, event);
  }
  return records;
}

/** The events from the last eval of a path on, found without reading the rest. */
export function fromLastEval(path: Event[]): Event[] {
  const start = path.findLastIndex(({ type }) => type === "eval");
  return start < 0 ? [] : path.slice(start);
}

export function lastRecord(path: Event[]): EvalRecord | undefined {
  return recordsOf(fromLastEval(path))[0];
}

/** The insides of the evals that were aborted and can no longer be resumed. Replay never needs them. */
export function abandonedRanges(path: Event[]): Range[] {
  const ranges: Range[] = [];
  const last = path.findLast(({ type }) => type === "eval");
  let start = 0;
  for (const event of path) {
    if (event.type === "eval") start = event.id;
    const isAbandoned = event.type === "outcome" && event.status === "aborted" &&
      !(event.resumable && start === last?.id);
    if (isAbandoned && start) ranges.push([start, event.id]);
  }
  return ranges;
}
