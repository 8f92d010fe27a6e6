/** Skills on their way to and from other people: as one JSON file that a page can load, or as Agent Skills folders. */
import { type Files, fromFolder, toFolders } from "./share_folders.ts";
import { checkFormat, FORMAT } from "../document.ts";
import { LambkinError } from "../errors.ts";
import { isRecord, parseJson } from "../json.ts";
import type { Library } from "./library.ts";
import { parseSkill, printSkill, type Skill } from "./skill_file.ts";

export type { Files };

export interface ExportOptions {
  /** By default, all that load. */
  names?: string[];
  /** Examples and the paths in grants are their owner's data, so they stay at home unless this is set. */
  examples?: boolean;
}

export interface Imported {
  /** The skills that the library now has as they were given. */
  imported: string[];
  /** A line for each thing that was left out, which says why. */
  skipped: string[];
}

const BUNDLE = "lambkin-skills";

async function chosen(library: Library, { names, examples }: ExportOptions): Promise<Skill[]> {
  names ??= (await library.list()).filter(({ problem }) => !problem).map(({ name }) => name).sort();
  const skills: Skill[] = [];
  for (const name of new Set(names)) {
    const skill = await library.get(name);
    const grants = [...new Set(skill.grants.map((grant) => grant.replace(/^(read|write)=.*/s, "$1=PATH")))];
    skills.push(examples ? skill : { ...skill, grants, examples: [] });
  }
  return skills;
}

export async function exportBundle(library: Library, options: ExportOptions = {}): Promise<string> {
  const skills = (await chosen(library, options)).map((skill) => ({
    name: skill.name,
    kind: skill.kind,
    text: printSkill(skill),
  }));
  return JSON.stringify({ type: BUNDLE, format: FORMAT, skills }, null, 2) + "\n";
}

export async function exportFolders(library: Library, options: ExportOptions = {}): Promise<Files> {
  return toFolders(await chosen(library, options));
}

function fromBundle(path: string, text: string): Skill[] {
  const bundle = parseJson(text.replace(/^\uFEFF/, ""));
  if (isRecord(bundle) && bundle.type === BUNDLE) checkFormat(bundle.format, path);
  if (!isRecord(bundle) || bundle.type !== BUNDLE || !Array.isArray(bundle.skills)) {
    throw new LambkinError("usage", "It is not a file of skills, as `lambkin skills export` writes.");
  }
  return bundle.skills.map((entry: unknown) => {
    if (isRecord(entry) && typeof entry.name === "string" && typeof entry.text === "string") {
      return parseSkill(entry.name, entry.kind === "procedure" ? "procedure" : "function", entry.text);
    }
    throw new LambkinError("usage", "One of its skills lacks a name or a text.");
  });
}

/**
 * Takes in the Agent Skills folders among the files or, if there are none, each file as a bundle, a module or a
 * procedure. No code runs. Another skill of the same name stays, unless `replace`. Throws if nothing could be taken.
 */
export async function importSkills(
  library: Library,
  files: Files,
  { replace = false }: { replace?: boolean } = {},
): Promise<Imported> {
  const imported: string[] = [], skipped: string[] = [];
  async function attempt(what: string, work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (!(error instanceof LambkinError) || error.code === "storage_failed") throw error;
      skipped.push(`${what}: ${error.message}`);
    }
  }
  function skillsIn(path: string): Skill[] {
    const [, name, ending] = /([^/]*)\.(js|md)$/.exec(path) ?? [];
    if (!folders.length) {
      return name
        ? [parseSkill(name, ending === "js" ? "function" : "procedure", files[path])]
        : fromBundle(path, files[path]);
    }
    const { skill, left } = fromFolder(files, path);
    if (left.length) {
      skipped.push(
        `${skill.name}: only its Markdown is kept, not ${left.slice(0, 5).join(", ")}${
          left.length > 5 ? " and more" : ""
        }.`,
      );
    }
    return [skill];
  }
  async function take(skill: Skill): Promise<void> {
    const current = await library.read(skill.name);
    if (current?.code !== skill.code) {
      const over = replace ? undefined : null;
      if (!await library.write(skill, { note: "imported", untried: true, over })) {
        throw new LambkinError(
          "name_taken",
          "You have another skill of that name. Remove it, or import with --replace.",
        );
      }
    }
    imported.push(skill.name);
  }

  const folders = Object.keys(files).filter((path) => /(^|\/)SKILL\.md$/i.test(path));
  for (const path of folders.length ? folders : Object.keys(files)) {
    await attempt(path, async () => {
      for (const skill of skillsIn(path)) await attempt(skill.name, () => take(skill));
    });
  }
  if (imported.length || !skipped.length) return { imported, skipped };
  throw new LambkinError("import_failed", `Nothing was imported. ${skipped.slice(0, 3).join(" ")}`);
}
