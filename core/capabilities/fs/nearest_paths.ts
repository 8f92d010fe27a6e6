/** Finds what a path that does not exist may have been meant to be, among the files that may be read. */
import { type Call, perEval } from "../../capability.ts";
import { childOf, type Files, parentOf } from "./files.ts";

const MAX_FOLDERS = 50;
const MAX_ENTRIES = 5000;
const MAX_NAMED = 3;
const MIN_LIKENESS = 0.5;
const SKIPPED_FOLDER = /^(\.|node_modules$)/;

/** Code that probes for many files is slowed by only this many searches. */
const searchesLeft = perEval(() => ({ count: 3 }));

/** Searches down from the closest folder that exists, and from the working folder. It never asks for a grant. */
export async function nearestPaths(files: Files, missing: string, call: Call): Promise<string[]> {
  if (searchesLeft(call).count-- <= 0) return [];
  let closest = parentOf(missing);
  while (closest !== parentOf(closest) && !(await files.stat(closest))?.folder) closest = parentOf(closest);
  const wanted = letterPairs(missing.slice(missing.lastIndexOf("/") + 1));
  const folders = new Set([closest]);
  const found: { path: string; likeness: number }[] = [];
  let foldersLeft = MAX_FOLDERS;
  try {
    folders.add(files.resolve("."));
  } catch {
    // The working folder is one that no grant can open.
  }
  for (const folder of folders) {
    if (!foldersLeft--) break;
    if (!await call.isGranted({ kind: "read", resource: folder }, "read")) continue;
    const entries = await Promise.try(() => files.list(files.resolve(folder))).catch(() => []);
    for (const { name, folder: isFolder } of entries.slice(0, MAX_ENTRIES)) {
      const path = childOf(folder, name);
      if (!isFolder) found.push({ path, likeness: likenessOf(wanted, letterPairs(name)) });
      else if (!SKIPPED_FOLDER.test(name)) folders.add(path);
    }
  }
  const near = found.filter(({ likeness }) => likeness >= MIN_LIKENESS).sort((a, b) => b.likeness - a.likeness);
  return near.slice(0, MAX_NAMED).map(({ path }) => files.display(path));
}

/** An extension counts as one pair, or else all short names of one kind would be alike. */
function letterPairs(name: string): Set<string> {
  const [, stem, extension = ""] = /^(.+?)(\.\w{1,7})?$/s.exec(name.normalize().toLowerCase()) ?? ["", ""];
  const letters = `^${stem.replace(/[\s_-]/g, "")}$`;
  return new Set([extension, ...Array.from(letters.slice(1), (letter, at) => letters[at] + letter)]);
}

/** This is the Sørensen–Dice coefficient, from 0 to 1. */
function likenessOf(a: Set<string>, b: Set<string>): number {
  return 2 * a.intersection(b).size / (a.size + b.size);
}
