/** Tells the model where the code that it has just run did not fit its data. It only reads the transcript. */
import { count, listSome, oneLine } from "../../memory/text.ts";
import type { Event } from "../../memory/transcript/events.ts";
import { parseSnippet } from "../sandbox/compile/parse.ts";
import { type Use, usesIn } from "./data_flow.ts";
import { type EvalRun, type ReadStored, runsOf } from "./results.ts";
import { countOf, type Scalar, type Shape } from "./shape.ts";
import { unfetchedPages } from "./unfetched_pages.ts";
import { uncountedColumn, unrankedSuperlative, unusedCondition } from "./unused_condition.ts";

type UseOf<Type> = Extract<Use, { type: Type }>;

/** Variables are followed from this many evals back. */
const RECENT_EVALS = 12;
const MAX_NOTES = 3;
const MAX_NAMED_FIELDS = 30;
const MAX_NAMED_VALUES = 12;
/** A value like this may tell who or what a row is about, so it is never named. */
const IDENTIFYING = /@|\d{5}|\d{3}\D\d{3}|[^]{41}/;

const DECLARED = /(?<=\b(?:const|let|var|function) )[\p{ID_Continue}$]+/gu;

const quoted = (value: Scalar) => JSON.stringify(typeof value === "string" ? value.slice(0, 60) : value);
const folded = (value: Scalar) => String(value).toLowerCase().replace(/[\s_-]/g, "");
const sourceOf = ([{ source }]: Shape[]) => oneLine(source.replace(/\?.*/, ""), 80);

export interface DataNote {
  text: string;
  /** Where the eval's result is all but certain to be wrong, this says why, for the user. */
  flaw?: string;
}

/** Gives the notes on the last eval of a path. */
export async function dataNotes(path: Event[], read: ReadStored): Promise<DataNote[]> {
  const outcome = path.findLast((event) => event.type === "outcome");
  if (!outcome?.digest || outcome.status === "aborted") return [];
  const runs = await runsOf(recentEvents(path), read);
  if (!runs.some(({ results }) => results.length)) return [];
  const parsed = await Promise.allSettled(runs.map(async (run) => ({ ...run, ...await parseSnippet(run.code) })));
  const uses = usesIn(parsed.flatMap((one) => one.status === "fulfilled" ? one.value : []));
  const { output } = runs.at(-1)!;
  const responses = runs.map(({ results }) => results.filter(({ name, shape }) => name === "fetch" && shape));
  const onUses = uses.flatMap((use) => {
    if (use.type === "read") return missingField(use, output) ?? [];
    if (use.type === "match") return unmatchedValue(use, uses) ?? [];
    const text = notNumbers(use, output);
    return text ? { text } : [];
  });
  const isTotal = /\.(length|reduce)\b|\+=/.test(runs.at(-1)!.code);
  const onPages = unfetchedPages(responses.at(-1)!, responses.flat()).map(({ source, how }) => ({
    text:
      `${source} has a next page that was not fetched: ${how}. A count or a total needs every page: \`await web.rows(url)\` gives the rows of all.`,
    flaw: isTotal ? `the code read only a part of the pages of ${oneLine(source, 80)}` : undefined,
  }));
  const onResult = onUses.length ? [] : [...nullQuery(runs.at(-1)!), ...unmetQuestion(path, runs)];
  const notes = [...onUses, ...onPages, ...unseenLines(runs), ...onResult];
  return [...new Map(notes.map((note) => [note.text, note])).values()].slice(0, MAX_NOTES);
}

/** A search of lines that finds nothing at the first try has more often guessed their form than found the truth. */
function unseenLines(runs: EvalRun[]): DataNote[] {
  const read = runs.at(-1)!.results.find(({ name, failed }) => name === "fs.lines" && !failed);
  const readings = runs.filter(({ results }) => results.some(({ source }) => source === read?.source));
  if (!read || !readings.every(({ output }) => /^(0|\[\]|\{\})$/.test(output))) return [];
  const source = oneLine(read.source, 80);
  return [{
    text: `Nothing was found, and you have not seen the lines of ${source}. Look at \`.slice(0, 2)\` of them first.`,
    flaw: `the code found nothing in ${source} without a look at how its lines are written`,
  }];
}

/** The sum, mean or maximum of no rows is null. */
function nullQuery({ output, results }: EvalRun): DataNote[] {
  if (!results.some(({ name }) => name === "sql") || !/^\[ \{ [^:]+: null \} \]$/.test(output)) return [];
  return [{
    text: "The query gave null, as it does when no row fits its conditions. Check each of them against the data.",
    flaw: "the query found no row that fits its conditions",
  }];
}

