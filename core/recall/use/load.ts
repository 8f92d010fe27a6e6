/** Finds the skills that a snippet names, and the functions whose calls are to be traced. */
import { failureOf } from "../../../memory/errors.ts";
import type { Library } from "../../../memory/skills/library.ts";
import type { EvalEntry } from "../../events.ts";
import { KEYWORDS } from "../code/built_ins.ts";
import type { Trail } from "../code/session_code.ts";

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
  async prepare(code: string, follow: () => Trail): Promise<Pick<EvalEntry, "skills" | "trace">> {
    const words = [...new Set(code.match(WORD))].filter((word) => !KEYWORDS.has(word) && !this.builtIns.has(word));
    const defining = code.includes("/**") || code.includes("skills.save");
    if (!words.length && !defining) return {};
    const trail = follow(), found = await this.#read(words);
    const trace = new Set(words.filter((word) => trail.traced.has(word))), skills: Module[] = [];
    if (found.length || defining) {
      const [{ outlineOf }, { callableNames }] = await Promise.all([
        import("../code/snippet.ts"),
        import("../code/free_names.ts"),
      ]);
      const outline = await outlineOf(code);
      if (!outline) return {};
      for (const { name, kind, doc } of outline.definitions) if (doc && kind === "function") trace.add(name);
      for (const { name, how } of outline.uses) if (how === "saved" && words.includes(name)) trace.add(name);
      const named = callableNames(outline.program), met = new Set<string>();
      const load = async (module: Module) => {
        // The session's own definition would win anyway.
        if (met.has(module.name) || await trail.definition(module.name)) return;
        met.add(module.name);
        // One that was written by hand may call others by their names.
        for (const other of await this.#read(await this.#namedIn(module.source))) await load(other);
        if (trail.loaded.get(module.name) !== module.source) skills.push(module);
      };
      for (const module of found.filter(({ name }) => named.has(name))) trace.add(module.name), await load(module);
    }
    return { skills: skills.length ? skills : undefined, trace: trace.size ? [...trace] : undefined };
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
    const [{ parseModule }, { callableNames }] = await Promise.all([
      import("../../../memory/skills/doc_and_params.ts"),
      import("../code/free_names.ts"),
    ]);
    // A module that does not parse says so when it is called.
    const names = await Promise.try(() => [...callableNames(parseModule(source).program).difference(this.builtIns)])
      .catch(
        () => [],
      );
    this.#named.set(source, names);
    return names;
  }
}
