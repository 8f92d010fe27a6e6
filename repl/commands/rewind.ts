import { startsStep } from "../../core/session/history.ts";
import { count, oneLine } from "../../core/text.ts";
import { LambkinError } from "../../memory/errors.ts";
import type { Command } from "./command.ts";

export const command: Command = {
  usage: [["rewind [N]", "undo the last N turns or direct evals, in conversation and heap"]],
  async run({ words, options: { session = "main" }, open }) {
    const steps = words.length ? Number(words.join(" ")) : 1;
    if (!Number.isInteger(steps) || steps < 1) {
      throw new LambkinError("usage", `rewind takes a whole number, 1 or more, not "${words.join(" ")}".`);
    }
    const runtime = await open({ session }), before = runtime.session.path;
    await runtime.rewind(steps);
    const undone = before.slice(runtime.session.path.length);
    const starts = before.filter(startsStep).slice(-steps)
      .map((event) => event.type === "prompt" ? event.text : event.type === "eval" ? event.code : "");
    const effects = undone.flatMap((event) =>
      event.type === "call" && event.risk && event.risk !== "read" ? [event.summary] : []
    );
    const some = (list: string[]) =>
      [...list.slice(0, 5), ...list.length > 5 ? [`… ${list.length - 5} more`] : []]
        .map((text) => `\n  ${oneLine(text, 76)}`).join("");
    const stays = effects.length ? `\nWhat they did outside the sandbox is not undone:${some(effects)}` : "";
    return { value: { steps, effects }, text: `Undid ${count(steps, "step")}:${some(starts)}${stays}` };
  },
};
