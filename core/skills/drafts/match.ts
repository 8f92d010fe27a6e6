/** Finds the draft that a prompt asks for again, by its words and by the shape of what it names. */
import {
  type Draft,
  type DraftInput,
  type DraftKeys,
  type Drafts,
  indexLine,
  parseIndexLine,
} from "../../../memory/drafts.ts";
import { fingerprint } from "../../../memory/hash.ts";
import { isUrl } from "../../../memory/input_profile.ts";
import { topicWords } from "../../../memory/search.ts";
import { MONTH, urlPattern } from "../inputs/profile.ts";

const MOST_WORDS = 40;
const MOST_COLUMNS = 16;
/** How many of the best lines are tried, since their drafts may be gone. */
const MOST_TRIES = 50;

const hashes = (texts: Iterable<string>) =>
  ` ${[...new Set(texts)].map((text) => parseInt(fingerprint(text).slice(0, 7), 16).toString(36) + " ").join("")}`;
/** Each hash with its spaces, to be looked for in another list. */
const split = (keys: string) => keys.split(" ").filter(Boolean).map((hash) => ` ${hash} `);

/** Tables of any format are alike, since one reader takes them all. */
function formatOf({ name, columns }: DraftInput): string {
  if (isUrl(name)) return urlPattern(name);
  const ending = /\.(\w+)(\.gz|\.\d+)?$/.exec(name)?.[1].toLowerCase() ?? "folder";
  return columns || /^([ct]sv|xls[xm]?|ods|parquet)$/.test(ending) ? "table" : ending;
}

/** `also` are further words for what is asked, such as the columns that a draft's code uses. */
export function keysOf(prompt: string, inputs: DraftInput[], also: string[] = []): DraftKeys {
  const question = inputs.reduce((text, { name }) => text.replaceAll(name, " "), prompt).replace(MONTH, " ");
  const words = [...topicWords(question)].slice(0, MOST_WORDS);
  const columns = inputs.flatMap(({ columns = [] }) => columns.slice(0, MOST_COLUMNS));
  return {
    words: hashes([...words, ...topicWords(also.join(" "))]),
    formats: hashes(inputs.map((input) => (isUrl(input.name) ? "url " : "") + formatOf(input))),
    columns: hashes(columns.map((name) => name.toLowerCase())),
  };
}

/** How many of the wanted hashes a list has, that as a share of the shorter list, and as a share of both. */
function overlap(wanted: string[], keys: string) {
  let shared = 0;
  for (const needle of wanted) if (keys.includes(needle)) shared++;
  const size = shared && keys.split(" ").length - 2;
  return {
    shared,
    ofShorter: shared && shared / Math.min(size, wanted.length),
    ofBoth: 2 * shared / (size + wanted.length || 1),
  };
}

/** The more the inputs are alike, the fewer words need to be. Zero is no match. */
function scorer(query: DraftKeys, hasUrl: boolean): (draft: DraftKeys) => number {
  const [words, formats, columns] = [query.words, query.formats, query.columns].map(split);
  return (draft) => {
    const said = overlap(words, draft.words);
    if (!formats.length) return said.shared > 1 && said.ofBoth >= 0.6 ? said.ofBoth : 0;
    const format = overlap(formats, draft.formats);
    if (!format.shared) return 0;
    const comparable = columns.length > 0 && draft.columns !== " ";
    const shape = comparable ? overlap(columns, draft.columns) : undefined;
    if (shape && (shape.ofShorter < 0.5 || shape.ofBoth < 0.4)) return 0;
    const enough = shape || hasUrl ? said.ofShorter >= 0.2 : said.ofShorter >= (said.shared > 1 ? 0.25 : 0.5);
    return enough ? said.ofBoth + (shape?.ofBoth ?? 0) / 2 + format.ofBoth / 4 : 0;
  };
}

/** Of equals, the newest. */
export async function findDraft(drafts: Drafts, prompt: string, inputs: DraftInput[]): Promise<Draft | undefined> {
  const lines = await drafts.index();
  if (!lines.length) return undefined;
  const query = keysOf(prompt, inputs);
  const score = scorer(query, inputs.some(({ name }) => isUrl(name)));
  const anyWord = new RegExp(split(query.words).map((hash) => `${hash.trimEnd()}(?= )`).join("|") || "(?!)", "g");
  const bySharedWords = Map.groupBy(lines.reverse(), (line) => line.match(anyWord)?.length ?? 0);
  const ranked: { line: string; score: number }[] = [];
  // Scoring is the slow part, so lines with fewer words in common wait until those with more have given too little.
  for (const shared of [...bySharedWords.keys()].filter(Boolean).sort((a, b) => b - a)) {
    if (ranked.length >= MOST_TRIES) break;
    for (const line of bySharedWords.get(shared)!) {
      const lineScore = score(parseIndexLine(line));
      if (lineScore) ranked.push({ line, score: lineScore });
    }
  }
  ranked.sort((a, b) => b.score - a.score);
  const stale = new Set<string>();
  let found: Draft | undefined;
  for (const { line } of ranked.slice(0, MOST_TRIES)) {
    found = await drafts.read(parseIndexLine(line)).catch(() => undefined);
    if (found && indexLine(found) === line) break;
    found = undefined;
    stale.add(line);
  }
  if (stale.size) await drafts.prune((line) => stale.has(line)).catch(() => {});
  return found;
}

/** Whether two drafts ask in much the same words for the same columns, or have effects of the same kinds. */
export function isSameJob(a: Draft, b: Draft): boolean {
  const kinds = ({ effects }: Draft) => [...new Set(effects.map(({ name }) => name))].sort().join();
  if (kinds(a) !== kinds(b) || !a.keys || !b.keys) return false;
  return kinds(a) !== "" || overlap(split(a.keys.words), b.keys.words).ofBoth >= 0.7;
}

function likeness(old: DraftInput, now: DraftInput): number {
  if (old.name === now.name) return 3;
  if (formatOf(old) !== formatOf(now)) return 0;
  const [before, after] = [old, now].map(({ name }) => topicWords(name.replace(MONTH, " ")));
  const byName = before.intersection(after).size / (before.union(after).size || 1) / 10;
  if (!old.columns || !now.columns) return (old.columns || now.columns ? 0.1 : 1) + byName;
  const shared = new Set(old.columns).intersection(new Set(now.columns)).size;
  return shared && 1 + shared / Math.max(old.columns.length, now.columns.length) + byName;
}

/** Gives each of a draft's inputs the new one that is most like it. Equals are paired in the order of their prompts. */
export function pairInputs(before: DraftInput[], now: DraftInput[]): Map<string, string> {
  const isAmbiguous = (old: DraftInput) => before.filter((other) => likeness(old, other) >= 2).length > 1;
  const pairs = before.flatMap((old) =>
    now.map((input) => {
      // In "September against October", then "October against November", October changes its place.
      const score = isAmbiguous(old) ? Math.min(likeness(old, input), 2) : likeness(old, input);
      return { from: old.name, to: input.name, score };
    })
  );
  const renames = new Map<string, string>();
  for (const { from, to, score } of pairs.sort((a, b) => b.score - a.score)) {
    if (score && !renames.has(from) && ![...renames.values()].includes(to)) renames.set(from, to);
  }
  return renames;
}
