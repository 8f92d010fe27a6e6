/** A summary of data that a host call returned: which fields it has, and what they hold. Its size is bounded. */

export type Scalar = string | number | boolean;

/** All the values at one place in the data, such as the cells of a column. */
export interface Shape {
  /** The file or address that the data came from. */
  source: string;
  /** The field that holds these values, if one does. */
  name?: string;
  /** The shape that has that field. */
  parent?: Shape;
  counts: Record<"records" | "lists" | "numbers" | "texts" | "booleans" | "blanks", number>;
  /** This is undefined where there are too many to keep. */
  fields: Map<string, Shape> | undefined;
  /** This is undefined where there are too many to keep. */
  values: Set<Scalar> | undefined;
  items?: Shape;
  firstText?: string;
}

const MAX_FIELDS = 300;
const MAX_DEPTH = 8;
const MAX_VALUES = 1000;
const MAX_VALUE_CHARS = 200;
const MAX_SHAPES = 2000;

class Summarizer {
  #shapes = 0;

  constructor(private readonly source: string) {}

  create(name?: string, parent?: Shape): Shape {
    this.#shapes++;
    const counts = { records: 0, lists: 0, numbers: 0, texts: 0, booleans: 0, blanks: 0 };
    return { source: this.source, name, parent, counts, fields: new Map(), values: new Set() };
  }

  field(shape: Shape, name: string): Shape | undefined {
    if (shape.fields && !shape.fields.has(name)) {
      if (shape.fields.size >= MAX_FIELDS || this.#shapes >= MAX_SHAPES) shape.fields = undefined;
      shape.fields?.set(name, this.create(name, shape));
    }
    return shape.fields?.get(name);
  }

  add(shape: Shape | undefined, value: unknown, depth = 0): void {
    if (!shape) return;
    if (value === null || value === undefined) shape.counts.blanks++;
    else if (typeof value !== "object") addScalar(shape, value as Scalar);
    else if (depth > MAX_DEPTH) shape.fields = shape.values = undefined;
    else if (Array.isArray(value)) {
      shape.counts.lists++;
      for (const item of value) this.add(shape.items ??= this.create(), item, depth + 1);
    } else {
      shape.counts.records++;
      for (const [name, item] of Object.entries(value)) this.add(this.field(shape, name), item, depth + 1);
    }
  }
}

function addScalar(shape: Shape, value: Scalar): void {
  if (typeof value === "string") {
    shape.counts.texts++;
    shape.firstText ||= value.slice(0, MAX_VALUE_CHARS);
    if (value.length > MAX_VALUE_CHARS) shape.values = undefined;
  } else shape.counts[typeof value === "number" ? "numbers" : "booleans"]++;
  if (shape.values && shape.values.add(value).size > MAX_VALUES) shape.values = undefined;
}

export function shapeOfJson(source: string, value: unknown): Shape {
  const summarizer = new Summarizer(source);
  const shape = summarizer.create();
  summarizer.add(shape, value);
  return shape;
}

/** Describes the list of row objects that the sandbox makes of these columns and cells. */
export function shapeOfTable(source: string, columns: string[], rows: unknown[][]): Shape {
  const summarizer = new Summarizer(source);
  const table = summarizer.create();
  const row = table.items = summarizer.create();
  table.counts.lists = 1;
  row.counts.records = rows.length;
  const fields = columns.map((name) => summarizer.field(row, name));
  for (const cells of rows) fields.forEach((field, at) => summarizer.add(field, cells[at]));
  return table;
}

export function countOf(shapes: Shape[], ...kinds: (keyof Shape["counts"])[]): number {
  return shapes.reduce((sum, { counts }) => kinds.reduce((sum, kind) => sum + counts[kind], sum), 0);
}
