/** CSV and its relatives. */
import Papa from "papaparse";
import { MB } from "../../../limits.ts";
import { type Cell, type Grid, type Row, unreadable } from "../grid.ts";
import { readNumber } from "../numbers.ts";
import type { Report } from "../report.ts";

interface Dialect {
  delimiter: string;
  quoteChar: string;
}

/** V8 moves a literal's objects straight to old space once some have lived long. It does not with a class's. */
class TextRow implements Row {
  constructor(readonly cells: Cell[], readonly line: number, readonly afterGap: boolean) {}
}

/** In order of preference: commas turn up inside fields more often than the others do. */
const SEPARATORS = new Map([["\t", "tabs"], [";", "semicolons"], ["|", "pipes"], [",", "commas"]]);
const SAMPLE_CHARS = 32_768;
/** Small blocks die young, which makes collecting them nearly free. */
const BLOCK_CHARS = 131_072;
/** A quote that stays open for longer than this is never going to be closed. */
const MAX_FIELD_CHARS = 32 * MB;

/** `start` is the whole file, unless that is given in `pieces`. */
export function readDelimited(
  start: string,
  pieces: AsyncIterable<string> | undefined,
  given: string | undefined,
  report: Report,
): Grid {
  const declared = /^"?sep=(.)"?[,;\t ]*(?=[\r\n])/i.exec(start);
  const sample = normalize(start.slice(declared?.[0].length ?? 0, SAMPLE_CHARS));
  const lines = sample.split("\n").filter((line) => /[^\s"]/.test(line));
  const singleQuoted = lines.filter((line) =>
    /(?:^|[,;\t|] ?)'[^'"]*'(?:[,;\t|]|$)/.test(line.replace(/"[^"]*"/g, ""))
  );
  const quoteChar = singleQuoted.length > lines.length / 2 && !/(?:^|[,;\t|])"/m.test(sample) ? "'" : '"';
  const found = given ?? declared?.[1] ?? sniffSeparator(lines, quoteChar);
  report.guesses.add(found ? SEPARATORS.get(found) ?? `separator ${JSON.stringify(found)}` : "one column");
  if (quoteChar === "'") report.guesses.add("single quotes");
  report.layout.separator = found;

  // A single column is split on a character that text does not hold, so that its quotes are still read.
  const delimiter = found ?? "\x1f";
  const blocks = parseBlocks(slices(pieces ?? [start], declared?.[0].length ?? 0), { delimiter, quoteChar }, report);
  return { blocks, separator: delimiter };
}

/** Fixed-width exports pad their fields with zero bytes. */
function normalize(text: string): string {
  return (text.includes("\r") ? text.replace(/\r\r\n|\r\n?/g, "\n") : text).replaceAll("\0", "");
}

/** Cuts text into blocks of whole lines, and ends with an empty one. */
async function* slices(pieces: AsyncIterable<string> | string[], skip: number): AsyncGenerator<string> {
  const lineEnd = /\r*\n|\r/g;
  let at = skip;
  for await (const piece of pieces) {
    while (at < piece.length) {
      lineEnd.lastIndex = at + BLOCK_CHARS;
      const end = lineEnd.test(piece) ? lineEnd.lastIndex : piece.length;
      const slice = normalize(piece.slice(at, end));
      if (slice) yield slice;
      at = end;
    }
    at = 0;
  }
  yield "";
}

async function* parseBlocks(texts: AsyncIterable<string>, dialect: Dialect, report: Report): AsyncGenerator<Row[]> {
  let line = 1;
  let afterGap = false;
  /** The text of a row whose quoted field goes on in the next block. */
  let open = "";
  let retryAt = 0;
  for await (const slice of texts) {
    const text = open += slice;
    const mayGoOn = slice !== "" && text.length < MAX_FIELD_CHARS;
    if (text === "" || mayGoOn && text.length < retryAt) continue;
    const { data, rest } = split(text, dialect, mayGoOn, line, report);
    open = rest;
    retryAt = rest.length * 2;
    if (rest === "" && text.endsWith("\n")) data.pop();

    const rows: Row[] = [];
    const mayBeTall = text.includes(dialect.quoteChar);
    for (const fields of data) {
      const cells: Cell[] = fields;
      const first = line++;
      let isEmpty = true;
      for (let i = 0; i < fields.length; i++) {
        if (mayBeTall && fields[i].includes("\n")) line += lineBreaks(fields[i]);
        cells[i] = clean(fields[i]);
        if (cells[i] !== null) isEmpty = false;
      }
      if (!isEmpty) rows.push(new TextRow(cells, first, afterGap));
      afterGap = isEmpty;
    }
    yield rows;
  }
}

/** Undoes the two ways of keeping text from a spreadsheet's parser: `="007"` and `'=1+1`. */
function clean(field: string): string | null {
  const text = field.trim();
  if (text === "") return null;
  if (text[0] === "'") return /^['\s]+[=+\-@]/.test(text) ? text.slice(1).trim() : text;
  if (text[0] === "=") return /^="[^"]*"$/.test(text) ? text.slice(2, -1) || null : text;
  return text === "\x1a" ? null : text;
}

function parse(text: string, dialect: Dialect): Papa.ParseResult<string[]> {
  const { delimiter, quoteChar } = dialect;
  // The parser takes a quote for text unless it comes right after the separator.
  const tighten = (match: string, at: number) =>
    match[0] === " " && text[at + match.length] === quoteChar && text.endsWith(delimiter, at) ? "" : match;
  const isLoose = text.includes(quoteChar) && text.includes(`${delimiter} ${quoteChar}`);
  const tight = isLoose ? text.replace(quoteChar === '"' ? /"[^"]*"| +/g : /'[^']*'| +/g, tighten) : text;
  return Papa.parse<string[]>(tight, { ...dialect, newline: "\n" });
}

/** Splits without regard to quotes. It is four times as fast as the parser, and as `String.split`. */
function splitLiterally(text: string, { delimiter }: Dialect): string[][] {
  const rows = [];
  const fields: string[] = [];
  let next = text.indexOf(delimiter);
  for (let at = 0; at <= text.length;) {
    const lineEnd = text.indexOf("\n", at);
    const end = lineEnd < 0 ? text.length : lineEnd;
    let width = 0;
    for (; next >= 0 && next < end; next = text.indexOf(delimiter, at)) {
      fields[width++] = text.slice(at, next);
      at = next + delimiter.length;
    }
    fields[width++] = text.slice(at, end);
    rows.push(fields.slice(0, width));
    at = end + 1;
  }
  return rows;
}

/** Parses a block that starts on `firstLine`. If more may follow, a last row with an open quote is left as `rest`. */
function split(
  text: string,
  dialect: Dialect,
  mayGoOn: boolean,
  firstLine: number,
  report: Report,
): { data: string[][]; rest: string } {
  const { quoteChar } = dialect;
  if (!text.includes(quoteChar)) return { data: splitLiterally(text, dialect), rest: "" };
  const misquotes = ({ errors }: Papa.ParseResult<string[]>) =>
    errors.filter(({ code }) => !mayGoOn || code !== "MissingQuotes").length;
  let parsed = parse(text, dialect);
  if (parsed.errors.length > 0 && text.includes("\\" + quoteChar)) {
    // Databases put a backslash before a quote, where CSV doubles it.
    const doubled = text.replace(/\\(["'\\])/g, (_, mark) => mark === quoteChar ? mark + mark : mark);
    const other = parse(doubled, dialect);
    if (misquotes(other) < misquotes(parsed) || other.errors.length === 0) {
      parsed = other;
      report.guesses.add("backslashes before quotes");
    }
  }
  const { data, errors } = parsed;
  if (errors.length === 0) return { data, rest: "" };
  const linesAbove = (row = 0) => data.slice(0, row).reduce((sum, fields) => sum + 1 + lineBreaks(fields.join("")), 0);
  const width = commonest(data.slice(0, 200).map((row) => row.length));
  const swallows = (row: string[]) => row.length !== width || row.some((field) => field.includes("\n"));
  const error = errors.find(({ code, row = 0 }) => code === "MissingQuotes" || swallows(data[row]));
  if (!error) return { data, rest: "" };
  const above = linesAbove(error.row);
  if (mayGoOn && error.row === data.length - 1 && errors.at(-1)!.code === "MissingQuotes") {
    // A short file is judged whole, so its first rows wait too.
    if (firstLine === 1 && text.length < BLOCK_CHARS) return { data: [], rest: text };
    return { data: data.slice(0, -1), rest: text.split("\n").slice(above).join("\n") };
  }

  // If every line has the same number of fields without regard to quotes, the stray quote was only text.
  const literal = splitLiterally(text, dialect);
  const expected = literal[above].length;
  const even = literal.slice(Math.max(0, above - 1)).every((row) => row.length === expected || row.join("") === "");
  const what = `Line ${firstLine + above} has a quote (${quoteChar}) that is not closed`;
  if (!even || literal.some((row) => row.length > expected)) unreadable(what, "close or double it");
  if (!report.details.some(({ kind }) => kind === "quote")) {
    report.warn("quote", { what: `${what}, and it was read as part of the text`, lines: [firstLine + above] });
  }
  const unquote = (field: string) => /^".*"$/.test(field) ? field.slice(1, -1).replaceAll('""', '"') : field;
  return { data: literal.map((row) => row.map(unquote)), rest: "" };
}

/** The separator that splits the most lines the most evenly; undefined for a single column. */
function sniffSeparator(lines: string[], quoteChar: string): string | undefined {
  const isList = (test: (line: string) => boolean) =>
    lines.length > 1 && !/[,;\t|]/.test(lines[0]) && lines.slice(1).every(test);
  const isNumber = (line: string) => readNumber(line.trim()) !== undefined;
  const isName = (line: string) => /^[^,;\t|\d]*(?:, [^,;\t|\d]*)?$/.test(line);
  if (isList(isNumber) || isList(isName)) return;

  let best: string | undefined;
  let bestScore = 0;
  for (const delimiter of SEPARATORS.keys()) {
    // Decimal commas are no evidence for commas, on a line that has another separator.
    const text = lines.map((line) =>
      delimiter === "," && /[;\t|]/.test(line) ? line.replace(/(?<=[;\t|][^,]{0,20}\d),(?=\d)/g, "") : line
    );
    const rows = parse(text.join("\n"), { delimiter, quoteChar }).data;
    const widths = rows.map((row) => row.length).filter((width) => width > 1);
    const usual = commonest(widths) ?? 0;
    const even = widths.filter((width) => width === usual).length;
    // A title and a header may be all that there is, or be followed by a line that says so.
    const isHeaderOnly = rows.length < 8 &&
      rows.slice(-2).some((row) => row.length > 2 && !row.join("\n").includes("\n "));
    const isRare = rows[0]?.length === 1 && (even < 2 || even < rows.length / 4) && rows.at(-1)!.length < 3;
    if (isRare && !isHeaderOnly) continue;
    const score = widths.length + even;
    if (score > bestScore) [best, bestScore] = [delimiter, score];
  }
  return best;
}

function commonest(values: number[]): number | undefined {
  return [...Map.groupBy(values, (value) => value)].sort((a, b) => b[1].length - a[1].length)[0]?.[0];
}

function lineBreaks(text: string): number {
  return text.split("\n").length - 1;
}
