/** A snapshot as the text that a model reads: long lists folded, and all of it within a budget. */
import { clip, count } from "../../../memory/text.ts";
import type { Line, Snapshot } from "./scan.ts";

/** With its line breaks escaped, this still fits in the printed result of an eval. */
const BUDGET_CHARS = 3500;
const LINE_CHARS = 500;
/** Tried in turn until the page fits: lists longer than the first number show as many items as the second. */
const FOLDS = [[30, 10], [12, 10], [7, 5], [5, 3]];
const UNFOLDED = [Infinity, 0];
/** The end of a page stays too, since that is where "Next" and "Submit" are. */
const TAIL_SHARE = 0.2;
/** The room for a line that says what was left out. */
const MORE_CHARS = 60;
const TITLE_CHARS = 100;
const URL_CHARS = 150;
/** Of the lines that went, only a few are shown. */
const WENT_LINES = 5;
const WENT_CHARS = 400;

interface View {
  /** Only the lines that hold all of these words. */
  find?: string;
  /** From this line on, with nothing folded. */
  from?: number;
  chars?: number;
}

type Numbered = Line & { number: number };
type Shown = Pick<Numbered, "text" | "number">;

const sizeOf = (lines: Shown[]) => lines.reduce((sum, { text }) => sum + text.length + 1, 0);
const more = (what: string, number: number) => ({ text: `… ${what}: page.scan({from: ${number}})`, number });

/** A paragraph may be longer than the budget, so it is taken in pieces. */
function numbered({ lines }: Snapshot): Numbered[] {
  const piece = new RegExp(`.{1,${LINE_CHARS}}(?: |$)|.{1,${LINE_CHARS}}`, "gsu");
  const piecesOf = (text: string) => text.length > LINE_CHARS ? text.match(piece)! : [text];
  return lines.flatMap((line) => piecesOf(line.text).map((text) => ({ ...line, text })))
    .map((line, index) => ({ ...line, number: index + 1 }));
}

function fold(lines: Numbered[], lists: number[], [longest, kept]: number[]): Shown[] {
  let folding: number | undefined;
  return lines.flatMap((line) => {
    const [list, item = 0] = line.within.find(([list, item]) => lists[list] > longest && item >= kept) ?? [];
    const isNew = list !== folding;
    folding = list;
    if (list === undefined) return [line];
    return isNew ? [more(`${lists[list] - item} more like these`, line.number)] : [];
  });
}

function head<T extends Shown>(lines: T[], chars: number): T[] {
  let used = 0;
  for (const [index, { text }] of lines.entries()) {
    used += text.length + 1;
    if (used > chars) return lines.slice(0, index);
  }
  return lines;
}

function fit(lines: Shown[], chars: number, tailShare: number): Shown[] {
  if (sizeOf(lines) <= chars) return lines;
  const tail = head(lines.toReversed(), chars * tailShare).reverse();
  const start = head(lines, chars - sizeOf(tail) - MORE_CHARS);
  const { number } = lines[start.length];
  const end = tail[0]?.number ?? lines.at(-1)!.number + 1;
  return [...start, more(count(end - number, "more line"), number), ...tail];
}

export function outline(snapshot: Snapshot, { find, from, chars = BUDGET_CHARS }: View = {}): string {
  const title = [clip(snapshot.title, TITLE_CHARS), clip(snapshot.url, URL_CHARS)].filter(Boolean).join(" — ");
  const room = chars - title.length - 1;
  const all = numbered(snapshot);
  let lines: Shown[] = all.slice((from ?? 1) - 1);
  if (find) {
    const words = find.toLowerCase().split(/\s+/);
    lines = lines.filter(({ text }) => words.every((word) => text.toLowerCase().includes(word)))
      .map(({ text, number }) => ({ text: `${number}: ${text}`, number }));
  } else if (from === undefined) {
    // A caller who sets the budget wants it used.
    const folds = chars > BUDGET_CHARS ? [UNFOLDED, ...FOLDS] : FOLDS;
    for (const limits of folds) {
      lines = fold(all, snapshot.lists, limits);
      if (sizeOf(lines) <= room) break;
    }
  }
  const shown = fit(lines, room, find || from ? 0 : TAIL_SHARE).map(({ text }) => text);
  return [title, ...shown.length ? shown : [find ? "No line has those words." : "(nothing to see)"]].join("\n");
}

/** The lines that came and went. */
export function changes(before: Snapshot, after: Snapshot): string {
  function only(these: Snapshot, those: Snapshot, sign: string): Numbered[] {
    const left = Map.groupBy(numbered(those), ({ text }) => text);
    return numbered(these).filter(({ text }) => !left.get(text)?.pop())
      .map((line) => ({ ...line, text: `${sign} ${line.text}` }));
  }
  const came = only(after, before, "+");
  const went = only(before, after, "−");
  const some = head(went.slice(0, WENT_LINES), WENT_CHARS);
  const order = ({ lines }: Snapshot) => lines.map(({ text }) => text).join("\n");
  if (!came.length && !went.length && order(before) !== order(after)) return `The order changed.\n${outline(after)}`;
  const [longest] = FOLDS[0];
  const room = BUDGET_CHARS - WENT_CHARS - URL_CHARS - MORE_CHARS;
  const added = fit(fold(came, after.lists, came.length > longest ? FOLDS[0] : UNFOLDED), room, TAIL_SHARE);
  return [
    ...after.url === before.url ? [] : [`Now at ${clip(after.url, URL_CHARS)}`],
    ...some.map(({ text }) => text),
    ...went.length > some.length ? [`− ${count(went.length - some.length, some.length ? "more line" : "line")}`] : [],
    ...added.map(({ text }) => text),
  ].join("\n") || "Nothing changed.";
}
