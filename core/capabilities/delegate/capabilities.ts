import type { Capability } from "../../capability.ts";
import { oneLine } from "../../../memory/text.ts";
import { badArgument, optionsArgument, textArgument } from "../arguments.ts";
import { picturesOf } from "../pictures.ts";
import type { Delegator } from "./delegator.ts";
import { fanOutOf } from "./fan_out.ts";

const CHECKPOINT_CHARS = 2000;

/**
 * The capabilities that hand work to a model, and the one by which a model leaves a note for itself. The wait limit
 * rests while a model works: that is bounded by steps and tokens, and an abort would throw away what was paid for.
 */
export const delegating = (host: Delegator): Capability[] => [
  {
    name: "llm",
    signature: "llm(prompt, jsonSchema?) // one model call; map it over data",
    doc: "Asks the model one question, without tools or this conversation, so put the data in the prompt. Gives " +
      'text, or with a JSON Schema such as {type: "string", enum: ["a", "b"]} a value that fits it. Use Promise.all ' +
      "for many. Each call is a step of the turn, so put many small items in one prompt. " +
      "llm(prompt, schemaOrNull, {images: [pathOrBytes]}) shows it pictures.",
    risk: "read",
    plan([given, schema, options], call) {
      const prompt = textArgument(given, "The prompt");
      const { images } = optionsArgument(options, "llm", ["images"]);
      const fanOut = fanOutOf(host, call);
      const admit = fanOut.announce(host, call);
      return {
        summary: `llm: ${oneLine(prompt, 100)}`,
        async run() {
          const { llm } = await import("./llm.ts");
          const pictures = await picturesOf(host.capabilities, images, call);
          await admit();
          const question = { prompt, schema: schema ?? undefined, pictures };
          return await call.waitForUser(fanOut.calls(() => llm(host, question, fanOut.budget, call.signal)));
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
      const task = textArgument(given, "The task");
      const fanOut = fanOutOf(host, call);
      const slots = fanOut.agentsAt(host.depth);
      const admit = fanOut.announce(host, call);
      return {
        summary: `agent: ${oneLine(task, 200)}`,
        risk: host.options.readOnly ? "read" : "write",
        async run() {
          const { runChild } = await import("./child_agent.ts");
          await admit();
          return await call.waitForUser(slots(() => runChild(host, { task, input, budget: fanOut.budget }, call)));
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
    plan([note], { secrets }) {
      const text = typeof note === "string" ? note : JSON.stringify(note) ?? textArgument(note, "The note");
      if (text.length > CHECKPOINT_CHARS) {
        throw badArgument(
          `A checkpoint holds ${CHECKPOINT_CHARS} characters, not ${text.length}. Keep data in variables.`,
        );
      }
      return {
        summary: `checkpoint: ${oneLine(text, 100)}`,
        run: () => void host.session.add({ type: "checkpoint", text: secrets.scrub(text) }),
      };
    },
  },
];
