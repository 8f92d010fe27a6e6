import { type Store, type StoredKey, toBytes, type Unlock } from "./store.ts";

/** A Store that forgets. Over a `base`, it shows what the base holds and keeps every change to itself. */
export function ramStore(base?: Store): Store {
  const values = new Map<string, { chunks: Uint8Array<ArrayBuffer>[]; modifiedMs: number }>();
  const removed: string[] = [];
  const locks = new Map<string, Promise<void>>();
  const within = (key: string, folder: string) => key === folder || key.startsWith(folder + "/");
  const inBase = (key: string) => !values.has(key) && !removed.some((folder) => within(key, folder));
  const readBase = (key: string) => inBase(key) ? base?.read(key) : undefined;

  return {
    locate: (key) => base?.locate(key) ?? key,
    async read(key) {
      const chunks = values.get(key)?.chunks;
      return chunks ? new Uint8Array(await new Blob(chunks).arrayBuffer()) : await readBase(key);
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
