import { joinBytes } from "../../../memory/store.ts";
import type { HostTools } from "./host_tools.ts";

/** What stands at a path. A link stands for itself. `mode` is the permission bits, where there are any. */
export type FileEntry =
  | { kind: "file"; bytes: number; mode?: number }
  | { kind: "link"; target: string }
  | { kind: "folder"; mode?: number };

export interface FileStat {
  bytes: number;
  folder: boolean;
  modifiedMs?: number;
}

/** How much of a file is handled at a time. */
export const CHUNK_BYTES = 2 * 2 ** 20;

/** The file seam. All but `resolve` take real paths, as `resolve` gives them, with forward slashes. */
export interface Files {
  /**
   * The one name that a path has once `..` and links are followed, whether or not it exists. With `keepLink`, a link
   * at its end stands for itself. Throws `forbidden` for what no grant can open.
   */
  resolve(path: string, options?: { keepLink?: boolean }): string;
  /** A short name for messages, which resolves to the same file. */
  display(real: string): string;
  stat(real: string): Promise<FileStat | undefined>;
  entry(real: string): Promise<FileEntry | undefined>;
  /** A file's bytes from an offset on, in pieces. Nothing is held open between them. */
  chunks(real: string, offset?: number): AsyncIterable<Uint8Array>;
  /** Replaces the file in one step, and makes the folders above it. */
  write(real: string, bytes: Uint8Array, options?: { mode?: number }): Promise<void>;
  /** Adds to the end of the file, which is made if need be. What others add meanwhile is kept. */
  append(real: string, bytes: Uint8Array): Promise<void>;
  /** Removes a file or an empty folder. False if there was none. */
  remove(real: string): Promise<boolean>;
  /** Moves a file, a link or a whole folder, and makes the folders above its new place. A file there is replaced. */
  rename(from: string, to: string): Promise<void>;
  /** Makes the folders above it too. It is absent where a folder is only the start of its files' names. */
  makeFolder?(real: string, options?: { mode?: number }): Promise<void>;
  /** Nothing may be at the path yet. It is absent where there are no links. */
  makeLink?(real: string, target: string): Promise<void>;
  /** What is directly in a folder. A link is never a folder. */
  list(real: string): Promise<{ name: string; folder: boolean }[]>;
  /** The options of `fs.table` that the user has chosen for a file, where a surface keeps any. */
  tableOptions?(real: string): Promise<Record<string, unknown> | undefined>;
  /** Piped input, from its start each time, if there is any. `waitSeconds` is the eval's limit. */
  piped?(options: { signal: AbortSignal; waitSeconds: number }): AsyncIterable<Uint8Array>;
  tools?: HostTools;
}

export function parentOf(real: string): string {
  const folder = /^(.*)\//s.exec(real)?.[1] ?? ".";
  const isRoot = /^([a-z]:)?$/i.test(folder);
  return isRoot ? folder + "/" : folder;
}

export function childOf(folder: string, name: string): string {
  if (folder === ".") return name;
  return folder.endsWith("/") ? folder + name : `${folder}/${name}`;
}

/** Gathers pieces, and stops as soon as they pass `maxBytes`. */
export async function collect(
  source: AsyncIterable<Uint8Array>,
  maxBytes: number,
  refusal: () => Error,
): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of source) {
    size += chunk.length;
    if (size > maxBytes) throw refusal();
    chunks.push(chunk);
  }
  return joinBytes(chunks);
}

/** Skips to an offset, for a source that cannot seek. */
export async function* fromOffset(
  source: AsyncIterable<Uint8Array> | Uint8Array[],
  offset: number,
): AsyncGenerator<Uint8Array> {
  let skipped = 0;
  for await (const chunk of source) {
    if (skipped + chunk.length > offset) yield chunk.subarray(Math.max(0, offset - skipped));
    skipped += chunk.length;
  }
}

/** Joins small pieces into ones of about `CHUNK_BYTES`. */
export async function* inFullChunks(source: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const pieces: Uint8Array[] = [];
  let size = 0;
  for await (const piece of source) {
    pieces.push(piece);
    size += piece.length;
    if (size < CHUNK_BYTES) continue;
    yield joinBytes(pieces.splice(0));
    size = 0;
  }
  if (size) yield joinBytes(pieces);
}

export async function firstChunk(source: AsyncIterable<Uint8Array>): Promise<Uint8Array> {
  for await (const chunk of source) return chunk;
  return new Uint8Array();
}
