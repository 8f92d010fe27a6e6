/** What is said of a column whose type, or whose sum, could mislead. */
import { count } from "../../../memory/text.ts";
import { quote } from "../arguments.ts";
import type { Column } from "./columns.ts";
import { readDate } from "./dates.ts";
import type { Body, Cell, Notes } from "./grid.ts";
import { findTwin } from "./names.ts";
import { readNumber } from "./numbers.ts";
import type { Candidate } from "./styles.ts";
import { type Survey, valueUnder } from "./survey.ts";

const SAMPLE_ROWS = 1000;
/** The values of a column that says which way money went, sorted and joined. */
const DIRECTIONS = /^(?:af bij|c d|cr dr|credit debit|crdt dbit|h s|haben soll|in out|expense income)$/;

/** Amounts in two currencies, or some marked as credits and some not marked, must not be added up unawares. */
export function hasOneUnit({ name, type, readings }: Candidate, notes: Notes): boolean {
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

/** Whether the column takes its type. One cell that does not fit prevents that, unless the type is `forced`. */
export function fits(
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

/** In a file with types of its own, text stays text, though it would be added up or sorted wrongly. */
export function warnOfQuotedValues(name: string, cells: Cell[], notes: Notes): void {
  const all = (test: (text: string) => boolean) => cells.every((cell) => cell === null || test(String(cell)));
  const warn = (type: string) =>
    notes.warnings.push(`Column ${quote(name)} holds ${type}s saved as text; ${force(name, type)} converts them.`);
  if (all((text) => readNumber(text) !== undefined)) {
    // Digits alone are more often ids than amounts.
    if (cells.some((cell) => /[.,]/.test(String(cell)))) warn("number");
  } else if (all((text) => readDate(text, false) !== undefined) && !all((text) => /^\d{4}-\d\d-\d\d/.test(text))) {
    warn("date");
  }
}

export function warnOfLostDigits({ name, cells }: Candidate, notes: Notes): void {
  const twin = findTwin(name, cells);
  const cut = cells.slice(0, SAMPLE_ROWS).find((cell) =>
    typeof cell === "string" && /^\d[.,]\d{4,5}E\+1[1-9]$/.test(cell)
  );
  const warn = (what: string) => notes.warnings.push(`Column ${quote(name)} has ${what}.`);
  if (twin) warn(`both ${twin} and ${Number(twin)}, now one number; ${force(name, "text")} keeps them apart`);
  if (cut) warn(`${cut}, which a spreadsheet rounded; if it is an id, export it again`);
}

/** Some banks give every amount as positive, and say in another column which way the money went. */
export function warnOfUnsignedAmounts(columns: Column[], rows: Cell[][], notes: Notes): void {
  const sample = rows.slice(0, SAMPLE_ROWS);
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
