/** keys.json holds the keys that `lambkin setup` was given, each under the origin of the one server that may get it. */
import { join } from "node:path";
import { isRecord, parseJson } from "../../../memory/json.ts";
import { changeJson } from "../../../memory/json_file.ts";
import type { Store } from "../../../memory/store.ts";

export const KEYS_FILE = "keys.json";

/** A file that is missing or damaged holds no keys. Saving one names the damage. */
export function savedKey(home: string, origin: string): string | undefined {
  try {
    const key = keysIn(parseJson(Deno.readTextFileSync(join(home, KEYS_FILE))))[origin];
    return typeof key === "string" ? key : undefined;
  } catch {
    return undefined;
  }
}

export function saveKey(store: Store, origin: string, key: string): Promise<void> {
  return changeJson(store, KEYS_FILE, (file) => ({ format: 1, ...file, keys: { ...keysIn(file), [origin]: key } }));
}

function keysIn(file: unknown): Record<string, unknown> {
  return isRecord(file) && isRecord(file.keys) ? file.keys : {};
}
