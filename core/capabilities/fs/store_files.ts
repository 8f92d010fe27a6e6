import { LambkinError } from "../../../memory/errors.ts";
import { joinBytes, type Store, withLock } from "../../../memory/store.ts";
import { CHUNK_BYTES, type Files, parentOf } from "./files.ts";

/** Files in one folder of a Store, for a browser. Their paths are relative, and "." is the folder itself. */
export function storeFiles(store: Store, root: string, tools?: Files["tools"]): Files {
  const keyOf = (real: string) => real === "." ? root : `${root}/${real}`;
  const read = async (real: string) => await store.read(keyOf(real)) ?? new Uint8Array();

  async function stat(real: string): ReturnType<Files["stat"]> {
    if (real === ".") return { bytes: 0, folder: true };
    const key = keyOf(real);
    const siblings = await store.list(keyOf(parentOf(real)));
    const file = siblings.find((entry) => entry.key === key);
    if (file) return { bytes: file.bytes, folder: false, modifiedMs: file.modifiedMs };
    return siblings.some((entry) => entry.key.startsWith(key + "/")) ? { bytes: 0, folder: true } : undefined;
  }

  async function write(real: string, bytes: Uint8Array): Promise<void> {
    for (let above = parentOf(real); above !== "."; above = parentOf(above)) {
      if ((await stat(above))?.folder === false) {
        throw new LambkinError("file_failed", `Cannot write ${real}: ${above} is a file, not a folder.`);
      }
    }
    await store.write(keyOf(real), bytes);
  }

  return {
    resolve(path) {
      const names: string[] = [];
      for (const name of path.split(/[\\/]/)) {
        if (name === "..") {
          if (!names.pop()) throw new LambkinError("forbidden", `${path} is outside the files of this page.`);
        } else if (name && name !== ".") names.push(name);
      }
      return names.join("/") || ".";
    },
    display: (real) => real,
    stat,
    async entry(real) {
      const found = await stat(real);
      return found && (found.folder ? { kind: "folder" } : { kind: "file", bytes: found.bytes });
    },
    async *chunks(real, offset = 0) {
      const bytes = await read(real);
      for (let at = offset; at < bytes.length; at += CHUNK_BYTES) yield bytes.subarray(at, at + CHUNK_BYTES);
    },
    write,
    append: (real, bytes) =>
      withLock(store, `${root}-append`, async () => await write(real, joinBytes([await read(real), bytes]))),
    async remove(real) {
      const found = await stat(real);
      if (found?.folder) {
        throw new LambkinError("file_failed", `Cannot remove ${real}: remove the files in it instead.`);
      }
      if (found) await store.remove(keyOf(real));
      return found !== undefined;
    },
    // Everything is at its new place before anything leaves the old one, so a closed tab loses nothing.
    async rename(from, to) {
      const found = await stat(from);
      if (!found) throw new LambkinError("file_failed", `Cannot move ${from}: there is no such file.`);
      const keys = found.folder ? (await store.list(keyOf(from))).map(({ key }) => key) : [keyOf(from)];
      for (const below of keys.map((key) => key.slice(keyOf(from).length))) {
        await write(to + below, await read(from + below));
      }
      await store.remove(keyOf(from));
    },
    tools,
    async list(real) {
      const below = (await store.list(keyOf(real))).map(({ key }) => key.slice(keyOf(real).length + 1));
      const entries = new Map(below.filter(Boolean).map((path) => [path.split("/")[0], path.includes("/")]));
      return [...entries].map(([name, folder]) => ({ name, folder }));
    },
  };
}
