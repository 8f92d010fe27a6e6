/** Text for a terminal. Whatever came from a file, a server, a model or a transcript passes through `safe` first. */
import { widthOf } from "../../core/capabilities/chart/width.ts";

const CONTROL_PICTURES = 0x2400;

/** Shows control characters as symbols (␛), so that none acts. Line ends and tabs stay. */
export function safe(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, (found) => {
    const code = found.charCodeAt(0);
    return code < 32 ? String.fromCharCode(CONTROL_PICTURES + code) : "\ufffd";
  });
}

/** JSON.stringify leaves the upper control characters as they are. */
export function safeJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(
    /[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g,
    (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** No text is folded to fewer cells than this. */
export const NARROWEST = 8;
/** What a `listing` needs of each row for its indent, its gap and the last column. */
export const LISTING_MARGIN = 5;

export const CSI = "\x1b[";
const STYLE = new RegExp(`(${RegExp.escape(CSI)}\\d+m)`);
const style = (on: number, off: number) => (text: string) => text && `${CSI}${on}m${text}${CSI}${off}m`;

export const bold = style(1, 22);
export const dim = style(2, 22);
export const italic = style(3, 23);
export const red = style(31, 39);
export const green = style(32, 39);
export const yellow = style(33, 39);
export const cyan = style(36, 39);

export function unstyled(text: string): string {
  return text.split(STYLE).filter((_, index) => index % 2 === 0).join("");
}

let segmenter: Intl.Segmenter | undefined;

/** What a reader takes for single characters, such as a letter with its accent, or a flag. */
export function graphemes(text: string): string[] {
  if (/^[ -\u02ff\u2010-\u2bff\n\t]*$/.test(text)) return [...text];
  return Array.from((segmenter ??= new Intl.Segmenter()).segment(text), ({ segment }) => segment);
}

function cellsOf(grapheme: string): number {
  return grapheme.length > 1 && grapheme.includes("\ufe0f") ? 2 : Math.min(2, widthOf(grapheme));
}

/** The width of one line of styled text. */
export function cells(text: string): number {
  return graphemes(unstyled(text)).reduce((sum, grapheme) => sum + cellsOf(grapheme), 0);
}

/** Breaks styled text into rows of at most `columns` cells: anywhere, or between `words` where it can. */
export function wrap(text: string, columns: number, { words = false } = {}): string[] {
  return text.replaceAll("\t", "    ").split("\n").flatMap((line) => {
    const rows: string[] = [];
    let row = "";
    let used = 0;
    for (const [index, part] of line.split(STYLE).entries()) {
      const isStyle = index % 2 === 1;
      if (isStyle) row += part;
      for (const grapheme of isStyle ? [] : graphemes(part)) {
        const width = cellsOf(grapheme);
        if (used && used + width > columns) {
          const gap = words && width < 2 && grapheme !== " " ? row.lastIndexOf(" ") : -1;
          rows.push(gap > 0 ? row.slice(0, gap) : row);
          row = gap > 0 ? row.slice(gap + 1) : "";
          used = cells(row);
          if (words && grapheme === " ") continue;
        }
        row += grapheme;
        used += width;
      }
    }
    return [...rows, row];
  });
}

/** Puts `first` before the first line and as much space before the others. */
export function hang(first: string, lines: string[]): string {
  return first + lines.join("\n" + " ".repeat(cells(first)));
}

/** Names with their meanings beside them, or below them where there is no room. */
export function listing(rows: [name: string, meaning: string][], columns: number): string {
  const width = Math.max(0, ...rows.map(([name]) => cells(name)).filter((width) => width <= columns * 0.4));
  const room = Math.max(NARROWEST, columns - width - LISTING_MARGIN);
  const margin = `  ${" ".repeat(width)}  `;
  return rows.map(([name, meaning]) => {
    const lines = wrap(meaning, room, { words: true });
    if (cells(name) > width) return `  ${name}\n${hang(margin, lines)}`;
    return hang(`  ${name}${" ".repeat(width - cells(name))}  `, lines);
  }).join("\n");
}

export function size(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  const scaled = bytes / 1000 ** power;
  return `${scaled.toFixed(power && scaled < 10 ? 1 : 0)} ${["B", "kB", "MB", "GB"][power]}`;
}

/** As 2027-01-31 14:30:00, which is how Swedish writes it. */
export function localTime(time: string | Date): string {
  return new Date(time).toLocaleString("sv");
}
