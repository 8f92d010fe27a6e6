/** The little that must be known of a query before SQLite parses it. */
import { LambkinError } from "../../../memory/errors.ts";

/** Strings, quoted names and comments. */
const QUOTED = /'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|--.*|\/\*[^]*?(?:\*\/|$)/g;
const DIVISION = "/**/*1.0/";

function withoutQuoted(query: string): string {
  return query.replace(QUOTED, " ");
}

export function checkQuery(query: string): string {
  if (/^\s*(?:select|with|values)\b[^;]*(?:;[\s;]*)?$/i.test(withoutQuoted(query))) return query;
  throw new LambkinError("bad_query", "sql takes one SELECT, and changes nothing. Save its rows with fs.write.");
}

/** Tells which columns a query may use. Loading only those saves most of the time and memory. */
export function columnFilter(query: string): (name: string) => boolean {
  if (
    /(?:\b(?:select|distinct|all)|,|\D\.|\w\d+\.)\s*\*|\bnatural\b|\bpragma_|\bin\s+[^\s(]/i.test(
      query.replace(QUOTED, asName),
    )
  ) {
    return () => true;
  }
  const plain = (text: string) => text.replace(/["'`]/g, "").toLowerCase();
  const text = plain(query);
  return (name) => text.includes(plain(name));
}

function asName(quoted: string): string {
  return /^[-/]/.test(quoted) ? " " : " q";
}

/** SQLite takes 7 / 2 for 3. A share or a mean would be wrong without a sign, and only in files of whole numbers. */
export function withTrueDivision(query: string): string {
  return query.replace(new RegExp(`${QUOTED.source}|/`, "g"), (token) => token === "/" ? DIVISION : token);
}

/** A result's column without an alias is named by its expression. */
export function asWritten(name: string): string {
  return name.replaceAll(DIVISION, "/");
}
