import { count } from "../../memory/text.ts";
import { LambkinError } from "../../memory/errors.ts";
import { Library, type SkillInfo } from "../../memory/skills/library.ts";
import { commandLine, signature } from "../../memory/skills/signature.ts";
import { type ParsedSkill, skillKey } from "../../memory/skills/skill_file.ts";
import type { Version } from "../../memory/skills/versions.ts";
import { type Command, type Invocation, misuse, type Output, withVerb } from "./command.ts";
import { requireSaving } from "./checks.ts";

interface Verb {
  /** The fewest and the most words that follow it. */
  takes: [number, number];
  changes?: boolean;
  run(library: Library, words: string[], invocation: Invocation): Promise<Output>;
}

const sharing = () => import("./skills_share.ts");
const keeping = () => import("./skills_keep.ts");

const VERBS: Record<string, Verb> = {
  list: { takes: [0, 0], run: list },
  keep: { takes: [1, 1], changes: true, run: async (_, ...args) => (await keeping()).keep(...args) },
  drafts: { takes: [0, Infinity], run: async (_, ...args) => (await keeping()).drafts(...args) },
  show: { takes: [1, 1], run: show },
  test: { takes: [0, Infinity], run: test },
  log: { takes: [1, 1], run: log },
  diff: { takes: [1, 3], run: diff },
  revert: { takes: [1, 2], changes: true, run: (library, [name, to]) => restore(library, name, numberOf(to)) },
  accept: { takes: [1, 1], changes: true, run: accept },
  pin: { takes: [1, 1], changes: true, run: (library, [name]) => pin(library, name, true) },
  unpin: { takes: [1, 1], changes: true, run: (library, [name]) => pin(library, name, false) },
  rm: { takes: [1, Infinity], changes: true, run: remove },
  export: { takes: [1, Infinity], run: async (...args) => (await sharing()).exportTo(...args) },
  publish: { takes: [2, Infinity], run: async (...args) => (await import("./skills_publish.ts")).publishTo(...args) },
  import: { takes: [1, Infinity], changes: true, run: async (...args) => (await sharing()).importFrom(...args) },
};

export const command: Command = {
  usage: [
    ["skills [list]", "list the saved skills, and flag broken or unused ones"],
    ["skills keep NAME [--yes]", "keep the last answered turn, to run without a model"],
    ["skills drafts", "list the earlier turns that can be reused"],
    ["skills drafts rm ID…|all", "delete them"],
    ["skills show NAME", "print its code, and say where its file is"],
    ["skills test [NAME…]", "run the kept examples, offline"],
    ["skills log NAME", "list its versions"],
    ["skills diff NAME [FROM [TO]]", "show what changed; by default, in the last change"],
    ["skills revert NAME [VERSION]", "bring back a version; by default, the one before"],
    ["skills accept NAME", "take the version that was refused"],
    ["skills pin NAME", "let nothing replace or remove it"],
    ["skills unpin NAME", "undo that"],
    ["skills rm NAME…", "remove them, but keep their versions"],
    ["skills export PATH [NAME…]", "to one file if PATH is *.json or -, else to Agent Skills folders"],
    ["skills export PATH --examples", "with the examples, which hold your data"],
    ["skills import PATH… [--replace]", "from either, or from .js and .md files"],
    ["skills publish DIR NAME…", "as a static site, where others run them on their own files"],
  ],
  flags: { examples: "boolean", replace: "boolean", yes: "boolean" },
  async run(invocation) {
    const { options, platform, runtime } = invocation;
    const [name, ...words] = withVerb(invocation.words);
    const verb = Object.hasOwn(VERBS, name) ? VERBS[name] : undefined;
    if (!verb) throw misuse(`skills takes one of ${Object.keys(VERBS).join(", ")}; not ${name}.`);
    if (words.length < verb.takes[0] || words.length > verb.takes[1]) {
      const [form] = command.usage.find(([form]) => form.split(/[ [\]]/).includes(name))!;
      throw misuse(`The form is: ${form}`);
    }
    if (verb.changes) requireSaving(options, `skills ${name}`);
    return await verb.run(runtime?.recall.library ?? new Library(platform.store), words, invocation);
  },
};

function numberOf(word: string | undefined): number | undefined {
  if (word === undefined) return undefined;
  if (/^v?\d+$/.test(word)) return Number(word.replace("v", ""));
  throw misuse(`A version is a number from \`skills log\`, not ${word}.`);
}

function listLine(skill: SkillInfo): string {
  const { name, kind, params, summary, calls, failures, pinned, flags, problem, sameAs } = skill;
  const explained: Record<string, string> = { broken: `broken: ${problem}`, duplicate: `duplicate of ${sameAs}` };
  const counts = [count(calls, "call"), failures && `${failures} failed`, pinned && "pinned"].filter(Boolean);
  const remarks = [...counts, ...flags.map((flag) => explained[flag] ?? flag)].join(", ");
  const call = problem ? name : signature(name, params);
  return `${kind === "procedure" ? `${name}, a procedure` : call}  [${remarks}]${summary && `\n    ${summary}`}`;
}

