/** `ask`, `show` and `show.chart`: the sandbox's ways to reach the user. */
import { isRecord } from "../../memory/json.ts";
import { createQueue } from "../../memory/queue.ts";
import type { EventOf } from "../../memory/transcript/events.ts";
import type { Session } from "../../memory/transcript/session.ts";
import type { Action, Call, Capability } from "../capability.ts";
import { limitError, MB } from "../limits.ts";
import { toWire } from "../sandbox/wire.ts";
import { badArgument, textArgument } from "./arguments.ts";

export const ask: Capability = {
  name: "ask",
  signature: "ask(question, choices?): string",
  doc: "Asks the user and gives the answer, which may be none of the choices. Throws if nobody is there.",
  risk: "read",
  plan([text, given], call) {
    const question = textArgument(text, "The question");
    if (given != null && !(Array.isArray(given) && given.every((choice) => typeof choice !== "object"))) {
      throw badArgument('The choices are a list of strings, as in ask("Which?", ["this", "that"]).');
    }
    const choices = given?.length ? given.map(String) : undefined;
    return { summary: `ask ${question}`, run: () => call.ask(question, choices) };
  },
};

export const show = (session: Session): Capability => ({
  name: "show",
  signature: "show(value) // to the user; rows as a table",
  doc: "Shows a value to the user, whole, without sending it to you. An array of objects is drawn as a table.",
  risk: "read",
  plan([value = null], call) {
    const isRow = (row: unknown) => isRecord(row) && !(row instanceof Uint8Array);
    return showing(
      session,
      Array.isArray(value) && value.length && value.every(isRow) ? "table" : "value",
      value,
      call,
    );
  },
  guest: (call: (value: unknown) => unknown) =>
    function show(value: unknown) {
      const promise = value as Promise<unknown> | undefined;
      return typeof promise?.then === "function" ? promise.then(call) : call(value);
    },
});

export const showChart = (session: Session): Capability => ({
  name: "show.chart",
  signature: 'show.chart({type: "bar"|"line"|"scatter"|"pie", data: rows, x, y, title?})',
  doc: "Draws a chart for the user. `x` names the column of labels, and `y` a column of numbers, or a list of them.",
  risk: "read",
  plan: ([spec], call) => showing(session, "chart", spec, call),
});

/** A large value takes longer to store than a small one, and they are to be seen in the order they were shown. */
const inOrder = createQueue();

function showing(
  session: Session,
  view: EventOf<"show">["view"],
  value: unknown,
  { limits, secrets, signal }: Call,
): Action {
  async function record(): Promise<void> {
    const json = toWire(
      secrets.scrubValue(view === "chart" ? (await import("./chart/spec.ts")).checkChart(value) : value),
    )!;
    if (json.length > limits.resultMb * MB) {
      throw limitError(limits, "resultMb", (limit) => `That is too much to show: past ${limit}.`);
    }
    const stored = await session.blobs.put(json);
    signal.throwIfAborted();
    session.add({ type: "show", view, ...stored });
  }
  return { summary: `show a ${view}`, run: () => inOrder(record) };
}
