/** Small JSON documents that several processes share, each under a format version. */
import { LambkinError } from "./errors.ts";
import { isRecord, parseJson } from "./json.ts";
import { readText, type Store, withLock } from "./store.ts";

export const FORMAT = 1;

export function checkFormat(format: unknown, place: string): void {
  if (typeof format !== "number" || format <= FORMAT) return;
  throw new LambkinError(
    "format_too_new",
    `${place} has format ${format}, and this Lambkin reads up to ${FORMAT}. Upgrade Lambkin; the file is untouched.`,
  );
}

export interface Document<T> {
  read(): Promise<T>;
  /** Changes it in place, under its lock. If `change` throws, nothing is written. */
  update<Result>(change: (document: T) => Result): Promise<Result>;
}

/** A damaged document is refused rather than replaced, so that what it still holds can be rescued. */
export function openDocument<T extends object>(
  store: Store,
  key: string,
  { empty, valid }: { empty(): T; valid(fields: Record<string, unknown>): boolean },
): Document<T> {
  async function read(): Promise<T> {
    const text = await readText(store, key);
    if (!text?.trim()) return empty();
    const fields = parseJson(text);
    if (isRecord(fields)) checkFormat(fields.format, store.locate(key));
    if (isRecord(fields) && valid(fields)) return { ...empty(), ...fields };
    throw new LambkinError("damaged", `${store.locate(key)} is damaged. Mend or delete it; the file is untouched.`);
  }
  return {
    read,
    update: (change) =>
      withLock(store, key, async () => {
        const document = await read(), result = change(document);
        await store.write(key, JSON.stringify({ format: FORMAT, ...document }, null, 1) + "\n");
        return result;
      }),
  };
}

/** What `writeCache` kept. A cache that is missing, damaged or of another `version` is merely absent. */
export async function readCache<T>(store: Store, key: string, version: string): Promise<T | undefined> {
  const fields = parseJson(await readText(store, key).catch(() => "") ?? "");
  return isRecord(fields) && fields.version === version ? fields.value as T : undefined;
}

export function writeCache(store: Store, key: string, version: string, value: unknown): Promise<void> {
  return store.write(key, JSON.stringify({ version, value })).catch(() => {});
}