function unmetQuestion(path: Event[], runs: EvalRun[]): DataNote[] {
  // The code of a skill is not among the runs.
  if (path.some((event) => event.type === "eval" && event.skills) || !usesData(runs)) return [];
  const prompt = path.findLast((event) => event.type === "prompt")?.text ?? "";
  const superlative = unrankedSuperlative(prompt, runs);
  if (superlative) {
    return [{
      text:
        `The question asks for "${superlative}", but the code compares nothing. Group the rows by the field that differs, and sort the groups.`,
      flaw: `the code compares nothing, although the question asks for "${superlative}"`,
    }];
  }
  const column = uncountedColumn(prompt, runs);
  if (column) {
    return [{
      text: `The question asks for ${quoted(column)}, but the code counts rows. Add up ${quoted(column)}.`,
      flaw: `the code counts rows, although the question asks for ${quoted(column)}`,
    }];
  }
  const unused = unusedCondition(prompt, runs);
  if (!unused) return [];
  const [name, value] = [unused.column.name!, unused.value].map(quoted);
  return [{
    text: `The question speaks of ${value}, but the code does not keep only the rows whose ${name} is ${value}.`,
    flaw: `the code does not use ${name}, although the question speaks of ${value}`,
  }];
}

/** Whether the last eval read data, or names a variable of one that did. A later question may be about something else. */
function usesData(runs: EvalRun[]): boolean {
  const last = runs.at(-1)!;
  const words = new Set(last.code.match(/[\p{ID_Continue}$]+/gu));
  const declared = runs.filter(({ results }) => results.length).flatMap(({ code }) => code.match(DECLARED) ?? []);
  return last.results.length > 0 || declared.some((name) => words.has(name));
}

function recentEvents(path: Event[]): Event[] {
  let start = path.length;
  for (let evals = 0; start > 0 && evals < RECENT_EVALS;) if (path[--start].type === "eval") evals++;
  return path.slice(start);
}

/**
 * A field that none of many rows has is a mistake. Where the code tests for it, or reads it from a single object such as
 * a response, it may be optional, and there must be a second sign.
 */
function missingField({ name, owners, tested }: UseOf<"read">, output: string): DataNote | undefined {
  const names = [...new Set(owners.flatMap(({ fields }) => [...fields!.keys()]))];
  if (names.includes(name) || !countOf(owners, "records", "lists")) return undefined;
  const areRows = owners.some(({ counts }) => counts.records > 1);
  const looksWrong = /\b(NaN|undefined|TypeError)\b|^(0|null|\[\]|\{\})$/.test(output);
  if (!looksWrong && (tested || !areRows)) return undefined;
  const source = sourceOf(owners);
  const place = owners[0].name ? `${quoted(owners[0].name)} in ${source}` : `The data from ${source}`;
  if (!names.length && countOf(owners, "lists")) {
    return { text: `${place} is a list, and has no field ${quoted(name)}.` };
  }
  const listed = listSome(names.map(quoted), MAX_NAMED_FIELDS);
  const lack = areRows ? `No row of ${source} has a field` : `${place} has no field`;
  const meant = names.find((other) => folded(other) === folded(name)) ??
    names.find((other) => name.length > 2 && folded(other).includes(folded(name))) ??
    names.find((other) => other.length > 2 && folded(name).startsWith(folded(other)));
  const advice = meant !== undefined && areRows ? ` Write row[${quoted(meant)}].` : "";
  return {
    text: `${lack} ${quoted(name)}, so the code read undefined. The fields are ${listed}.${advice}`,
    flaw: areRows && !tested ? `the code read a field ${quoted(name)}, which ${source} does not have` : undefined,
  };
}

function matches({ method, wanted, conversions }: UseOf<"match">, cell: Scalar): boolean {
  const value = conversions.reduce((text: Scalar, convert) => convert(String(text)), cell);
  if (method === "===") return value === wanted;
  return method === "==" ? value == wanted : String(value)[method](String(wanted));
}

