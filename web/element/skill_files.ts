/** The files of a skill's form. They are in RAM: those that the visitor chose, and those that the skill writes. */
import type { Grants } from "../../core/grants/access.ts";
import type { Platform } from "../../core/options.ts";
import { ramStore } from "../../memory/ram_store.ts";
import type { Store } from "../../memory/store.ts";
import { FILES, webPlatform } from "../host/platform.ts";
import { keepFiles, sameBytes } from "../playground/files.ts";

export interface WrittenFile {
  path: string;
  bytes: Uint8Array<ArrayBuffer>;
}

export const FILE_GRANTS: Grants = { read: ["."], write: ["."] };

/** The playground's readers and writers, over an empty folder. */
export function filesPlatform(): Platform {
  const platform = webPlatform({}, ramStore());
  return { ...platform, capabilities: platform.capabilities.filter(({ name }) => !/^mcp\b/.test(name)) };
}

/** Gives its path. Another file of the same name is never replaced. */
export async function addFile(store: Store, file: File): Promise<string> {
  const [path] = await keepFiles(store, [{ path: file.name, file }]);
  return path;
}

/** Does the work, takes what it wrote, and leaves the files as they were, so that no run depends on the one before. */
export async function collectWritten<T>(
  store: Store,
  work: () => Promise<T>,
): Promise<{ value: T; written: WrittenFile[] }> {
  const before = await snapshot(store);
  const value = await work();
  const written: WrittenFile[] = [];
  const after = await snapshot(store);
  for (const [key, bytes] of after) {
    if (sameBytes(before.get(key), bytes)) continue;
    written.push({ path: key.slice(FILES.length + 1), bytes });
    after.delete(key);
    await store.remove(key);
  }
  for (const [key, bytes] of before) if (!after.has(key)) await store.write(key, bytes);
  return { value, written };
}

async function snapshot(store: Store): Promise<Map<string, Uint8Array<ArrayBuffer>>> {
  const files = await store.list(FILES);
  return new Map(await Promise.all(files.map(async ({ key }) => [key, (await store.read(key))!] as const)));
}
