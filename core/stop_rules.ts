/** Tells when a turn goes round in circles, and what a turn that is stopped has to show. */
import { fingerprint } from "../memory/hash.ts";
import type { Event } from "../memory/transcript/events.ts";
import { outputOf } from "./context/passages.ts";
import { count, oneLine } from "../memory/text.ts";

/** Steps in a row that brought nothing new. */
const WARN_AT = 2, STOP_AT = 5;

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
export function reportOf(turn: Event[]): string {
  const outcomes = turn.filter((event) => event.type === "outcome");
  const last = outcomes.findLast((outcome) => outputOf(outcome) !== "undefined");
  const failed = outcomes.filter(({ status }) => status !== "ok").length;
  const effects = turn.flatMap((event) =>
    event.type === "call" && event.risk && event.risk !== "read" ? event.summary : []
  );
  const listed = [...new Set(effects)].slice(-5).map((summary) => oneLine(summary, 80)).join("; ");
  const done = [
    `${count(outcomes.length, "eval")}${failed ? ` (${failed} failed)` : ""}`,
    effects.length ? `${count(effects.length, "outside action")} (${listed})` : "nothing changed outside the sandbox",
    ...last ? [`last result: ${oneLine(outputOf(last), 160)}`] : [],
  ];
  const checkpoint = turn.findLast((event) => event.type === "checkpoint")?.text;
  const said = turn.findLast((event) => event.type === "reply" && event.text.trim());
  const request = turn[0].type === "prompt" ? oneLine(turn[0].text, 80) : "";
  return [
    `Done: ${done.join("; ").replace(/\.$/, "")}.`,
    checkpoint && `The model's note: ${oneLine(checkpoint, 600)}`,
    !checkpoint && said?.type === "reply" && `The model last said: ${oneLine(said.text, 300)}`,
    `Left: "${request}" has no answer yet. Variables and functions are kept: say "continue" to go on.`,
  ].filter(Boolean).join("\n");
}
