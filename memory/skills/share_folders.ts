/** Skills as Agent Skills folders, to the specification at agentskills.io. */
import { paragraphs } from "../text.ts";
import { describe } from "./doc_and_params.ts";
import { parseJson } from "../json.ts";
import { LambkinError } from "../errors.ts";
import { fingerprint } from "../hash.ts";
import { commandLine, splitHumps } from "./signature.ts";
import { parseSkill, printSkill, type Skill, tidy } from "./skill_file.ts";
import { fold } from "../search.ts";

/** Texts by their paths, with forward slashes. */
export type Files = Record<string, string>;

const FOLDER_CHARS = 64;

/** The specification allows lower-case ASCII letters and digits, with single hyphens between them. */
function folderName(name: string, suffix = ""): string {
  const words = fold(splitHumps(name, "-")).match(/[a-z0-9]+/g) ?? ["skill"];
  return words.join("-").slice(0, FOLDER_CHARS - suffix.length).replace(/-$/, "") + suffix;
}

export function toFolders(skills: Skill[]): Files {
  const files: Files = {};
  for (const skill of skills) {
    let folder = folderName(skill.name);
    if (`${folder}/SKILL.md` in files) folder = folderName(skill.name, `-${fingerprint(skill.name).slice(8)}`);
    files[`${folder}/SKILL.md`] = skillMarkdown(skill, folder);
    if (skill.kind === "function") files[`${folder}/${scriptOf(skill)}`] = printSkill(skill);
    for (const [path, text] of Object.entries(skill.references ?? {})) files[`${folder}/${path}`] = text;
  }
  return files;
}

const scriptOf = ({ name }: Skill) => `scripts/${name}.js`;

function skillMarkdown(skill: Skill, folder: string): string {
  const { name, grants } = skill;
  const { doc, summary, params } = describe(skill);
  const quote = JSON.stringify;
  const head = `---\nname: ${quote(folder)}\ndescription: ${quote(summary || name)}\n`;
  if (skill.kind === "procedure") return `${head}metadata:\n  lambkin-name: ${quote(name)}\n---\n\n${skill.code}`;

  const script = scriptOf(skill);
  const call = `${name}(${params.map(({ source }) => source).join(", ")})`;
  return [
    `${head}compatibility: Runs in the sandbox of Lambkin\nmetadata:\n  lambkin-script: ${quote(script)}\n---`,
    `# ${name}`,
    doc,
    `[${script}](${script}) is an ES module whose default export is \`${call}\`. ` +
    "It takes built-ins from Lambkin's `host`. Run it so:",
    "```sh\n" + `lambkin skills import ${folder}\n${commandLine(name, params)}\n` + "```",
    grants.length ? `It has needed: ${grants.map((grant) => `\`--allow-${grant}\``).join(", ")}.` : "",
  ].filter(Boolean).join("\n\n") + "\n";
}

/** A text field of YAML front matter: plain, quoted or a block, on one line or several. It comes back on one line. */
function field(yaml: string, key: string, indent = ""): string | undefined {
  const found = new RegExp(`^(${indent})${key}:(.*(?:\\n(?:\\1[ \\t].*)?$)*)`, "m").exec(yaml)?.[2].trim();
  if (found === undefined) return undefined;
  const line = found.replace(/^[|>][-+\d]*.*\n/, "").replace(/\s+/g, " ").trim();
  if (/^[|>]/.test(found)) return line;
  const [, double, single] = /^(?:("(?:[^"\\]|\\.)*")|'((?:[^']|'')*)')(?: #.*)?$/.exec(line) ?? [];
  if (double) return String(parseJson(double) ?? double.slice(1, -1));
  return single?.replaceAll("''", "'") ?? line.replace(/ #.*/, "");
}

/**
 * Reads the folder that holds the SKILL.md at `path`. Lambkin's own script becomes a function. Any other skill becomes
 * a procedure, with the Markdown beside it as its references; `left` names the files that it cannot use.
 */
export function fromFolder(files: Files, path: string): { skill: Skill; left: string[] } {
  const folder = path.slice(0, -"SKILL.md".length);
  const [, yaml, body] = /^\s*--- *\n(.*?)\n--- *\n(.*)$/s.exec(tidy(files[path])) ?? [];
  const name = yaml && field(yaml, "name");
  const description = yaml && field(yaml, "description");
  if (!name || !description) {
    throw new LambkinError("usage", "It does not start with a name and a description between two lines of ---.");
  }
  const script = field(yaml, "lambkin-script", " +");
  if (script) {
    if (!Object.hasOwn(files, folder + script)) throw new LambkinError("not_found", `Its ${script} is missing.`);
    return { skill: parseSkill(script.replace(/^.*\/|\.js$/g, ""), "function", files[folder + script]), left: [] };
  }
  const others = Object.keys(files).filter((other) => other !== path && other.startsWith(folder))
    .map((other) => other.slice(folder.length)).sort();
  const references = others.filter((other) => other.endsWith(".md"));
  const own = field(yaml, "lambkin-name", " +");
  const text = paragraphs(!own && description, body.trim());
  return {
    skill: {
      ...parseSkill(own ?? name, "procedure", text),
      references: Object.fromEntries(references.map((other) => [other, tidy(files[folder + other])])),
    },
    left: others.filter((other) => !references.includes(other)),
  };
}
