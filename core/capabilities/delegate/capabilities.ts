import type { Capability } from "../../capability.ts";
import { oneLine } from "../../../memory/text.ts";
import { badArgument, textArgument } from "../arguments.ts";
import { fanOutOf } from "./fan_out.ts";

const CHECKPOINT_CHARS = 2000;

/**
 * The capabilities that hand work to a model, and the one by which a model leaves a note for itself. The wait limit
 * rests while a model works: that is bounded by steps and tokens, and an abort would throw away what was paid for.
 */
export const DELEGATING: Capability[] = [
  {
    name: "llm",
    signature: "llm(prompt, jsonSchema?) // one model call; map it over data",
    doc: "Asks the model one question, without tools or this conversation, so put the data in the prompt. Gives " +
      'text, or with a JSON Schema such as {type: "string", enum: ["a", "b"]} a value that fits it. Use Promise.all ' +
      "for many. Each call is a step of the turn, so put many small items in one prompt.",
    risk: "read",
    plan([given, schema], call) {
      const prompt = textArgument(given, "The prompt"), fanOut = fanOutOf(call), { budget } = fanOut;
      const admit = fanOut.announce(call);
      return {
        summary: `llm: ${oneLine(prompt, 100)}`,
        async run() {
          const { llm } = await import("./llm.ts");
          await admit();
          return await call.waitForUser(fanOut.calls(() => llm(prompt, schema ?? undefined, { ...call, budget })));
        },
      };
    },
  },
  {
    name: "agent",
    signature: "agent(task, input?): string // a sub-agent with a fresh context",
    doc: "Hands a task to another agent and gives its answer. It has the same tools and grants, but sees neither " +
      "this conversation nor these variables: `input` (JSON or bytes, of any size) becomes its variable `input`. " +
      "Its steps count against this turn's.",
    risk: "write",
    plan([given, input], call) {
      const task = textArgument(given, "The task"), fanOut = fanOutOf(call), { budget } = fanOut;
      const slots = fanOut.agentsUnder(call.runtime), admit = fanOut.announce(call);
      return {
        summary: `agent: ${oneLine(task, 200)}`,
        risk: call.runtime.options.readOnly ? "read" : "write",
        async run() {
          const { runChild } = await import("./child_agent.ts");
          await admit();
          return await call.waitForUser(slots(() => runChild(task, input, { ...call, budget })));
        },
      };
    },
  },
  {
    name: "memory.checkpoint",
    signature: "memory.checkpoint(note) // your progress in a long task",
    doc: "Keeps a note in view when the conversation is shortened, and shows it to the user if the turn stops at a " +
      'limit. Each note replaces the last; "" clears it.',
    risk: "read",
    plan([note], { runtime: { session, secrets } }) {
      const text = typeof note === "string" ? note : JSON.stringify(note) ?? textArgument(note, "The note");
      if (text.length > CHECKPOINT_CHARS) {
        throw badArgument(
          `A checkpoint holds ${CHECKPOINT_CHARS} characters, not ${text.length}. Keep data in variables.`,
        );
      }
      return {
        summary: `checkpoint: ${oneLine(text, 100)}`,
        run: () => void session.add({ type: "checkpoint", text: secrets.scrub(text) }),
      };
    },
  },
];
