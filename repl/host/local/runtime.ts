// node-llama-cpp is installed on first use, into the cache, by Deno's own package manager.

import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { AskOptions } from "../../../core/model/model.ts";
import { LambkinError } from "../../../memory/errors.ts";
import { sizeOnDisk, withLock } from "./cache.ts";

const VERSION = "3.21.1";
/** Its own dependencies are taken as they were on this day, which stands in for a lock file. */
const DEPENDENCIES_AS_OF = "2026-12-01";

/** The smallest build for each platform: processor only, but for Apple's chips. */
const BUILDS: Record<string, string> = {
  "linux-x86_64": "linux-x64",
  "linux-aarch64": "linux-arm64",
  "darwin-x86_64": "mac-x64",
  "darwin-aarch64": "mac-arm64-metal",
  "windows-x86_64": "win-x64",
  "windows-aarch64": "win-arm64",
};

/** A single executable cannot run other code, so it needs a Deno beside it. */
export function denoPath(): string {
  return Deno.build.standalone ? "deno" : Deno.execPath();
}

/** Gives the path of a module that exports node-llama-cpp. That file is written last, so it marks a whole install. */
export async function installRuntime(cache: string, options: AskOptions): Promise<string> {
  const folder = join(cache, `node-llama-cpp-${VERSION}`);
  const entry = join(folder, "mod.js");
  if (sizeOnDisk(entry)) return entry;
  return await withLock(folder, async () => {
    if (sizeOnDisk(entry)) return entry;
    options.onProgress?.({ type: "status", text: "Downloading the llama.cpp runtime (50 MB, only once)" });
    await install(folder, options.signal);
    await Deno.writeTextFile(entry, 'export * from "node-llama-cpp";\n');
    return entry;
  }, options);
}

async function install(folder: string, signal: AbortSignal): Promise<void> {
  const platform = `${Deno.build.os}-${Deno.build.arch}`;
  if (!BUILDS[platform]) throw new LambkinError("no_runtime", `llama.cpp has no ready build for ${platform}`);
  const dependencies = { "node-llama-cpp": VERSION, [`@node-llama-cpp/${BUILDS[platform]}`]: VERSION };
  await Deno.writeTextFile(join(folder, "package.json"), JSON.stringify({ type: "module", dependencies }));
  // Without a configuration of its own, Deno would use that of a project in a parent folder.
  await Deno.writeTextFile(join(folder, "deno.json"), "{}");
  // Naming a system that has no builds leaves out the optional ones, 700 MB of them for graphics cards.
  const args = ["install", "--quiet", "--os=aix", `--min-dep-age=${DEPENDENCIES_AS_OF}`];
  const { success, stderr } = await new Deno.Command(denoPath(), { args, cwd: folder, signal }).output();
  signal.throwIfAborted();
  if (success) return;
  throw new LambkinError("no_runtime", `its runtime cannot be installed (${gist(new TextDecoder().decode(stderr))})`);
}

/** The line of a process's error output that says most. */
export function gist(output: string): string {
  const lines = stripVTControlCharacters(output).split("\n").map((line) => line.trim()).filter(Boolean);
  return (lines.find((line) => /error/i.test(line)) ?? lines.at(-1) ?? "no reason given").slice(0, 200);
}
