import { count } from "../../memory/text.ts";
import { collectGarbage } from "../../memory/transcript/gc.ts";
import { size } from "../terminal/text.ts";
import { requireSaving } from "./checks.ts";
import { type Command, misuse } from "./command.ts";

export const command: Command = {
  usage: [["gc", "free the files of aborted and rewound work; history stays"]],
  fits: (words) => !words.length,
  async run({ words, options, platform: { store }, runtime }) {
    if (words.length) throw misuse("gc takes no arguments.");
    requireSaving(options, "gc");
    const value = await (runtime?.history.gc() ?? collectGarbage(store));
    const skipped = value.skipped.map(({ session, reason }) => `\nLeft "${session}" alone. ${reason}`).join("");
    return { value, text: `Freed ${size(value.bytes)} in ${count(value.files, "file")}.${skipped}` };
  },
};
