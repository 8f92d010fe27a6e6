/** A snapshot as the text that a model reads: long lists folded, and all of it within a budget. */
import { clip, count } from "../../text.ts";
import type { Line, Snapshot } from "./scan.ts";

/** With its line breaks escaped, this still fits in the printed result of an eval. */
export const BUDGET_CHARS = 3500;
const LINE_CHARS = 500;
/** Tried in turn until the page fits: lists longer than the first number show as many items as the second. */
const FOLDS = [[30, 10], [12, 10], [7, 5], [5, 3]];

export interface View {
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
  return lines.flatMap(({ text, within }) =>
    (text.length > LINE_CHARS ? text.match(piece)! : [text]).map((text) => ({ text, within }))
  )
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
  const end = lines.findIndex(({ text }) => (chars -= text.length + 1) < 0);
  return end < 0 ? lines : lines.slice(0, end);
}

/** The end of a page stays too, since that is where "Next" and "Submit" are. */
function fit(lines: Shown[], chars: number, tailShare: number): Shown[] {
  if (sizeOf(lines) <= chars) return lines;
  const tail = head(lines.toReversed(), chars * tailShare).reverse(), start = head(lines, chars - sizeOf(tail) - 60);
  const { number } = lines[start.length], end = tail[0]?.number ?? lines.at(-1)!.number + 1;
  return [...start, more(count(end - number, "more line"), number), ...tail];
}

export function outline(snapshot: Snapshot, { find, from, chars = BUDGET_CHARS }: View = {}): string {
  const title = [clip(snapshot.title, 100), clip(snapshot.url, 150)].filter(Boolean).join(" — ");
  const room = chars - title.length - 1, all = numbered(snapshot);
  let lines: Shown[] = all.slice((from ?? 1) - 1);
  if (find) {
    const words = find.toLowerCase().split(/\s+/);
    lines = lines.filter(({ text }) => words.every((word) => text.toLowerCase().includes(word)))
      .map(({ text, number }) => ({ text: `${number}: ${text}`, number }));
  } else if (from === undefined) {
    // A caller who sets the budget wants it used.
    const folds = chars > BUDGET_CHARS ? [[Infinity, 0], ...FOLDS] : FOLDS;
    folds.some((limits) => sizeOf(lines = fold(all, snapshot.lists, limits)) <= room);
  }
  const shown = fit(lines, room, find || from ? 0 : 0.2).map(({ text }) => text);
  return [title, ...shown.length ? shown : [find ? "No line has those words." : "(nothing to see)"]].join("\n");
}

/** The lines that came and went. */
export function changes(before: Snapshot, after: Snapshot): string {
  function only(these: Snapshot, those: Snapshot, sign: string): Numbered[] {
    const left = Map.groupBy(numbered(those), ({ text }) => text);
    return numbered(these).filter(({ text }) => !left.get(text)?.pop())
      .map((line) => ({ ...line, text: `${sign} ${line.text}` }));
  }
  const came = only(after, before, "+"), went = only(before, after, "−"), some = head(went.slice(0, 5), 400);
  const order = ({ lines }: Snapshot) => lines.map(({ text }) => text).join("\n");
  if (!came.length && !went.length && order(before) !== order(after)) return `The order changed.\n${outline(after)}`;
  return [
    ...after.url === before.url ? [] : [`Now at ${clip(after.url, 150)}`],
    ...some.map(({ text }) => text),
    ...went.length > some.length ? [`− ${count(went.length - some.length, some.length ? "more line" : "line")}`] : [],
    ...fit(fold(came, after.lists, came.length > 30 ? FOLDS[0] : [Infinity]), BUDGET_CHARS - 600, 0.2).map(({ text }) =>
      text
    ),
  ].join("\n") || "Nothing changed.";
}
