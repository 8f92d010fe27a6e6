import type { Match, Query, SearchedFile } from "./match_lines.ts";

/** What a host does faster than `Files` can, or in a way of its own. */
export interface HostTools {
  /** A part of a file, which is shorter than `length` only at the file's end. */
  slice?(real: string, offset: number, length: number): Uint8Array;
  /** The regular files and the folders in a folder, without links, devices and pipes. */
  listSync?(real: string): { name: string; folder: boolean }[];
  /** A whole file, or undefined if it is larger than `maxBytes`. The bytes are good until the next call. */
  readSync?(real: string, maxBytes: number): Uint8Array | undefined;
  /** Runs `matchLines`. If that takes over `ms`, it is stopped, and the result is undefined. */
  matchWithin?(ms: number, files: SearchedFile[], query: Query): Promise<Match[] | undefined>;
  svgToPng?(svg: string, scale: number): Promise<Uint8Array>;
}
