import { exportText } from "../../memory/transcript/export.ts";
import { countSteps } from "../../memory/transcript/history.ts";
import { count } from "../../memory/text.ts";
import { stdout } from "../terminal/screen.ts";
import { safe } from "../terminal/text.ts";
import { type Command, misuse } from "./command.ts";
import { requireReplaceable, writeOutput } from "./files.ts";
import { openToRead } from "./checks.ts";

export const command: Command = {
  usage: [
    ["export FILE", 'write the session as one JSON file ("-" is stdout)'],
    ["export FILE --no-data", "only its conversation and functions"],
  ],
  flags: { "no-data": "boolean" },
  async run(invocation) {
    const { words: [file, extra], flags, say } = invocation;
    if (!file || extra) throw misuse("export takes one file, as in: export session.json");
    const runtime = await openToRead(invocation);
    const what = { data: !flags["no-data"] };
    if (file === "-" && flags.json) return { value: await runtime.history.export(what) };
    if (file === "-") {
      await runtime.history.exportTo(async (pieces) => {
        for await (const text of exportText(pieces)) stdout.write(stdout.isTerminal ? safe(text) : text);
      }, what);
      return { text: "" };
    }
    await requireReplaceable(file, "an exported session", /^\s*\{\s*"lambkin":\s*"session"/);
    await runtime.history.exportTo((pieces) => writeOutput(file, exportText(pieces)), what);
    const steps = await countSteps(runtime.session);
    say(`Exported ${count(steps, "step")} of session "${runtime.session.name}" to ${file}.`);
    return { value: { file, steps }, text: "" };
  },
};
