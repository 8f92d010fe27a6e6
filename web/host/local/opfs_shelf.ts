import { sha256 } from "@noble/hashes/sha2.js";
import type { Shelf } from "../../../core/model/local/obtain.ts";

export const FOLDER = "lambkin-models";

/** Small writes to the private file system are slow, and a download arrives in small pieces. */
const WRITE_BYTES = 4 << 20;

async function openFolder(options?: FileSystemGetDirectoryOptions): Promise<FileSystemDirectoryHandle> {
  return await (await navigator.storage.getDirectory()).getDirectoryHandle(FOLDER, options);
}

async function handleOf(name: string, options?: FileSystemGetFileOptions): Promise<FileSystemFileHandle> {
  return await (await openFolder(options)).getFileHandle(name, options);
}

export async function fileOf(name: string): Promise<File> {
  return await (await handleOf(name)).getFile();
}

function unlessMissing(error: unknown): undefined {
  if (!(error instanceof DOMException && error.name === "NotFoundError")) throw error;
}

export async function clearShelf(): Promise<void> {
  await (await navigator.storage.getDirectory()).removeEntry(FOLDER, { recursive: true }).catch(unlessMissing);
}

/** The origin's private file system, which gives a model to the runtime without holding it in memory. */
export const opfsShelf: Shelf = {
  size: async (name) => (await fileOf(name).catch(unlessMissing))?.size ?? 0,
  read: async (name, start, end) => await (await fileOf(name)).slice(start, end).arrayBuffer(),
  async append(name, chunks) {
    const handle = await handleOf(name, { create: true });
    const { size } = await handle.getFile();
    const file = await handle.createWritable({ keepExistingData: true });
    await file.seek(size);
    const pending: Uint8Array<ArrayBuffer>[] = [];
    let pendingBytes = 0;
    try {
      for await (const bytes of chunks) {
        pending.push(bytes);
        pendingBytes += bytes.length;
        if (pendingBytes < WRITE_BYTES) continue;
        await file.write(new Blob(pending.splice(0)));
        pendingBytes = 0;
      }
    } finally {
      await file.write(new Blob(pending));
      await file.close();
    }
  },
  async rename(from, to) {
    // Every current browser has `move`; TypeScript does not know it yet.
    await (await handleOf(from) as FileSystemFileHandle & { move(name: string): Promise<void> }).move(to);
  },
  async remove(name) {
    await (await openFolder()).removeEntry(name).catch(unlessMissing);
  },
  sha256: () => sha256.create(),
};
