/** `memory.search`: the facts and past turns that match, as lines within a budget; or one turn, whole. */
import { type PastTurn, readArchive, turnsOf } from "../../memory/archive.ts";
import { factLine } from "../../memory/facts.ts";
import { bestMatches, queryWords, termsOf, wordsOf } from "../../memory/search.ts";
import { oneLine, paragraphs } from "../../memory/text.ts";
import type { Owner, SkillContext } from "./context.ts";
import { linesWithin } from "./prompt_index.ts";

/** An eval's result is shown up to 4,000 characters, and these keep English near that. */
const FACT_TOKENS = 300;
const TURN_TOKENS = 1000;
/** At most twice this many turns are held: the best so far are kept while the rest are read. */
const HELD_TURNS = 2000;

const labelOf = ({ session, id }: PastTurn) => `${session}:${id}`;

/** A text, or if it is long, the stretch of it that has most of the words. It starts where a line or a word does. */
function excerpt(text: string, words: Set<string>, chars: number): string {
  let start = 0;
  let most = 0;
  for (let at = 0; text.length > chars && at < text.length; at += chars / 2) {
    const from = Math.max(text.lastIndexOf("\n", at) + 1, at - chars / 4);
    const found = words.intersection(new Set(wordsOf(text.slice(from, from + chars - 20)))).size;
    if (found > most) [start, most] = [from, found];
  }
  const rest = /\S/.test(text[start - 1] ?? "") ? text.slice(start).replace(/^\w+/, "") : text.slice(start);
  return (start ? "…" : "") + oneLine(rest, chars).toWellFormed();
}

function turnLine(turn: PastTurn, words: Set<string>): string {
  const { session, at, asked, answer, work } = turn;
  const unsaid = words.difference(new Set(wordsOf(`${asked} ${answer}`)));
  const needed = !answer || wordsOf(work).some((word) => unsaid.has(word));
  return [
    `${new Date(at || 0).toISOString().slice(0, 10)}, session ${session}: ${excerpt(asked, words, 200)}`,
    needed && work && `  work: ${excerpt(work, unsaid, 200)}`,
    answer && `  answer: ${excerpt(answer, words, 300)}`,
    `  all of it: memory.search(${JSON.stringify(labelOf(turn))})`,
  ].filter(Boolean).join("\n");
}

/** All but the step that is searching. */
async function* pastTurns({ store, session, options, turn }: Owner): AsyncGenerator<PastTurn> {
  const running = session.path.findLast(({ type }) => type === (turn ? "prompt" : "eval"))?.id ?? Infinity;
  async function* ownEvents() {
    for await (const batch of session.outline()) yield* batch.filter(({ id }) => id < running);
  }
  yield* readArchive(store, { except: options.throwaway ? undefined : session.name });
  yield* turnsOf(session.name, ownEvents());
}

export async function searchMemory({ owner, facts }: SkillContext, query: string): Promise<string> {
  const words = queryWords(query);
  const best = (turns: PastTurn[]) => bestMatches(query, turns.sort((a, b) => b.at - a.at), ({ terms }) => terms);
  const redact = await facts.redactor() ?? ((text) => text);
  let turns: PastTurn[] = [];
  for await (const turn of pastTurns(owner)) {
    if (labelOf(turn) === query.trim()) {
      return redact(paragraphs(turn.asked, turn.work.trimEnd(), turn.answer), turn.at);
    }
    turns.push(turn);
    if (turns.length === HELD_TURNS * 2) turns = best(turns).slice(0, HELD_TURNS);
  }
  const lines = best(turns).values().map(({ asked, work, answer, ...turn }) => {
    const [shownAsked, shownWork, shownAnswer] = [asked, work, answer].map((text) => redact(text, turn.at));
    return turnLine({ ...turn, asked: shownAsked, work: shownWork, answer: shownAnswer }, words);
  });
  const known = bestMatches(query, await facts.list(), ({ text }) => termsOf(text));
  return [
    ...linesWithin(known.map((fact) => `fact ${oneLine(factLine(fact), 300)}`), FACT_TOKENS),
    ...linesWithin(lines, TURN_TOKENS),
  ].join("\n") || "Nothing was found. Try other words.";
}
