/** What a model is told of each skill, most used first. A turn needs this much of the library, and no more. */
import { readCache, writeCache } from "../cache.ts";
import { TERMS_VERSION } from "../search.ts";
import { oneLine } from "../text.ts";
import { INDEX_CACHE, type Library, type SkillInfo } from "./library.ts";
import { signature } from "./signature.ts";

export interface SkillIndex {
  /** For each skill that can be relied on: its line, and the terms by which it is found. */
  entries: [line: string, terms: string][];
  /** The files that do not load. */
  broken: { key: string; problem: string }[];
}

/** Looking at every file of a larger library would hold up each turn, so its index is trusted for a while. */
const ALWAYS_LISTED = 300;
const TRUSTED_MS = 3600_000;
const VERSION = `1.${TERMS_VERSION}`;
const SUMMARY_CHARS = 140;

/** Cut after a sentence if one ends in time, and else after a word. */
function shortened(text: string): string {
  if (text.length <= SUMMARY_CHARS) return text;
  const start = text.slice(0, SUMMARY_CHARS + 1);
  return /^.{30,}[.!?](?= )/.exec(start)?.[0] ?? `${start.replace(/\W*\s\S*$/, "").toWellFormed()}…`;
}

function indexLine({ name, kind, params, returns, summary, flags }: SkillInfo): string {
  const call = oneLine(signature(name, params), 140) + (returns ? `: ${oneLine(returns, 100)}` : "");
  const use = kind === "function" ? call : `help("${name}")`;
  const remark = [flags.includes("untried") && "untried", shortened(summary)].filter(Boolean).join(": ");
  return remark ? `${use} // ${remark}` : use;
}

export function indexOf(skills: SkillInfo[]): SkillIndex {
  const sound = skills.filter(({ flags }) => !flags.includes("broken") && !flags.includes("failing"));
  return {
    entries: sound.map((skill) => [indexLine(skill), skill.terms]),
    broken: skills.flatMap(({ key, problem }) => problem ? [{ key, problem }] : []),
  };
}

export async function readIndex(library: Library): Promise<SkillIndex> {
  const cached = await readCache<SkillIndex & { at: number }>(library.store, INDEX_CACHE, VERSION);
  if (cached && Math.abs(Date.now() - cached.at) < TRUSTED_MS) return cached;
  const index = indexOf(await library.list());
  if (index.entries.length > ALWAYS_LISTED) {
    await writeCache(library.store, INDEX_CACHE, VERSION, { ...index, at: Date.now() });
  }
  return index;
}
