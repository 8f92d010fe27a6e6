/** The small JSON files of a home: config.json, grants.json and secrets.json. */
import { LambkinError } from "./errors.ts";
import { isRecord } from "./json.ts";
import { readText, type Store, withLock } from "./store.ts";

type Fields = Record<string, unknown>;

export function badFile(store: Store, key: string, fault: string): LambkinError {
  return new LambkinError("bad_config", `${store.locate(key)} ${fault}. Mend it, or delete it.`);
}

/** Gives undefined if the file is missing or empty. */
export async function readJson(store: Store, key: string): Promise<Fields | undefined> {
  const text = await readText(store, key);
  if (!text?.trim()) return undefined;
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    // The parser's own message may quote the file, which may hold keys.
    const line = /line (\d+)/.exec(String(error))?.[1];
    throw badFile(store, key, `is not valid JSON${line ? ` at line ${line}` : ""} (no comments or trailing commas)`);
  }
  if (!isRecord(value)) throw badFile(store, key, "must hold one JSON object");
  if (Number(value.format) > 1) {
    throw new LambkinError("bad_config", `${store.locate(key)} was written by a newer Lambkin. Upgrade to read it.`);
  }
  return value;
}

/** Reads, changes and writes under a lock, so that two processes lose none of each other's changes. */
export function changeJson(store: Store, key: string, change: (old: Fields | undefined) => Fields): Promise<void> {
  return withLock(store, key, async () => {
    await store.write(key, JSON.stringify(change(await readJson(store, key)), null, 2) + "\n");
  });
}
