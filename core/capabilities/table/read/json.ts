import { messageOf } from "../../../../memory/errors.ts";
import { isRecord, type Json } from "../../../../memory/json.ts";
import { oneLine } from "../../../../memory/text.ts";
import { quote } from "../../arguments.ts";
import { type Cell, extensionOf, flatten, type Grid, inBlocks, unreadable } from "../grid.ts";
import type { Report } from "../report.ts";

/** Comment lines and the fences of pasted Markdown. No line of JSON starts like them. */
const ASIDES = /(?<=^|[\r\n])[ \t]*(?:\/\/|#|```)[^\r\n]*/g;

export function isJson(start: string, name: string): boolean {
  const first = start.replace(ASIDES, "").trimStart();
  if (/^(?:nd)?jsonl?$/.test(extensionOf(name))) return /^[[{]/.test(first);
  return /^(?:\{\s*["}]|\[\s*(?:[[{"\]]|-?[\d.]+\s*,))/.test(first);
}

/** JSON or JSON Lines. Objects bring their own column names; arrays are a grid like any other. */
export function readJson(text: string, report: Report): Grid {
  const { items, lines } = parseItems(text.replace(ASIDES, ""), report);
  const blocksOf = (rows: Cell[][]) => inBlocks(rows.map((cells, i) => ({ cells, line: lines?.[i] ?? i + 1 })));
  report.layout.format = "json";
  if (items.length > 0 && items.every(Array.isArray)) return { blocks: blocksOf(items), typed: true };

  const { names, rows } = flatten(items.map((item) => isRecord(item) ? item : { value: item }));
  // The keys of a lone object may be people or accounts.
  report.layout.namesCertain = items.length > 1 || /^\s*\[/.test(text);
  return { names, blocks: blocksOf(rows as Cell[][]), typed: true };
}

function parseItems(text: string, report: Report): { items: Json[]; lines?: number[] } {
  let whole: Json;
  try {
    whole = parseExactly(text);
  } catch (error) {
    report.guesses.add("JSON Lines");
    return parseLines(text, error);
  }
  report.guesses.add("JSON");
  return { items: Array.isArray(whole) ? whole : unwrap(whole, report) };
}

/** If even the first line is no JSON, the file was meant as one value, and `wholeError` says what is wrong with it. */
function parseLines(text: string, wholeError: unknown): { items: Json[]; lines: number[] } {
  const items: Json[] = [];
  const lines: number[] = [];
  text.split(/\r\n?|\n/).forEach((line, i) => {
    if (line.trim() === "") return;
    try {
      items.push(parseExactly(line.trim().replace(/,$/, "")));
      lines.push(i + 1);
    } catch (lineError) {
      const [what, error] = items.length > 0 ? [`Line ${i + 1}`, lineError] : ["The file", wholeError];
      unreadable(`${what} is not valid JSON`, "correct it, or export it again", oneLine(messageOf(error), 200));
    }
  });
  return { items, lines };
}

/** APIs wrap their rows, as in `{ "count": 2, "results": [...] }`. */
function unwrap(whole: Json, report: Report): Json[] {
  if (!isRecord(whole)) return [whole];
  const lists = Object.keys(whole).filter((key) => Array.isArray(whole[key]) && whole[key].some(isRecord));
  if (lists.length > 1) {
    unreadable(
      `The JSON holds several lists (${lists.map(quote).join(", ")})`,
      "use JSON.parse on fs.read and pick one",
    );
  }
  if (lists.length === 0) return [whole];
  report.guesses.add(`rows under ${quote(lists[0])}`);
  return whole[lists[0]] as Json[];
}

/** Python's NaN becomes null, and whole numbers that a double cannot hold become text, so long ids keep their digits. */
function parseExactly(text: string): Json {
  if (!/[:,[]\s*-?(?:\d{16}|NaN|Infinity)/.test(text)) return JSON.parse(text);
  return JSON.parse(text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"?|-?(?:NaN|Infinity|\d[\d.eE+-]*)/g, (token) => {
    if (/^-?[NI]/.test(token)) return "null";
    return /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token;
  }));
}
