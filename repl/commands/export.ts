import { startsStep } from "../../memory/transcript/steps.ts";
import { count } from "../../memory/text.ts";
import { safeJson } from "../terminal/text.ts";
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
    const exported = await runtime.export({ data: !flags["no-data"] });
    if (file === "-") return { value: exported, text: safeJson(exported) };
    await requireReplaceable(file, "an exported session", /^\s*\{\s*"lambkin":\s*"session"/);
    await writeOutput(file, JSON.stringify(exported) + "\n");
    const steps = exported.events.filter(startsStep).length;
    say(`Exported ${count(steps, "step")} of session "${runtime.session.name}" to ${file}.`);
    return { value: { file, steps }, text: "" };
  },
};
