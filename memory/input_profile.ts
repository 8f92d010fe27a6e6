/** What some input looked like when a job worked on it, so that a later run can tell what has changed. */
import { isRecord } from "./json.ts";

export interface InputProfile {
  /** The file or the URL that was read. */
  source: string;
  /** `fields` are the keys around a JSON document's records. The columns of `lines` are the positions of words. */
  kind: "table" | "fields" | "lines";
  rows: number;
  columns: ColumnProfile[];
  /** It lists only some of the columns, so no other counts as new. */
  partial?: boolean;
  /** What the reader of tables warned of. */
  warning?: string;
}

export type CellKind = "numbers" | "negative numbers" | "numbers as text" | "dates" | "text" | "booleans" | "blanks";

export interface ColumnProfile {
  name: string;
  kinds: CellKind[];
  /** Its distinct texts, while there are few. */
  values?: string[];
}

/** What a kept skill expects of a run. */
export interface Expectations {
  inputs: InputProfile[];
  /** The keys of its result that held zero or an empty list. */
  empty: string[];
}

export const isUrl = (name: string): boolean => /^https?:\/\//i.test(name);

const isColumn = (column: unknown) =>
  isRecord(column) && typeof column.name === "string" && Array.isArray(column.kinds) &&
  Array.isArray(column.values ?? []);

export function isExpectations(value: unknown): value is Expectations {
  return isRecord(value) && Array.isArray(value.empty) && Array.isArray(value.inputs) &&
    value.inputs.every((input) => isRecord(input) && Array.isArray(input.columns) && input.columns.every(isColumn));
}

/** Leaves out what is its owner's data: the names of files, and the values of cells. */
export function withoutValues({ inputs, empty }: Expectations): Expectations {
  const bare = inputs.filter(({ kind }) => kind !== "lines")
    .map((input) => ({
      ...input,
      source: isUrl(input.source) ? "https://" : "",
      warning: input.warning && "…",
      columns: input.columns.map(({ name, kinds }) => ({ name, kinds })),
    }));
  return { inputs: bare, empty };
}
