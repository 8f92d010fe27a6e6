/** The small JSON files of a home, which several processes share. A bad one is refused, never replaced. */
import { LambkinError } from "./errors.ts";
import { isRecord } from "./json.ts";
import { readText, type Store, withLock } from "./store.ts";

type Fields = Record<string, unknown>;

/** Of every file but a transcript. */
export const FORMAT = 1;

/** The codes of the errors for a file of settings, which the user writes, and for a `Document`, which Lambkin does. */
const SETTINGS = { bad: "bad_config", tooNew: "bad_config" };
const DOCUMENT = { bad: "damaged", tooNew: "format_too_new" };

export function checkFormat(format: unknown, place: string, code = DOCUMENT.tooNew): void {
  if (Number(format) > FORMAT) {
    throw new LambkinError(code, `${place} has format ${format}, of a newer Lambkin. Upgrade Lambkin to read it.`);
  }
}

export function badFile(store: Store, key: string, fault: string, code = SETTINGS.bad): LambkinError {
  return new LambkinError(code, `${store.locate(key)} ${fault}. Mend it, or delete it.`);
}

/** Gives undefined if the file is missing or empty. */
export async function readJson(store: Store, key: string, codes = SETTINGS): Promise<Fields | undefined> {
  const text = await readText(store, key);
  if (!text?.trim()) return undefined;
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    // The parser's own message may quote the file, which may hold keys.
    const line = /line (\d+)/.exec(String(error))?.[1];
    const fault = `is not valid JSON${line ? ` at line ${line}` : ""} (no comments or trailing commas)`;
    throw badFile(store, key, fault, codes.bad);
  }
  if (!isRecord(value)) throw badFile(store, key, "must hold one JSON object", codes.bad);
  checkFormat(value.format, store.locate(key), codes.tooNew);
  return value;
}

const print = (fields: Fields) => JSON.stringify(fields, null, 2) + "\n";

/** Reads, changes and writes under a lock, so that two processes lose none of each other's changes. */
export function changeJson(store: Store, key: string, change: (old: Fields | undefined) => Fields): Promise<void> {
  return withLock(store, key, async () => await store.write(key, print(change(await readJson(store, key)))));
}

/** A file of a known shape. */
export interface Document<T> {
  read(): Promise<T>;
  /** Changes it in place, under its lock. If `change` throws, nothing is written. */
  update<Result>(change: (document: T) => Result): Promise<Result>;
}

export function openDocument<T extends object>(
  store: Store,
  key: string,
  { empty, valid }: { empty(): T; valid(fields: Fields): boolean },
): Document<T> {
  async function read(): Promise<T> {
    const fields = await readJson(store, key, DOCUMENT);
    if (fields && !valid(fields)) throw badFile(store, key, "is damaged", DOCUMENT.bad);
    return { ...empty(), ...fields };
  }
  return {
    read,
    update: (change) =>
      withLock(store, key, async () => {
        const document = await read();
        const result = change(document);
        await store.write(key, print({ format: FORMAT, ...document }));
        return result;
      }),
  };
}
