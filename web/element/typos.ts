/** Finds the words of a site that a visitor may have meant: by a slip of the fingers, or by not having finished. */
import { isWithin } from "../../memory/edit_distance.ts";
import { fold, wordsOf } from "../../memory/search.ts";

const COMPLETIONS = 5;
const CORRECTIONS = 3;
/** A shorter word is one edit away from too many others. From the second length on, two edits are forgiven. */
const ONE_EDIT_CHARS = 4;
const TWO_EDITS_CHARS = 8;
const MAX_QUERY_WORDS = 30;

const spellings = (text: string): string[] => fold(text).match(/\p{L}{2,40}/gu) ?? [];

export class Vocabulary {
  /** Each word as the site spells it, the most frequent first. */
  readonly #words: string[];

  /** `has` tells whether search finds a stem anywhere. */
  constructor(texts: string[], private readonly has: (stem: string) => boolean) {
    const counts = new Map<string, number>();
    for (const text of texts) for (const word of spellings(text)) counts.set(word, (counts.get(word) ?? 0) + 1);
    this.#words = [...counts].sort((a, b) => b[1] - a[1]).map(([word]) => word);
  }

  /** Words to search for besides the query's own. Only a word that no page has gets any. */
  alternatives(query: string): string[] {
    const typed = spellings(query).slice(0, MAX_QUERY_WORDS);
    return typed.flatMap((word, index) => {
      if (wordsOf(word).every(this.has)) return [];
      const isUnfinished = index === typed.length - 1 && fold(query).endsWith(word);
      const longer = isUnfinished ? this.#words.filter((other) => other.startsWith(word)) : [];
      return longer.length ? longer.slice(0, COMPLETIONS) : this.#nearest(word);
    });
  }

  #nearest(word: string): string[] {
    const mostEdits = Number(word.length >= ONE_EDIT_CHARS) + Number(word.length >= TWO_EDITS_CHARS);
    for (let edits = 1; edits <= mostEdits; edits++) {
      const near = this.#words.filter((other) => isWithin(edits, word, other));
      if (near.length) return near.slice(0, CORRECTIONS);
    }
    // The site may have the word only with an ending: "refnud" is meant for "refunds".
    if (!mostEdits) return [];
    return this.#words.filter((other) => other[0] === word[0] && wordsOf(other).some((stem) => isWithin(1, word, stem)))
      .slice(0, CORRECTIONS);
  }
}
