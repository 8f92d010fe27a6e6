import { clear, createStore, promisifyRequest } from "idb-keyval";
import { LambkinError, messageOf } from "../../memory/errors.ts";
import { joinBytes, type Store, type StoredKey, toBytes, type Unlock } from "../../memory/store.ts";

/** Sizes and times are records of their own, `[SIZE, key]`, so that listing reads no data. */
const SIZE = "size";
const DATA = "data";

/** How many chunks are read at a time. */
const BATCH = 64;

const databaseNamed = (name: string) => createStore(name, "home");
const chunksOf = (key: string) => IDBKeyRange.bound([DATA, key], [DATA, key, []]);
/** "0" is the character after "/". */
const below = (kind: string, folder: string) =>
  IDBKeyRange.bound([kind, `${folder}/`], [kind, `${folder}0`], false, true);

/**
 * A home as an IndexedDB database, locked by Web Locks. A value is a row of chunks, `[DATA, key, offset]`, so that
 * appending costs what it adds. Every path of an origin shares its databases, so `name` is the namespace.
 */
export function idbStore(name: string): Store {
  const database = databaseNamed(name);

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
      throw storageFailure(error);
    }
  }

  return {
    locate: (key) => key,
    read: (key) =>
      transact("readonly", async (store) => {
        const chunks = await promisifyRequest<Uint8Array<ArrayBuffer>[]>(store.getAll(chunksOf(key)));
        return chunks.length < 2 ? chunks.at(0) : joinBytes(chunks);
      }),
    async *chunks(key) {
      for (let offset = 0;;) {
        const rest = IDBKeyRange.bound([DATA, key, offset], [DATA, key, []]);
        const chunks = await transact("readonly", (store) => promisifyRequest<Uint8Array[]>(store.getAll(rest, BATCH)));
        const bytes = joinBytes(chunks);
        yield bytes;
        if (chunks.length < BATCH) return;
        offset += bytes.length;
      }
    },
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
    lock: (lock, { wait } = {}) => webLock(`${name}/${lock}`, wait),
  };
}

/** Empties a home, if there is one. Deleting its database would wait for every connection to it, in every tab. */
export async function eraseIdbStore(name: string): Promise<void> {
  const known = await indexedDB.databases().catch(() => []);
  if (known.some((database) => database.name === name)) await clear(databaseNamed(name));
}

function put(store: IDBObjectStore, key: string, offset: number, data: Uint8Array | string): void {
  const bytes = toBytes(data);
  // A view would be stored with the whole buffer behind it.
  store.put(bytes.length === bytes.buffer.byteLength ? bytes : bytes.slice(), [DATA, key, offset]);
  store.put({ key, bytes: offset + bytes.length, modifiedMs: Date.now() } satisfies StoredKey, [SIZE, key]);
}

function storageFailure(error: unknown): LambkinError {
  const message = error instanceof DOMException && error.name === "QuotaExceededError"
    ? "The browser's storage for this site is full. Delete sessions or files, or free some disk space."
    : `The browser refused its storage (${messageOf(error)}). Allow this site to store data.`;
  return new LambkinError("storage_failed", message);
}

/** A Web Lock is held for as long as its callback's promise is pending. */
async function webLock(name: string, wait?: boolean): Promise<Unlock | undefined> {
  if (!navigator.locks) {
    throw new LambkinError("storage_failed", "Browsers offer locks to secure pages only: serve this over https.");
  }
  const granted = Promise.withResolvers<boolean>();
  const released = Promise.withResolvers<void>();
  const held = navigator.locks.request(name, { ifAvailable: !wait }, async (lock) => {
    granted.resolve(lock !== null);
    if (lock) await released.promise;
  }).catch(granted.reject);
  if (!await granted.promise) return undefined;
  return async () => {
    released.resolve();
    await held;
  };
}
