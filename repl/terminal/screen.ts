import { LambkinError, messageOf } from "../../memory/errors.ts";
import { cells, CSI, unstyled, wrap } from "./text.ts";

const CLEAR = `${CSI}H${CSI}2J`;
const ERASE_DOWN = `${CSI}J`;
const ERASE_LINE = `${CSI}K`;
const PLAIN = `${CSI}0m`;
const SHOW_CURSOR = `${CSI}?25h`;
const HIDE_CURSOR = `${CSI}?25l`;
const up = (rows: number) => rows ? `${CSI}${rows}A` : "";
const toColumn = (column: number) => `${CSI}${column + 1}G`;

interface Sink {
  writeSync(bytes: Uint8Array): number;
  isTerminal(): boolean;
}

/** Rows that are redrawn in place. The cursor shows only where one is given. */
export interface Patch {
  rows: string[];
  cursor?: { row: number; column: number };
  /** Hides the progress above it. */
  alone?: boolean;
}

/** An output stream. On a terminal, a live region stays below what has been printed: first progress, then input. */
export class Screen {
  readonly isTerminal: boolean;
  /** Whether the cursor can be moved. */
  readonly isLive: boolean;
  readonly #colours: boolean;
  readonly #painters: { progress?: () => Patch; input?: () => Patch } = {};
  #drawn: Patch | undefined;
  #closed = false;

  constructor(private readonly sink: Sink) {
    this.isTerminal = sink.isTerminal();
    this.isLive = this.isTerminal && Deno.env.get("TERM") !== "dumb";
    this.#colours = this.isLive && !Deno.env.get("NO_COLOR");
    if (this.isLive) addEventListener("unload", () => this.write(this.#erase()));
  }

  get size(): { columns: number; rows: number } {
    try {
      const size = Deno.consoleSize();
      if (this.isTerminal && size.columns > 0) return { columns: Math.max(size.columns, 12), rows: size.rows };
    } catch {
      // No stream is a terminal.
    }
    return { columns: this.isTerminal ? 80 : 120, rows: 24 };
  }

  /** Adds lines, which must be `safe` apart from their styles. */
  print(text: string): void {
    this.write(this.#erase() + this.#tinted(text) + "\n" + this.#draw());
  }

  /** Prints a remark: folded between words for people, and on one line for a log. */
  say(text: string, tint = (row: string) => row): void {
    this.print((this.isTerminal ? wrap(text, this.size.columns - 1, { words: true }) : [text]).map(tint).join("\n"));
  }

  /** Sets what draws one part of the live region, or takes the part away. */
  paint(part: "progress" | "input", painter: (() => Patch) | undefined): void {
    this.#painters[part] = painter;
    this.refresh();
  }

  refresh(): void {
    this.write(this.#erase() + this.#draw());
  }

  clear(): void {
    this.#drawn = undefined;
    if (this.isLive) this.write(CLEAR + this.#draw());
  }

  /** Writes exactly this. A reader that has left, as `head` does, is no failure. */
  write(text: string): void {
    for (let bytes = new TextEncoder().encode(text); bytes.length && !this.#closed;) {
      try {
        bytes = bytes.subarray(this.sink.writeSync(bytes));
      } catch (error) {
        if (error instanceof Deno.errors.WouldBlock) continue;
        this.#closed = true;
        if (error instanceof Deno.errors.BrokenPipe || this.isTerminal || this.sink === Deno.stderr) return;
        throw new LambkinError("output_failed", `Cannot write the output: ${messageOf(error)}.`);
      }
    }
  }

  #tinted(text: string): string {
    return this.#colours ? text : unstyled(text);
  }

  #erase(): string {
    if (!this.#drawn) return "";
    const { rows, cursor = { row: rows.length - 1, column: 0 } } = this.#drawn;
    const { columns } = this.size;
    this.#drawn = undefined;
    // A terminal that has become narrower has folded the rows.
    const above = rows.slice(0, cursor.row).reduce((sum, row) => sum + (Math.ceil(cells(row) / columns) || 1), 0) +
      Math.floor(Math.max(0, cursor.column - 1) / columns);
    // Erasing down from the top left corner would push the screen into the scrollback, so one column is spared first.
    return `\r${up(above)} ${ERASE_DOWN}\r${ERASE_LINE}${SHOW_CURSOR}`;
  }

  #draw(): string {
    if (!this.isLive) return "";
    const { columns, rows: height } = this.size;
    const input = this.#painters.input?.();
    const progress = input?.alone ? undefined : this.#painters.progress?.();
    const above = progress?.rows.flatMap((row) => wrap(row, columns - 1)) ?? [];
    const all = [...above, ...input?.rows ?? []];
    if (!all.length) return "";
    // Rows that scrolled off could not be erased, so only a screenful is drawn, with the cursor in it.
    const focus = input?.cursor ? above.length + input.cursor.row : all.length - 1;
    const room = Math.max(1, height - 1);
    const top = Math.min(focus, Math.max(0, all.length - room));
    const rows = all.slice(top, top + room);
    const cursor = input?.cursor && { row: focus - top, column: input.cursor.column };
    this.#drawn = { rows, cursor };
    const place = cursor ? up(rows.length - 1 - cursor.row) + toColumn(cursor.column) : `\r${HIDE_CURSOR}`;
    return this.#tinted(rows.join("\n") + PLAIN) + place;
  }
}

export const stdout = new Screen(Deno.stdout);
export const stderr = new Screen(Deno.stderr);
