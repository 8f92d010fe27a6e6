/** Logs each change to a file before it is made, with what it replaces, so that core/undo can take it back. */
import { sha256 } from "../../../memory/hash.ts";
import type { FileState } from "../../../memory/transcript/events.ts";
import type { Call } from "../../capability.ts";
import { isWithin } from "../../grants/access.ts";
import { MB } from "../../limits.ts";
import { childOf, collect, type Files, parentOf } from "./files.ts";

/** A change to a larger file cannot be undone, nor can the move of a folder that holds more. */
export const KEPT_BYTES = 128 * MB;
const KEPT_ENTRIES = 5000;
/** This many entries of a moved folder are logged together, and so share a write to the disk. */
const BATCH = 32;

export type State = FileState & { mode?: number };
export const ABSENT: State = { kind: "absent" };

export interface Snapshot {
  state: State;
  /** What a file holds. */
  bytes?: Uint8Array;
}

/** What stands at a path now. It is undefined for a file that is too large to keep, or cannot be read. */
export async function snapshot(files: Files, path: string): Promise<Snapshot | undefined> {
  const entry = await files.entry(path);
  // Where folders are only the starts of names, they come and go with their files.
  if (!entry || entry.kind === "folder" && !files.makeFolder) return { state: ABSENT };
  if (entry.kind !== "file") return { state: entry };
  if (entry.bytes > KEPT_BYTES) return undefined;
  const bytes = await collect(files.chunks(path), KEPT_BYTES, () => new RangeError()).catch(() => undefined);
  return bytes && { state: { kind: "file", hash: await sha256(bytes), mode: entry.mode }, bytes };
}

export function journaled(files: Files, call: Pick<Call, "logChange">): Files {
  const logUnkept = (path: string) => call.logChange({ type: "change", path, unkept: true });

  function log(path: string, before: Snapshot | undefined, after: State): Promise<void> {
    if (!before) return logUnkept(path);
    return call.logChange({ type: "change", path, before: before.state, after }, before.bytes);
  }

  /** Logs a folder that is about to be made if it is missing, after those above it. */
  async function logFolder(path: string): Promise<void> {
    if (!files.makeFolder || await files.entry(path) || parentOf(path) === path) return;
    await logFolder(parentOf(path));
    await log(path, { state: ABSENT }, { kind: "folder" });
  }

  async function logWrite(path: string, bytes: Uint8Array, given?: number): Promise<void> {
    await logFolder(parentOf(path));
    if (bytes.length > KEPT_BYTES) return await logUnkept(path);
    const before = await snapshot(files, path);
    const inherited = before?.state.kind === "file" ? before.state.mode : undefined;
    await log(path, before, {
      kind: "file",
      hash: await sha256(bytes),
      mode: given ?? (inherited && inherited & 0o777),
    });
  }

  /** Both ends are kept or neither is, since undoing only the new end would remove the one copy. */
  async function logMove(from: string, to: string): Promise<void> {
    const moved = await snapshot(files, from);
    const replaced = await snapshot(files, to);
    if (!moved || !replaced) return void await Promise.all([logUnkept(from), logUnkept(to)]);
    await log(from, moved, ABSENT);
    await log(to, replaced, moved.state);
  }

  const { makeFolder, makeLink } = files;
  return {
    ...files,
    async write(path, bytes, options) {
      await logWrite(path, bytes, options?.mode);
      await files.write(path, bytes, options);
    },
    async append(path, bytes) {
      const entry = await files.entry(path);
      if (entry?.kind !== "file") await logWrite(path, bytes);
      else if (entry.bytes + bytes.length > KEPT_BYTES) await logUnkept(path);
      else {
        const appended = { offset: entry.bytes, bytes: bytes.length, hash: await sha256(bytes) };
        await call.logChange({ type: "change", path, appended });
      }
      await files.append(path, bytes);
    },
    async remove(path) {
      await log(path, await snapshot(files, path), ABSENT);
      return await files.remove(path);
    },
    async rename(from, to) {
      await logFolder(parentOf(to));
      const tree = await canMove(files, from, to) ? await treeAt(files, from) : [];
      if (!tree) await Promise.all([logUnkept(from), logUnkept(to)]);
      while (tree?.length) await Promise.all(tree.splice(0, BATCH).map((below) => logMove(from + below, to + below)));
      await files.rename(from, to);
    },
    makeFolder: makeFolder && (async (path, options) => {
      await logFolder(path);
      await makeFolder(path, options);
    }),
    makeLink: makeLink && (async (path, target) => {
      await log(path, await snapshot(files, path), { kind: "link", target });
      await makeLink(path, target);
    }),
  };
}

/** Of a move that is bound to fail nothing is logged, since the paths below its target may mean something else. */
async function canMove(files: Files, from: string, to: string): Promise<boolean> {
  const [source, target] = await Promise.all([files.entry(from), files.entry(to)]);
  if (!source || isWithin(to, from)) return false;
  return !target || (source.kind === "folder") === (target.kind === "folder");
}

/** All that is at and below a path, as what follows that path: "", "/a", "/a/b". Undefined if it is too much to keep. */
async function treeAt(files: Files, root: string): Promise<string[] | undefined> {
  const paths = [root];
  let bytes = 0;
  try {
    for (const path of paths) {
      const entry = await files.entry(path);
      if (entry?.kind === "file") bytes += entry.bytes;
      if (entry?.kind === "folder") { for (const { name } of await files.list(path)) paths.push(childOf(path, name)); }
      if (bytes > KEPT_BYTES || paths.length > KEPT_ENTRIES) return undefined;
    }
  } catch {
    // A folder can be moved with a socket in it, or with a folder that cannot be listed.
    return undefined;
  }
  return paths.map((path) => path.slice(root.length));
}
