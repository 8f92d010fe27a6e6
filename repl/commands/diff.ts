import type { FileChange } from "../../core/undo/report.ts";
import { count, paragraphs } from "../../memory/text.ts";
import { fitsSteps, nameOfChange, stepsOf, titledList } from "../terminal/changes.ts";
import type { Command } from "./command.ts";

export const command: Command = {
  usage: [["diff [N]", "show what the last N turns or direct evals did to files"]],
  fits: fitsSteps,
  async run({ words, open }) {
    const steps = stepsOf("diff", words);
    const changes = await (await open({ save: false })).history.diff(steps);
    const nothing = !changes.files.length && `No file differs from before the last ${count(steps, "step")}.`;
    const stays = titledList("Undo cannot take back:", changes.stays);
    return { value: changes, text: paragraphs(nothing, ...changes.files.map(fileText), stays) };
  },
};

function fileText(file: FileChange): string {
  const { change, from, conflict, diff } = file;
  const origin = from ? `${nameOfChange({ ...file, path: from })} to ` : "";
  const warning = conflict ? " (something else has changed it too, so undo will refuse)" : "";
  return [`${change} ${origin}${nameOfChange(file)}${warning}`, diff].filter(Boolean).join("\n");
}
