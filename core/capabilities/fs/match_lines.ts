/** The part of `fs.search` that runs the pattern. It imports nothing, so that a worker can run it. */

export interface SearchedFile {
  path: string;
  text: string;
}

export interface Query {
  pattern: RegExp;
  /** How many lines to give before and after a match. */
  context: number;
  limit: number;
}

export interface Match {
  path: string;
  /** From 1. */
  line: number;
  text: string;
  before?: string[];
  after?: string[];
}

const LINE_CHARS = 300;
/** A pattern with one of these can match a line alone, and not the same line among others. */
const LOOKS_AROUND = /\(\?<?!/;

export function matchLines(files: SearchedFile[], { pattern, context, limit }: Query): Match[] {
  const anywhere = LOOKS_AROUND.test(pattern.source) ? undefined : new RegExp(pattern, pattern.flags + "m");
  const matches: Match[] = [];
  for (const { path, text } of files) {
    if (!text || anywhere && !anywhere.test(text)) continue;
    const lines = text.split(/\r\n?|\n/);
    if (!lines.at(-1)) lines.pop();
    const between = (from: number, to: number) => lines.slice(Math.max(from, 0), to).map((line) => excerpt(line, 0));
    for (const [index, line] of lines.entries()) {
      const at = line.search(pattern);
      if (at < 0) continue;
      const match: Match = { path, line: index + 1, text: excerpt(line, at) };
      if (context) {
        match.before = between(index - context, index);
        match.after = between(index + 1, index + 1 + context);
      }
      if (matches.push(match) >= limit) return matches;
    }
  }
  return matches;
}

/** A long line, as in minified code, is cut to the part around a place in it. */
function excerpt(line: string, at: number): string {
  if (line.length <= LINE_CHARS) return line;
  const start = Math.max(0, at - LINE_CHARS / 3);
  const end = start + LINE_CHARS;
  return `${start ? "…" : ""}${line.slice(start, end).toWellFormed()}${end < line.length ? "…" : ""}`;
}
