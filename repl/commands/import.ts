import { linesOf } from "../../memory/store.ts";
import { textPieces } from "../../memory/transcript/export.ts";
import { countSteps } from "../../memory/transcript/history.ts";
import { count } from "../../memory/text.ts";
import { type Command, misuse } from "./command.ts";
import { streamInput } from "./files.ts";

export const command: Command = {
  usage: [["import FILE", "fill an empty session from an export, or from OpenAI messages"]],
  async run({ words: [file, extra], options: { session = "main" }, runtime: inRepl, open, say, signal }) {
    if (!file || extra || inRepl && file === "-") {
      throw misuse("import takes one file, as in: import session.json");
    }
    // The file is begun first: whatever writes it may need the session too.
    const pieces = textPieces(linesOf(streamInput(file, signal)));
    const first = await pieces.next();
    const runtime = await open({ session });
    await runtime.history.import((async function* () {
      if (!first.done) yield first.value;
      yield* pieces;
    })());
    const steps = await countSteps(runtime.session);
    say(`Imported ${count(steps, "step")} into session "${session}".`);
    return { value: { session, steps }, text: "" };
  },
};
