/** What the prompt says of skills and facts. However large memory grows, this stays within a fixed budget. */
import { type Fact, factLine } from "../../memory/facts.ts";
import type { SkillInfo } from "../../memory/skills/library.ts";
import { bestMatches, termsOf } from "../../memory/search.ts";
import { signature } from "../../memory/skills/signature.ts";
import type { Event } from "../../memory/transcript/events.ts";
import { estimateTokens } from "../model/tokens.ts";
import { oneLine } from "../../memory/text.ts";

const INDEX_LINES = 30, STANDING_LINES = 12, STANDING_TOKENS = 160;
/** Facts get what the relevant skills leave of a turn's tokens. */
const SKILL_TOKENS = 260, TURN_TOKENS = 460;
/** More lines than this could not fit any of the budgets. */
const CANDIDATES = 60;

function indexLine({ name, kind, params, summary, flags }: SkillInfo): string {
  const use = kind === "function" ? oneLine(signature(name, params), 140) : `help("${name}")`;
  const remark = [flags.includes("untried") && "untried", oneLine(summary, 110)].filter(Boolean).join(": ");
  return remark ? `${use} // ${remark}` : use;
}

const isSound = ({ flags }: SkillInfo): boolean => !flags.includes("broken") && !flags.includes("failing");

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

/** `skills` come most used first. */
export function standingIndex(skills: SkillInfo[]): string {
  const sound = skills.filter(isSound),
    lines = linesWithin(sound.slice(0, STANDING_LINES).map(indexLine), STANDING_TOKENS);
  const more = sound.length > lines.length ? "; help(words) finds more" : "";
  return section(`Saved skills, ready to call${more}:`, lines);
}

export function helpIndex(words: string | undefined, skills: SkillInfo[]): string {
  const sound = skills.filter(isSound), found = words ? bestMatches(words, sound, ({ terms }) => terms) : sound;
  return found.slice(0, INDEX_LINES).map(indexLine).join("\n");
}

/** The skills and facts that bear on a prompt, less those that the model has before it already. */
export function turnIndex(prompt: string, path: Event[], skills: SkillInfo[], facts: Fact[]): string {
  const start = path.findLastIndex(({ type }) => type === "system" || type === "compaction");
  const contexts = path.slice(start + 1).map((event) => event.type === "prompt" ? event.context : "");
  const told = new Set([path.findLast((event) => event.type === "system")?.index, ...contexts].join("\n").split("\n"));
  const untold = (line: string) => !told.has(line);
  // While they all fit, there is no need to guess which matter.
  function choose<T>(items: T[], terms: (item: T) => string, line: (item: T) => string, tokens: number): string[] {
    const all = items.length <= CANDIDATES ? items.map(line).filter(untold) : undefined;
    if (all && estimateTokens(all.join("\n")) <= tokens) return all;
    return linesWithin(bestMatches(prompt, items, terms).slice(0, CANDIDATES).map(line), tokens).filter(untold);
  }
  const lines = choose(skills.filter(isSound), ({ terms }) => terms, indexLine, SKILL_TOKENS);
  const index = section("Saved skills that may help:", lines.slice(0, INDEX_LINES - STANDING_LINES));
  const known = choose(facts.toReversed(), ({ text }) => termsOf(text), factLine, TURN_TOKENS - estimateTokens(index));
  return [index, section("Remembered facts, by id:", known)].filter(Boolean).join("\n");
}
