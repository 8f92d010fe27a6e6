/** The files and sheets that a run starts anew. What an earlier run appended to those is gone. */
import { resolve } from "node:path";
import type { Capability } from "../../core/capability.ts";
import { isRecord } from "../../memory/json.ts";

const READS = /^fs\.(read|lines|table|bytes)$/;
/** Which arguments name what loses its content. */
const REWRITES: Record<string, number[]> = { "fs.write": [0], "fs.remove": [0], "fs.copy": [1], "fs.move": [0, 1] };

const pathOf = (argument: unknown) => typeof argument === "string" ? resolve(argument) : "";
const partOf = (path: string, options?: unknown) =>
  JSON.stringify([path, isRecord(options) ? options.sheet : undefined]);

/** Watches the file functions, and gives a test of whether the arguments of `fs.append` name such a file or sheet. */
export function watchRewrites(capabilities: Map<string, Capability>): (args: unknown[]) => boolean {
  const read = new Set<string>();
  const rewritten = new Set<string>();
  for (const [name, capability] of capabilities) {
    if (!READS.test(name) && !REWRITES[name]) continue;
    capabilities.set(name, {
      ...capability,
      plan(args, call) {
        if (READS.test(name)) read.add(pathOf(args[0]));
        for (const path of (REWRITES[name] ?? []).map((place) => pathOf(args[place]))) {
          // What was read first is usually written back, as when a log is trimmed.
          if (name !== "fs.write" || !read.has(path)) rewritten.add(partOf(path, args[2]));
        }
        return capability.plan(args, call);
      },
    });
  }
  return ([file, , options]) => [undefined, options].some((part) => rewritten.has(partOf(pathOf(file), part)));
}
