import { best } from "../../core/recall/prompt_index.ts";
import { LambkinError } from "../../memory/errors.ts";
import { factLine } from "../../memory/facts.ts";
import { termsOf } from "../../memory/search.ts";
import type { Command } from "./command.ts";
import { requireSaving } from "./sessions.ts";

export const command: Command = {
  usage: [
    ["facts [list [WORDS]]", "list what is remembered across sessions"],
    ["facts add TEXT", "remember a sentence"],
    ["facts correct ID TEXT", "replace one"],
    ["facts forget ID…", "delete them"],
  ],
  async run({ words: [verb = "list", ...words], options, open }) {
    const { facts } = (await open({ throwaway: true })).recall;
    if (verb === "list") {
      const all = await facts.list(),
        value = words.length ? best(words.join(" "), all, ({ text }) => termsOf(text)) : all;
      const none = all.length
        ? "No fact matches."
        : 'There are no facts yet. Add one: lambkin facts add "My name is Ada"';
      return { value, text: value.map(factLine).join("\n") || none };
    }
    const isId = (word: string) => /^\d+$/.test(word);
    const adding = /^(add|remember)$/.test(verb) && words.length > 0;
    const correcting = /^(correct|edit)$/.test(verb) && words.length > 1 && isId(words[0]);
    const forgetting = /^(forget|rm)$/.test(verb) && words.length > 0 && words.every(isId);
    if (!adding && !correcting && !forgetting) {
      throw new LambkinError("usage", "facts takes list [WORDS], add TEXT, correct ID TEXT or forget ID.");
    }
    requireSaving(options, `facts ${verb}`);
    if (forgetting) {
      const value = await facts.forget(...words.map(Number));
      return { value, text: value.map((fact) => `Forgot ${factLine(fact)}`).join("\n") };
    }
    const value = await facts.remember(words.slice(adding ? 0 : 1).join(" "), adding ? undefined : Number(words[0]));
    return { value, text: `${value.known ? "Already known:" : "Remembered"} ${factLine(value)}` };
  },
};
