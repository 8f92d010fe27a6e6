/** What can be worked out again is kept under `cache/`, and may be deleted at any time. */
import { isRecord, parseJson } from "./json.ts";
import { readText, type Store } from "./store.ts";

/** What `writeCache` kept. A cache that is missing, damaged or of another `version` is merely absent. */
export async function readCache<T>(store: Store, key: string, version: string): Promise<T | undefined> {
  const fields = parseJson(await readText(store, key).catch(() => "") ?? "");
  return isRecord(fields) && fields.version === version ? fields.value as T : undefined;
}

export function writeCache(store: Store, key: string, version: string, value: unknown): Promise<void> {
  return store.write(key, JSON.stringify({ version, value })).catch(() => {});
}
