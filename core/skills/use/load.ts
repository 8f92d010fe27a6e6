/** Finds the skills that a snippet names, and the functions whose calls are to be traced. */
import { failureOf } from "../../../memory/errors.ts";
import { tidy } from "../../../memory/skills/skill_file.ts";
import { SAVED } from "../../../memory/skills/versions.ts";
import type { EvalEntry } from "../../../memory/transcript/events.ts";
import { KEYWORDS, reservedNames } from "../code/built_ins.ts";
import type { SessionDefinition } from "../code/session_code.ts";
import type { SkillContext } from "../context.ts";

type Module = NonNullable<EvalEntry["skills"]>[number];

/** Up to this many, looking for each word's file costs less than listing a large library. */
const PROBES = 64;
/** Not a member's name. Unicode classes would be more exact, and cost every start several milliseconds. */
const WORD = /(?<![\w$\u00aa-\ufdff]|(?<!\.\.|globalThis)\.)[A-Za-z_$\u00aa-\ufdff][\w$\u00aa-\ufdff]*/g;

export class Loader {
  /** The globals that each module names, by its source. */
  readonly #named = new Map<string, string[]>();
  /** For each name, the saved code and the run of the session's definition that was last found to be the newer. */
  readonly #ownIsNewer = new Map<string, string>();
  readonly #builtIns: Set<string>;

  constructor(private readonly context: SkillContext) {
    this.#builtIns = reservedNames(context.owner);
  }

  async prepare(code: string): Promise<Pick<EvalEntry, "skills" | "trace">> {
    const words = [...new Set(code.match(WORD))].filter((word) => !KEYWORDS.has(word) && !this.#builtIns.has(word));
    const defining = code.includes("/**") || code.includes("skills.save");
    if (!words.length && !defining) return {};
    const { traced } = this.context.sessionCode();
    const found = await this.#read(words);
    const trace = new Set(words.filter((word) => traced.has(word)));
    let skills: Module[] = [];
    if (found.length || defining) {
      const { outlineOf } = await import("../code/snippet_outline.ts");
      const { callableNames } = await import("../code/free_names.ts");
      const outline = await outlineOf(code);
      if (!outline) return {};
      for (const { name, kind, doc } of outline.definitions) if (doc && kind === "function") trace.add(name);
      for (const { name, how } of outline.sites) if (how === "saved" && words.includes(name)) trace.add(name);
      const callable = callableNames(outline.program);
      const named = found.filter(({ name }) => callable.has(name));
      for (const { name } of named) trace.add(name);
      skills = await this.#toLoad(named, new Set(outline.definitions.map(({ name }) => name)));
    }
    return { skills: skills.length ? skills : undefined, trace: trace.size ? [...trace] : undefined };
  }

  /** Those that the heap lacks, each after the skills that it names, as one that was written by hand may. */
  async #toLoad(modules: Module[], defined: Set<string>, met = new Set<string>()): Promise<Module[]> {
    const lacking: Module[] = [];
    for (const module of modules) {
      const { name, source } = module;
      if (met.has(name)) continue;
      met.add(name);
      const own = await this.#ownDefinition(module);
      if (own && !await this.#isOutdated(own, source)) continue;
      lacking.push(...await this.#toLoad(await this.#read(await this.#namedIn(source)), defined, met));
      if (!own && this.context.sessionCode().loaded.get(name) === source) continue;
      // What the snippet is about to define must not be replaced.
      lacking.push(own && !defined.has(name) ? { ...module, override: true } : module);
    }
    return lacking;
  }

  /** The session's past is searched only where the name may have been defined there, and the saved code is news. */
  async #ownDefinition({ name, source }: Module): Promise<SessionDefinition | undefined> {
    const { session } = this.context.owner;
    for (;;) {
      const sessionCode = this.context.sessionCode();
      const definition = await sessionCode.definition(name);
      if (definition || !sessionCode.traced.has(name) || sessionCode.loaded.get(name) === source) return definition;
      if (!await session.loadEarlier()) return undefined;
    }
  }

  /** A session's function gives way to the skill that it became, once that has been edited, reverted or replaced. */
  async #isOutdated({ name, kind, text, run }: SessionDefinition, source: string): Promise<boolean> {
    const definedAt = this.context.sessionCode().runs[run].eval.at;
    const state = `${definedAt} ${source}`;
    if (kind !== "function" || this.#ownIsNewer.get(name) === state) return false;
    const versions = await this.context.library.versions(name).catch(() => []);
    const own = versions.findLast(({ note, refused, skill }) =>
      (refused || note === SAVED) && skill.code.includes(tidy(text).trimEnd())
    );
    const current = versions.findLast(({ refused }) => !refused);
    const isOutdated = !!own && !!current && current.number > own.number && current.at >= definedAt;
    if (!isOutdated) this.#ownIsNewer.set(name, state);
    return isOutdated;
  }

  /** Files are read anew each time, so that a hand edit or another process's skill takes effect at once. */
  async #read(words: string[]): Promise<Module[]> {
    if (words.length > PROBES) {
      const { skillFiles } = await import("../../../memory/skills/cached_list.ts");
      const names = new Set((await skillFiles(this.context.library.store).catch(() => [])).map(({ name }) => name));
      words = words.filter((word) => names.has(word));
    }
    const modules = await Promise.all(words.map(async (name) => {
      const source = await this.context.library.read(name, "function").then((skill) => skill?.code, (error) => {
        const { code, message } = failureOf(error);
        return code === "format_too_new" ? `throw new Error(${JSON.stringify(message)});` : undefined;
      });
      return source === undefined ? [] : [{ name, source }];
    }));
    return modules.flat();
  }

  async #namedIn(source: string): Promise<string[]> {
    if (this.#named.has(source)) return this.#named.get(source)!;
    const { parseModule } = await import("../../../memory/skills/doc_and_params.ts");
    const { callableNames } = await import("../code/free_names.ts");
    let names: string[] = [];
    try {
      names = [...callableNames(parseModule(source).program).difference(this.#builtIns)];
    } catch {
      // A module that does not parse says so when it is called.
    }
    this.#named.set(source, names);
    return names;
  }
}
