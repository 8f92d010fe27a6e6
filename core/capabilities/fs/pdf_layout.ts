/**
 * Sets a PDF's characters on a grid of text, so that an amount stays under its heading. Cells that share an edge on the
 * page share it in the text, on every page, and at least two spaces part one cell from the next.
 */

/** Lengths are in points. The baseline grows down the page. */
export interface Glyph {
  text: string;
  /** The content has a space before it. */
  spaced: boolean;
  /** The way that its line runs, in degrees. */
  direction: number;
  left: number;
  right: number;
  baseline: number;
  size: number;
}

/** Words with no more than a space between them: a cell of a table, or a line of a paragraph. */
type Phrase = Glyph;

export interface Line {
  phrases: Phrase[];
  /** There is clear room above it. */
  parted: boolean;
}

/** Gaps and offsets, as shares of the font's size. */
const WORD_GAP = 0.15;
const CELL_GAP = 0.7;
const SAME_LINE = 0.45;
const PARAGRAPH_GAP = 1.9;
const CELL_SPACES = 2;
/** A longer phrase that ends where others do is a line of justified prose, and not a cell. */
const PROSE_CHARS = 40;
/** Edges this near, in points, are the same. */
const EDGE_TOLERANCE = 1;
/** Text that is placed far off the page is not padded beyond this column. */
const MAX_COLUMN = 1000;

/** The lines of one page. Text that runs another way, such as a watermark, follows the main text. */
export function linesOf(glyphs: Glyph[]): Line[] {
  const byDirection = [...Map.groupBy(glyphs, ({ direction }) => direction).values()];
  return byDirection.sort((a, b) => b.length - a.length).flatMap((sameWay) => {
    const rows = rowsOf(joinNeighbours(sameWay));
    return rows.map((row, index): Line => {
      const [{ baseline, size }] = row;
      const parted = !index || baseline - rows[index - 1][0].baseline > PARAGRAPH_GAP * size;
      return { phrases: joinNeighbours(row.toSorted((a, b) => a.left - b.left)), parted };
    });
  });
}

/** Joins each piece to the one before if it goes on from there, which in Arabic and Hebrew is to the left. */
function joinNeighbours(pieces: Phrase[]): Phrase[] {
  const phrases: Phrase[] = [];
  let previous: Phrase | undefined;
  for (const piece of pieces) {
    const phrase = phrases.at(-1);
    const gap = phrase ? Math.max(piece.left - phrase.right, phrase.left - piece.right) : Infinity;
    const size = Math.max(piece.size, previous?.size ?? 0);
    const backwards = previous && piece.right < previous.left - WORD_GAP * size ||
      previous && piece.left < previous.left - size / 2;
    const goesOn = phrase && gap < CELL_GAP * size && Math.abs(piece.baseline - phrase.baseline) < SAME_LINE * size &&
      (!backwards || /[\p{sc=Arabic}\p{sc=Hebrew}]/u.test(phrase.text.slice(-20) + piece.text));
    if (goesOn) {
      // A raised digit would otherwise read as a part of the number before it.
      const raised = piece.size < 0.85 * size && phrase.baseline - piece.baseline > 0.2 * size &&
        /\d\d/.test(phrase.text.at(-1) + piece.text[0]);
      // Letters that are spread apart have small gaps, and cells that overlap have less than none.
      const apart = piece.spaced || gap > WORD_GAP * size || piece.text.length > 2 && gap < -WORD_GAP * size;
      phrase.text += (apart ? " " : raised ? "^" : "") + piece.text;
      phrase.left = Math.min(phrase.left, piece.left);
      phrase.right = Math.max(phrase.right, piece.right);
    } else phrases.push({ ...piece });
    previous = piece;
  }
  return phrases;
}

/** Groups phrases by baseline, from the top. The first of each group is its highest. */
function rowsOf(phrases: Phrase[]): Phrase[][] {
  const rows: Phrase[][] = [];
  for (const phrase of phrases.sort((a, b) => a.baseline - b.baseline)) {
    const first = rows.at(-1)?.[0];
    if (first && phrase.baseline - first.baseline < SAME_LINE * Math.min(first.size, phrase.size)) {
      rows.at(-1)!.push(phrase);
    } else rows.push([phrase]);
  }
  return rows;
}

export function layOut(pages: Line[][]): string {
  const lines = pages.flat();
  const phrases = lines.flatMap((line) => line.phrases);
  const flushRight = flushRightOf(phrases);
  const pitch = pitchOf(lines, flushRight);
  const margins = new Map<number, number>();
  for (const { direction, left } of phrases) margins.set(direction, Math.min(left, margins.get(direction) ?? left));

  function write({ phrases }: Line): string {
    let text = "";
    for (const phrase of phrases) {
      const columnAt = (x: number) => Math.round((x - margins.get(phrase.direction)!) / pitch);
      const start = flushRight.has(phrase) ? columnAt(phrase.right) - phrase.text.length : columnAt(phrase.left);
      text = text.padEnd(Math.max(Math.min(start, MAX_COLUMN), text && text.length + CELL_SPACES || 0)) + phrase.text;
    }
    return text;
  }
  const writePage = (page: Line[]) => page.map((line, i) => `${i && line.parted ? "\n" : ""}${write(line)}\n`).join("");
  return pages.map(writePage).join("\f\n").toWellFormed();
}

/** The phrases that more others line up with on the right than on the left. */
function flushRightOf(phrases: Phrase[]): Set<Phrase> {
  const [sharingLeft, sharingRight] = (["left", "right"] as const).map((side) => {
    const slot = (phrase: Phrase) => Math.round(phrase[side] / EDGE_TOLERANCE * 2);
    const groups = Map.groupBy(phrases, slot);
    return (phrase: Phrase) =>
      [-1, 0, 1].reduce((sum, step) => sum + (groups.get(slot(phrase) + step)?.length ?? 0), 0);
  });
  return new Set(phrases.filter((phrase) => {
    if (phrase.text.length > PROSE_CHARS) return false;
    const lead = sharingRight(phrase) - sharingLeft(phrase);
    return lead ? lead > 0 : /^\P{L}*\d[.,]\d\d\P{L}?$/u.test(phrase.text);
  }));
}

/** The width of a column of text, in points: the usual letter's, or less where cells would otherwise push each other. */
function pitchOf(lines: Line[], flushRight: Set<Phrase>): number {
  const widths = lines.flatMap(({ phrases }) => phrases.map(({ left, right, text }) => (right - left) / text.length));
  const usual = Math.max(0.5, widths.sort((a, b) => a - b)[widths.length >> 1] ?? 1);
  const anchor = (phrase: Phrase) => flushRight.has(phrase) ? phrase.right : phrase.left;
  let pitch = usual;
  for (const { phrases } of lines) {
    for (let i = 1; i < phrases.length; i++) {
      const [before, after] = [phrases[i - 1], phrases[i]];
      const between = (flushRight.has(before) ? 0 : before.text.length) +
        (flushRight.has(after) ? after.text.length : 0);
      pitch = Math.min(pitch, (anchor(after) - anchor(before)) / (between + CELL_SPACES));
    }
  }
  return Math.max(pitch, usual / 2);
}
