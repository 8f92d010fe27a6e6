/** Skills on their way to and from other people: as one JSON file that a page can load, or as Agent Skills folders. */
import { withoutValues } from "../input_profile.ts";
import { asReferences } from "./references.ts";
import { type Files, fromFolder, toFolders } from "./share_folders.ts";
import { checkFormat, FORMAT } from "../json_file.ts";
import { type Advise, failureOf, LambkinError } from "../errors.ts";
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

export interface ImportOptions {
  /** Otherwise another skill of the same name stays. */
  replace?: boolean;
  /** They come from whoever set up the agent, as a site's do, so they are not marked as untried. */
  vouched?: boolean;
  advise?: Advise;
}

export interface Imported {
  /** The skills that the library now has as they were given. */
  imported: string[];
  /** A line for each thing that was left out, which says why. */
  skipped: string[];
}

const BUNDLE = "lambkin-skills";
export const SKILL_MD = /(^|\/)SKILL\.md$/i;

export async function exportableNames(library: Library): Promise<string[]> {
  return (await library.list()).filter(({ problem }) => !problem).map(({ name }) => name).sort();
}

async function chosen(library: Library, { names, examples }: ExportOptions): Promise<Skill[]> {
  const skills: Skill[] = [];
  for (const name of new Set(names ?? await exportableNames(library))) {
    const references = await library.references(name);
    const skill = { ...await library.get(name), ...Object.keys(references).length > 0 && { references } };
    const grants = [...new Set(skill.grants.map((grant) => grant.replace(/^(read|write)=.*/s, "$1=PATH")))];
    const expects = skill.expects && withoutValues(skill.expects);
    skills.push(examples ? skill : { ...skill, grants, examples: [], expects });
  }
  return skills;
}

export async function exportBundle(library: Library, options: ExportOptions = {}): Promise<string> {
  const skills = (await chosen(library, options)).map((skill) => ({
    name: skill.name,
    kind: skill.kind,
    text: printSkill(skill),
    references: skill.references,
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
      if (entry.kind !== "procedure") return parseSkill(entry.name, "function", entry.text);
      return { ...parseSkill(entry.name, "procedure", entry.text), references: asReferences(entry.references) };
    }
    throw new LambkinError("usage", "One of its skills lacks a name or a text.");
  });
}

function fromFile(path: string, text: string): Skill[] {
  const [, name, ending] = /([^/]*)\.(js|md)$/.exec(path) ?? [];
  return name ? [parseSkill(name, ending === "js" ? "function" : "procedure", text)] : fromBundle(path, text);
}

/**
 * Takes in the Agent Skills folders among the files or, if there are none, each file as a bundle, a module or a
 * procedure. No code runs. Throws if nothing could be taken.
 */
export async function importSkills(library: Library, files: Files, options: ImportOptions = {}): Promise<Imported> {
  const imported: string[] = [];
  const skipped: string[] = [];
  function skip(what: string, error: unknown): void {
    if (!(error instanceof LambkinError) || error.code === "storage_failed") throw error;
    skipped.push(`${what}: ${failureOf(error, options.advise).message}`);
  }
  function inFolder(path: string): Skill[] {
    const { skill, left } = fromFolder(files, path);
    const named = left.slice(0, 5).join(", ") + (left.length > 5 ? " and more" : "");
    if (named) skipped.push(`${skill.name}: only its Markdown is kept, not ${named}.`);
    return [skill];
  }

  const folders = Object.keys(files).filter((path) => SKILL_MD.test(path));
  for (const path of folders.length ? folders : Object.keys(files)) {
    try {
      for (const skill of folders.length ? inFolder(path) : fromFile(path, files[path])) {
        await take(library, skill, options).then(() => imported.push(skill.name), (error) => skip(skill.name, error));
      }
    } catch (error) {
      skip(path, error);
    }
  }
  if (imported.length || !skipped.length) return { imported, skipped };
  throw new LambkinError("import_failed", `Nothing was imported. ${skipped.slice(0, 3).join(" ")}`);
}

async function take(library: Library, skill: Skill, { replace, vouched }: ImportOptions): Promise<void> {
  const hasOtherReferences = async () =>
    skill.references && JSON.stringify(skill.references) !== JSON.stringify(await library.references(skill.name));
  if ((await library.read(skill.name))?.code === skill.code && !await hasOtherReferences()) return;
  if (await library.write(skill, { note: "imported", untried: !vouched, over: replace ? undefined : null })) return;
  throw new LambkinError("name_taken", "You have another skill of that name. Remove it first.", {
    remedy: { kind: "commandLine", text: "Or import with --replace." },
  });
}
