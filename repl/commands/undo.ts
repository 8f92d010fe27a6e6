import type { FileChange } from "../../core/undo/report.ts";
import { count } from "../../memory/text.ts";
import { stepsBack } from "../../memory/transcript/history.ts";
import { startsStep } from "../../memory/transcript/steps.ts";
import { fitsSteps, nameOfChange, stepsOf, titledList } from "../terminal/changes.ts";
import { stepText } from "../terminal/format.ts";
import type { Command } from "./command.ts";

const OPPOSITES = { added: "removed", removed: "restored", changed: "restored", moved: "moved" };

export const command: Command = {
  usage: [["undo [N]", "put back the files that the last N turns or direct evals changed, and rewind them"]],
  fits: fitsSteps,
  async run({ words, options: { session = "main" }, open }) {
    const steps = stepsOf("undo", words);
    const runtime = await open({ session });
    const { events } = await stepsBack(runtime.session, steps);
    const changes = await runtime.history.undo(steps);
    const lists = [
      titledList(`Undid ${count(steps, "step")}:`, events.filter(startsStep).map(stepText)),
      titledList("Files:", changes.files.map(fileText)) ?? "No file needed putting back.",
      titledList("Not taken back:", changes.stays),
    ];
    return { value: changes, text: lists.filter(Boolean).join("\n") };
  },
};

function fileText(file: FileChange): string {
  return `${OPPOSITES[file.change]} ${nameOfChange(file)}${file.from ? ` back to ${file.from}` : ""}`;
}
