/** A site's content, for the visitor's search box and for the model's `site.search`. */
import { textArgument } from "../../core/capabilities/arguments.ts";
import type { Capability } from "../../core/capability.ts";
import { LambkinError } from "../../memory/errors.ts";
import { rank, termsOf, wordsOf } from "../../memory/search.ts";
import { fetchText } from "./owner_files.ts";
import { listPages, type Page, pageKey } from "./pages.ts";
import { type Passage, passagesOf } from "./passages.ts";
import { Vocabulary } from "./typos.ts";

const MAX_FETCHED = 300;
const FETCHERS = 6;
const MODEL_HITS = 5;

export interface Found {
  hits: Passage[];
  /** The stems that were searched for. */
  words: string[];
}

interface Indexed {
  passage: Passage;
  terms: string;
}

export class Site {
  #pages: Promise<Page[]> | undefined;
  #passages: Promise<Indexed[]> | undefined;
  #vocabulary: Vocabulary | undefined;

  constructor(readonly index: string) {}

  pages(): Promise<Page[]> {
    return this.#pages ??= listPages(this.index).catch((error) => {
      this.#pages = this.#passages = undefined;
      throw error;
    });
  }

  /** The best passage of each section that matches, and the words that it was matched by. */
  async search(query: string, limit: number): Promise<Found> {
    const all = await this.#all();
    this.#vocabulary ??= new Vocabulary(
      all.map(({ passage }) => `${passage.title} ${passage.text}`),
      (stem) => all.some(({ terms }) => terms.includes(` ${stem} `)),
    );
    const words = [query, ...this.#vocabulary.alternatives(query)].join(" ");
    const ranked = rank(words, all, ({ terms }) => terms).map(({ item }) => item.passage);
    const hits = [...Map.groupBy(ranked, ({ url, title }) => url + title).values()].map(([best]) => best);
    return { hits: hits.slice(0, limit), words: wordsOf(words) };
  }

  async read(url: string): Promise<string> {
    const all = await this.#all();
    const key = pageKey(new URL(url, location.href).href);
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
    const pages = await this.pages();
    const origins = [location.origin, new URL(this.index).origin];
    const own = pages.filter(({ source }) =>
      source && origins.includes(new URL(source).origin) && !/\.(pdf|zip|png|jpe?g|gif|webp|mp[34])$/i.test(source)
    );
    if (own.length > MAX_FETCHED) {
      console.warn(`${this.index} lists ${own.length} pages, and ${MAX_FETCHED} are read. Use a JSON index.`);
    }
    const texts = new Map<Page, string | undefined>();
    const waiting = own.slice(0, MAX_FETCHED).values();
    await Promise.all(Array.from({ length: FETCHERS }, async () => {
      for (const page of waiting) texts.set(page, await fetchText(page.source!).catch(() => undefined));
    }));
    if (texts.size && texts.values().every((text) => text === undefined)) {
      this.#passages = undefined;
      throw new LambkinError("load_failed", `None of the pages that ${this.index} lists has loaded.`);
    }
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
