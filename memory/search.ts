/**
 * Ranks texts by the words that they share with a query (BM25). A process asks few queries, so scanning each text's
 * terms, which callers keep in their caches, costs less than building or loading an inverted index.
 */
import { FILLER, GENERIC, SYNONYMS } from "./search_vocabulary.ts";

/** Caches of terms are keyed by this. Raise it when `termsOf` would give something else. */
export const TERMS_VERSION = 1;

const UNSPACED = "\\p{scx=Han}\\p{scx=Hiragana}\\p{scx=Katakana}\\p{sc=Hangul}\\p{sc=Thai}";
const UNSPACED_RUN = new RegExp(`[[${UNSPACED}]&&[\\p{L}\\p{M}]]+`, "gv");
const PLAIN_LETTERS: Record<string, string> = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ" };
const ENDING = /(?<=.{3})(ing|ed|ly)$|(?<=.{4})(est|ion|ity|ive|ous|i[sz](e|ed|ing|ation))$/;
const QUERY_CHARS = 2000;
const WORD_CHARS = 40;
const KEPT_STEMS = 50_000;
const SYNONYM_WEIGHT = 0.6;
/** BM25's k1 and b: how soon repeating a word stops counting, and how much a text's length counts against it. */
const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.5;
/** A match that scores less than this share of the best is noise. */
const WEAKEST = 0.25;

/** Lower case without accents. */
export function fold(text: string): string {
  return text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").normalize().toLowerCase()
    .replace(/[ßæœøłđıς]/g, (letter) => PLAIN_LETTERS[letter]);
}

/** Takes the common English endings off, so that "queries" meets "query" and "shipping" meets "ship". */
function stem(word: string): string {
  if (word.length < 4) return word;
  return word.replace(/ie[sd]$/, "y").replace(/(?<![su])s$/, "").replace(ENDING, "")
    .replace(/(?<=.{3})e$/, "").replace(/(?<=..)([a-z])\1$/, "$1");
}

function split(text: string): string[] {
  const pieces: string[] = [];
  const humps = text.match(/(?<![a-zA-Z])[a-zA-Z]*?[a-z][A-Z][a-zA-Z]*/g) ?? [];
  // Most text is ASCII, for which the Unicode classes would cost ten times as much.
  if (!/[\u0080-\uffff]/.test(text)) {
    text = text.replace(/[a-z](?=[A-Z])|[A-Z](?=[A-Z][a-z]{2})/g, "$& ");
    return `${text} ${humps.join(" ")}`.toLowerCase().match(/[a-z]+|\d+/g) ?? [];
  }
  text = text.normalize().replace(/\p{Ll}(?=\p{Lu})|\p{Lu}(?=\p{Lu}\p{Ll}{2})/gu, "$& ");
  // Where words are not spaced, each pair of neighbours stands for one. A Han character may be a word by itself.
  text = fold(`${text} ${humps.join(" ")}`).replace(UNSPACED_RUN, (run) => {
    [...run].forEach((character, index, all) => {
      if (index) pieces.push(all[index - 1] + character);
      if (all.length === 1 || /\p{sc=Han}/u.test(character)) pieces.push(character);
    });
    return " ";
  });
  return pieces.concat(text.match(/[\p{L}\p{M}]+|\p{N}+/gu) ?? []);
}

const stems = new Map<string, string>();

/** The words of a text as search compares them. */
export function wordsOf(text: string): string[] {
  if (stems.size > KEPT_STEMS) stems.clear();
  return split(text).filter((word) => !FILLER.has(word) && word.length <= WORD_CHARS).map((word) => {
    if (!stems.has(word)) stems.set(word, stem(word));
    return stems.get(word)!;
  });
}

/** The same words as one string, with a space on either side of each. */
export const termsOf = (text: string): string => ` ${wordsOf(text).join(" ")} `;

export const queryWords = (query: string): Set<string> => new Set(wordsOf(query.slice(0, QUERY_CHARS)));

/** Whether a third or more of the words in two texts are in both. */
export function sharesManyWords(a: string, b: string): boolean {
  const some = new Set(wordsOf(a));
  const others = new Set(wordsOf(b));
  return some.intersection(others).size * 3 >= some.union(others).size;
}

let groups: string[][] | undefined;

/** Stands for each word of a group of synonyms. */
function canonical(word: string): string {
  return (groups ??= SYNONYMS.map(wordsOf)).find((group) => group.includes(word))?.[0] ?? word;
}

let generic: Set<string> | undefined;

/** Whether a word is in requests of every kind, such as "file", and so does not tell one job from another. */
export function isGeneric(word: string): boolean {
  return (generic ??= new Set(wordsOf(GENERIC))).has(word) || /^\d+$/.test(word);
}

/** The words that say what a text is about, with synonyms made alike. */
export function topicWords(text: string): Set<string> {
  return new Set([...queryWords(text)].filter((word) => !isGeneric(word)).map(canonical));
}

interface RankOptions {
  /** Picks the words of the query that add to a match, but do not make one. */
  isWeak?(word: string): boolean;
}

/** The items that share a word with the query, best first. Equals keep their order. */
export function rank<T>(
  query: string,
  items: T[],
  terms: (item: T) => string,
  { isWeak }: RankOptions = {},
): { item: T; score: number }[] {
  if (!items.length) return [];
  groups ??= SYNONYMS.map(wordsOf);
  const texts = items.map(terms);
  // One long string is searched far faster than many short ones.
  const all = texts.join("");
  let length = 0;
  const ends = texts.map((text) => length += text.length);
  const meanLength = length / texts.length;
  const scores = new Float64Array(texts.length);
  const related = new Set<number>();
  const words = queryWords(query);
  for (const word of words) {
    const best = new Map<number, number>();
    const alike = groups.filter((group) => group.includes(word)).flat().filter((other) => !words.has(other));
    for (const term of [word, ...alike]) {
      const hits = occurrences(` ${term} `, all, ends);
      const rarity = Math.log(1 + (texts.length - hits.size + 0.5) / (hits.size + 0.5));
      hits.forEach((times, index) => {
        const length = 1 - LENGTH_WEIGHT + LENGTH_WEIGHT * texts[index].length / meanLength;
        const density = times * (SATURATION + 1) / (times + SATURATION * length);
        best.set(index, Math.max(best.get(index) ?? 0, rarity * density * (term === word ? 1 : SYNONYM_WEIGHT)));
      });
    }
    const relates = !isWeak?.(word);
    best.forEach((score, index) => {
      scores[index] += score;
      if (relates) related.add(index);
    });
  }
  return [...related].sort((a, b) => scores[b] - scores[a] || a - b)
    .map((index) => ({ item: items[index], score: scores[index] }));
}

/** How often a needle is in each of the joined texts that has it. `ends` says where each text ends. */
function occurrences(needle: string, joined: string, ends: number[]): Map<number, number> {
  const counts = new Map<number, number>();
  let index = 0;
  for (let at = joined.indexOf(needle); at >= 0; at = joined.indexOf(needle, at + needle.length)) {
    while (ends[index] <= at) index++;
    counts.set(index, (counts.get(index) ?? 0) + 1);
  }
  return counts;
}

/** The items that `rank` finds, less those that are far weaker than the best. */
export function bestMatches<T>(query: string, items: T[], terms: (item: T) => string, options?: RankOptions): T[] {
  const ranked = rank(query, items, terms, options);
  return ranked.filter(({ score }) => score >= ranked[0].score * WEAKEST).map(({ item }) => item);
}