async function list(library: Library): Promise<Output> {
  const skills = await library.list();
  const value = skills.map(({ terms: _terms, shape: _shape, hash: _hash, fresh: _fresh, ...shown }) => shown);
  const none = "There are no skills yet. A function with a doc comment becomes one once it has worked.";
  return { value, text: skills.map(listLine).join("\n") || none };
}

async function show(library: Library, [name]: string[], { say }: Invocation): Promise<Output> {
  const skill = await library.get(name);
  const { params } = (await import("../../memory/skills/doc_and_params.ts")).describe(skill);
  say(library.store.locate(skillKey(skill)));
  if (skill.kind === "function") {
    say(commandLine(name, params));
    if (skill.grants.length) say(`It was saved with ${skill.grants.map((grant) => `--allow-${grant}`).join(" ")}`);
    say(`It has ${count(skill.examples.length, "example")}.`);
  }
  return { value: skill, text: skill.code.trimEnd() };
}

async function test(library: Library, names: string[], { open, signal }: Invocation): Promise<Output> {
  for (const name of names) await library.get(name);
  const chosen = (await library.list())
    .filter(({ name, kind }) => kind === "function" && (!names.length || names.includes(name)))
    .sort((a, b) => a.name < b.name ? -1 : 1);
  const skills: ParsedSkill[] = [];
  for (const { name, problem } of chosen) if (!problem) skills.push(await library.get(name));
  const { testSkills } = await import("../../core/skills/save/run_examples.ts");
  const tested = await testSkills((await open({ throwaway: true })).recall, skills, { signal });
  const failuresOf = new Map(skills.map(({ name, unread }, index) => {
    return [name, tested[index].concat(unread ? `${count(unread, "closing line")} of its file cannot be read` : [])];
  }));
  const value = chosen.map(({ name, examples, problem }) => {
    return { name, examples, failures: failuresOf.get(name) ?? [`it does not load: ${problem}`] };
  });
  const text = value.map(testLine).join("\n");
  const failed = value.filter(({ failures }) => failures.length).length;
  if (failed) {
    throw new LambkinError("examples_failed", `${failed} of ${count(value.length, "skill")} failed.\n${text}`);
  }
  return { value, text: text || "There are no skills to test." };
}

function testLine({ name, examples, failures }: { name: string; examples: number; failures: string[] }): string {
  if (failures.length) return `FAILED  ${name}: ${failures.join("\n        ")}`;
  return examples ? `ok      ${name}, ${count(examples, "example")}` : `-       ${name} has no examples`;
}

async function log(library: Library, [name]: string[]): Promise<Output> {
  const versions = await library.versions(name);
  const current = await library.read(name) && versions.findLast(({ refused }) => !refused);
  const value = versions.map(({ skill: _skill, ...version }) => ({
    ...version,
    current: version.number === current?.number,
  }));
  const lines = value.map(({ number, at, note, current }) => {
    const minute = new Date(at).toLocaleString("sv").slice(0, "YYYY-MM-DD hh:mm".length);
    return `${String(number).padStart(3)}  ${minute}  ${note}${current ? " (current)" : ""}`;
  });
  return { value, text: lines.join("\n") };
}

async function diff(library: Library, [name, from, to]: string[]): Promise<Output> {
  const versions = await library.versions(name);
  const newest = versions.at(-1)!;
  const current = versions.findLast(({ refused }) => !refused) ?? newest;
  // A refused version that awaits the user's word is the last change.
  const [before, after] = !from && newest.refused
    ? [current, newest]
    : [await library.version(name, numberOf(from)), to ? await library.version(name, numberOf(to)) : current];
  const { createTwoFilesPatch } = await import("diff");
  const label = ({ number, refused }: Version) => `${name}, version ${number}${refused ? ", refused" : ""}`;
  const patch = createTwoFilesPatch(label(before), label(after), before.skill.code, after.skill.code)
    .replace(/^[^]*?(?=^--- )/m, "");
  return { value: { from: before.number, to: after.number, patch }, text: patch.trimEnd() };
}

async function restore(library: Library, name: string, to: number | undefined): Promise<Output> {
  const { number } = await library.revert(name, to);
  return { value: { name, restored: number }, text: `${name} now has the code of version ${number}.` };
}

async function accept(library: Library, [name]: string[]): Promise<Output> {
  const { number, refused } = (await library.versions(name)).at(-1)!;
  if (refused) return await restore(library, name, number);
  throw new LambkinError(
    "not_found",
    `No version of ${name} awaits your word. \`skills revert ${name} VERSION\` takes any.`,
  );
}

async function pin(library: Library, name: string, pinned: boolean): Promise<Output> {
  await library.pin(name, pinned);
  return { value: { name, pinned }, text: `${pinned ? "Pinned" : "Unpinned"} ${name}.` };
}

async function remove(library: Library, names: string[]): Promise<Output> {
  // All of them, or none.
  for (const name of names) {
    await library.get(name);
    await library.requireUnpinned(name);
  }
  for (const name of new Set(names)) await library.remove(name);
  return { value: { removed: names }, text: `Removed ${names.join(", ")}. \`skills revert NAME\` brings one back.` };
}
