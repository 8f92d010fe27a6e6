/** Finds the skills that a snippet names, and the functions whose calls are to be traced. */
import { skillFiles } from "../../memory/catalog.ts";
import { failureOf } from "../../memory/errors.ts";
import type { Library } from "../../memory/library.ts";
import type { EvalEntry } from "../events.ts";
import { KEYWORDS } from "./built_ins.ts";
import type { Trail } from "./trail.ts";

/** Up to this many, looking for each word's file costs less than listing a large library. */
const PROBES = 64;

/** The words that might be variables: all but members, keywords and built-ins. */
export function wordsIn(code: string, builtIns: Set<string>): string[] {
  const words = code.match(/(?<![\p{ID_Continue}$]|(?<!\.\.|globalThis)\.)[\p{ID_Start}_$][\p{ID_Continue}$]*/gu);
  return [...new Set(words)].filter((word) => !KEYWORDS.has(word) && !builtIns.has(word));
}

/** Files are read anew each time, so that a hand edit or another process's skill takes effect at once. */
async function sourcesOf(library: Library, words: string[]): Promise<Map<string, string>> {
  if (words.length > PROBES) {
    const names = new Set((await skillFiles(library.store).catch(() => [])).map(({ name }) => name));
    words = words.filter((word) => names.has(word));
  }
  const sources = await Promise.all(
    words.map((word) =>
      library.read(word, "function").then((skill) => skill?.code, (error) => {
        const { code, message } = failureOf(error);
        return code === "format_too_new" ? `throw new Error(${JSON.stringify(message)});` : undefined;
      })
    ),
  );
  return new Map(words.flatMap((word, index) => sources[index] === undefined ? [] : [[word, sources[index]]]));
}

export async function prepare(
  code: string,
  words: string[],
  { trail, library, builtIns }: { trail: Trail; library: Library; builtIns: Set<string> },
): Promise<Pick<EvalEntry, "skills" | "trace">> {
  const found = await sourcesOf(library, words);
  const trace = new Set(words.filter((word) => trail.traced.has(word)));
  const skills: { name: string; source: string }[] = [];
  const stale = [...found].some(([name, source]) => trail.loaded.get(name) !== source);
  if (stale || code.includes("/**") || code.includes("skills.save")) {
    const [{ outlineOf }, { freeNames }] = await Promise.all([import("./outline.ts"), import("./names.ts")]);
    const outline = await outlineOf(code);
    if (!outline) return {};
    for (const { name, kind, doc } of outline.definitions) if (doc && kind === "function") trace.add(name);
    for (const { name, how } of outline.uses) {
      if (how === "saved" && /^[\p{ID_Continue}$]+$/u.test(name)) trace.add(name);
    }
    const named = freeNames(outline.program);
    for (const [name, source] of found) {
      if (!named.has(name)) continue;
      trace.add(name);
      // The session's own definition would win anyway.
      if (trail.loaded.get(name) === source || await trail.definition(name)) continue;
      skills.push({ name, source });
      // One that was written by hand may call others by their names.
      for (const [other, source] of await sourcesOf(library, await namedIn(skills.at(-1)!.source, builtIns))) {
        if (!skills.some((skill) => skill.name === other)) {
          found.delete(other), found.set(other, source), named.add(other);
        }
      }
    }
  }
  return { skills: skills.length ? skills.reverse() : undefined, trace: trace.size ? [...trace] : undefined };
}

async function namedIn(module: string, builtIns: Set<string>): Promise<string[]> {
  const [{ parseModule }, { freeNames }] = await Promise.all([
    import("../../memory/describe.ts"),
    import("./names.ts"),
  ]);
  try {
    return [...freeNames(parseModule(module).program).difference(builtIns)];
  } catch {
    return [];
  }
}
