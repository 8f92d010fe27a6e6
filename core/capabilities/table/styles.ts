import { LambkinError } from "../../../memory/errors.ts";
import { readDate } from "./dates.ts";
import { type Body, type Cell, type Notes, quote } from "./grid.ts";
import type { TableOptions } from "./options.ts";
import { firstDoubt, type Survey, valueUnder } from "./survey.ts";

/** A column that looks like one type, though perhaps in more than one style. */
export interface Candidate extends Survey {
  name: string;
  type: "number" | "date" | "boolean";
  cells: Cell[];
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
  const mark = options.decimal ?? sole(shown("number"));
  const order = sole([...shown("date"), ...ordersIn(titles)]);
  const dotted = columns.some((column) => column.type === "date" && isDotted(column.cells.find(Boolean)));
  const { separator } = body;

  return candidates.map((column) => {
    if (!column) return "";
    const key = column.type === "date" ? "dates" : "decimal";
    const given = column.type === "boolean" ? undefined : options[key];
    if (given) return given;
    const { styles } = column, row = firstDoubt(column);
    if (row < 0) return styles[0];

    const text = String(column.cells[row]), point = text.includes(".");
    let firm: string | undefined, likely: string | undefined;
    if (column.type === "date") {
      firm = isDotted(text) ? "dmy" : order ?? (mark === "," || dotted ? "dmy" : undefined);
      if (separator === ";" && mark !== ".") likely = "dmy";
    } else {
      firm = mark ?? (separator === "," && point || /^\W*(?:US)?[$£₹¥]/.test(text) && !point ? "." : undefined);
      if (separator === ";" && !point) firm ??= ",";
      likely = dotted ? separator === "," ? undefined : "," : separator === "," ? "." : undefined;
    }
    if (firm && styles.includes(firm)) return firm;

    const where = `${quote(text)} on line ${body.lineOf(row)}, column ${quote(column.name)},`;
    const choice = (style: string) => `{ ${key}: "${style}" } for ${valueUnder(column.readings[row], style)}`;
    if (!likely || !styles.includes(likely)) {
      const message = `${where} is ambiguous, and nothing in the file settles it; pass ${
        styles.map(choice).join(" or ")
      }.`;
      throw new LambkinError("ambiguous_table", message);
    }
    const others = styles.filter((style) => style !== likely).map(choice).join(" or ");
    notes.warnings.push(
      `${where} was read as ${
        valueUnder(column.readings[row], likely)
      }, going by the look of the file; pass ${others}.`,
    );
    return likely;
  });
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
