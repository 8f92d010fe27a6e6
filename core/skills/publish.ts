/** Skills as a static site: the built page of web/publish, filled with their code and with nothing else of the home. */
import type { AnyNode, Comment, Program } from "acorn";
import { ancestor } from "acorn-walk";
import { LambkinError } from "../../memory/errors.ts";
import { type Expectations, withoutValues } from "../../memory/input_profile.ts";
import { describe, parseModule } from "../../memory/skills/doc_and_params.ts";
import type { Library } from "../../memory/skills/library.ts";
import type { Skill } from "../../memory/skills/skill_file.ts";
import { looksLikeKey } from "../grants/key_shapes.ts";
import { Edits } from "../sandbox/compile/edits.ts";
import { callableNames, dotted, freeNames, keyOf } from "./code/free_names.ts";
import { mentions } from "./inputs/changes.ts";

export interface PublishedSkill {
  name: string;
  code: string;
  /** It gets a form. The others are there because it calls them. */
  shown: boolean;
  expects?: Expectations;
}

/** In the built page's folder: the names of its files, as JSON. */
export const FILE_LIST = "files.json";
/** Where the built page takes the skills. It also tells a published page from any other. */
export const SKILLS_TAG = '<script type="application/json" id="lambkin-skills">';

/** The sandbox's globals that a published page lacks, each with what it stands for. */
const UNPUBLISHED: Record<string, string> = {
  fetch: "the network",
  web: "the network",
  import: "a library from the network",
  page: "a browser of its own",
  secret: "one of your secrets",
  llm: "a model",
  agent: "a model",
  look: "a model",
  exec: "programs",
  mcp: "an MCP server",
  memory: "your memory",
  skills: "your memory",
  job: "a schedule",
};

