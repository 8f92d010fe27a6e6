import { createStore, promisifyRequest } from "idb-keyval";
import { LambkinError, messageOf } from "../memory/errors.ts";
import { type Store, type StoredKey, toBytes, type Unlock } from "../memory/store.ts";

/** Sizes and times are records of their own, `[SIZE, key]`, so that listing reads no data. */
const SIZE = "size", DATA = "data";

/**
 * A home as an IndexedDB database, locked by Web Locks. A value is a row of chunks, `[DATA, key, offset]`, so that
 * appending costs what it adds. Every path of an origin shares its databases, so `name` is the namespace.
 */
export function idbStore(name: string): Store {
  const database = createStore(name, "home");
  const chunksOf = (key: string) => IDBKeyRange.bound([DATA, key], [DATA, key, []]);
  const below = (kind: string, folder: string) =>
    IDBKeyRange.bound([kind, `${folder}/`], [kind, `${folder}0`], false, true);

  async function transact<T>(mode: IDBTransactionMode, work: (store: IDBObjectStore) => T | Promise<T>): Promise<T> {
    try {
      return await database(mode, async (store) => {
        const committed = promisifyRequest(store.transaction);
        try {
          return (await Promise.all([work(store), committed]))[0];
        } catch (error) {
          committed.catch(() => {});
          // What was put before a synchronous throw would be committed.
          Promise.try(() => store.transaction.abort()).catch(() => {});
          throw error;
        }
      });
    } catch (error) {
      const full = error instanceof DOMException && error.name === "QuotaExceededError";
      throw new LambkinError(
        "storage_failed",
        full
          ? "The browser's storage for this site is full. Delete sessions or files, or free some disk space."
          : `The browser refused its storage (${messageOf(error)}). Allow this site to store data.`,
      );
    }
  }

  function put(store: IDBObjectStore, key: string, offset: number, data: Uint8Array | string): void {
    const bytes = toBytes(data);
    // A view would be stored with the whole buffer behind it.
    store.put(bytes.length === bytes.buffer.byteLength ? bytes : bytes.slice(), [DATA, key, offset]);
    store.put({ key, bytes: offset + bytes.length, modifiedMs: Date.now() } satisfies StoredKey, [SIZE, key]);
  }

  return {
    locate: (key) => key,
    read: (key) =>
      transact("readonly", async (store) => {
        const chunks = await promisifyRequest<Uint8Array<ArrayBuffer>[]>(store.getAll(chunksOf(key)));
        if (chunks.length < 2) return chunks.at(0);
        const whole = new Uint8Array(chunks.reduce((sum, { length }) => sum + length, 0));
        chunks.reduce((offset, chunk) => (whole.set(chunk, offset), offset + chunk.length), 0);
        return whole;
      }),
    write: (key, data) =>
      transact("readwrite", (store) => {
        store.delete(chunksOf(key));
        put(store, key, 0, data);
      }),
    append: (key, text) =>
      transact("readwrite", async (store) => {
        const before = await promisifyRequest<StoredKey | undefined>(store.get([SIZE, key]));
        put(store, key, before?.bytes ?? 0, text);
      }),
    list: (folder) => transact("readonly", (store) => promisifyRequest<StoredKey[]>(store.getAll(below(SIZE, folder)))),
    remove: (key) =>
      transact("readwrite", (store) => {
        for (const keys of [chunksOf(key), [SIZE, key], below(DATA, key), below(SIZE, key)]) store.delete(keys);
      }),
    lock: (lock, { wait } = {}) =>
      new Promise<Unlock | undefined>((resolve, reject) => {
        if (!navigator.locks) {
          throw new LambkinError("storage_failed", "Browsers offer locks to secure pages only: serve this over https.");
        }
        const released = Promise.withResolvers<void>();
        const held: Promise<void> = navigator.locks.request(`${name}/${lock}`, { ifAvailable: !wait }, (granted) => {
          resolve(granted ? () => (released.resolve(), held) : undefined);
          return granted ? released.promise : undefined;
        }).then(() => {}, reject);
      }),
  };
}
