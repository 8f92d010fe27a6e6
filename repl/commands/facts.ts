import { factLine, type Facts } from "../../memory/facts.ts";
import { bestMatches, termsOf } from "../../memory/search.ts";
import { type Command, misuse, type Output, withVerb } from "./command.ts";
import { requireSaving } from "./checks.ts";

export const command: Command = {
  usage: [
    ["facts [list [WORDS]]", "list what is remembered across sessions"],
    ["facts add TEXT", "remember a sentence"],
    ["facts correct ID TEXT", "replace one"],
    ["facts forget ID…", "delete them"],
  ],
  async run({ words: given, options, open }) {
    const [verb, ...words] = withVerb(given);
    const { facts } = (await open({ throwaway: true })).recall;
    if (verb === "list") return await list(facts, words);
    const change = changeOf(facts, verb, words);
    requireSaving(options, `facts ${verb}`);
    return await change();
  },
};

const isId = (word: string) => /^\d+$/.test(word);

function changeOf(facts: Facts, verb: string, words: string[]): () => Promise<Output> {
  const [id, ...rest] = words;
  if (/^(add|remember)$/.test(verb) && words.length) return () => remember(facts, words);
  if (/^(correct|edit)$/.test(verb) && rest.length && isId(id)) return () => remember(facts, rest, Number(id));
  if (/^(forget|rm)$/.test(verb) && words.length && words.every(isId)) return () => forget(facts, words.map(Number));
  throw misuse("facts takes list [WORDS], add TEXT, correct ID TEXT or forget ID.");
}

async function list(facts: Facts, words: string[]): Promise<Output> {
  const all = await facts.list();
  const value = words.length ? bestMatches(words.join(" "), all, ({ text }) => termsOf(text)) : all;
  const none = all.length ? "No fact matches." : 'There are no facts yet. Add one: lambkin facts add "My name is Ada"';
  return { value, text: value.map(factLine).join("\n") || none };
}

async function remember(facts: Facts, words: string[], replaces?: number): Promise<Output> {
  const value = await facts.remember(words.join(" "), replaces);
  return { value, text: `${value.known ? "Already known:" : "Remembered"} ${factLine(value)}` };
}

async function forget(facts: Facts, ids: number[]): Promise<Output> {
  const value = await facts.forget(...ids);
  return { value, text: value.map((fact) => `Forgot ${factLine(fact)}`).join("\n") };
}
