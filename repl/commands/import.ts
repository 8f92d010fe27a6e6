import { startsStep } from "../../memory/transcript/steps.ts";
import { count } from "../../memory/text.ts";
import { type Command, misuse } from "./command.ts";
import { readInput } from "./files.ts";

export const command: Command = {
  usage: [["import FILE", "fill an empty session from an export, or from OpenAI messages"]],
  async run({ words: [file, extra], options: { session = "main" }, runtime: inRepl, open, say, signal }) {
    if (!file || extra || inRepl && file === "-") {
      throw misuse("import takes one file, as in: import session.json");
    }
    const text = await readInput(file, signal), runtime = await open({ session });
    await runtime.import(text);
    const steps = runtime.session.path.filter(startsStep).length;
    say(`Imported ${count(steps, "step")} into session "${session}".`);
    return { value: { session, steps }, text: "" };
  },
};
