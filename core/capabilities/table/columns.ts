/** Gives each column one type, and warns where that type, or a sum of the column, could mislead. */
import { count } from "../../../memory/text.ts";
import { quote } from "../arguments.ts";
import { QUALIFIED, readDate } from "./dates.ts";
import type { Cell, Grid, Row } from "./grid.ts";
import { findTwin } from "./names.ts";
import { readNumber } from "./numbers.ts";
import { badOption } from "./options.ts";
import type { Choice, Report, TableOptions } from "./report.ts";
import { warnOfUnsignedAmounts } from "./signs.ts";
import { type Candidate, settleStyles, STYLE_NAMES } from "./styles.ts";
import { EITHER_MARK, type SurveyedColumn, type TypedColumn, valueUnder } from "./survey.ts";

/** `titles` may hold dates that show the file's order. */
export function typeColumns(
  columns: SurveyedColumn[],
  { separator, typed, titles }: Pick<Grid, "separator" | "typed"> & { titles: Row[] },
  options: TableOptions,
  report: Report,
): TypedColumn[] {
  const names = columns.map(({ name }) => name);
  const unknown = Object.keys(typeof options.types === "object" ? options.types : {}).find((n) => !names.includes(n));
  if (unknown !== undefined) {
    badOption(`types names ${quote(unknown)}, but the columns are ${names.map(quote).join(", ")}.`);
  }
  const candidates = columns.map(({ name, survey: { winner, head } }) =>
    winner && { name, head, type: winner.type, samples: winner.samples }
  );
  const styles = settleStyles(candidates, { titles, separator }, options, report);

  const result = columns.map((column, i): TypedColumn => {
    const { forced, winner, hasNested, head } = column.survey;
    const candidate = candidates[i];
    const style = styles[i];
    if (candidate && (forced || hasOneUnit(candidate, report)) && fits(candidate, style, !!forced, report)) {
      if (candidate.type === "number" && !forced) warnOfLostDigits(candidate, report);
      describeStyle(candidate, style, report);
      const { read, type } = winner!;
      return {
        ...column,
        type,
        style,
        convert: (cell) => cell === null ? null : valueUnder(read(cell), style) ?? null,
      };
    }
    if (hasNested) return { ...column, type: "json", convert: (cell) => cell };
    if (typed && !forced && !candidate) warnOfQuotedValues(column.name, head, report);
    return { ...column, type: "text", convert: (cell) => cell === null ? null : String(cell) };
  });
  warnOfUnsignedAmounts(result, report);
  return result;
}

/** Amounts in two currencies, or some marked as credits and some not marked, must not be added up unawares. */
function hasOneUnit({ name, type, samples }: Candidate, report: Report): boolean {
  if (type !== "number") return true;
  const amounts = samples.filter(({ reading }) => reading != null && reading !== 0);
  const units = new Set(amounts.map(({ reading }) => typeof reading === "object" ? reading!.unit : undefined));
  if (units.has("DR")) units.delete("CR");
  if (!units.has("%") && !units.has("CR")) units.delete(undefined);
  if (units.size < 2) return true;
  const list = [...units].map((unit) => unit ?? "unmarked").join(" and ");
  const what = `Column ${quote(name)} stays text because it mixes ${list} values`;
  report.warn("type", { what, column: name, choices: [force(name, type, "Drop the marks")] });
  return false;
}

/** Whether the column takes its type. One cell that does not fit prevents that, unless the type is `forced`. */
function fits({ name, type, samples }: Candidate, style: string, forced: boolean, report: Report): boolean {
  const misfits = samples.filter(({ reading }) => valueUnder(reading, style) === undefined);
  if (misfits.length === 0) return true;
  if (type === "boolean") return false;
  const [{ cell, line }] = misfits;
  const total = misfits.reduce((sum, { count }) => sum + count, 0);
  const cause = `the cell on line ${line} is not a ${type} like the rest (${count(total, "such cell")})`;
  report.warn("type", {
    what: `Column ${quote(name)} ${forced ? "has null where" : "stays text because"} ${cause}`,
    values: quote(cell),
    column: name,
    lines: [line],
    choices: forced ? [] : [force(name, type, "Read such cells as blank")],
  });
  return forced;
}

function describeStyle({ name, type, samples, head }: Candidate, style: string, report: Report): void {
  const styled = samples.some(({ reading }) => typeof reading === "object" && reading !== null);
  const has = (pattern: RegExp) =>
    [...head, ...samples.map(({ cell }) => cell)].find((cell) => typeof cell === "string" && pattern.test(cell));
  const guess = (found: unknown, text: string) => found && report.guesses.add(text);
  const change = (cell: Cell | undefined, what: string) =>
    cell && report.warn("style", {
      what: `Column ${quote(name)} ${what}`,
      values: quote(cell),
      column: name,
      choices: [force(name, "text", "Keep it as text")],
    });
  // These are a fixed few words, such as "N/A", and say nothing of anyone.
  const missing = samples.find(({ reading }) => reading === null);
  guess(missing, `${quote(missing?.cell)} as null`);
  if (type === "date") {
    guess(styled, STYLE_NAMES[style]);
    if (styled) report.layout.dates ??= style as TableOptions["dates"];
    guess(/^\d{5}(?:\.\d+)?$/.test(String(head[0])), "spreadsheet day numbers as dates");
    change(has(QUALIFIED), "has cells with two dates, of which the first was taken");
  } else if (style === EITHER_MARK) {
    change(has(/,\d/), "mixes decimal points and commas, and each cell was read by its own");
  } else if (styled) {
    report.layout.decimal ??= style as TableOptions["decimal"];
    guess(has(style === "," ? /[.,]\d/ : /,/), style === "," ? "decimal commas" : "thousands commas");
    guess(has(/%/), "percentages as fractions");
  }
}

/** In a file with types of its own, text stays text, though it would be added up or sorted wrongly. */
function warnOfQuotedValues(name: string, cells: Cell[], report: Report): void {
  const all = (test: (text: string) => unknown) => cells.every((cell) => test(String(cell)));
  const warn = (type: "number" | "date") =>
    report.warn("type", {
      what: `Column ${quote(name)} holds ${type}s saved as text`,
      column: name,
      choices: [force(name, type, "Convert them")],
    });
  if (all((text) => readNumber(text) !== undefined)) {
    // Digits alone are more often ids than amounts.
    if (cells.some((cell) => /[.,]/.test(String(cell)))) warn("number");
  } else if (all((text) => readDate(text, false)) && !all((text) => /^\d{4}-\d\d-\d\d/.test(text))) warn("date");
}

function warnOfLostDigits({ name, head }: Candidate, report: Report): void {
  const twin = findTwin(name, head);
  if (twin) {
    report.warn("type", {
      what: `Column ${quote(name)} has cells that differ in a last zero, and are now one number`,
      values: `${twin} and ${Number(twin)}`,
      column: name,
      choices: [force(name, "text", "Keep them apart")],
    });
  }
  const cut = head.find((cell) => typeof cell === "string" && /^\d[.,]\d{4,5}E\+1[1-9]$/.test(cell));
  if (!cut) return;
  const what = `Column ${quote(name)} has a long number that a spreadsheet rounded`;
  report.warn("type", { what, values: String(cut), column: name, remedy: "if it is an id, export it again" });
}

function force(name: string, type: Candidate["type"] | "text", label: string): Choice {
  return { label, options: { types: { [name]: type === "boolean" ? "text" : type } } };
}
