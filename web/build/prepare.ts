/** npm's `prepare`. npm runs it twice for one install from git, so a package that is newer than its source is kept. */
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import manifest from "../../package.json" with { type: "json" };

const FOLDERS = ["core", "memory", "repl", "web", "docs"];
const FILES = ["deno.json", "deno.lock", "package.json", "README.md", "LICENSE"];

const changedAt = (path: string) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const inside = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name));

const builtAt = changedAt(`dist/${manifest.name}-${manifest.version}.tgz`);
const isStale = [...FILES, ...FOLDERS, ...FOLDERS.flatMap(inside)].some((path) => changedAt(path) >= builtAt);
if (isStale || !manifest.files.every(changedAt)) await import("./main.ts");
