/** The fs functions' fast paths on disk, and Deno's stand-ins for a Worker that can be stopped and for a 2D canvas. */
import type { HostTools } from "../../core/capabilities/fs/host_tools.ts";
import { MB } from "../../core/limits.ts";

const PAGE_BYTES = 4096;

/** Most files fit here, and are read with no call for their size and no allocation. */
let scratch: Uint8Array | undefined;

/** Reads until the buffer is full or the file ends, and gives what was read. */
export function fill(file: Deno.FsFile, buffer: Uint8Array): Uint8Array {
  let size = 0;
  while (size < buffer.length) {
    const read = file.readSync(buffer.subarray(size));
    if (!read) break;
    size += read;
  }
  return buffer.subarray(0, size);
}

export const diskTools: Required<HostTools> = {
  slice(real, offset, length) {
    using file = Deno.openSync(real);
    file.seekSync(offset, Deno.SeekMode.Start);
    return fill(file, new Uint8Array(length));
  },
  listSync(real) {
    const entries = [...Deno.readDirSync(real)].filter(({ isFile, isDirectory }) => isFile || isDirectory);
    return entries.map(({ name, isDirectory }) => ({ name, folder: isDirectory }));
  },
  readSync(real, maxBytes) {
    using file = Deno.openSync(real);
    scratch ??= new Uint8Array(MB);
    const size = file.readSync(scratch) ?? 0;
    // A read that stops inside a page has met the file's end, which spares most files a second one.
    const start = scratch.subarray(0, size % PAGE_BYTES ? size : size + fill(file, scratch.subarray(size)).length);
    if (start.length < scratch.length) return start.length > maxBytes ? undefined : start;
    return file.statSync().size > maxBytes ? undefined : Deno.readFileSync(real);
  },
  // In Deno, a Worker that is inside a regular expression survives `terminate()`.
  async matchWithin(ms, files, query) {
    const { matchLines } = await import("../../core/capabilities/fs/match_lines.ts");
    const { runInThisContext } = await import("node:vm");
    const name = Symbol.for("lambkin.work");
    Reflect.set(globalThis, name, () => matchLines(files, query));
    try {
      return runInThisContext('globalThis[Symbol.for("lambkin.work")]()', { timeout: Math.ceil(ms) });
    } catch (error) {
      if ((error as { code?: string }).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    } finally {
      Reflect.deleteProperty(globalThis, name);
    }
  },
  svgToPng: async (svg, scale) => await (await import("./svg_to_png.ts")).svgToPng(svg, scale),
};
