/** `fs.list`: globs, matched a folder at a time, so that no folder is read that could not hold a match. */
import { LambkinError } from "../../../memory/errors.ts";
import type { Action, Call } from "../../capability.ts";
import { badArgument, textArgument } from "../arguments.ts";
import { throughArchives } from "./archives.ts";
import { childOf, type Files } from "./files.ts";
import { type Place, placeOf } from "./source.ts";

const MAX_PATHS = 100_000;
const MAX_PATTERNS = 256;

/** `prefix` is the fixed start as it was written, which the results keep. `names` are the parts after it. */
interface Pattern {
  prefix: string;
  base: Place;
  names: string[];
}

export function planList(files: Files, [given]: unknown[], call: Call): Action {
  const { signal, note } = call;
  const readable = throughArchives(files, call);
  const glob = textArgument(given || "*", "The pattern");
  const patterns = expand(glob).map((one): Pattern => {
    const parts = one.split("/");
    const wild = parts.findIndex((part) => /[*?]|\[.+\]/.test(part));
    const prefix = wild < 0 ? one : parts.slice(0, wild).map((part) => part + "/").join("");
    return { prefix, base: placeOf(files, prefix || "."), names: wild < 0 ? [] : parts.slice(wild) };
  });
  const found = new Set<string>();

  function skip(error: unknown): void {
    if (!(error instanceof LambkinError && /^(file_failed|bad_file)$/.test(error.code))) throw error;
    note(`${error.message} It was left out.`);
  }

  /** An empty name is what a slash at the end of the pattern leaves: it asks for folders only. */
  async function walk(real: string, shown: string, [first, ...rest]: string[]): Promise<void> {
    signal.throwIfAborted();
    const deep = first === "**";
    const matches = matcher(first);
    if (deep && rest.length) await walk(real, shown, rest[0] ? rest : ["*", ""]);
    for (const { name, folder } of await readable.list(real)) {
      if (!matches(name)) continue;
      const path = shown + name + (folder ? "/" : "");
      if (!rest.length || folder && !rest[0]) found.add(path);
      // Only a pattern that says ".zip/" enters an archive.
      if (folder ? deep || rest[0] : rest[0] && /\.zip$/i.test(first)) {
        await walk(childOf(real, name), `${shown}${name}/`, deep ? [first, ...rest] : rest).catch(skip);
      }
    }
    if (found.size > MAX_PATHS) throw new LambkinError("limit", `${glob} matches over 100,000 paths. Narrow it.`);
  }

  return {
    summary: `list ${glob}`,
    access: [...new Set(patterns.map(({ base }) => base.real))].map((resource) => ({ kind: "read", resource })),
    async run() {
      for (const { prefix, base, names } of patterns) {
        base.confirm();
        const entry = await readable.stat(base.real);
        const shown = prefix.replace(/[^/]$/, "$&/").replace(/^\.\//, "");
        const isFolder = entry?.folder || entry && prefix.endsWith("/") && await readable.isArchive(base.real);
        if (isFolder) await walk(base.real, shown, names.length ? names : ["*"]);
        else if (entry && !names.length) found.add(prefix);
      }
      return [...found].sort();
    },
  };
}

/** Spells out `{a,b}`. */
export function expand(glob: string): string[] {
  const patterns = [glob];
  for (let i = 0; i < patterns.length;) {
    const [, before, choices, after] = /^(.*?)\{([^{}]*,[^{}]*)\}(.*)$/s.exec(patterns[i]) ?? [];
    if (choices) patterns.splice(i, 1, ...choices.split(",").map((choice) => before + choice + after));
    else i++;
    if (patterns.length > MAX_PATTERNS) throw badArgument(`The pattern has over ${MAX_PATTERNS} alternatives.`);
  }
  return patterns;
}

/** Tests one name. It backtracks to the last star only, where a regular expression could take minutes. */
function matcher(pattern: string): (name: string) => boolean {
  const steps = (pattern.normalize().match(/\*+|\[.+?\]|./gsu) ?? []).map((step) =>
    step[0] === "*" ? undefined : (letter: string) => step === "?" || step === letter || inSet(step, letter)
  );
  return (name) => {
    if (name === pattern) return true;
    if (name[0] === "." && pattern[0] !== ".") return false;
    const letters = [...name.normalize()];
    let step = 0;
    let star = -1;
    let afterStar = 0;
    for (let at = 0; at < letters.length;) {
      if (step < steps.length && !steps[step]) {
        star = step++;
        afterStar = at;
      } else if (steps[step]?.(letters[at])) {
        step++;
        at++;
      } else if (star >= 0) {
        step = star + 1;
        at = ++afterStar;
      } else return false;
    }
    return steps.slice(step).every((test) => !test);
  };
}

function inSet(step: string, letter: string): boolean {
  const [, not, set] = /^\[([!^]?)(.+)\]$/su.exec(step) ?? [];
  if (!set) return false;
  const ranges = [...set.matchAll(/(.)(?:-(.))?/gsu)];
  return ranges.some(([, low, high = low]) => low <= letter && letter <= high) === !not;
}
