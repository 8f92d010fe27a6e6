/** `memory.*` and `skills.*`. They reach only Lambkin's own home, so they need no grant. */
import { failureOf, LambkinError } from "../../memory/errors.ts";
import { factLine } from "../../memory/facts.ts";
import { parseSkill } from "../../memory/skills/skill_file.ts";
import { badArgument, quote } from "../capabilities/arguments.ts";
import type { Capability } from "../capability.ts";
import type { Host } from "../guest/part.ts";
import { oneLine } from "../../memory/text.ts";
import type { SkillContext } from "./context.ts";
import type { Saver } from "./save/saver.ts";
import { holdsSecret } from "./detect_secrets.ts";

function text(value: unknown, what: string): string {
  if (typeof value === "string" && value.trim()) return value;
  throw badArgument(`${what} must be a string that is not empty.`);
}

function factId(value: unknown): number {
  if (/^\d+$/.test(String(value))) return Number(value);
  throw badArgument("A fact's id is its number. memory.search(words) shows them.");
}

/** What is wrong usage of a command is, in a snippet, a bad argument. */
function inSnippet(error: unknown): never {
  const { code, message } = failureOf(error);
  throw code === "usage" ? badArgument(message) : error;
}

/** Tells the user of a change to memory. Where nothing is saved, it says so in `unsaved` words, and to the model too. */
function tell({ owner }: SkillContext, text: string, unsaved: string): void {
  const notice = owner.options.save === false
    ? { to: "both" as const, text: `${unsaved}, but nothing is kept from this run` }
    : { to: "user" as const, text };
  owner.session.add({ type: "notice", ...notice });
}

/** Takes a function as well as its name. */
const byName = (call: (name: unknown, doc: unknown) => unknown, host: Host) => (fn: unknown, doc: unknown) => {
  const globals = host.globalThis as Host;
  const name = typeof fn === "function" ? host.Object.keys(globals).find((key) => globals[key] === fn) : fn;
  return call(name ?? (fn as { name?: string } | undefined)?.name, doc);
};

export const searchCapability = (context: SkillContext): Capability => ({
  name: "memory.search",
  signature: "memory.search(words) // past sessions",
  doc:
    "Finds remembered facts and past turns of any session, and gives the best as text. A hit says how to get all of its turn.",
  risk: "read",
  plan([given]) {
    const query = text(given, "The query");
    return {
      summary: `memory.search ${query}`,
      run: async () => await (await import("./search_memory.ts")).searchMemory(context, query),
    };
  },
});

export const learningCapabilities = (context: SkillContext, openSaver: () => Promise<Saver>): Capability[] => [{
  name: "memory.remember",
  signature: "memory.remember(fact, replacesId?) // for later sessions",
  doc: "Keeps one sentence that will stay true, such as the user's name or a preference, and gives its id. " +
    "With the id of an old fact, corrects that one. Never a key or password.",
  risk: "write",
  plan([given, id], call) {
    const { facts } = context;
    const sentence = text(given, "The fact");
    const replaces = id == null ? undefined : Number(id);
    async function run(): Promise<number> {
      const { sharesManyWords } = await import("../../memory/search.ts");
      // Models take this for a store of keys and values.
      if (id != null && !(await facts.list()).some((fact) => fact.id === replaces)) {
        throw badArgument(
          `There is no fact ${
            quote(id)
          } to replace. Pass one whole sentence: memory.remember("The user's cat is Mia").`,
        );
      }
      const fact = await facts.remember(sentence, replaces).catch(inSnippet);
      const similar = (await facts.list()).find(({ id, text }) => id !== fact.id && sharesManyWords(text, fact.text));
      if (similar) {
        call.note(`If this makes fact "${factLine(similar)}" untrue or needless: memory.forget(${similar.id}).`);
      }
      tell(
        context,
        `${fact.known ? "already known:" : "remembered"} ${factLine(fact)}`,
        `"${fact.text}" would be a fact`,
      );
      return fact.id;
    }
    return { summary: "memory.remember", run };
  },
}, {
  name: "memory.forget",
  signature: "memory.forget(id)",
  doc: "Deletes a remembered fact.",
  risk: "write",
  listing: "name",
  plan([given]) {
    const id = factId(given);
    async function run(): Promise<void> {
      const [fact] = await context.facts.forget(id);
      tell(context, `forgot ${factLine(fact)}`, `fact ${id} would go`);
    }
    return { summary: `memory.forget ${id}`, run };
  },
}, {
  name: "skills.save",
  signature: "skills.save(fn, doc?)",
  doc: "Saves a top-level function as a skill, if a call to it has returned and it needs none of the session's data. " +
    "One with a doc comment is saved without this.",
  risk: "write",
  listing: "name",
  guest: byName,
  plan([given, doc]) {
    const name = text(given, "The name of a top-level function");
    async function run(): Promise<string> {
      const saver = await openSaver();
      return await saver.save(name, doc ? text(doc, "The doc") : undefined).catch(inSnippet);
    }
    return { summary: `skills.save ${name}`, run };
  },
}, {
  name: "skills.note",
  signature: "skills.note(name, text)",
  doc: "Saves a procedure in prose, for a job that code cannot do alone. Its first paragraph says what it is for.",
  risk: "write",
  listing: "name",
  plan([name, prose]) {
    const skill = parseSkill(text(name, "The name"), "procedure", text(prose, "The text"));
    if (holdsSecret(context.owner, skill.code)) throw new LambkinError("secret", "The text holds a key. Leave it out.");
    async function run(): Promise<void> {
      const remark = await (await import("./save/hand_edits.ts")).checkHandEdit(context, skill);
      await context.library.write(skill, { note: "saved" }).catch(inSnippet);
      context.learned = true;
      tell(
        context,
        `saved the procedure ${skill.name}: ${oneLine(skill.code, 80)}${remark}`,
        `${skill.name} would be a procedure`,
      );
    }
    return { summary: `skills.note ${skill.name}`, run };
  },
}, {
  name: "skills.remove",
  signature: "skills.remove(name)",
  doc: "Removes a skill, when the user asks for that. Its versions are kept.",
  risk: "write",
  listing: "name",
  guest: byName,
  plan([given]) {
    const name = text(given, "The name");
    async function run(): Promise<void> {
      await context.library.remove(name);
      tell(context, `removed the skill ${name}; its versions are kept`, `the skill ${name} would go`);
    }
    return { summary: `skills.remove ${name}`, run };
  },
}];
