/** What a host other than a browser does faster than `Files` can, or in place of a browser's own means. */
export interface HostTools {
  /** A part of a file, which is shorter than `length` only at the file's end. */
  slice(real: string, offset: number, length: number): Promise<Uint8Array>;
  /** The regular files and the folders in a folder, without links, devices and pipes. */
  listSync(real: string): { name: string; folder: boolean }[];
  /** A whole file, or undefined if it is larger than `maxBytes`. The bytes are good until the next call. */
  readSync(real: string, maxBytes: number): Uint8Array | undefined;
  /** Runs work that never waits. If that takes over `ms`, it is stopped, and the result is undefined. */
  runWithin<T>(ms: number, work: () => T): Promise<T | undefined>;
  svgToPng(svg: string, scale: number): Promise<Uint8Array>;
}
