/** The pages of a site, from whichever list its generator writes: a JSON index, a sitemap or llms.txt. */
import { LambkinError, messageOf } from "../../memory/errors.ts";
import { isRecord } from "../../memory/json.ts";
import { fetchText } from "./owner_files.ts";

export interface Page {
  url: string;
  title: string;
  /** What the list itself says: all of the page in an index, a line in llms.txt. It may be HTML. */
  text: string;
  /** Where the rest is fetched from. */
  source?: string;
}

const URL_FIELDS = ["url", "permalink", "relpermalink", "location", "uri", "href", "link", "path"];
const TEXT_FIELDS = ["content", "contents", "body", "text", "plain", "content_text", "content_html"];
const SUMMARY_FIELDS = ["description", "summary", "excerpt"];
const MAX_CHARS = 30e6;
const MAX_SITEMAPS = 20;
const MAX_PROBES = 9;

export async function listPages(index: string): Promise<Page[]> {
  const text = (await fetchText(index)).trim();
  if (text.length > MAX_CHARS) throw unreadable(index, "is larger than 30 MB. List summaries, or fewer pages");
  const pages = (await fromAny(text, index)).filter(({ url }) => /^https?:/.test(url));
  if (!pages.length) {
    throw unreadable(index, "lists no pages. It must be a JSON index with a url for each, a sitemap or an llms.txt");
  }
  const move = await mover(pages.map(({ url }) => new URL(url)), new URL(index));
  const moved = pages.map((page) => ({ ...page, url: move(page.url), source: page.source && move(page.source) }));
  return await withoutMarkdownEndings(moved);
}

const unreadable = (url: string, why: string) => new LambkinError("bad_content", `${url} ${why}.`);
const resolve = (url: string, base: string) => URL.parse(url.trim(), base)?.href ?? "";