function unmatchedValue(use: UseOf<"match">, uses: Use[]): DataNote | undefined {
  const { cells, wanted, method } = use;
  const [{ name }] = cells;
  const isColumn = name && cells.every(({ values }) => values) && !countOf(cells, "records", "lists");
  const filled = countOf(cells, "numbers", "texts", "booleans");
  const isOtherType = typeof wanted === "string" ? !countOf(cells, "texts") : !countOf(cells, "numbers", "booleans");
  if (!isColumn || filled < 2 || wanted === "" || (typeof wanted !== "string" && !isOtherType)) return undefined;
  const values = [...new Set(cells.flatMap(({ values }) => [...values!]))];

  // Code often tries several spellings, or sorts rows into kinds of which some do not occur.
  const siblings = uses.filter((other): other is UseOf<"match"> =>
    other.type === "match" && other.cells[0] === cells[0]
  );
  const missed = values.filter((value) => !siblings.some((other) => matches(other, value)));
  if (values.some((value) => matches(use, value))) return otherSpellings(use, missed);
  const near = missed.find((value) => folded(value) === folded(wanted));
  if (near === undefined && missed.length < values.length) return undefined;

  const part = use.conversions.length ? " as the code converts it" : "";
  const relation = { includes: "contains", startsWith: "starts with", endsWith: "ends with", "===": "is", "==": "is" };
  const lead = `In ${sourceOf(cells)}, no row's ${quoted(name)}${part} ${relation[method]} ${quoted(wanted)}.`;
  const flaw = `the code sought ${quoted(wanted)} in ${quoted(name)} of ${
    sourceOf(cells)
  }, which may be written otherwise`;
  // A model that has seen all the values knows whether there really is none.
  if (areCategories(values, filled)) {
    const text = `${lead} Its values are ${values.map(quoted).join(", ")}.`;
    return { text, flaw: near === undefined ? undefined : flaw };
  }
  if (near !== undefined) return { text: `${lead} There is ${quoted(near)}.`, flaw };
  return { text: `${lead} ${formOf(cells) ?? "Look at its values before you conclude that there is none."}`, flaw };
}

function otherSpellings({ cells, wanted }: UseOf<"match">, missed: Scalar[]): DataNote | undefined {
  const others = missed.filter((value) => String(value).trim().toLowerCase() === String(wanted).toLowerCase());
  if (!others.length) return undefined;
  const [source, name] = [sourceOf(cells), quoted(cells[0].name!)];
  const spellings = others.slice(0, MAX_NAMED_VALUES).map(quoted).join(", ");
  return {
    text: `In ${source}, ${name} also has ${spellings}, which the code does not take for ${quoted(wanted)}.`,
    flaw: `${name} in ${source} has ${quoted(wanted)} in spellings that the code missed`,
  };
}

/** Values are named only if they are few and recur, as kinds of rows do and the rows' own data does not. */
function areCategories(values: Scalar[], cellCount: number): boolean {
  const areFew = values.length <= MAX_NAMED_VALUES && values.length * 2 <= cellCount;
  return areFew && !values.some((value) => IDENTIFYING.test(String(value)));
}

/** Shows how a column's text is written, without what it says. */
function formOf(cells: Shape[]): string | undefined {
  const text = cells.find(({ firstText }) => firstText)?.firstText;
  if (text === undefined) return `Its values are ${countOf(cells, "numbers") ? "numbers" : "true or false"}.`;
  if (/^\d{4}-\d\d-\d\d/.test(text)) return "Its dates are text that starts with YYYY-MM-DD.";
  const form = text.slice(0, 30).replace(/\p{L}/gu, "a").replace(/\p{N}/gu, "9");
  return form.includes("9") ? `Its text has the form ${quoted(form)}.` : undefined;
}

function notNumbers({ cells, adds }: UseOf<"arithmetic">, output: string): string | undefined {
  const [{ name }] = cells;
  const texts = countOf(cells, "texts");
  const present = countOf(cells, "records", "lists", "numbers", "texts", "booleans", "blanks");
  const rows = countOf(cells.flatMap(({ parent }) => parent ?? []), "records");
  const hasNaN = /\bNaN\b/.test(output);
  // Adding text to a number gives no NaN, but a long string of digits.
  const isJoined = adds && texts > 0 && /\d{20}|\d\.\d+\.\d+\.\d+\.\d+\.|^"0\d{5}/.test(output);
  if (!name || !(hasNaN || isJoined)) return undefined;
  const lead = `${hasNaN ? "NaN" : "Joined digits"} may come from ${quoted(name)} in ${sourceOf(cells)}:`;
  if (present < rows) return `${lead} it is missing in ${rows - present} of ${count(rows, "row")}.`;
  return texts ? `${lead} it is text in ${texts} of ${count(rows, "row")}. ${formOf(cells) ?? ""}`.trim() : undefined;
}
