/** Finds the skills that a snippet names, and the functions whose calls are to be traced. */
import { failureOf } from "../../../memory/errors.ts";
import type { Library } from "../../../memory/skills/library.ts";
import type { EvalEntry } from "../../../memory/transcript/events.ts";
import { KEYWORDS } from "../code/built_ins.ts";
import type { SessionCode } from "../code/session_code.ts";

type Module = NonNullable<EvalEntry["skills"]>[number];

/** Up to this many, looking for each word's file costs less than listing a large library. */
const PROBES = 64;
/** Not a member's name. Unicode classes would be more exact, and cost every start several milliseconds. */
const WORD = /(?<![\w$\u00aa-\ufdff]|(?<!\.\.|globalThis)\.)[A-Za-z_$\u00aa-\ufdff][\w$\u00aa-\ufdff]*/g;

export class Loader {
  /** The globals that each module names, by its source. */
  readonly #named = new Map<string, string[]>();

  constructor(private readonly library: Library, private readonly builtIns: Set<string>) {}

  /** `follow` is called only if the code has a word that might be a variable. */
  async prepare(code: string, follow: () => SessionCode): Promise<Pick<EvalEntry, "skills" | "trace">> {
    const words = [...new Set(code.match(WORD))].filter((word) => !KEYWORDS.has(word) && !this.builtIns.has(word));
    const defining = code.includes("/**") || code.includes("skills.save");
    if (!words.length && !defining) return {};
    const sessionCode = follow(), found = await this.#read(words);
    const trace = new Set(words.filter((word) => sessionCode.traced.has(word)));
    let skills: Module[] = [];
    if (found.length || defining) {
      const { outlineOf } = await import("../code/snippet_outline.ts");
      const { callableNames } = await import("../code/free_names.ts");
      const outline = await outlineOf(code);
      if (!outline) return {};
      for (const { name, kind, doc } of outline.definitions) if (doc && kind === "function") trace.add(name);
      for (const { name, how } of outline.sites) if (how === "saved" && words.includes(name)) trace.add(name);
      const callable = callableNames(outline.program), named = found.filter(({ name }) => callable.has(name));
      for (const { name } of named) trace.add(name);
      skills = await this.#toLoad(named, sessionCode);
    }
    return { skills: skills.length ? skills : undefined, trace: trace.size ? [...trace] : undefined };
  }

  /** Those that the heap lacks, each after the skills that it names, as one that was written by hand may. */
  async #toLoad(modules: Module[], sessionCode: SessionCode, met = new Set<string>()): Promise<Module[]> {
    const lacking: Module[] = [];
    for (const { name, source } of modules) {
      // The session's own definition would win anyway.
      if (met.has(name) || await sessionCode.definition(name)) continue;
      met.add(name);
      lacking.push(...await this.#toLoad(await this.#read(await this.#namedIn(source)), sessionCode, met));
      if (sessionCode.loaded.get(name) !== source) lacking.push({ name, source });
    }
    return lacking;
  }

  /** Files are read anew each time, so that a hand edit or another process's skill takes effect at once. */
  async #read(words: string[]): Promise<Module[]> {
    if (words.length > PROBES) {
      const { skillFiles } = await import("../../../memory/skills/cached_list.ts");
      const names = new Set((await skillFiles(this.library.store).catch(() => [])).map(({ name }) => name));
      words = words.filter((word) => names.has(word));
    }
    const modules = await Promise.all(words.map(async (name) => {
      const source = await this.library.read(name, "function").then((skill) => skill?.code, (error) => {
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
      names = [...callableNames(parseModule(source).program).difference(this.builtIns)];
    } catch {
      // A module that does not parse says so when it is called.
    }
    this.#named.set(source, names);
    return names;
  }
}