async function fromAny(text: string, index: string): Promise<Page[]> {
  if (/^[[{]\s*["{[\]}]/.test(text)) return withoutRepeats(fromJson(text, index));
  return text.startsWith("<") ? await fromSitemap(text, index) : fromLlms(text, index);
}

function fromJson(text: string, index: string): Page[] {
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (error) {
    throw unreadable(index, `is not valid JSON (${messageOf(error)}). Pass each value through jsonify`);
  }
  // A list; or an object that holds one, as `docs` or `items`; or an object of pages.
  const lists = isRecord(json) ? Object.values(json).filter((list) => Array.isArray(list) && list.some(isRecord)) : [];
  const records = (lists.length ? lists.flat() : Object.values(json as object)).filter(isRecord);
  // MkDocs keeps its index in search/, and counts locations from the folder above.
  const base = index.replace(/\/search\/search_index\.json.*/, "/");
  return records.flatMap((record) => {
    const fields = new Map(Object.entries(record).map(([name, value]) => [name.toLowerCase(), value]));
    const all = (names: string[]) => names.map((name) => fields.get(name)).filter((value) => typeof value === "string");
    const [url] = all(URL_FIELDS);
    const title = [...new Set(all(["doc", "title"]))].join(" › ");
    const text = [...all(TEXT_FIELDS), ...all(SUMMARY_FIELDS)].find((text) => text.trim()) ?? "";
    return url === undefined ? [] : [{ url: resolve(url, base), title, text }];
  });
}

/**
 * MkDocs lists a page whole, and again in sections under their bare headings. The whole keeps only what no section has,
 * and each section gets its page's title.
 */
function withoutRepeats(pages: Page[]): Page[] {
  const byPage = Map.groupBy(pages.filter(({ url }) => url.includes("#")), ({ url }) => url.split("#")[0]);
  const titles = new Map(pages.map(({ url, title }) => [url, title]));
  return pages.flatMap((page) => {
    const pageTitle = titles.get(page.url.split("#")[0]);
    if (page.url.includes("#")) {
      const isNamed = !pageTitle || page.title === pageTitle || page.title.startsWith(`${pageTitle} › `);
      return [isNamed ? page : { ...page, title: [pageTitle, page.title].filter(Boolean).join(" › ") }];
    }
    const sections = byPage.get(page.url) ?? [];
    const isRepeated = sections.some(({ text }) => text) && sections.every(({ text }) => page.text.includes(text));
    if (!isRepeated) return [page];
    // The marks are the links beside its headings.
    let rest = page.text.replaceAll(" ¶", "");
    for (const { title, text } of sections) {
      const headed = `${title} ${text}`.trim();
      rest = rest.replace(rest.includes(headed) ? headed : text, "");
    }
    return rest.trim() ? [{ ...page, text: rest }] : [];
  });
}

async function fromSitemap(text: string, index: string): Promise<Page[]> {
  const locations = (xml: string) =>
    [...xml.matchAll(/<loc>\s*(?:<!\[CDATA\[)?([^<]*?)(?:\]\]>)?\s*<\/loc>/g)]
      .map(([, url]) => resolve(url.replaceAll("&amp;", "&").replace(/&(apos|#39);/g, "'"), index)).filter(Boolean);
  let urls = locations(text);
  if (urls.length && text.includes("<sitemapindex")) {
    const move = await mover(urls.map((url) => new URL(url)), new URL(index));
    urls = (await Promise.all(urls.slice(0, MAX_SITEMAPS).map((url) => fetchText(move(url))))).flatMap(locations);
  }
  return [...new Set(urls)].map((url) => ({ url, title: "", text: "", source: url }));
}

function fromLlms(text: string, index: string): Page[] {
  return [...text.matchAll(/^[ \t]*[-*+] +\[(.+?)\]\(<?([^\s>]+?)>?(?: "[^"]*")?\)(?:[ :–—-]+(.*))?\r?$/gm)]
    .map(([, title, url, text = ""]) => ({ url: resolve(url, index), title, text, source: resolve(url, index) }));
}

const exists = (url: string) => fetch(url, { method: "HEAD" }).then(({ ok }) => ok, () => false);

/**
 * A list often names pages where they are not: at the real domain while the site is previewed, or at the root while it
 * is served under a sub-path. One page is looked for around the list's own address, and the rest move with it.
 */
async function mover(urls: URL[], index: URL): Promise<(url: string) => string> {
  const byOrigin = Map.groupBy(urls, ({ origin }) => origin);
  const folder = new URL(".", index).href;
  const own = byOrigin.get(index.origin) ?? [...byOrigin.values()].sort((a, b) => b.length - a.length)[0];
  const sample = own.reduce((a, b) => b.pathname.length > a.pathname.length ? b : a);
  const foldersOf = ({ origin, pathname }: URL) =>
    [...pathname.matchAll(/\//g)].map(({ index }) => origin + pathname.slice(0, index + 1));
  const froms = foldersOf(sample).filter((from) => own.every(({ href }) => href.startsWith(from)));
  const moves = froms.flatMap((from) => foldersOf(index).map((to) => [from, to]));
  for (const [from, to] of froms.includes(folder) ? [] : moves.slice(0, MAX_PROBES)) {
    const move = (url: string) => url.startsWith(from) ? to + url.slice(from.length) : url;
    if (await exists(move(sample.href))) return move;
  }
  return (url) => url;
}

/** llms.txt points at Markdown twins. People are sent to the page itself, if a look at one shows how it is named. */
async function withoutMarkdownEndings(pages: Page[]): Promise<Page[]> {
  const twin = pages.findLast(({ source }) => source?.endsWith(".md"));
  for (const ending of twin ? ["", ".html", "/"] : []) {
    const pageOf = (url: string) => url.replace(/(\/index)?\.md$/, (_, index) => index ? "/" : ending);
    if (await exists(pageOf(twin!.url))) return pages.map((page) => ({ ...page, url: pageOf(page.url) }));
  }
  return pages;
}

/** What the spellings of one page have in common: `/a`, `/a/`, `/a.html` and `/a/index.html`. */
export function pageKey(url: string): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname.replace(/(\/index)?(\.html?)?\/?$/, "");
}
