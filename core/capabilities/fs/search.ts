/** `fs.search`: the lines that match a pattern, in the text files that git would not ignore. */
import ignore, { type Ignore } from "ignore";
import { LambkinError, messageOf } from "../../../memory/errors.ts";
import { isRecord } from "../../../memory/json.ts";
import { count } from "../../../memory/text.ts";
import type { Action, Call } from "../../capability.ts";
import { MB } from "../../limits.ts";
import { badArgument, optionsArgument, quote, textArgument } from "../arguments.ts";
import { kindOf } from "./file_kind.ts";
import { childOf, collect, type Files, parentOf } from "./files.ts";
import { expand } from "./list.ts";
import { type Match, matchLines, type Query, type SearchedFile } from "./match_lines.ts";
import { notFound, placeOf } from "./source.ts";

const OPTIONS = ["path", "glob", "ignoreCase", "literal", "context", "limit", "all", "timeoutSeconds"];
const MAX_FILE_BYTES = 16 * MB;
/** The pattern runs on so much text at a time, and a cancellation is heard in between. */
const BATCH_CHARS = 4 * MB;
const BATCH_MS = 100;
/** As in git, a file is binary if there is a zero byte this near its start. */
const BINARY_WINDOW = 8000;

/** The rules of one .gitignore, which are about paths below its folder. */
interface Rules {
  folder: string;
  ignore: Ignore;
}

interface Walk {
  files: Files;
  /** Ignored files count too. */
  all: boolean;
  /** Hears of a file or a folder that was passed over, and why. */
  skip(real: string, reason: keyof typeof SKIPPED): void;
}

const SKIPPED = {
  document: "PDFs, office files and archives are not searched; fs.read opens them",
  large: "Files over 16 MB are not searched; fs.lines streams them",
  unreadable: "Some files could not be opened",
};

export function planSearch(files: Files, [pattern, given]: unknown[], call: Call): Action {
  const options = optionsArgument(typeof given === "string" ? { path: given } : given, "fs.search", OPTIONS);
  const root = placeOf(files, options.path ?? ".");
  const query: Query = {
    pattern: patternOf(pattern, options),
    context: wholeNumber(options.context ?? 0, "context", 0, 20),
    limit: wholeNumber(options.limit ?? 100, "limit", 1, 10_000),
  };
  const seconds = wholeNumber(options.timeoutSeconds ?? 30, "timeoutSeconds", 1, 300);
  const isWanted = globTest(options.glob);

  async function run(): Promise<Match[]> {
    root.confirm();
    const found = await files.stat(root.real);
    if (!found) throw await notFound(files, root, call);
    const skipped = new Map<keyof typeof SKIPPED, string[]>();
    const skip: Walk["skip"] = (real, reason) => skipped.set(reason, skipped.get(reason) ?? []).get(reason)!.push(real);
    const walk = { files, all: Boolean(options.all), skip };
    const deadline = performance.now() + seconds * 1000;
    const matches: Match[] = [];

    const paths = found.folder ? filesBelow(walk, root.real, await rulesAbove(walk, root.real)) : [[root.real]];
    const wanted = (real: string) => !found.folder || isWanted(relative(root.real, real));
    let hasSearched = false;
    for await (const batch of batchesOf(walk, paths, wanted, call)) {
      hasSearched ||= batch.length > 0;
      // One match more than the limit shows that there are more.
      const rest = { ...query, limit: query.limit + 1 - matches.length };
      const ms = deadline - performance.now();
      const more = ms > 0 && await (files.tools?.matchWithin?.(ms, batch, rest) ?? matchLines(batch, rest));
      if (!more) {
        const remedy = "Narrow its path or glob, simplify the pattern, or raise its timeoutSeconds";
        throw new LambkinError("limit", `The search of ${root.name} took over ${seconds} s. ${remedy}.`);
      }
      if (matches.push(...more) > query.limit) break;
    }

    if (matches.length > query.limit) {
      call.note(`fs.search gave the first ${query.limit} matches, and there are more. Narrow it, or raise its limit.`);
    }
    if (!hasSearched && options.glob && !skipped.size) {
      call.note(`No file below ${root.name} fits the glob, which starts there.`);
    }
    for (const [reason, [first, ...others]] of skipped) {
      const which = files.display(first) + (others.length ? ` and ${count(others.length, "other")}` : "");
      call.note(`${SKIPPED[reason]}: ${which}.`, { routine: matches.length > 0 });
    }
    const shown = (real: string) => found.folder ? childOf(root.name, relative(root.real, real)) : root.name;
    return matches.slice(0, query.limit).map((match) => ({ ...match, path: shown(match.path) }));
  }

  return { summary: `search ${root.name} for ${query.pattern}`, access: [{ kind: "read", resource: root.real }], run };
}

/** A RegExp arrives as its source and flags. */
function patternOf(given: unknown, { ignoreCase, literal }: Record<string, unknown>): RegExp {
  const { source, flags = "" } = isRecord(given) && given.source ? given : { source: given, flags: "" };
  const text = textArgument(source, "The pattern");
  const kept = new Set(String(flags).replace(/[^iuv]/g, "") + (ignoreCase ? "i" : ""));
  try {
    return new RegExp(literal ? RegExp.escape(text) : text, [...kept].join(""));
  } catch (error) {
    throw badArgument(`${messageOf(error)}. To search for this very text, pass { literal: true }.`);
  }
}

