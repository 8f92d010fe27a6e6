import type { Key } from "./keyboard.ts";
import type { Patch } from "./screen.ts";
import { cells, graphemes, safe, wrap } from "./text.ts";

const WORD_BEFORE = /[\p{L}\p{N}_$]*[^\p{L}\p{N}_$]*$/u;
const WORD_AFTER = /^[^\p{L}\p{N}_$]*[\p{L}\p{N}_$]*/u;
/** A key never looks further than this, so that it costs the same in a long paste. */
const REACH = 200;

/** Text of any number of lines, edited with the usual keys. */
export class Editor {
  /** The text on either side of the cursor. */
  before = "";
  after = "";
  #clipboard = "";
  /** Where in the history the text is from, and what had been typed before that. */
  #recalled: { index: number; draft: string } | undefined;

  constructor(public history: string[] = []) {}

  get text(): string {
    return this.before + this.after;
  }

  /** Empties the editor, and gives what it held. */
  take(): string {
    const { text } = this;
    this.before = this.after = "";
    this.#recalled = undefined;
    return text;
  }

  insert(text: string): void {
    this.before += text;
  }

  press({ name, text = "" }: Key): void {
    const { before, after } = this;
    const near = before.slice(-REACH);
    const next = after.slice(0, REACH);
    const left = graphemes(near).at(-1)?.length ?? 0;
    const right = graphemes(next)[0]?.length ?? 0;
    const wordLeft = WORD_BEFORE.exec(near)![0].length;
    const wordRight = WORD_AFTER.exec(next)![0].length;
    const lineLeft = before.length - before.lastIndexOf("\n") - 1;
    const lineRight = (after + "\n").indexOf("\n");
    const actions: [string[], () => void][] = [
      [["text"], () => this.insert(text)],
      [["alt-enter"], () => this.insert("\n")],
      [["left", "ctrl-b"], () => this.#move(-left)],
      [["right", "ctrl-f"], () => this.#move(right)],
      [["alt-left", "alt-b"], () => this.#move(-wordLeft)],
      [["alt-right", "alt-f"], () => this.#move(wordRight)],
      [["home", "ctrl-a"], () => this.#move(-lineLeft)],
      [["end", "ctrl-e"], () => this.#move(lineRight)],
      [["up", "ctrl-p"], () => before.includes("\n") && !this.#untouched() ? this.#climb(lineLeft) : this.#recall(-1)],
      [["down", "ctrl-n"], () => after.includes("\n") ? this.#descend(lineLeft, lineRight) : this.#recall(1)],
      [["backspace"], () => this.#remove(-left)],
      [["delete", "ctrl-d"], () => this.#remove(right)],
      [["ctrl-w"], () => this.#cutOut(-/\S*\s*$/.exec(near)![0].length)],
      [["alt-backspace"], () => this.#cutOut(-wordLeft)],
      [["alt-d", "alt-delete"], () => this.#cutOut(wordRight)],
      [["ctrl-u"], () => this.#cutOut(-(lineLeft || left))],
      [["ctrl-k"], () => this.#cutOut(lineRight || right)],
      [["ctrl-y"], () => this.insert(this.#clipboard)],
    ];
    actions.find(([names]) => names.includes(name))?.[1]();
  }

  /** The rows near the cursor, behind a prompt and within a screen of this size. */
  draw(prompt: string, { columns, rows: height }: { columns: number; rows: number }): Patch {
    const margin = cells(prompt);
    const room = Math.max(2, columns - margin - 1);
    const reach = columns * height;
    const near = (text: string) => text.split("\n").slice(-height).join("\n");
    const before = safe(near(this.before.slice(-reach)));
    const head = wrap(before, room);
    const rows = wrap(before + safe(this.after.slice(0, reach)), room);
    return {
      rows: rows.map((row, index) => (index ? " ".repeat(margin) : prompt) + row),
      cursor: { row: head.length - 1, column: margin + cells(head.at(-1)!) },
    };
  }

  #move(by: number): void {
    const { text } = this;
    const at = this.before.length + by;
    [this.before, this.after] = [text.slice(0, at), text.slice(at)];
  }

  #remove(by: number): string {
    const { text } = this;
    const [from, to] = [this.before.length, this.before.length + by].sort((a, b) => a - b);
    [this.before, this.after] = [text.slice(0, from), text.slice(to)];
    return text.slice(from, to);
  }

  #cutOut(by: number): void {
    this.#clipboard = this.#remove(by);
  }

  #climb(column: number): void {
    const [above, line] = this.before.split("\n").slice(-2);
    this.#move(-column - 1 - above.length + sameColumn(line, above));
  }

  #descend(column: number, rest: number): void {
    this.#move(rest + 1 + sameColumn(this.before.slice(this.before.length - column), this.after.split("\n")[1]));
  }

  /** Up goes on through the history from an entry of many lines, until the cursor is moved into it. */
  #untouched(): boolean {
    return this.#recalled !== undefined && this.before === this.history[this.#recalled.index];
  }

  /** Goes through the entries that start with what was typed. */
  #recall(step: 1 | -1): void {
    let { index, draft } = this.#recalled ?? { index: this.history.length, draft: this.text };
    const skips = (entry: string) => !entry.startsWith(draft) || entry === this.text;
    index += step;
    while (index in this.history && skips(this.history[index])) index += step;
    if (index < 0 || !this.#recalled && step > 0) return;
    this.take();
    this.before = this.history[index] ?? draft;
    if (index in this.history) this.#recalled = { index, draft };
  }
}

/** The offset in `line` that has as many characters before it as `start` has. */
function sameColumn(start: string, line: string): number {
  return graphemes(line).slice(0, graphemes(start).length).join("").length;
}
