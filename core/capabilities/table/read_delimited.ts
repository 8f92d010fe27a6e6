import Papa from "papaparse";
import { type Cell, type Grid, type Notes, unreadable } from "./grid.ts";
import { readNumber } from "./numbers.ts";

/** In order of preference: commas turn up inside fields more often than the others do. */
const SEPARATORS = new Map([["\t", "tabs"], [";", "semicolons"], ["|", "pipes"], [",", "commas"]]);
const SAMPLE_CHARS = 32_768;

export function readDelimited(source: string, given: string | undefined, notes: Notes): Grid {
  let text = source.includes("\r") ? source.replace(/\r\r\n|\r\n?/g, "\n") : source;
  // Fixed-width exports pad their fields with zero bytes.
  text = text.replaceAll("\0", "");
  const declared = /^"?sep=(.)"?[,;\t ]*(?=\n)/i.exec(text);
  if (declared) text = text.slice(declared[0].length);
  const found = given ?? declared?.[1] ?? sniffSeparator(text.slice(0, SAMPLE_CHARS));
  notes.guesses.add(found ? SEPARATORS.get(found) ?? `separator ${JSON.stringify(found)}` : "one column");

  // A single column is split on a character that text does not hold, so that its quotes are still read.
  const separator = found ?? "\x1f";
  const rows: Cell[][] = split(text, separator, notes);
  /** The extra lines of each row that has line breaks in its fields. */
  const tall = new Map<number, number>();
  for (let r = 0; r < rows.length; r++) {
    const row = rows[r];
    for (let i = 0; i < row.length; i++) {
      const field = row[i] as string;
      if (field.includes("\n")) tall.set(r, (tall.get(r) ?? 0) + lineBreaks(field));
      row[i] = clean(field);
    }
  }
  const lineOf = (index: number) => [...tall].reduce((line, [r, extra]) => r < index ? line + extra : line, index + 1);
  return { rows, lineOf, separator };
}

/** Undoes the two ways of keeping text from a spreadsheet's parser: `="007"` and `'=1+1`. */
function clean(field: string): string | null {
  const text = field.trim();
  if (text[0] === "'") return /^['\s]+[=+\-@]/.test(text) ? text.slice(1).trim() : text;
  if (text[0] === "=") return /^="[^"]*"$/.test(text) ? text.slice(2, -1) || null : text;
  return text === "" || text === "\x1a" ? null : text;
}

function parse(text: string, delimiter: string, fastMode?: boolean): Papa.ParseResult<string[]> {
  // The parser takes a quote for text unless it comes right after the separator.
  const tighten = (match: string, at: number) =>
    match[0] === " " && text[at + match.length] === '"' && text.endsWith(delimiter, at) ? "" : match;
  const tight = text.includes(delimiter + ' "') ? text.replace(/"[^"]*"| +/g, tighten) : text;
  return Papa.parse<string[]>(tight, { delimiter, newline: "\n", fastMode });
}

function split(text: string, separator: string, notes: Notes): string[][] {
  const { data, errors } = parse(text, separator);
  const width = commonest(data.slice(0, 200).map((row) => row.length));
  const swallows = (row: string[]) => row.length !== width || row.some((field) => field.includes("\n"));
  const error = errors.find(({ code, row = 0 }) => code === "MissingQuotes" || swallows(data[row]));
  if (!error) return data;

  const line = data.slice(0, error.row).reduce((sum, row) => sum + 1 + lineBreaks(row.join("")), 1);
  // If every line has the same number of fields without regard to quotes, the stray quote was only text.
  const literal = parse(text, separator, true).data, expected = literal[line - 1].length;
  const even = literal.slice(Math.max(0, line - 2)).every((row) => row.length === expected || row.join("") === "");
  if (!even || literal.some((row) => row.length > expected)) {
    unreadable(`Line ${line} has a quote (") that is not closed; close or double it, or parse the text from fs.read.`);
  }
  notes.warnings.push(`Line ${line} has a quote (") that is not closed; it was read as part of the text.`);
  return literal.map((row) =>
    row.map((field) => /^".*"$/.test(field) ? field.slice(1, -1).replaceAll('""', '"') : field)
  );
}

/** The separator that splits the most lines the most evenly; undefined for a single column. */
function sniffSeparator(sample: string): string | undefined {
  const lines = sample.split("\n").filter((line) => line.trim() !== "");
  const isList = (test: (line: string) => boolean) =>
    lines.length > 1 && !/[,;\t|]/.test(lines[0]) && lines.slice(1).every(test);
  const isNumber = (line: string) => readNumber(line.trim()) !== undefined;
  const isName = (line: string) => /^[^,;\t|\d]*(?:, [^,;\t|\d]*)?$/.test(line);
  if (isList(isNumber) || isList(isName)) return;

  let best: string | undefined, bestScore = 0;
  for (const separator of SEPARATORS.keys()) {
    // Decimal commas are no evidence for commas, on a line that has another separator.
    const text = lines.map((line) =>
      separator === "," && /[;\t|]/.test(line) ? line.replace(/(?<=[;\t|][^,]{0,20}\d),(?=\d)/g, "") : line
    );
    const rows = parse(text.join("\n"), separator).data;
    const widths = rows.map((row) => row.length).filter((width) => width > 1);
    const usual = commonest(widths), even = widths.filter((width) => width === usual).length;
    const incidental = rows[0]?.length === 1 && (even < 2 || even < rows.length / 4) && rows.at(-1)!.length < 3;
    if (incidental) continue;
    const score = widths.length + even;
    if (score > bestScore) [best, bestScore] = [separator, score];
  }
  return best;
}

function commonest(values: number[]): number | undefined {
  return [...Map.groupBy(values, (value) => value)].sort((a, b) => b[1].length - a[1].length)[0]?.[0];
}

function lineBreaks(text: string): number {
  return text.split("\n").length - 1;
}
