import { joinBytes, type Store, type StoredKey, toBytes, type Unlock } from "./store.ts";

const SNAPSHOT_BYTES = 32_000_000;

/** A Store that forgets. Over a `base`, it shows what the base holds and keeps every change to itself. */
export function ramStore(base?: Store): Store {
  const values = new Map<string, { chunks: Uint8Array[]; modifiedMs: number }>();
  const removed: string[] = [];
  const locks = new Map<string, Promise<void>>();
  const within = (key: string, folder: string) => key === folder || key.startsWith(folder + "/");
  const inBase = (key: string) => !values.has(key) && !removed.some((folder) => within(key, folder));
  const readBase = (key: string) => inBase(key) ? base?.read(key) : undefined;

  return {
    locate: (key) => base?.locate(key) ?? key,
    async read(key) {
      const chunks = values.get(key)?.chunks;
      return chunks ? joinBytes(chunks).slice() : await readBase(key);
    },
    async *chunks(key) {
      const own = values.get(key)?.chunks;
      if (own || !base || !inBase(key)) return yield* [...own ?? []];
      // A log is read more than once, and its writer may go on meanwhile, so the first reading is kept if it is small.
      let seen: Uint8Array[] | undefined = [];
      let bytes = 0;
      for await (const chunk of base.chunks(key)) {
        if ((bytes += chunk.length) > SNAPSHOT_BYTES) seen = undefined;
        seen?.push(chunk);
        yield chunk;
      }
      if (seen?.length && !values.has(key)) values.set(key, { chunks: seen, modifiedMs: Date.now() });
    },
    write(key, data) {
      values.set(key, { chunks: [toBytes(data)], modifiedMs: Date.now() });
      return Promise.resolve();
    },
    async append(key, text) {
      const chunks = values.get(key)?.chunks ?? [await readBase(key) ?? new Uint8Array()];
      chunks.push(toBytes(text));
      values.set(key, { chunks, modifiedMs: Date.now() });
    },
    async list(folder) {
      const keys: StoredKey[] = (await base?.list(folder) ?? []).filter(({ key }) => inBase(key));
      for (const [key, { chunks, modifiedMs }] of values) {
        if (within(key, folder)) keys.push({ key, modifiedMs, bytes: chunks.reduce((n, c) => n + c.length, 0) });
      }
      return keys;
    },
    remove(folder) {
      for (const key of values.keys()) if (within(key, folder)) values.delete(key);
      if (base) removed.push(folder);
      return Promise.resolve();
    },
    async lock(name, { wait } = {}): Promise<Unlock | undefined> {
      while (locks.has(name)) {
        if (!wait) return undefined;
        await locks.get(name);
      }
      const { promise, resolve } = Promise.withResolvers<void>();
      locks.set(name, promise);
      return () => {
        locks.delete(name);
        resolve();
        return promise;
      };
    },
  };
}
