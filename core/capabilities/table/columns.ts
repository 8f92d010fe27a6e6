import { quote } from "../arguments.ts";
import { readDate } from "./dates.ts";
import { fits, hasOneUnit, warnOfLostDigits, warnOfQuotedValues } from "./doubts.ts";
import { type Body, type Cell, type Notes, remembering } from "./grid.ts";
import { holdsDottedCodes } from "./names.ts";
import { isCode, readNumber } from "./numbers.ts";
import { badOption, type TableOptions } from "./options.ts";
import { type Candidate, settleStyles } from "./styles.ts";
import { type Survey, survey, valueUnder } from "./survey.ts";

export interface Column {
  name: string;
  /** "json" is a column of a JSON file that holds nested values. */
  type: "text" | "number" | "date" | "boolean" | "json";
}

/** "Paid to date" is an amount. */
const DATE_NAME = /(?<![a-z]|[^a-z]to.)date(?![a-z])|datum|fecha|buchungstag|valuta|wertstellung/i;
const BOOLEANS = new Map([["true", true], ["false", false], ["wahr", true], ["falsch", false]]);

/** Gives each column one type, and converts the rows in place. `titles` may hold dates that show the file's order. */
export function typeColumns(body: Body, titles: Cell[][], options: TableOptions, notes: Notes): Column[] {
  const { names, rows } = body;
  const forced = new Map(
    options.types === "text" ? names.map((name) => [name, "text"]) : Object.entries(options.types ?? {}),
  );
  for (const name of forced.keys()) {
    if (!names.includes(name)) {
      badOption(`types names ${quote(name)}, but the columns are ${names.map(quote).join(", ")}.`);
    }
  }
  const candidates = names.map((name, i) => propose(name, rows.map((row) => row[i]), forced.get(name), body.typed));
  const styles = settleStyles(candidates, body, titles, options, notes);

  return names.map((name, i) => {
    const candidate = candidates[i], isForced = forced.has(name);
    if (candidate && (isForced || hasOneUnit(candidate, notes)) && fits(candidate, styles[i], isForced, body, notes)) {
      if (candidate.type === "number" && !isForced) warnOfLostDigits(candidate, notes);
      rows.forEach((row, r) => row[i] = valueUnder(candidate.readings[r], styles[i]) ?? null);
      describe(candidate, styles[i], notes);
      return { name, type: candidate.type };
    }
    if (rows.some((row) => typeof row[i] === "object" && row[i] !== null)) return { name, type: "json" };
    if (body.typed && !isForced) warnOfQuotedValues(name, rows.map((row) => row[i]), notes);
    for (const row of rows) if (row[i] !== null && typeof row[i] !== "string") row[i] = String(row[i]);
    return { name, type: "text" };
  });
}

/** The type that most of a column's cells have, if it is not text. */
function propose(name: string, cells: Cell[], forced: string | undefined, typed = false): Candidate | undefined {
  const candidate = (type: Candidate["type"], found: Survey | undefined) => found && { name, type, cells, ...found };
  const expected = forced === "date" || DATE_NAME.test(name.replace(/([a-z])([A-Z])/g, "$1 $2"));
  // Unless asked for, a two-digit year comes first only in dates with dashes.
  const orders = /^\d\d-/.test(String(cells.find(Boolean))) ? ["dmy", "mdy", "ymd"] : ["dmy", "mdy"];
  const dates = (read: (text: string) => ReturnType<typeof readDate>) =>
    candidate("date", survey(cells, orders, remembering((cell) => read(String(cell))), !!forced));
  const numbers = () => candidate("number", survey(cells, [".", ","], numberIn, !!forced));
  const booleans = () =>
    candidate("boolean", survey(cells, [""], (cell) => BOOLEANS.get(String(cell).toLowerCase()), false));

  if (forced === "text") return;
  if (forced) return forced === "number" ? numbers() : dates((text) => readDate(text, true));
  if (typed && cells.every((cell) => cell === null || typeof cell === "string")) {
    const iso = cells.every((cell) => cell === null || /^\d{4}-/.test(cell) && readDate(cell, false) === cell);
    return iso ? dates((text) => text) : undefined;
  }
  if (!expected && holdsDottedCodes(name, cells)) return;
  const found = dates((text) => readDate(text, expected && !typed)) ?? numbers() ?? booleans();
  return found?.type === "number" && cells.some((cell) => typeof cell === "string" && isCode(cell)) ? undefined : found;
}

function numberIn(cell: Cell): ReturnType<typeof readNumber> {
  if (typeof cell === "string") return readNumber(cell);
  return typeof cell === "number" ? cell : undefined;
}

function describe({ type, cells, readings }: Candidate, style: string, notes: Notes): void {
  const has = (pattern: RegExp) =>
    cells.some((cell, i) => typeof readings[i] === "object" && readings[i] && pattern.test(String(cell)));
  const missing = cells.find((cell, i) => cell !== null && readings[i] === null);
  if (missing) notes.guesses.add(`${quote(missing)} as null`);
  if (type === "date") {
    if (has(/./)) notes.guesses.add(`${{ d: "day", m: "month", y: "year" }[style[0]]}-first dates`);
    if (/^\d{5}(?:\.\d+)?$/.test(String(cells[0]))) notes.guesses.add("spreadsheet day numbers as dates");
  } else if (type === "number") {
    if (has(style === "," ? /[.,]\d/ : /,/)) notes.guesses.add(style === "," ? "decimal commas" : "thousands commas");
    if (has(/%/)) notes.guesses.add("percentages as fractions");
  }
}
