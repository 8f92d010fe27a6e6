/** A zip archive as a tree of folders and files. */
import { configure, type FileEntry, Reader, ZipReader } from "@zip.js/zip.js/lib/zip-core-custom.js";
import { LambkinError } from "../../../memory/errors.ts";
import { damaged } from "./file_kind.ts";
import type { FileStat } from "./files.ts";

export type ZipFolder = Map<string, ZipNode>;

export interface ZipNode extends FileStat {
  children?: ZipFolder;
  chunks?(): AsyncGenerator<Uint8Array>;
}

export interface ZipInput {
  name: string;
  size: number;
  slice(offset: number, length: number): Uint8Array;
  warn(text: string): void;
}

const MAX_ENTRIES = 100_000;
const MAX_DEPTH = 100;
/** Stored and deflated. */
const METHODS = [0, 8];

// The size is that of the input which is unpacked at a time, and so bounds what one step can expand to.
configure({ useWebWorkers: false, chunkSize: 16_384 });

class SliceReader extends Reader<ZipInput> {
  constructor(private readonly input: ZipInput) {
    super(input);
    this.size = input.size;
  }

  // The library reads a piece's buffer from its start, so it gets a copy and not a view.
  override readUint8Array(offset: number, length: number): Promise<Uint8Array> {
    return Promise.try(() => this.input.slice(offset, Math.max(0, Math.min(length, this.size - offset))).slice());
  }
}

export async function openZip(input: ZipInput): Promise<ZipFolder> {
  const { name, warn } = input;
  const root: ZipFolder = new Map();
  const reader = new ZipReader(new SliceReader(input), { filenameValidation: "tolerant" });
  let total = 0;
  try {
    for await (const entry of reader.getEntriesGenerator()) {
      if (++total > MAX_ENTRIES) throw new LambkinError("limit", `${name} has over 100,000 files. Unpack it first.`);
      const names = entry.filename.normalize().split(/[\\/]/).filter((part) => part && part !== ".");
      // A Mac keeps its Finder's data there.
      if (!names.length || names[0] === "__MACOSX") continue;
      const node: ZipNode = entry.directory ? newFolder() : {
        folder: false,
        bytes: entry.uncompressedSize,
        modifiedMs: entry.lastModDate.getTime(),
        chunks: () => unpack(entry, `${name}/${names.join("/")}`),
      };
      const isSafe = names.length <= MAX_DEPTH && !names.includes("..") && !entry.filename.includes("\0");
      if (isSafe && place(root, names, node)) continue;
      warn(
        `${JSON.stringify(entry.filename)} in ${name} was left out: its name ${isSafe ? "is taken" : "is not safe"}.`,
      );
    }
  } catch (error) {
    throw error instanceof LambkinError ? error : damaged(name);
  }
  return root;
}

function newFolder(): ZipNode {
  return { folder: true, bytes: 0, children: new Map() };
}

/** Gives false if something else is there already. */
function place(folder: ZipFolder, [first, ...rest]: string[], node: ZipNode): boolean {
  if (!folder.has(first)) folder.set(first, rest.length ? newFolder() : node);
  const found = folder.get(first)!;
  if (!rest.length) return found === node || found.folder && node.folder;
  return found.children !== undefined && place(found.children, rest, node);
}

async function* unpack(entry: FileEntry, name: string): AsyncGenerator<Uint8Array> {
  if (entry.encrypted) {
    throw new LambkinError("locked_file", `${name} is locked with a password. Unpack the archive first.`);
  }
  if (!METHODS.includes(entry.compressionMethod)) {
    throw new LambkinError(
      "bad_file",
      `${name} is compressed by a method other than Deflate. Unpack the archive first.`,
    );
  }
  const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
  const reader = readable.getReader();
  const checked = entry.getData(writable, { checkCrc32: true });
  // A failure before the first byte leaves the stream open.
  checked.catch(() => reader.cancel()).catch(() => {});
  try {
    for (let step = await reader.read(); !step.done; step = await reader.read()) yield step.value;
    await checked;
  } catch {
    throw damaged(name);
  } finally {
    reader.cancel().catch(() => {});
  }
}
