import { createQueue } from "../queue.ts";
import { ramStore } from "../ram_store.ts";
import { type Store, toBytes, type Unlock } from "../store.ts";
import { sessionFolder, transcriptKey } from "./format.ts";

export const SCRATCH_FOLDER = "cache/scratch";
const RAM_BYTES = 8_000_000;

export interface ScratchStore extends Store {
  readonly isPersistent: boolean;
  /** Makes it an ordinary session of the home. */
  persist(): Promise<void>;
  /** Deletes it, unless it is persistent. */
  close(): Promise<void>;
}

/**
 * Holds one session that is thrown away unless it turns out to matter. It lives in RAM while it is small, so that it
 * needs no home to write to, then in the home's cache.
 */
export function scratchStore(home: Store, name: string): ScratchStore {
  const folder = sessionFolder(name);
  const inOrder = createQueue();
  let place = { store: ramStore(), root: folder };
  let bytes = 0;
  let unlock: Unlock | undefined;
  const isPersistent = () => place.store === home && place.root === folder;
  const keyIn = (root: string, key: string) =>
    key.startsWith(folder) ? root + key.slice(folder.length) : `${root}/${key}`;
  const keyOf = (key: string) => isPersistent() ? key : keyIn(place.root, key);

  async function moveTo(root: string): Promise<void> {
    const from = place;
    unlock ??= await home.lock(folder, { wait: true });
    const keys = (await from.store.list(from.root)).map(({ key }) => folder + key.slice(from.root.length));
    // The transcript goes last, since it is what makes a folder a session.
    for (const key of keys.sort((a, b) => Number(a === transcriptKey(name)) - Number(b === transcriptKey(name)))) {
      if (key.startsWith(`${folder}/cache/`)) continue;
      await home.write(keyIn(root, key), (await from.store.read(keyIn(from.root, key)))!);
    }
    place = { store: home, root };
    await from.store.remove(from.root);
  }

  function grow(data: Uint8Array | string, write: () => Promise<void>): Promise<void> {
    return inOrder(async () => {
      if (place.store !== home && (bytes += toBytes(data).length) > RAM_BYTES) {
        await moveTo(`${SCRATCH_FOLDER}/${name}`);
      }
      await write();
    });
  }

  return {
    get isPersistent() {
      return isPersistent();
    },
    persist: () => inOrder(() => isPersistent() ? undefined : moveTo(folder)),
    close: () =>
      inOrder(async () => {
        if (!isPersistent()) await place.store.remove(place.root).catch(() => {});
        await unlock?.();
      }),
    locate: (key) => place.store.locate(keyOf(key)),
    read: (key) => inOrder(() => place.store.read(keyOf(key))),
    chunks: (key) => place.store.chunks(keyOf(key)),
    write: (key, data) => grow(data, () => place.store.write(keyOf(key), data)),
    append: (key, text) => grow(text, () => place.store.append(keyOf(key), text)),
    list: async (key) =>
      (await place.store.list(keyOf(key))).map((found) => ({
        ...found,
        key: key + found.key.slice(keyOf(key).length),
      })),
    remove: (key) => place.store.remove(keyOf(key)),
    // Its name is new, so nobody else can want it before it is in the home.
    lock: () => Promise.resolve(() => Promise.resolve()),
  };
}
