/** Notices a paged response whose next page was never fetched. */
import { isRecord } from "../../memory/json.ts";
import type { FetchReply } from "../guest/web/fetch_stub.ts";

type NextPage = { how: string; url?: string };
type Fetched = { source: string; next?: NextPage };

const NEXT = /^(@odata)?(next(page)?(url|link|token|cursor|offset)?|has(more|next(page)?))$/;
const HOLDER = /^(meta|metadata|links|paging|pagination|pageinfo|info|cursor|responsemetadata)$/;

const plain = (name: string) => name.toLowerCase().replace(/[_.-]/g, "");

/** Goes by the Link header, and by the usual fields at the top of the body or in its part about paging. */
export function nextPageOf({ url, headers }: FetchReply, json: unknown): NextPage | undefined {
  const link = headers.find(([name]) => name === "link")?.[1] ?? "";
  const linked = /<([^<>]*)>[^,<]*\brel="?next\b/.exec(link)?.[1];
  if (linked && json) return { how: 'its Link header has rel="next"', url: URL.parse(linked, url)?.href };
  if (!isRecord(json) || !Object.values(json).some(Array.isArray)) return undefined;
  const fields = Object.entries(json).flatMap(([name, value]) => {
    if (!isRecord(value) || !HOLDER.test(plain(name))) return { path: name, key: plain(name), value };
    return Object.entries(value).map(([inner, value]) => ({ path: `${name}.${inner}`, key: plain(inner), value }));
  });
  // Some APIs give a cursor even on the last page, beside a flag that says so.
  if (fields.some(({ key, value }) => NEXT.test(key) && value === false)) return undefined;
  const next = fields.find(({ key, value }) => NEXT.test(key) && value);
  if (next) {
    const isAddress = typeof next.value === "string" && /^(https?:|[/?])/.test(next.value);
    return { how: `its field ${next.path} is set`, url: isAddress ? URL.parse(`${next.value}`, url)?.href : undefined };
  }
  const page = fields.find(({ key }) => /^(current)?page(number)?$/.test(key))?.value;
  const pages = fields.find(({ key }) => /^(totalpages|pages|pagecount|lastpage)$/.test(key))?.value;
  const hasMore = typeof page === "number" && typeof pages === "number" && page > 0 && page < pages;
  return hasMore ? { how: `it is page ${page} of ${pages}` } : undefined;
}

/** `latest` are the responses of the last eval, and `all` those of recent evals too. */
export function unfetchedPages(latest: Fetched[], all: Fetched[]): { source: string; how: string }[] {
  const listOf = ({ source }: Fetched) => source.replace(/\?.*/, "").replace(/\d+$/, "");
  return [...Map.groupBy(latest, listOf)].flatMap(([list, pages]) => {
    const { source, next } = pages.at(-1)!;
    const isFollowed = all.some((other) => other.source === next?.url || (listOf(other) === list && !other.next));
    return next && !isFollowed ? { source, how: next.how } : [];
  });
}
