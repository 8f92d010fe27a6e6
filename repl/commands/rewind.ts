import { stepsBack } from "../../memory/transcript/history.ts";
import { effectsOf, startsStep } from "../../memory/transcript/steps.ts";
import { count, oneLine } from "../../memory/text.ts";
import { stepsOf } from "../terminal/changes.ts";
import { stepText } from "../terminal/format.ts";
import { type Command } from "./command.ts";

const MAX_LISTED = 5;
const LINE_CHARS = 76;

export const command: Command = {
  usage: [["rewind [N]", "undo the last N turns or direct evals, in conversation and heap"]],
  async run({ words, options: { session = "main" }, open }) {
    const steps = stepsOf("rewind", words);
    const runtime = await open({ session });
    const { events } = await stepsBack(runtime.session, steps);
    await runtime.history.rewind(steps);
    const starts = events.filter(startsStep).map(stepText);
    const effects = effectsOf(events).map(({ summary }) => summary);
    const stays = effects.length ? `\nWhat they did outside the sandbox is not undone:${listed(effects)}` : "";
    return { value: { steps, effects }, text: `Undid ${count(steps, "step")}:${listed(starts)}${stays}` };
  },
};

function listed(texts: string[]): string {
  const more = texts.length > MAX_LISTED ? [`… ${texts.length - MAX_LISTED} more`] : [];
  return [...texts.slice(0, MAX_LISTED), ...more].map((text) => `\n  ${oneLine(text, LINE_CHARS)}`).join("");
}
