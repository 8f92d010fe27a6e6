/** Reading through zip archives, as if each were a folder too. A path in one lies under the archive's own grant. */
import { type Call, perEval } from "../../capability.ts";
import { limitError, MB } from "../../limits.ts";
import { kindOf, wrongKind } from "./file_kind.ts";
import { collect, type Files, type FileStat, firstChunk, fromOffset, inFullChunks, parentOf } from "./files.ts";
import type { ZipFolder, ZipNode } from "./zip.ts";

export interface ArchiveFiles extends Pick<Files, "stat" | "list" | "chunks"> {
  /** Whether a path is an archive, or a folder in one. */
  isArchive(real: string): Promise<boolean>;
}

const HEAD_BYTES = 512;

/** An eval reads the index of an archive once, however many of its files it reads. */
const openedBy = perEval(() => new Map<string, Promise<ZipFolder | undefined>>());

export function throughArchives(files: Files, call: Call): ArchiveFiles {
  async function nodeAt(real: string): Promise<ZipNode | undefined> {
    const parent = parentOf(real);
    if (parent === real) return undefined;
    return (await childrenOf(parent))?.get(real.slice(real.lastIndexOf("/") + 1).normalize());
  }

  async function childrenOf(real: string): Promise<ZipFolder | undefined> {
    const found: ZipNode | undefined = await files.stat(real) ?? await nodeAt(real);
    if (!found || found.folder) return found?.children;
    const opened = openedBy(call);
    const key = `${real}\0${found.bytes}\0${found.modifiedMs}`;
    if (!opened.has(key)) opened.set(key, open(real, found));
    return await opened.get(key);
  }

  async function open(real: string, { bytes: size, chunks }: ZipNode): Promise<ZipFolder | undefined> {
    const name = files.display(real);
    const onDisk = chunks ? undefined : files.tools?.slice;
    const read = () => chunks?.() ?? files.chunks(real);
    const head = onDisk?.(real, 0, HEAD_BYTES) ?? await firstChunk(read());
    if (kindOf(head) !== "zip") {
      if (/\.zip$/i.test(name)) throw wrongKind(head, name, "a zip archive");
      return undefined;
    }
    const { limits } = call;
    const tooLarge = () => limitError(limits, "resultMb", (limit) => `${name} is past ${limit}. Unpack it first.`);
    const whole = onDisk ? undefined : await collect(read(), limits.resultMb * MB, tooLarge);
    const slice = (offset: number, length: number) =>
      whole?.subarray(offset, offset + length) ?? onDisk!(real, offset, length);
    return await (await import("./zip.ts")).openZip({ name, size, slice, warn: call.note });
  }

  return {
    stat: async (real): Promise<FileStat | undefined> => await files.stat(real) ?? await nodeAt(real),
    isArchive: async (real) => await childrenOf(real) !== undefined,
    async list(real) {
      const children = await childrenOf(real);
      return children ? Array.from(children, ([name, { folder }]) => ({ name, folder })) : await files.list(real);
    },
    async *chunks(real, offset = 0) {
      const packed = (await nodeAt(real))?.chunks?.();
      yield* packed ? inFullChunks(fromOffset(packed, offset)) : files.chunks(real, offset);
    },
  };
}
