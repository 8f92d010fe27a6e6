import { LambkinError } from "../../../memory/errors.ts";
import { quote } from "../arguments.ts";
import { readDate } from "./dates.ts";
import type { Body, Cell, Notes } from "./grid.ts";
import type { TableOptions } from "./options.ts";
import { firstDoubt, type Survey, valueUnder } from "./survey.ts";

/** A column that looks like one type, though perhaps in more than one style. */
export interface Candidate extends Survey {
  name: string;
  type: "number" | "date" | "boolean";
  cells: Cell[];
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

/**
 * The decimal mark or date order of each column, from the evidence that a person would use: the column's own values,
 * then other columns, then the look of the file. With none, it throws rather than pick.
 */
export function settleStyles(
  candidates: (Candidate | undefined)[],
  body: Body,
  titles: Cell[][],
  options: TableOptions,
  notes: Notes,
): string[] {
  const columns = candidates.filter((column) => column !== undefined);
  const shown = (type: string) => columns.flatMap((c) => c.type === type && c.styles.length === 1 ? c.styles : []);
  const evidence: Evidence = {
    mark: options.decimal ?? sole(shown("number")),
    order: sole([...shown("date"), ...ordersIn(titles)]),
    dottedDates: columns.some((column) => column.type === "date" && isDotted(column.cells.find(Boolean))),
    separator: body.separator,
  };

  return candidates.map((column) => {
    if (!column) return "";
    const key = column.type === "date" ? "dates" : "decimal";
    const given = column.type === "boolean" ? undefined : options[key];
    if (given) return given;
    const { styles } = column, row = firstDoubt(column);
    if (row < 0) return styles[0];

    const text = String(column.cells[row]);
    const { firm, likely } = (column.type === "date" ? orderHints : markHints)(text, evidence);
    if (firm && styles.includes(firm)) return firm;

    const where = `${quote(text)} on line ${body.lineOf(row)}, column ${quote(column.name)},`;
    const meaning = (style: string) => valueUnder(column.readings[row], style);
    const choices = styles.filter((style) => style !== likely)
      .map((style) => `{ ${key}: "${style}" } for ${meaning(style)}`).join(" or ");
    if (!likely || !styles.includes(likely)) {
      throw new LambkinError(
        "ambiguous_table",
        `${where} is ambiguous, and nothing in the file settles it; pass ${choices}.`,
      );
    }
    notes.warnings.push(`${where} was read as ${meaning(likely)}, going by the look of the file; pass ${choices}.`);
    return likely;
  });
}

function orderHints(text: string, { mark, order, dottedDates, separator }: Evidence): Hints {
  if (isDotted(text)) return { firm: "dmy" };
  return {
    firm: order ?? (mark === "," || dottedDates ? "dmy" : undefined),
    likely: separator === ";" && mark !== "." ? "dmy" : undefined,
  };
}

/** `text` has one mark, with three digits after it. */
function markHints(text: string, { mark, dottedDates, separator }: Evidence): Hints {
  if (mark) return { firm: mark };
  if (text.includes(".")) {
    if (separator === ",") return { firm: "." };
  } else {
    if (/^\W*(?:US)?[$£₹¥]/.test(text)) return { firm: "." };
    if (separator === ";") return { firm: "," };
  }
  if (separator === ",") return dottedDates ? {} : { likely: "." };
  return dottedDates ? { likely: "," } : {};
}

/** The orders that dates in the title rows prove, as in "Statement to 30/04/2026". */
function ordersIn(titles: Cell[][]): string[] {
  return (titles.join(" ").match(/\b\d\d?[-/.]\d\d?[-/.]\d{4}\b/g) ?? []).flatMap((text) => {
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
