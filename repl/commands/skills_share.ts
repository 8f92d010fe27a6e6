/** `skills export` and `skills import`: the library's side is memory/skills/share.ts, and this is the disk's. */
import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { count } from "../../memory/text.ts";
import { LambkinError, messageOf } from "../../memory/errors.ts";
import type { Library } from "../../memory/skills/library.ts";
import {
  exportableNames,
  exportBundle,
  exportFolders,
  type Files,
  importSkills,
  SKILL_MD,
} from "../../memory/skills/share.ts";
import type { Invocation, Output } from "./command.ts";
import { readInput, requireReplaceable, writeOutput } from "./files.ts";

const DEPTH = 5;
const FILES = 20_000;
const FILE_BYTES = 32 * 2 ** 20;
/** Of a bundle, a SKILL.md and a script. */
const OWN_EXPORT = /^\s*\{\s*"type":\s*"lambkin-skills"|\n {2}lambkin-(script|name): |\n\/\/ @lambkin \d/;

export async function exportTo(library: Library, [path, ...given]: string[], { flags }: Invocation): Promise<Output> {
  const names = given.length ? given : await exportableNames(library);
  if (!names.length) throw new LambkinError("not_found", "There are no skills to export.");
  const options = { names, examples: flags.examples === true };
  if (path === "-") return { value: JSON.parse(await exportBundle(library, options)) };
  const files = /\.json$/i.test(path)
    ? { "": await exportBundle(library, options) }
    : await exportFolders(library, options);
  for (const [name, text] of Object.entries(files)) {
    // A reference has no mark of Lambkin's, and goes by the SKILL.md of its folder, if that is there.
    const folderIsOwn = !OWN_EXPORT.test(text) && existsSync(join(path, name.split("/")[0], "SKILL.md"));
    if (!folderIsOwn) await requireReplaceable(join(path, name), "an export of skills", OWN_EXPORT);
  }
  for (const [name, text] of Object.entries(files)) {
    // If this fails, so does the write, which says why.
    await Deno.mkdir(dirname(join(path, name)), { recursive: true }).catch(() => {});
    await writeOutput(join(path, name), text);
  }
  const left = options.examples ? "" : ", without examples";
  return { value: { path, names }, text: `Exported ${count(names.length, "skill")} to ${path}${left}.` };
}

/** The files below a folder. A link to a folder is followed, as skill managers make them; one to a file is not. */
async function* walk(folder: string, below = "", depth = DEPTH): AsyncGenerator<string> {
  for await (const { name, isFile } of Deno.readDir(join(folder, below))) {
    if (name === ".git" || name === "node_modules") continue;
    if (isFile) yield below + name;
    else if (depth && (await Deno.stat(join(folder, below, name)).catch(() => undefined))?.isDirectory) {
      yield* walk(folder, `${below}${name}/`, depth - 1);
    }
  }
}

async function readFiles(path: string, signal: AbortSignal): Promise<Files> {
  const folder = SKILL_MD.test(basename(path)) ? dirname(path) : path;
  const read = async (file: string) => {
    if ((await Deno.stat(file).catch(() => ({ size: 0 }))).size <= FILE_BYTES) return await readInput(file, signal);
    throw new LambkinError("limit", `${file} is over ${FILE_BYTES / 2 ** 20} MB, too large for skills.`);
  };
  if (!(await Deno.stat(folder).catch(() => undefined))?.isDirectory) return { [basename(path)]: await read(path) };
  const names: string[] = [];
  try {
    for await (const name of walk(folder)) {
      names.push(name);
      if (names.length > FILES) throw new Error(`it has over ${FILES} files`);
    }
  } catch (error) {
    throw new LambkinError("file_failed", `Cannot read ${folder}: ${messageOf(error)}. Name the folder of the skills.`);
  }
  const roots = names.filter((name) => SKILL_MD.test(name)).map((name) => name.slice(0, -"SKILL.md".length));
  if (!roots.length) {
    throw new LambkinError("not_found", `There is no SKILL.md in ${folder}. Name a folder that has one, or a file.`);
  }
  const files: Files = {};
  for (const name of names.filter((name) => roots.some((root) => name.startsWith(root)))) {
    files[`${basename(resolve(folder))}/${name}`] = /\.(md|js)$/i.test(name) ? await read(join(folder, name)) : "";
  }
  return files;
}

export async function importFrom(
  library: Library,
  paths: string[],
  { flags, platform, say, signal }: Invocation,
): Promise<Output> {
  const imported: string[] = [];
  const skipped: string[] = [];
  for (const path of paths) {
    const options = { replace: flags.replace === true, advise: platform.advise };
    const result = await importSkills(library, await readFiles(path, signal), options);
    imported.push(...result.imported);
    skipped.push(...result.skipped);
    result.skipped.forEach((line) => say(line));
  }
  const text = `Imported ${imported.join(", ") || "nothing"}. Imported code is untried, and brings no grant.`;
  return { value: { imported, skipped }, text };
}
