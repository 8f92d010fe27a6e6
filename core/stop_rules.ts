/** Tells when a turn goes round in circles, and what a turn that is stopped has to show. */
import { fingerprint } from "../memory/hash.ts";
import type { Event, StopReport } from "../memory/transcript/events.ts";
import { effectsOf } from "../memory/transcript/steps.ts";
import { outputOf } from "./context/passages.ts";
import { count, oneLine } from "../memory/text.ts";

/** Steps in a row that brought nothing new. */
const WARN_AT = 2;
const STOP_AT = 5;

export const WORDS = {
  // Ollama drops a call to a tool that does not exist, and sends nothing in its place.
  empty: "Your reply was empty. Call eval, the only tool, with JavaScript as its code; or answer in words.",
  cutOff: "Your reply was cut off, so the user has not seen it. Give the whole answer again, shorter.",
  repeating: "Warning: you are repeating the same steps with the same results. Try something different, or answer " +
    "with what you have, or this turn will be stopped. To wait for something, loop inside one eval.",
  lastStep: "This turn has one step left. If the task is done, answer. If not, call " +
    'memory.checkpoint("Done: … Left: …"), which the user will read.',
};

/** A step that the turn has seen before, code and results alike, is no progress: A A A, but also A B A B. */
export class Repeats {
  readonly #seen = new Set<string>();
  #stale = 0;

  /** Takes the events of one step, from its reply on. */
  judge(step: Event[]): "warn" | "stop" | undefined {
    const mark = fingerprint(JSON.stringify(step.flatMap(essenceOf)));
    this.#stale = this.#seen.has(mark) ? this.#stale + 1 : 0;
    this.#seen.add(mark);
    if (this.#stale >= STOP_AT) return "stop";
    if (this.#stale === WARN_AT) return "warn";
  }

  /** New words from the user can make an old step worth taking again. */
  forget(): void {
    this.#seen.clear();
    this.#stale = 0;
  }
}

/** Host calls count, since code that pages may print the same each time. A call that never ran is only its fault. */
function essenceOf(event: Event): unknown[] {
  if (event.type === "reply") {
    return event.calls.map(({ code, fault }) => fault ? "" : code.replace(/\s+/g, " ").trim());
  }
  if (event.type === "call") return [event.hash];
  return event.type === "outcome" ? [outputOf(event)] : [];
}

/** What was done and what is left, from the turn's events alone: a model may be the very thing that is spent. */
export function reportOf(turn: Event[]): StopReport {
  const outcomes = turn.filter((event) => event.type === "outcome");
  const last = outcomes.findLast((outcome) => outputOf(outcome) !== "undefined");
  const effects = effectsOf(turn).map(({ summary }) => summary);
  const checkpoint = turn.findLast((event) => event.type === "checkpoint")?.text;
  const said = turn.filter((event) => event.type === "reply").findLast(({ text }) => text.trim());
  return {
    request: turn[0].type === "prompt" ? oneLine(turn[0].text, 80) : "",
    evals: outcomes.length,
    failed: outcomes.filter(({ status }) => status !== "ok").length,
    effects: effects.length,
    lastEffects: [...new Set(effects)].slice(-5).map((summary) => oneLine(summary, 80)),
    lastResult: last && oneLine(outputOf(last), 160),
    checkpoint: checkpoint ? oneLine(checkpoint, 600) : undefined,
    lastSaid: said && oneLine(said.text, 300),
  };
}

export function describeDone(
  { evals, failed, effects, lastEffects, lastResult, checkpoint, lastSaid }: StopReport,
): string {
  const done = [
    `${count(evals, "eval")}${failed ? ` (${failed} failed)` : ""}`,
    effects ? `${count(effects, "outside action")} (${lastEffects.join("; ")})` : "nothing changed outside the sandbox",
    ...lastResult ? [`last result: ${lastResult}`] : [],
  ];
  const note = checkpoint ? `The model's note: ${checkpoint}` : lastSaid && `The model last said: ${lastSaid}`;
  return [`Done: ${done.join("; ").replace(/\.$/, "")}.`, note].filter(Boolean).join("\n");
}

export function describeLeft({ request }: StopReport): string {
  return `Left: "${request}" has no answer yet. Variables and functions are kept: say "continue" to go on.`;
}
