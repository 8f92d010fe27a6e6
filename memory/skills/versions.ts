/** Every version that a skill has had, or was offered, one file each. Writers hold the library's lock. */
import { checkFormat, FORMAT } from "../json_file.ts";
import { isRecord, parseJson } from "../json.ts";
import type { Skill } from "./skill_file.ts";
import { readText, type Store } from "../store.ts";

export interface Version {
  /** From 1. */
  number: number;
  at: number;
  /** How it came about: "saved", "edited by hand", "imported". */
  note: string;
  /** It never took effect. */
  refused?: boolean;
  skill: Skill;
}

export const SAVED = "saved";
export const BY_HAND = "edited by hand";

const folderOf = (name: string) => `skill-history/${name}`;

async function numbersOf(store: Store, name: string): Promise<number[]> {
  const files = await store.list(folderOf(name));
  return files.map(({ key }) => Number(/\/(\d+)\.json$/.exec(key)?.[1])).filter(Boolean).sort((a, b) => a - b);
}

/** Oldest first. One that is damaged is passed over. */
export async function readVersions(store: Store, name: string): Promise<Version[]> {
  const versions: Version[] = [];
  for (const number of await numbersOf(store, name)) {
    const key = `${folderOf(name)}/${number}.json`;
    const fields = parseJson(await readText(store, key) ?? "");
    if (!isRecord(fields)) continue;
    checkFormat(fields.format, store.locate(key));
    // Where case does not count, `total` and `Total` share a folder.
    if (isRecord(fields.skill) && fields.skill.name === name) versions.push({ ...fields, number } as Version);
  }
  return versions;
}

export async function addVersion(
  store: Store,
  { name, kind, code, grants, examples, expects }: Skill,
  { note, refused }: Pick<Version, "note" | "refused">,
): Promise<number> {
  const number = ((await numbersOf(store, name)).at(-1) ?? 0) + 1;
  const fields = {
    format: FORMAT,
    at: Date.now(),
    note,
    refused,
    skill: { name, kind, code, grants, examples, expects },
  };
  await store.write(`${folderOf(name)}/${number}.json`, JSON.stringify(fields) + "\n");
  return number;
}
