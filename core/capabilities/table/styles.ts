/** Settles each column's style: its decimal mark, or the order of day, month and year in its dates. */
import { quote } from "../arguments.ts";
import { readDate } from "./dates.ts";
import type { Cell, Row } from "./grid.ts";
import { type Choice, type Report, TableError, type TableOptions } from "./report.ts";
import { EITHER_MARK, type Sample, type Trial, valueUnder } from "./survey.ts";

/** A column that looks like one type, though perhaps in more than one style. */
export interface Candidate {
  name: string;
  type: Trial["type"];
  samples: Sample[];
  head: Cell[];
}

/** What a file shows of its habits, beyond the column in doubt. */
interface Evidence {
  mark?: string;
  order?: string;
  dottedDates: boolean;
  separator?: string;
}

/** A style to take without a word if it is `firm`, and with a warning if it is only `likely`. */
interface Hints {
  firm?: string;
  likely?: string;
}

const CELLS_PER_TYPO = 10;

export const STYLE_NAMES: Record<string, string> = {
  dmy: "day-first dates",
  mdy: "month-first dates",
  ymd: "year-first dates",
  ".": "decimal points",
  ",": "decimal commas",
};

/**
 * Goes by the evidence that a person would use: the column's own values, then other columns, then the look of the
 * file. With none, it throws rather than pick.
 */
export function settleStyles(
  candidates: (Candidate | undefined)[],
  { titles, separator }: { titles: Row[]; separator?: string },
  options: TableOptions,
  report: Report,
): string[] {
  const columns = candidates.filter((column) => column !== undefined);
  const shown = (type: string) =>
    columns.filter((column) => column.type === type).map(bestStyles).filter(({ length }) => length === 1).flat();
  const evidence: Evidence = {
    mark: options.decimal ?? sole(shown("number").filter((style) => style !== EITHER_MARK)),
    order: sole([...shown("date"), ...ordersIn(titles)]),
    dottedDates: columns.some(({ type, head }) => type === "date" && isDotted(head[0])),
    separator,
  };

  return candidates.map((column) => {
    if (!column || column.type === "boolean") return "";
    const key = column.type === "date" ? "dates" : "decimal";
    const styles = bestStyles(column);
    const doubt = firstDoubt(column, styles);
    if (!options[key] && key === "decimal" && styles.length === 1) warnOfTypo(column, styles[0], evidence, report);
    if (options[key] || !doubt) return options[key] ?? styles[0];

    const text = String(doubt.cell);
    const { firm, likely } = key === "dates" ? orderHints(text, evidence) : markHints(text, column.head, evidence);
    if (firm && styles.includes(firm)) return firm;

    const meaning = (style: string) => String(valueUnder(doubt.reading, style));
    const choice = (style: string): Choice => ({
      label: `Read ${STYLE_NAMES[style]}`,
      options: { [key]: style },
      reading: meaning(style),
    });
    const place = { column: column.name, lines: [doubt.line] };
    const what = `Column ${quote(column.name)} has an ambiguous ${column.type} on line ${doubt.line}`;
    if (!likely || !styles.includes(likely)) {
      throw new TableError("ambiguous_table", {
        what: `${what}, and nothing in the file settles it`,
        values: `${quote(text)} may be ${styles.map(meaning).join(" or ")}`,
        choices: styles.map(choice),
      });
    }
    report.warn("style", {
      what: `${what}, and was read with ${STYLE_NAMES[likely]}, going by the look of the file`,
      values: `${quote(text)} was read as ${meaning(likely)}`,
      choices: styles.filter((style) => style !== likely).map(choice),
      ...place,
    });
    return likely;
  });
}

/** One mistyped "$1,23" among many like "$1,234" would divide them all by 1,000. */
function warnOfTypo({ name, samples, head }: Candidate, mark: string, evidence: Evidence, report: Report): void {
  const other = mark === "." ? "," : ".";
  const differing = samples.filter(({ reading }) => valueUnder(reading, mark) !== valueUnder(reading, other));
  const { proofs = [], unclear = [] } = Object.groupBy(
    differing,
    ({ reading }) => valueUnder(reading, other) === undefined ? "proofs" : "unclear",
  );
  const cellsIn = (some: Sample[]) => some.reduce((sum, { count }) => sum + count, 0);
  if (!proofs.length || cellsIn(unclear) < cellsIn(proofs) * CELLS_PER_TYPO) return;
  const [{ cell, reading }] = unclear;
  if (markHints(String(cell), head, { ...evidence, mark: undefined }).firm !== other || mark === EITHER_MARK) return;
  report.warn("style", {
    what: `Column ${quote(name)} was read with ${STYLE_NAMES[mark]} because of line ${proofs[0].line}, perhaps a typo`,
    values: `${quote(cell)} was read as ${valueUnder(reading, mark)}`,
    choices: [{ label: `Read ${STYLE_NAMES[other]}`, options: { decimal: other } }],
    column: name,
    lines: [proofs[0].line],
  });
}

