/** Describes every file in `skills/`, through a cache, so that only those that changed are read and parsed. */
import type { Description } from "./doc_and_params.ts";
import { readCache, writeCache } from "../cache.ts";
import { messageOf } from "../errors.ts";
import { fingerprint } from "../hash.ts";
import { createQueue } from "../queue.ts";
import { TERMS_VERSION, termsOf } from "../search.ts";
import { parseSkill, skillKey, type SkillKind } from "./skill_file.ts";
import { readText, type Store, type StoredKey } from "../store.ts";

interface SkillFile extends StoredKey {
  name: string;
  kind: SkillKind;
}

export interface ListedSkill extends SkillFile, Description {
  grants: string[];
  /** How many it has. */
  examples: number;
  /** The fingerprint of its code. */
  hash: string;
  terms: string;
  /** It was read so soon after a change that another might have left its time and size the same. */
  fresh?: boolean;
}

const CACHE = "cache/skills.json";
const VERSION = `3.${TERMS_VERSION}`;
/** The coarsest file times in use, those of FAT. */
const TIME_GRAIN_MS = 2000;
const READS_AT_ONCE = 32;

/** Editors leave their own files beside the real ones, under names that start with a dot. */
export async function skillFiles(store: Store): Promise<SkillFile[]> {
  return (await store.list("skills")).flatMap((file) => {
    const [, name, ending] = /^skills\/([^./][^/]*)\.(js|md)$/.exec(file.key) ?? [];
    return name ? [{ ...file, name, kind: ending === "js" ? "function" : "procedure" }] : [];
  });
}

/** `onChange` is called if the files are not as they were last time. */
export async function listSkills(store: Store, onChange: () => Promise<void>): Promise<ListedSkill[]> {
  const files = await skillFiles(store);
  if (!files.length) return [];
  const cached = new Map((await readCache<ListedSkill[]>(store, CACHE, VERSION))?.map((entry) => [entry.key, entry]));
  const reading = createQueue(READS_AT_ONCE);
  const entries = await Promise.all(files.map((file) => {
    const known = cached.get(file.key);
    const same = known && !known.fresh && known.bytes === file.bytes && known.modifiedMs === file.modifiedMs;
    return same ? known : reading(() => entryOf(store, file, known));
  }));
  if (entries.length !== cached.size || entries.some((entry) => entry !== cached.get(entry.key))) {
    await writeCache(store, CACHE, VERSION, entries);
    await onChange();
  }
  return entries;
}

async function entryOf(store: Store, file: SkillFile, known: ListedSkill | undefined): Promise<ListedSkill> {
  const fresh = Math.abs(Date.now() - file.modifiedMs) < TIME_GRAIN_MS;
  try {
    const skill = parseSkill(file.name, file.kind, await readText(store, skillKey(file)) ?? "");
    const hash = fingerprint(skill.code);
    const { doc, summary, params, returns, shape, problem } = known?.hash === hash
      ? known
      : (await import("./doc_and_params.ts")).describe(skill);
    const terms = termsOf(`${file.name} ${doc} ${params.map(({ name }) => name).join(" ")}`);
    const { grants, examples: { length: examples } } = skill;
    return { ...file, doc, summary, params, returns, shape, problem, grants, examples, hash, terms, fresh };
  } catch (error) {
    const nothing = { doc: "", summary: "", params: [], grants: [], examples: 0, hash: "", terms: "" };
    return { ...file, ...nothing, problem: messageOf(error), fresh: true };
  }
}
