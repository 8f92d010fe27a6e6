/** Tells from a response whether a list goes on, and where. */
import { isRecord } from "../../../memory/json.ts";

export interface NextPage {
  /** The sign that there is one, in words. */
  how: string;
  /** Its address. Where the response gives only a number or a cursor, the parameter's name is a guess. */
  url?: string;
}

type Field = { path: string; name: string; key: string; value: unknown };

const NEXT = /^(@odata)?next(page|records)?(ur[il]|link|token|cursor|offset)?$/;
const HAS_MORE = /^(more|has(more|next(page)?))$/;
const HOLDER = /^((response)?meta(data)?|links|paging|pagination|pages?|(page|result)?info|cursor|view)$/;

const plain = (name: string) => name.toLowerCase().replace(/^hydra:|[_.-]/g, "");

/**
 * Goes by the Link header, and by the usual fields at the top of the body or in its part about paging. `read` is the
 * number of items on this page and those before, if that is known.
 */
export function nextPageOf(
  url: string,
  link: string | null | undefined,
  json: unknown,
  read?: number,
): NextPage | undefined {
  const linked = /<([^<>]*)>[^,<]*\brel="?next\b/.exec(link ?? "")?.[1];
  if (linked && json) return { how: 'its Link header has rel="next"', url: URL.parse(linked, url)?.href };
  const items = isRecord(json) && listsIn(json)[0];
  if (!items) return undefined;
  const fields = fieldsOf(json);
  const find = (pattern: RegExp) => fields.find(({ key, value }) => pattern.test(key) && value);
  const number = (pattern: RegExp) => fields.find(({ key, value }) => pattern.test(key) && Number.isInteger(value));
  // Some APIs give a cursor even on the last page, beside a flag that says so.
  if (fields.some(({ key, value }) => (NEXT.test(key) || HAS_MORE.test(key)) && value === false)) return undefined;

  const next = find(NEXT);
  if (next && next.value !== true) return { how: `its field ${next.path} is set`, url: addressOf(next, url) };
  // Pages are counted from 0 or from 1. If nothing says which, page 1 comes next, and may be this one again.
  const asked = URL.parse(url)?.searchParams.get("page");
  const page = number(/^((current)?page(number)?|number)$/)?.value as number ?? Number(asked);
  const offset = number(/^(offset|skip|startat)$/);
  const end = offset && offset.value as number + items.length;
  const following = offset ? withParameter(url, offset.name, end) : withParameter(url, "page", page + 1);
  const flag = next ?? find(HAS_MORE);
  const cursor = find(/^(cursor|offset)$/);
  // A cursor may also repeat the one that was asked for.
  const isNew = typeof cursor?.value === "string" && cursor.value !== URL.parse(url)?.searchParams.get(cursor.name);
  if (isNew && items.length) {
    return { how: `its field ${cursor.path} is set`, url: withParameter(url, cursor.name, cursor.value) };
  }
  if (flag) return { how: `its field ${flag.path} is set`, url: following };
  const pages = number(/^(totalpages|pages|pagecount|lastpage)$/)?.value as number;
  if (pages && number(/^((current)?page(number)?|totalpages)$/)) {
    const nth = Math.max(page, 1);
    return nth < pages ? { how: `it is page ${nth} of ${pages}`, url: following } : undefined;
  }
  // A field named `total` may be a sum of money, so it counts only beside a position or a page's size, or in a holder.
  const size = number(/^(perpage|pagesize|limit)$/)?.value as number;
  const total = number(
    offset || size || number(/^(current)?page(number)?$/) || number(/^total$/)?.path.includes(".")
      ? /^total(count|items|results)?$/
      : /^total(count|items|results)$/,
  )
    ?.value as number;
  const seen = end ?? read ?? Math.max(page, 1) * (size ?? (asked ? NaN : items.length));
  return items.length && seen < total ? { how: `it ends at item ${seen} of ${total}`, url: following } : undefined;
}

/** The longest comes first. */
export function listsIn(json: object): unknown[][] {
  return Object.values(json).filter(Array.isArray).sort((a, b) => b.length - a.length);
}

function fieldsOf(json: Record<string, unknown>, holder = ""): Field[] {
  return Object.entries(json).flatMap(([name, value]) => {
    const key = plain(name);
    if (isRecord(value) && HOLDER.test(key)) return fieldsOf(value, `${holder}${name}.`);
    if (key === "links" && Array.isArray(value)) {
      return fieldsOf({ next: value.find((link) => link?.rel === "next") }, `${holder}${name}.`);
    }
    const isCount = typeof value === "string" && /^\d{1,9}$/.test(value) && !/^next|cursor/.test(key);
    return { path: holder + name, name, key, value: isCount ? Number(value) : value };
  });
}

/** The value of `next_cursor` goes into the parameter `cursor`, and that of `nextPageToken` into `pageToken`. */
function addressOf({ name, value: given }: Field, url: string): string | undefined {
  const value = isRecord(given) ? given.href ?? given.link ?? given : given;
  if (typeof value === "string" && /^(https?:|[/?])/.test(value)) return URL.parse(value, url)?.href;
  if (typeof value === "object") return undefined;
  const parameter = name.replace(/^next[_-]?(.?)/i, (_, first) => first.toLowerCase());
  return withParameter(url, parameter || (typeof value === "number" ? "page" : "cursor"), value);
}

function withParameter(url: string, name: string, value: unknown): string | undefined {
  const changed = URL.parse(url);
  changed?.searchParams.set(name, String(value));
  return changed?.href;
}