const READS = /^(host\.)?fs\.(read|bytes|lines|table)$/;
const WRITES = /^(host\.)?fs\.(write|append|patch)$/;
/** The folders at the start of a path that is plainly one on somebody's own machine. */
const OWN_FOLDER =
  /(?<![\w.:/-])(?:~|\/(?:home|Users|root|mnt|media|Volumes|tmp)|[A-Z]:(?=[\\/]\S))[\\/](?:[^\\/\n"'`]*[\\/])*/g;

/** The site's files by name. `readBuilt` gives a file of the built page. */
export async function publishedSite(
  skills: PublishedSkill[],
  readBuilt: (name: string) => Promise<string>,
): Promise<Record<string, string>> {
  const site: Record<string, string> = {};
  for (const name of JSON.parse(await readBuilt(FILE_LIST))) site[name] = await readBuilt(name);
  const data = JSON.stringify(skills).replaceAll("<", "\\u003c");
  site["index.html"] = site["index.html"].replace(SKILLS_TAG, () => SKILLS_TAG + data);
  return site;
}

/** The named skills and those that they call. Throws `not_publishable` if one could not work there, or holds a key. */
export async function skillsToPublish(library: Library, names: string[]): Promise<PublishedSkill[]> {
  const published: PublishedSkill[] = [];
  const wanted = new Set(names);
  for (const name of wanted) {
    const skill = await library.get(name);
    if (skill.kind === "procedure") throw refusal(skill, "it is a procedure in prose, which only a model can follow.");
    const { problem } = describe(skill);
    if (problem) throw refusal(skill, `it does not load: ${problem}`);
    const code = withoutOwnData(skill);
    const { program } = parseModule(code);
    requireSelfContained(skill, program);
    if (looksLikeKey(code)) throw refusal(skill, "its code seems to hold a key, which everybody could read.");
    for (const called of callableNames(program)) if (await library.read(called, "function")) wanted.add(called);
    const expects = skill.expects && namedIn(code, skill.expects);
    published.push({ name, code, shown: names.includes(name), expects });
  }
  return published;
}

/** What a kept skill expects, as far as its code gives that away. Any other header or key may be the author's data. */
function namedIn(code: string, expects: Expectations): Expectations {
  const inputs = withoutValues(expects).inputs.map((input) => ({
    ...input,
    rows: Math.min(input.rows, 1),
    columns: input.columns.filter(({ name }) => name.split(".").every((part) => mentions(code, part))),
    partial: true,
  }));
  return { inputs, empty: expects.empty.filter((key) => mentions(code, key)) };
}

/** Here a text is data, and changing it would change the result. */
function isComparison(node: AnyNode): boolean {
  if (node.type === "BinaryExpression") return node.operator.endsWith("=");
  if (node.type !== "CallExpression" || node.callee.type !== "MemberExpression") return node.type === "SwitchCase";
  return /^(includes|(starts|ends)With|indexOf|split|replace(All)?|match)$/.test(dotted(node.callee.property) ?? "");
}

function refusal({ name }: Skill, why: string): LambkinError {
  return new LambkinError("not_publishable", `${name} cannot be published: ${why}`);
}

function requireSelfContained(skill: Skill, program: Program): void {
  const used = freeNames(program);
  ancestor(program, {
    ImportDeclaration: () => used.add("import"),
    ImportExpression: () => used.add("import"),
    MemberExpression: (node) => dotted(node.object) === "host" && used.add(keyOf(node) ?? ""),
    VariableDeclarator({ id, init }) {
      if (!init || dotted(init) !== "host" || id.type !== "ObjectPattern") return;
      for (const part of id.properties) if (part.type === "Property") used.add(dotted(part.key));
    },
  });
  const lacking = [...used].find((name) => Object.hasOwn(UNPUBLISHED, name));
  if (lacking) {
    const need = `it needs ${UNPUBLISHED[lacking]} (${lacking})`;
    throw refusal(skill, `${need}, and a published page has only the files that are dropped on it.`);
  }
  const written = firstArguments(program, WRITES).map(literalText);
  const fixed = firstArguments(program, READS).map((node) => literalText(constantBehind(node, program)))
    .find((path) => path && !written.includes(path));
  if (fixed) throw refusal(skill, `it reads ${fixed}, which only you have. Make that file a parameter.`);
}

function firstArguments(program: Program, callee: RegExp): AnyNode[] {
  const found: AnyNode[] = [];
  ancestor(program, {
    CallExpression: (node) => callee.test(dotted(node.callee)) && found.push(...node.arguments.slice(0, 1)),
  });
  return found;
}

/** The value of the module's own constant that a node names, or else the node. */
function constantBehind(node: AnyNode, { body }: Program): AnyNode {
  const constants = body.flatMap((statement) => statement.type === "VariableDeclaration" ? statement.declarations : []);
  return node.type === "Identifier" && constants.find(({ id }) => dotted(id) === node.name)?.init || node;
}

function literalText(node: AnyNode): string | undefined {
  if (node.type === "Literal" && typeof node.value === "string") return node.value;
  return node.type === "TemplateLiteral" && !node.expressions.length ? node.quasis[0].value.cooked! : undefined;
}

/** A skill's code without the author's folders, default input files, and the examples and file names in its comments. */
function withoutOwnData(skill: Skill): string {
  const { program } = parseModule(skill.code);
  const { params } = describe(skill);
  const edits = new Edits(skill.code);
  const outputs = firstArguments(program, WRITES).map(dotted);
  const read = firstArguments(program, READS).map(dotted);
  const inputs = params.filter(({ name, path }) => read.includes(name) || path && !outputs.includes(name));
  const ownPaths = [
    ...skill.grants.flatMap((grant) => /^(?:read|write)=(.*)/s.exec(grant)?.[1] ?? []),
    ...skill.examples.flatMap(({ args }) => args.filter((_, index) => params[index]?.path).map(String)),
  ];
  const ownFolders = ownPaths.filter((path) => /^([A-Z]:)?[\\/][^\\/]/.test(path))
    .map((path) => path.replace(/[\\/][^\\/]*\.\w+$|[\\/]$/, "")).filter(Boolean).sort((a, b) => b.length - a.length);
  const withoutFolders = (text: string) =>
    ownFolders.reduce((text, folder) => text.replaceAll(`${folder}/`, ""), text.replace(OWN_FOLDER, ""));

  ancestor(program, {
    AssignmentPattern({ left, right }) {
      const path = literalText(constantBehind(right, program));
      if (!path || !inputs.some(({ name }) => name === dotted(left))) return;
      ownPaths.push(path);
      edits.replace({ start: left.end, end: right.end }, "");
      if (right.type === "Identifier") edits.replace(constantBehind(right, program), '""');
    },
  });
  // Of two edits to one node, the first holds.
  ancestor(program, {
    Literal(node, _, ancestors) {
      const text = literalText(node);
      if (!text || withoutFolders(text) === text) return;
      if (isComparison(ancestors.at(-2)!)) {
        throw refusal(skill, `it compares with ${text}, which looks like one of your folders. Make that a parameter.`);
      }
      edits.replace(node, JSON.stringify(withoutFolders(text) || "."));
    },
    TemplateLiteral({ quasis }) {
      for (const quasi of quasis) {
        const { raw } = quasi.value;
        if (withoutFolders(raw) !== raw) edits.replace(quasi, withoutFolders(raw));
      }
    },
  });
  const ownNames = ownPaths.map((path) => path.split(/[\\/]/).at(-1)!).filter((name) => /.\.\w+$/.test(name));
  const withoutNames = (text: string) =>
    ownNames.reduce((text, name) => text.replaceAll(name, () => name.replace(/.*\./s, "file.")), text);
  const code = edits.render();
  return parseModule(code).comments.reduceRight(
    (code, comment) =>
      code.slice(0, comment.start) + withoutFolders(withoutNames(docOf(comment))) + code.slice(comment.end),
    code,
  );
}

/** A doc comment labels the form, so it stays, without its examples. Any other comment is the author's own note. */
function docOf({ type, value }: Comment): string {
  if (type === "Line" || !value.startsWith("*")) return " ";
  return `/*${value.replace(/@example\b[^]*?(?=@(param|returns?|throws)\b|$)/g, "")}*/`;
}
