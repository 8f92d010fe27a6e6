/** The user's files: the folder of the home that `fs` sees. */
import { MB } from "../../core/limits.ts";
import { LambkinError } from "../../memory/errors.ts";
import { type Store, type StoredKey, withLock } from "../../memory/store.ts";
import { FILES } from "../host/platform.ts";
import { download } from "../ui/download.ts";

const MAX_MB = 256;

const keyOf = (path: string): string => `${FILES}/${path}`;

/** Those at the top first, and the newest first. */
export async function listFiles(store: Store): Promise<(StoredKey & { path: string })[]> {
  return (await store.list(FILES)).map((file) => ({ ...file, path: file.key.slice(FILES.length + 1) }))
    .sort((a, b) => Number(a.path.includes("/")) - Number(b.path.includes("/")) || b.modifiedMs - a.modifiedMs);
}

/** Gives the file's path. Banks call every export the same, so another file of that name is never replaced. */
export async function keepFile(store: Store, file: File): Promise<string> {
  if (file.size > MAX_MB * MB) {
    throw new LambkinError("too_large", `${file.name} is over ${MAX_MB} MB. Split it first.`);
  }
  const bytes = new Uint8Array(
    await file.arrayBuffer().catch(() => {
      throw new LambkinError("unreadable", `${file.name} cannot be read. If it is a folder, drop the files in it.`);
    }),
  );
  const name = file.name.normalize().replace(/[\\/\p{Cc}]/gu, "_");
  return await withLock(store, FILES, async () => {
    for (let copy = 1;; copy++) {
      const path = copy === 1 ? name : name.replace(/(?<=.)(\.[^.]*)?$/, ` (${copy})$1`);
      const old = await store.read(keyOf(path));
      if (!old) await store.write(keyOf(path), bytes);
      if (!old || old.length === bytes.length && old.every((byte, i) => byte === bytes[i])) return path;
    }
  });
}

export async function readFile(store: Store, path: string): Promise<Uint8Array<ArrayBuffer>> {
  const bytes = await store.read(keyOf(path));
  if (!bytes) throw new LambkinError("not_found", `${path} has been deleted.`);
  return bytes;
}

export async function downloadFile(store: Store, path: string): Promise<void> {
  download(path, await readFile(store, path));
}
