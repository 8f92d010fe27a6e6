/** Says how an input, or a result, differs from what a job was made for. Each change is a sentence. */
import { type CellKind, type ColumnProfile, type InputProfile, isUrl } from "../../../memory/input_profile.ts";
import { count } from "../../../memory/text.ts";
import { mergeProfiles, urlPattern } from "./profile.ts";

const QUOTED = 5;
/** The patterns of a position at which a log has free text. */
const FREE_TEXT = ["word", "nothing"];

export interface ComparisonOptions {
  /** The job's code, which tells the columns that it relies on. */
  code: string;
  /** Whether a cell's value, or a new column's name, may be put in a sentence. */
  mayQuote(text: string): boolean;
}

const namesOf = ({ columns }: InputProfile) => new Set(columns.map(({ name }) => name));

export function mentions(code: string, word: string): boolean {
  return new RegExp(`(?<![\\w$])${RegExp.escape(word)}(?![\\w$])`).test(code);
}

/** A column is one of categories if its values repeat, or if the code picks one of them. */
export function categoriesOf({ values }: ColumnProfile, rows: number, code: string): string[] | undefined {
  if (!values?.length) return undefined;
  const picked = rows > values.length && values.some((value) => /\w/.test(value) && mentions(code, value));
  return rows >= values.length * 2 || picked ? values : undefined;
}

/** What a kept job may expect of these inputs. The values of a column are kept only where they are categories. */
export function expectedOf(profiles: InputProfile[], code: string): InputProfile[] {
  return mergeProfiles(profiles).map((profile) => ({
    ...profile,
    columns: profile.columns.map((column) => ({ ...column, values: categoriesOf(column, profile.rows, code) })),
  }));
}

function listed(texts: string[], noun: string, { mayQuote }: ComparisonOptions): string {
  const quoted = texts.filter(mayQuote).slice(0, QUOTED).map((text) => JSON.stringify(text));
  return count(texts.length, noun) + (quoted.length ? ` (${quoted.join(", ")})` : "");
}

function columnChanges(old: ColumnProfile, now: ColumnProfile, rows: number, options: ComparisonOptions) {
  const isNew = (kind: CellKind) =>
    !old.kinds.includes(kind) && !(kind === "numbers" && old.kinds.includes("negative numbers")) &&
    !(kind === "numbers as text" && old.kinds.includes("text"));
  const kinds = now.kinds.filter(isNew);
  const known = categoriesOf(old, rows, options.code);
  const values = known && now.values?.filter((value) => !known.includes(value));
  const name = JSON.stringify(old.name);
  return {
    kinds: kinds.length > 0 &&
      `the column ${name} had only ${old.kinds.join(" and ")}, and now has ${kinds.join(" and ")}`,
    values: known && !now.values
      ? `the column ${name} had ${count(known.length, "distinct value")}, and now has many`
      : !!values?.length && `the column ${name} has ${listed(values, "new value", options)}`,
  };
}

function tableChanges(old: InputProfile, now: InputProfile, options: ComparisonOptions): (string | false)[] {
  const named = old.columns.filter(({ name }) => mentions(options.code, name.split(".").at(-1)!));
  // Code that names no column takes them by position, or all of them.
  const used = named.length ? named : old.columns;
  const added = old.partial ? [] : [...namesOf(now).difference(namesOf(old))];
  const changes = old.columns.flatMap((column) => {
    const current = now.columns.find(({ name }) => name === column.name);
    if (!current) {
      const optional = old.kind === "fields" || isUrl(old.source) && column.kinds.includes("blanks") && !added.length;
      return !optional && used.includes(column) && `the column ${JSON.stringify(column.name)} is missing`;
    }
    const { kinds, values } = columnChanges(column, current, old.rows, options);
    return [used.includes(column) && kinds, values];
  });
  const noun = old.kind === "fields" ? "new field" : "new column";
  return [
    ...changes,
    added.length > 0 && `it has ${listed(added, noun, options)}`,
    old.rows > 0 && now.rows === 0 && "there are no rows",
    !old.warning && !!now.warning && `the reader warns: ${now.warning.replace(/\.$/, "")}`,
  ];
}

function lineChanges(old: InputProfile, now: InputProfile, options: ComparisonOptions): (string | false)[] {
  return old.columns.map(({ name, values = FREE_TEXT }, position) => {
    if (old.rows < values.length * 2 || values.some((value) => FREE_TEXT.includes(value))) return false;
    const current = now.columns[position]?.values;
    if (!current) return `${name} of its lines has many new forms`;
    const forms = current.filter((value) => !values.includes(value));
    return forms.length > 0 && `${name} of its lines has ${listed(forms, "new form", options)}`;
  });
}

/** Compares an input with the one that it is most like, among those that the job read before. */
export function inputChanges(before: InputProfile[], now: InputProfile, options: ComparisonOptions): string[] {
  const sameEndpoint = ({ source }: InputProfile) => urlPattern(source) === urlPattern(now.source);
  const candidates = before.filter((old) => old.kind === now.kind && isUrl(old.source) === isUrl(now.source))
    .map((old) => {
      const changes = (now.kind === "lines" ? lineChanges : tableChanges)(old, now, options).filter(Boolean);
      const likeness = namesOf(old).intersection(namesOf(now)).size / namesOf(old).union(namesOf(now)).size;
      return { changes, likeness: likeness + Number(isUrl(now.source) && sameEndpoint(old)) };
    }).sort((a, b) => b.likeness - a.likeness || a.changes.length - b.changes.length);
  return candidates[0]?.changes.map((change) => `In ${now.source}, ${change}.`) ?? [];
}

const FIELD = /([\p{L}_][\p{L}\d_]*)"?: ?(\[\]|\[|-?[\d.]+)/gu;

/** The keys of a printed result, by whether all that they hold is zero or an empty list. */
function fieldsOf(output: string): Map<string, boolean> {
  const fields = new Map<string, boolean>();
  for (const [, key, value] of output.matchAll(FIELD)) {
    fields.set(key, (fields.get(key) ?? true) && (value === "[]" || Number(value) === 0));
  }
  return fields;
}

export const emptyKeys = (output: string): string[] =>
  [...fieldsOf(output)].flatMap(([key, isEmpty]) => isEmpty ? [key] : []);

/** Before a word with a capital, "Infinity" is part of a name. */
const NOT_VALID = /\b(NaN|Infinity(?! \p{Lu}\p{Ll})|Invalid Date)\b/u;

/** `empty` are the keys that held zero or an empty list before. */
export function resultChanges(empty: string[], output: string): string[] {
  const fields = fieldsOf(output);
  const filled = empty.filter((key) => fields.get(key) === false);
  return [
    ...filled.map((key) => `In the result, ${JSON.stringify(key)} was zero or empty, and no longer is.`),
    ...NOT_VALID.test(output) ? ["The result holds a number or a date that is not valid."] : [],
  ];
}
