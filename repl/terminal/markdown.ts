import { tableText } from "./table.ts";
import { bold, cyan, dim, hang, italic, NARROWEST, safe, wrap } from "./text.ts";

/** Of a line that has not ended, no more is redrawn. */
const PENDING_CHARS = 8000;
/** Stars that touch a word or a digit on the outside are arithmetic, as in 2*3*4, and stay. */
const INLINE =
  /`([^`]+)`|(?<![\w*])\*\*(?=\S)(.{1,400}?)(?<=\S)\*\*(?![\w*])|(?<![\w*)])\*(?=\p{L})([^*]{1,400})(?<=\S)\*(?![\w*(])|\[([^\][]{1,400})\]\((https?:[^\s)]+)\)/gu;

function inline(text: string): string {
  return text.replace(INLINE, (_, code?: string, strong?: string, stressed?: string, label?: string, url?: string) => {
    if (code) return cyan(code);
    if (strong) return bold(inline(strong));
    if (stressed) return italic(stressed);
    return label === url ? url! : `${label} ${dim(`(${url})`)}`;
  });
}

const cellsOf = (line: string) =>
  line.trim().replace(/^\||\|$/g, "").split(/(?<!\\)\|/).map((cell) => inline(cell.trim().replaceAll("\\|", "|")));

/** Light Markdown for text that is still arriving. A line is final once it ends, and a table once it does. */
export class Markdown {
  #line = "";
  #table: string[] = [];
  #fence: string | undefined;
  #started = false;

  constructor(private readonly columns: () => number) {}

  /** Takes more text, and gives the rows that have become final. */
  push(text: string): string[] {
    const lines = (this.#line + (this.#started ? text : text.replace(/^\s*\n/, ""))).split("\n");
    this.#started ||= Boolean(text.trim());
    this.#line = lines.pop()!;
    return lines.flatMap((line) => this.#finish(safe(line.replace(/\r$/, ""))));
  }

  /** The rows that may still change. */
  pending(): string[] {
    return [...this.#tableRows(this.#table), ...this.#line ? this.#rows(safe(this.#line.slice(-PENDING_CHARS))) : []];
  }

  end(): string[] {
    return [...this.#line.trim() ? this.push("\n") : [], ...this.#tableRows(this.#table.splice(0))];
  }

  #finish(line: string): string[] {
    if (!this.#fence && line.trimStart().startsWith("|")) {
      this.#table.push(line);
      return [];
    }
    const table = this.#tableRows(this.#table.splice(0));
    const fence = /^\s*(`{3,}|~{3,})[^`]*$/.exec(line)?.[1];
    if (!fence || this.#fence && !fence.startsWith(this.#fence)) return [...table, ...this.#rows(line)];
    this.#fence = this.#fence ? undefined : fence;
    return table;
  }

  #rows(line: string): string[] {
    // Code is neither folded nor indented, so that it can be copied.
    if (this.#fence) return [cyan(line)];
    if (/^\s*([-*_])\1{2,}\s*$/.test(line)) return [dim("─".repeat(Math.min(40, this.columns())))];
    const [, lead, text] = /^(#{1,6} +| *(?:[-*+] +|\d+[.)] +|> ?)?)(.*)$/s.exec(line)!;
    const mark = lead[0] === "#" ? "" : lead.replace(/[-*+]/, "•").replace(">", dim("│"));
    const room = Math.max(NARROWEST, this.columns() - lead.length);
    return hang(mark, wrap(lead[0] === "#" ? bold(inline(text)) : inline(text), room, { words: true })).split("\n");
  }

  #tableRows(lines: string[]): string[] {
    if (!/^[\s|:-]+$/.test(lines[1] ?? "")) return lines.flatMap((line) => this.#rows(line));
    const [header, , ...rows] = lines.map(cellsOf);
    const width = Math.max(...rows.map(({ length }) => length));
    while (header.length < width) header.push("");
    return tableText(header, rows, this.columns(), { whole: true }).split("\n");
  }
}
