/** Finds where a query compares a column with a text, as in `lower(t."Kind") = 'dog'`. */
import type { Conversion } from "./values.ts";

export interface QueryFilter {
  column: string;
  wanted: string;
  conversions: Conversion[];
}

const FILTER =
  /(?<=\b(?:where|and|or|when)\s+)((?:(?:lower|upper|trim)\()*)(?:\w+\.)?(?:"([^"]+)"|(\w+))\)*\s*(?:==?|!=|<>)\s*'((?:[^']|'')*)'/gi;
const CONVERSIONS: Record<string, Conversion> = {
  lower: (text) => text.replace(/[A-Z]/g, (letter) => letter.toLowerCase()),
  upper: (text) => text.replace(/[a-z]/g, (letter) => letter.toUpperCase()),
  trim: (text) => text.replace(/^ +| +$/g, ""),
};

/** In a query with a subquery or a collation, a name or a comparison may mean something else, so none is given. */
export function filtersIn(query: string): QueryFilter[] {
  if (/\bselect\b[^]*\bselect\b|\bcollate\b/i.test(query)) return [];
  return Array.from(query.matchAll(FILTER), ([, calls, quoted, bare, text]) => ({
    column: quoted ?? bare,
    wanted: text.replaceAll("''", "'"),
    conversions: calls.toLowerCase().split("(").slice(0, -1).map((name) => CONVERSIONS[name]),
  }));
}