function wholeNumber(value: unknown, name: string, min: number, max: number): number {
  if (typeof value === "number" && Number.isInteger(value) && value >= min && value <= max) return value;
  throw badArgument(`The ${name} of fs.search is a whole number from ${min} to ${max}, not ${quote(value)}.`);
}

/** As in .gitignore, a glob without a slash is about names at any depth. One that starts with "!" excludes. */
function globTest(given: unknown): (path: string) => boolean {
  const globs = [given ?? []].flat().flatMap((glob) => expand(textArgument(glob, "The glob")));
  const [wanted, unwanted] = [false, true].map((negated) =>
    globs.filter((glob) => glob.startsWith("!") === negated).map((glob) => glob.replace(/^!?(\.\/)?/, ""))
  );
  const [includes, excludes] = [wanted, unwanted].map(rulesOf);
  return (path) => (!wanted.length || includes.ignores(path)) && !(unwanted.length && excludes.ignores(path));
}

function rulesOf(patterns: string | string[]): Ignore {
  return ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);
}

function relative(folder: string, real: string): string {
  return real.slice(childOf(folder, "").length);
}

/** The texts of some files, a batch at a time. Secrets are out of them, or a pattern could spell one out. */
async function* batchesOf(
  walk: Walk,
  groups: string[][] | AsyncIterable<string[]>,
  isWanted: (real: string) => boolean,
  { signal, secrets }: Call,
): AsyncGenerator<SearchedFile[]> {
  let batch: SearchedFile[] = [];
  let size = 0;
  let since = performance.now();
  for await (const group of groups) {
    for (const path of group.filter(isWanted)) {
      const text = await textAt(walk, path);
      if (text) batch.push({ path, text: secrets.scrub(text) });
      size += text?.length ?? 0;
      if (size < BATCH_CHARS && performance.now() - since < BATCH_MS) continue;
      yield batch;
      await new Promise((resolve) => setTimeout(resolve));
      signal.throwIfAborted();
      [batch, size, since] = [[], 0, performance.now()];
    }
  }
  yield batch;
}

/** Files come in groups, in the order of their names, and links are not followed. */
async function* filesBelow(walk: Walk, folder: string, above: Rules[]): AsyncGenerator<string[]> {
  const { files, all, skip } = walk;
  const entries = await Promise.try(files.tools?.listSync ?? files.list, folder).catch(() =>
    skip(folder, "unreadable")
  );
  if (!entries) return;
  const has = (wanted: string) => entries.some(({ name }) => name === wanted);
  const rules = has(".gitignore") || has(".git") ? [...above, ...await rulesIn(walk, folder)] : above;
  const group: string[] = [];
  for (const entry of entries.sort((a, b) => a.name < b.name ? -1 : 1)) {
    const real = childOf(folder, entry.name);
    if (entry.name === ".git" || !all && isIgnored(rules, entry.folder ? real + "/" : real)) continue;
    if (entry.folder) {
      yield group.splice(0);
      yield* filesBelow(walk, real, rules);
    } else group.push(real);
  }
  yield group;
}

/** The nearest rule that speaks of a path decides. */
function isIgnored(rules: Rules[], real: string): boolean {
  for (const { folder, ignore } of rules.toReversed()) {
    const { ignored, unignored } = ignore.test(relative(folder, real));
    if (ignored || unignored) return ignored;
  }
  return false;
}

async function rulesIn(walk: Walk, folder: string): Promise<Rules[]> {
  const rules: Rules[] = [];
  for (const name of [".git/info/exclude", ".gitignore"]) {
    const real = childOf(folder, name);
    const isFile = (await walk.files.entry(real).catch(() => undefined))?.kind === "file";
    if (isFile) rules.push({ folder, ignore: rulesOf(await textAt(walk, real) ?? "") });
  }
  return rules;
}

/** The rules of the repository that a folder lies in. Those that ignore the folder itself give way to naming it. */
async function rulesAbove(walk: Walk, start: string): Promise<Rules[]> {
  const folders: string[] = [];
  for (let folder = start; !await walk.files.stat(childOf(folder, ".git")).catch(() => undefined);) {
    if (parentOf(folder) === folder) return [];
    folders.unshift(folder = parentOf(folder));
  }
  const rules = (await Promise.all(folders.map((folder) => rulesIn(walk, folder)))).flat();
  return rules.filter((one) => !isIgnored([one], start + "/"));
}

const utf8 = new TextDecoder();

/** Gives undefined for a file that is not text. Only what is not UTF-8 is worth the time that detection takes. */
async function textAt({ files, skip }: Walk, real: string): Promise<string | undefined> {
  let bytes;
  try {
    const { readSync } = files.tools ?? {};
    bytes = readSync
      ? readSync(real, MAX_FILE_BYTES)
      : await collect(files.chunks(real), MAX_FILE_BYTES, () => new RangeError());
  } catch (error) {
    if (!(error instanceof RangeError)) return void skip(real, "unreadable");
  }
  if (!bytes) return void skip(real, "large");
  const isWide = bytes[0] + bytes[1] === 0xff + 0xfe;
  const isBinary = !isWide && bytes.subarray(0, BINARY_WINDOW).includes(0);
  const text = isBinary ? undefined : utf8.decode(bytes);
  if (text !== undefined && !text.includes("\ufffd") && !text.startsWith("%PDF-")) return text;
  if (/pdf|zip|office/.test(kindOf(bytes) ?? "")) return void skip(real, "document");
  if (isBinary) return undefined;
  const own = bytes.slice();
  return await import("./encoding.ts").then(({ decodeText }) => decodeText(own).text).catch(() => undefined);
}
