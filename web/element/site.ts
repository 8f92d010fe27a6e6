/** A site's content, for the visitor's search box and for the model's `site.search`. */
import { textArgument } from "../../core/capabilities/arguments.ts";
import type { Capability } from "../../core/capability.ts";
import { LambkinError } from "../../memory/errors.ts";
import { fold, rank, termsOf, wordsOf } from "../../memory/search.ts";
import { fetchText } from "./owner_files.ts";
import { listPages, type Page, pageKey } from "./pages.ts";
import { type Passage, passagesOf } from "./passages.ts";

const MAX_FETCHED = 300, FETCHERS = 6, COMPLETIONS = 5, MODEL_HITS = 5;

interface Indexed {
  passage: Passage;
  terms: string;
}

export class Site {
  #pages: Promise<Page[]> | undefined;
  #passages: Promise<Indexed[]> | undefined;

  constructor(readonly index: string) {}

  pages(): Promise<Page[]> {
    return this.#pages ??= listPages(this.index).catch((error) => {
      this.#pages = this.#passages = undefined;
      throw error;
    });
  }

  /** The best passage of each section that matches, and the words that it was matched by. */
  async search(query: string, limit: number): Promise<{ hits: Passage[]; words: string[] }> {
    const all = await this.#all(), words = [query, ...completionsOf(query, all)].join(" ");
    const ranked = rank(words, all, ({ terms }) => terms).map(({ item }) => item.passage);
    const hits = [...Map.groupBy(ranked, ({ url, title }) => url + title).values()].map(([best]) => best);
    return { hits: hits.slice(0, limit), words: wordsOf(words) };
  }

  async read(url: string): Promise<string> {
    const all = await this.#all(), key = pageKey(new URL(url, location.href).href);
    const passages = all.map(({ passage }) => passage).filter(({ url }) => pageKey(url) === key);
    if (!passages.length) throw new LambkinError("not_found", `${url} is not a page of this site. Use site.search.`);
    return [...Map.groupBy(passages, ({ title }) => title)]
      .map(([title, parts]) => `## ${title}\n${parts.map(({ text }) => text).join(" ")}`).join("\n\n");
  }

  #all(): Promise<Indexed[]> {
    return this.#passages ??= this.#read();
  }

  /** Only the site's own pages are fetched. One that has gone is left out; one past the limit is known by its title. */
  async #read(): Promise<Indexed[]> {
    const pages = await this.pages(), origins = [location.origin, new URL(this.index).origin];
    const own = pages.filter(({ source }) =>
      source && origins.includes(new URL(source).origin) && !/\.(pdf|zip|png|jpe?g|gif|webp|mp[34])$/i.test(source)
    );
    if (own.length > MAX_FETCHED) {
      console.warn(`${this.index} lists ${own.length} pages, and ${MAX_FETCHED} are read. Use a JSON index.`);
    }
    const texts = new Map<Page, string | undefined>(), waiting = own.slice(0, MAX_FETCHED).values();
    await Promise.all(Array.from({ length: FETCHERS }, async () => {
      for (const page of waiting) texts.set(page, await fetchText(page.source!).catch(() => undefined));
    }));
    return pages.filter((page) => !texts.has(page) || texts.get(page) !== undefined)
      .flatMap((page) => passagesOf(page, texts.get(page)))
      .map((passage) => ({ passage, terms: termsOf(`${passage.title} ${passage.title} ${passage.text}`) }));
  }

  capabilities(): Capability[] {
    const reading = (name: string, rest: string, doc: string, run: (given: string) => unknown): Capability => ({
      name,
      signature: name + rest,
      doc,
      risk: "read",
      plan: ([given]) => ({ summary: `${name} ${given}`, run: () => run(textArgument(given, "Its argument")) }),
    });
    return [
      reading(
        "site.search",
        "(keywords): {url, title, text}[] // passages of this site",
        "The passages that best match the words, best first. It matches words, not meaning: try others if need be.",
        async (query) => (await this.search(query, MODEL_HITS)).hits,
      ),
      reading(
        "site.read",
        "(url): string // a whole page",
        "The text of one of this site's pages.",
        (url) => this.read(url),
      ),
    ];
  }
}

/** A last word that no page has may be one that is still being typed. */
function completionsOf(query: string, all: Indexed[]): Set<string> {
  const last = fold(query).match(/[\p{L}\p{N}]{2,}$/u)?.[0], completions = new Set<string>();
  if (!last || wordsOf(last).every((word) => all.some(({ terms }) => terms.includes(` ${word} `)))) return completions;
  const longer = new RegExp(`(?<![\\p{L}\\p{N}])${last}\\p{L}+`, "iu");
  for (const { passage: { title, text } } of all) {
    if (completions.size < COMPLETIONS) completions.add(longer.exec(`${title} ${text}`)?.[0].toLowerCase() ?? last);
  }
  return completions;
}
