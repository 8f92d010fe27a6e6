import { readDate } from "./dates.ts";
import { type Body, type Cell, count, type Notes, quote, remembering } from "./grid.ts";
import { findTwin, holdsDottedCodes } from "./names.ts";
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
const DIRECTIONS = /^(?:af bij|c d|cr dr|credit debit|crdt dbit|h s|haben soll|in out|expense income)$/;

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
    const candidate = candidates[i];
    if (
      candidate && (forced.has(name) || hasOneUnit(candidate, notes)) &&
      fits(candidate, styles[i], forced.has(name), body, notes)
    ) {
      if (candidate.type === "number" && !forced.has(name)) warnOfLostDigits(candidate, notes);
      rows.forEach((row, r) => row[i] = valueUnder(candidate.readings[r], styles[i]) ?? null);
      describe(candidate, styles[i], notes);
      return { name, type: candidate.type };
    }
    if (rows.some((row) => typeof row[i] === "object" && row[i] !== null)) return { name, type: "json" };
    if (body.typed && !forced.has(name)) warnOfQuotedNumbers(name, rows.map((row) => row[i]), notes);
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
  const numbers = () => {
    const read = (cell: Cell) =>
      typeof cell === "string" ? readNumber(cell) : typeof cell === "number" ? cell : undefined;
    return candidate("number", survey(cells, [".", ","], read, !!forced));
  };
  const booleans = () =>
    candidate("boolean", survey(cells, [""], (cell) => BOOLEANS.get(String(cell).toLowerCase()), false));

  if (forced) {
    return forced === "number" ? numbers() : forced === "date" ? dates((text) => readDate(text, true)) : undefined;
  }
  if (typed && cells.every((cell) => cell === null || typeof cell === "string")) {
    const iso = cells.every((cell) => cell === null || /^\d{4}-/.test(cell) && readDate(cell, false) === cell);
    return iso ? dates((text) => text) : undefined;
  }
  if (!expected && holdsDottedCodes(name, cells)) return;
  const found = dates((text) => readDate(text, expected && !typed)) ?? numbers() ?? booleans();
  return found?.type === "number" && cells.some((cell) => typeof cell === "string" && isCode(cell)) ? undefined : found;
}

/** Amounts in two currencies, or some marked as credits and some not marked, must not be added up unawares. */
function hasOneUnit({ name, type, readings }: Candidate, notes: Notes): boolean {
  if (type !== "number") return true;
  const units = new Set<unknown>();
  for (const reading of readings) {
    if (reading != null && reading !== 0) units.add(typeof reading === "object" ? reading.unit : undefined);
  }
  if (units.has("DR")) units.delete("CR");
  if (!units.has("%") && !units.has("CR")) units.delete(undefined);
  if (units.size < 2) return true;
  const list = [...units].map((unit) => unit ?? "unmarked").join(" and ");
  notes.warnings.push(
    `Column ${quote(name)} stays text because it mixes ${list} values; ${force(name, type)} drops the marks.`,
  );
  return false;
}

function fits(
  { name, type, cells, readings }: Candidate,
  style: string,
  forced: boolean,
  body: Body,
  notes: Notes,
): boolean {
  const isOdd = (reading: Survey["readings"][number]) => valueUnder(reading, style) === undefined;
  const first = readings.findIndex(isOdd);
  if (first < 0) return true;
  if (type === "boolean") return false;
  const cause = `${quote(cells[first])} on line ${body.lineOf(first)} is not a ${type} like the rest ` +
    `(${count(readings.filter(isOdd).length, "such cell")})`;
  notes.warnings.push(
    forced
      ? `Column ${quote(name)} has null where ${cause}.`
      : `Column ${quote(name)} stays text because ${cause}; ${force(name, type)} reads those as null.`,
  );
  return forced;
}

function warnOfQuotedNumbers(name: string, cells: Cell[], notes: Notes): void {
  const numeric = cells.every((cell) => cell === null || readNumber(String(cell)) !== undefined);
  if (!numeric || !cells.some((cell) => /[.,]/.test(String(cell)))) return;
  notes.warnings.push(`Column ${quote(name)} holds numbers saved as text; ${force(name, "number")} converts them.`);
}

function warnOfLostDigits({ name, cells }: Candidate, notes: Notes): void {
  const twin = findTwin(name, cells);
  const cut = cells.slice(0, 1000).find((cell) => typeof cell === "string" && /^\d[.,]\d{4,5}E\+1[1-9]$/.test(cell));
  if (twin) {
    notes.warnings.push(
      `Column ${quote(name)} has both ${twin} and ${Number(twin)}, now one number; ${
        force(name, "text")
      } keeps them apart.`,
    );
  }
  if (cut) {
    notes.warnings.push(
      `Column ${quote(name)} has ${cut}, which a spreadsheet rounded; if it is an id, export it again.`,
    );
  }
}

/** Some banks give every amount as positive, and say in another column which way the money went. */
export function warnOfUnsignedAmounts(columns: Column[], rows: Cell[][], notes: Notes): void {
  const sample = rows.slice(0, 1000);
  const marks = (i: number) => [...new Set(sample.map((row) => String(row[i] ?? "").toLowerCase()))].sort().join(" ");
  const side = columns.find(({ type }, i) => type === "text" && DIRECTIONS.test(marks(i).trim()));
  const numbers = columns.flatMap(({ name, type }, i) =>
    type === "number" && !/bal|saldo|solde/i.test(name) ? [i] : []
  );
  if (!side || numbers.length === 0 || sample.some((row) => numbers.some((i) => Number(row[i]) < 0))) return;
  notes.warnings.push(`The amounts have no sign; column ${quote(side.name)} says which to subtract in a sum.`);
}

function force(name: string, type: string): string {
  return `{ types: { ${JSON.stringify(name)}: "${type}" } }`;
}

function describe({ type, cells, readings }: Candidate, style: string, notes: Notes): void {
  const has = (pattern: RegExp) =>
    cells.some((cell, i) => typeof readings[i] === "object" && readings[i] && pattern.test(String(cell)));
  if (type === "date") {
    if (has(/./)) notes.guesses.add(`${{ d: "day", m: "month", y: "year" }[style[0]]}-first dates`);
    if (/^\d{5}(?:\.\d+)?$/.test(String(cells[0]))) notes.guesses.add("spreadsheet day numbers as dates");
  } else if (type === "number") {
    if (has(style === "," ? /[.,]\d/ : /,/)) notes.guesses.add(style === "," ? "decimal commas" : "thousands commas");
    if (has(/%/)) notes.guesses.add("percentages as fractions");
  }
}
