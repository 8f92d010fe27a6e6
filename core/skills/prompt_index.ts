/** What the prompt says of skills and facts. However large memory grows, this stays within a fixed budget. */
import { type Fact, factLine } from "../../memory/facts.ts";
import type { SkillIndex } from "../../memory/skills/index.ts";
import { bestMatches, isGeneric, termsOf } from "../../memory/search.ts";
import type { Entry as LogEntry } from "../../memory/transcript/events.ts";
import { estimateTokens } from "../model/tokens.ts";
import { YIELDING } from "./code/built_ins.ts";

const INDEX_LINES = 30;
const STANDING_LINES = 12;
const STANDING_TOKENS = 110;
/** For skills, facts and a draft together. Skills get up to their share of what the draft leaves, and facts the rest. */
const TURN_TOKENS = 380;
const LEAST_TOKENS = 80;
const SKILL_SHARE = 0.65;
/** More lines than this could not fit any of the budgets. */
const CANDIDATES = 60;

type Entry = SkillIndex["entries"][number];

/** A skill is not offered for having "file" or "read" in common with a prompt. */
function matching(words: string, entries: Entry[]): string[] {
  return bestMatches(words, entries, ([, terms]) => terms, { isWeak: isGeneric }).slice(0, CANDIDATES).map(lineOf);
}

function lineOf([line]: Entry): string {
  const name = line.split("(")[0];
  return YIELDING.has(name) ? `${line} (host.${name} is the built-in)` : line;
}

/** The first lines that fit the budget, and always the very first. */
export function linesWithin(lines: Iterable<string>, tokens: number): string[] {
  const kept: string[] = [];
  for (const line of lines) {
    tokens -= estimateTokens(line) + 1;
    if (tokens < 0 && kept.length) break;
    kept.push(line);
  }
  return kept;
}

const section = (title: string, lines: string[]) => lines.length ? [title, ...lines].join("\n") : "";

export function standingIndex({ entries }: SkillIndex): string {
  const lines = linesWithin(entries.slice(0, STANDING_LINES).map(lineOf), STANDING_TOKENS);
  const more = entries.length > lines.length ? "; help(words) finds more" : "";
  return section(`Saved skills, ready to call${more}:`, lines);
}

/** A line of an index starts with a call of its skill, or of `help` for a procedure. */
export function hasSkillsOf(index: string, { entries }: SkillIndex): boolean {
  const namesIn = (text: string) => new Set(text.match(/^(help\(".*?"\)|[^\s(]+(?=\())/gm));
  return namesIn(index).isSubsetOf(namesIn(entries.map(([line]) => line).join("\n")));
}

export function helpIndex(words: string | undefined, { entries }: SkillIndex): string {
  const found = words ? bestMatches(words, entries, ([, terms]) => terms) : entries;
  return found.slice(0, INDEX_LINES).map(lineOf).join("\n");
}

interface TurnMemory {
  path: LogEntry[];
  skills: SkillIndex;
  facts: Fact[];
  /** What the prompt already comes with: its tables' columns, and a draft. */
  offered: string;
}

/** The skills and facts that bear on a prompt, less those that the model has before it already. */
export function turnIndex(prompt: string, { path, skills, facts, offered }: TurnMemory): string {
  const budget = Math.max(TURN_TOKENS - estimateTokens(offered), LEAST_TOKENS);
  const start = path.findLastIndex(({ type }) => type === "system" || type === "compaction");
  const contexts = path.slice(Math.max(start, 0))
    .map((event) => event.type === "prompt" || event.type === "compaction" ? event.context : "");
  const told = new Set([path.findLast((event) => event.type === "system")?.index, ...contexts].join("\n").split("\n"));
  const untold = (line: string) => !told.has(line);
  const lines = linesWithin(matching(prompt, skills.entries), budget * SKILL_SHARE).filter(untold);
  const index = section("Saved skills that may help:", lines.slice(0, INDEX_LINES - STANDING_LINES));
  const tokens = budget - estimateTokens(index);
  const newestFirst = facts.toReversed();
  // While all the facts fit, there is no need to guess which matter.
  const all = facts.length <= CANDIDATES ? newestFirst.map(factLine).filter(untold) : undefined;
  const best = () => bestMatches(prompt, newestFirst, ({ text }) => termsOf(text)).slice(0, CANDIDATES).map(factLine);
  const known = all && estimateTokens(all.join("\n")) <= tokens ? all : linesWithin(best(), tokens).filter(untold);
  return [index, section("Remembered facts, by id:", known)].filter(Boolean).join("\n");
}
