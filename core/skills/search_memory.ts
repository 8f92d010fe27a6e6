/** `memory.search`: the facts and past turns that match, as lines within a budget. */
import { type PastTurn, readArchive, turnsOf } from "../../memory/archive.ts";
import { factLine } from "../../memory/facts.ts";
import { bestMatches, queryWords, termsOf, wordsOf } from "../../memory/search.ts";
import type { SkillContext } from "./context.ts";
import { oneLine } from "../../memory/text.ts";
import { linesWithin } from "./prompt_index.ts";

/** An eval's result is shown up to 4,000 characters, and these keep English near that. */
const FACT_TOKENS = 300, TURN_TOKENS = 1000;

/** A text, or if it is long, the stretch of it that has most of the words. */
function excerpt(text: string, words: Set<string>, chars: number): string {
  let start = 0, most = 0;
  for (let at = 0; text.length > chars && at < text.length; at += chars / 2) {
    const found = words.intersection(new Set(wordsOf(text.slice(at, at + chars - 20)))).size;
    if (found > most) [start, most] = [at, found];
  }
  return (start ? "…" : "") + oneLine(text.slice(start), chars).toWellFormed();
}

function turnLine({ session, at, asked, answer, work }: PastTurn, words: Set<string>): string {
  const unsaid = words.difference(new Set(wordsOf(`${asked} ${answer}`)));
  const needed = !answer || wordsOf(work).some((word) => unsaid.has(word));
  return [
    `${new Date(at || 0).toISOString().slice(0, 10)}, session ${session}: ${excerpt(asked, words, 200)}`,
    needed && work && `  work: ${excerpt(work, unsaid, 200)}`,
    answer && `  answer: ${excerpt(answer, words, 300)}`,
  ].filter(Boolean).join("\n");
}

export async function searchMemory(context: SkillContext, query: string): Promise<string> {
  const { store, session, options, turn } = context.owner;
  const own = session.path.slice(0, session.path.findLastIndex(({ type }) => type === (turn ? "prompt" : "eval")));
  const others = await readArchive(store, { except: options.throwaway ? undefined : session.name });
  const turns = [...others, ...turnsOf(session.name, own)].sort((a, b) => b.at - a.at);
  const words = queryWords(query);
  const matches = bestMatches(query, turns, ({ terms }) => terms);
  const facts = bestMatches(query, await context.facts.list(), ({ text }) => termsOf(text));
  return [
    ...linesWithin(facts.map((fact) => `fact ${oneLine(factLine(fact), 300)}`), FACT_TOKENS),
    ...linesWithin(matches.values().map((past) => turnLine(past, words)), TURN_TOKENS),
  ].join("\n") || "Nothing was found. Try other words.";
}