/** The styles that read the most cells: all of them when the column does not tell. */
function bestStyles({ type, samples, head }: Candidate): string[] {
  // Unless asked for, a two-digit year comes first only in dates with dashes.
  const orders = /^\d\d-/.test(String(head[0])) ? ["dmy", "mdy", "ymd"] : ["dmy", "mdy"];
  const styles = type === "date" ? orders : [".", ","];
  const support = styles.map((style) =>
    samples.reduce((sum, { reading, count }) => valueUnder(reading, style) === undefined ? sum : sum + count, 0)
  );
  // Exports that were joined may differ in their marks. That is harmless if no cell has two meanings.
  const meanings = samples.map(({ reading }) => new Set(styles.map((style) => valueUnder(reading, style))));
  const isClear = meanings.every((set) => set.size === 1 || set.has(undefined));
  const isNeeded = (style: string) =>
    samples.some(({ reading }, i) => meanings[i].size > 1 && valueUnder(reading, style) !== undefined);
  if (type === "number" && isClear && styles.every(isNeeded)) return [EITHER_MARK];
  return styles.filter((_, s) => support[s] === Math.max(...support));
}

/** The first cell with two meanings. A column that mixes styles is not doubtful but dirty. */
function firstDoubt({ samples }: Candidate, styles: string[]): Sample | undefined {
  const meanings = ({ reading }: Sample) => styles.map((style) => valueUnder(reading, style));
  const isMixed = samples.some((sample) => new Set(meanings(sample).map((value) => value === undefined)).size > 1);
  return isMixed ? undefined : samples.find((sample) => new Set(meanings(sample)).size > 1);
}

function orderHints(text: string, { mark, order, dottedDates, separator }: Evidence): Hints {
  if (isDotted(text)) return { firm: "dmy" };
  return {
    firm: order ?? (mark === "," || dottedDates ? "dmy" : undefined),
    likely: separator === ";" && mark !== "." ? "dmy" : undefined,
  };
}

/** `text` has one mark, with three digits after it. */
function markHints(text: string, cells: Cell[], { mark, dottedDates, separator }: Evidence): Hints {
  // In a file that looks continental, the only points may be those of a numbering such as 1.1.
  if (mark === "." && text.includes(".") && separator === ";" && dottedDates) return { likely: mark };
  if (mark) return { firm: mark };
  if (text.includes(".") && separator === ",") {
    // Decimals are either all padded or none is, so 2.500 beside 12 has a thousands point.
    const padded = cells.filter((cell) => /\.\d\d0\D*$/.test(String(cell)));
    const isUneven = padded.length > 0 && cells.some((cell) => /^[^\d.]*[1-9]\d{0,2}[^\d.]*$/.test(String(cell)));
    if (dottedDates || isUneven || /€|EUR|kr|Rp|R\$/.test(text)) return { likely: "," };
    const round = padded.filter((cell) => /00\D*$/.test(String(cell)));
    return round.length > cells.length / 2 ? { likely: "." } : { firm: "." };
  }
  if (text.includes(",")) {
    if (/^\W*(?:US)?[$£₹¥]/.test(text)) return { firm: "." };
    if (separator === ";") return { firm: "," };
  }
  if (separator === ",") return dottedDates ? {} : { likely: "." };
  return dottedDates ? { likely: "," } : {};
}

/** The orders that dates in the title rows prove, as in "Statement to 30/04/2026". */
function ordersIn(titles: Row[]): string[] {
  const texts = titles.map(({ cells }) => cells).join(" ").match(/\b\d\d?[-/.]\d\d?[-/.]\d{4}\b/g) ?? [];
  return texts.flatMap((text) => {
    const date = readDate(text, true);
    return typeof date !== "object" || date.dmy && date.mdy ? [] : [date.dmy ? "dmy" : "mdy"];
  });
}

function isDotted(cell: Cell | undefined): boolean {
  return /^\d\d?\. ?\d\d?\./.test(String(cell));
}

function sole(values: string[]): string | undefined {
  return new Set(values).size === 1 ? values[0] : undefined;
}
