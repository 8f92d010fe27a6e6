import { messageOf } from "../../../memory/errors.ts";
import { isRecord, type Json } from "../../../memory/json.ts";
import { type Body, type Cell, checkSize, extensionOf, type Grid, type Notes, quote, unreadable } from "./grid.ts";

/** Comment lines and the fences of pasted Markdown. No line of JSON starts like them. */
const ASIDES = /(?<=^|[\r\n])[ \t]*(?:\/\/|#|```)[^\r\n]*/g;

export function isJson(start: string, name: string): boolean {
  const first = start.replace(ASIDES, "").trimStart();
  if (/^(?:nd)?jsonl?$/.test(extensionOf(name))) return /^[[{]/.test(first);
  return /^(?:\{\s*["}]|\[\s*(?:[[{"\]]|-?[\d.]+\s*,))/.test(first);
}

/** JSON or JSON Lines. Objects bring their own column names; arrays are a grid like any other. */
export function readJson(text: string, notes: Notes): Body | Grid {
  const { items, lines } = parseItems(text.replace(ASIDES, ""), notes);
  const lineOf = (index: number) => lines?.[index] ?? index + 1;
  if (items.length > 0 && items.every(Array.isArray)) return { rows: items, lineOf, typed: true };

  const records = items.map((item) => isRecord(item) ? item : { value: item });
  const keys = new Set<string>();
  for (const record of records) for (const key in record) keys.add(key);
  const names = [...keys];
  checkSize(records.length, names.length);
  const rows = records.map((record) => names.map((name) => Object.hasOwn(record, name) ? record[name] as Cell : null));
  return { names, rows, lineOf, typed: true };
}

function parseItems(text: string, notes: Notes): { items: Json[]; lines?: number[] } {
  let whole: Json;
  try {
    whole = parseExactly(text);
  } catch (error) {
    const items: Json[] = [], lines: number[] = [];
    text.split(/\r\n?|\n/).forEach((line, i) => {
      if (line.trim() === "") return;
      try {
        items.push(parseExactly(line.trim().replace(/,$/, "")));
        lines.push(i + 1);
      } catch (lineError) {
        const [what, cause] = items.length > 0 ? [`Line ${i + 1}`, lineError] : ["The file", error];
        unreadable(
          `${what} is not valid JSON (${
            messageOf(cause).replace(/\s+/g, " ")
          }); mend it, or parse the text from fs.read.`,
        );
      }
    });
    notes.guesses.add("JSON Lines");
    return { items, lines };
  }
  notes.guesses.add("JSON");
  return { items: Array.isArray(whole) ? whole : unwrap(whole, notes) };
}

/** APIs wrap their rows, as in `{ "count": 2, "results": [...] }`. */
function unwrap(whole: Json, notes: Notes): Json[] {
  if (!isRecord(whole)) return [whole];
  const lists = Object.keys(whole).filter((key) => Array.isArray(whole[key]) && whole[key].some(isRecord));
  if (lists.length > 1) {
    unreadable(
      `The JSON holds several lists (${lists.map(quote).join(", ")}); use JSON.parse on fs.read and pick one.`,
    );
  }
  if (lists.length === 0) return [whole];
  notes.guesses.add(`rows under ${quote(lists[0])}`);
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
