/** Copies a file or an array into a table of the database. */
import { LambkinError } from "../../../memory/errors.ts";
import type { Call } from "../../capability.ts";
import { quote } from "../arguments.ts";
import type { Database } from "../table/database/database.ts";
import { BLOCK_ROWS, type Cell, type Row, uniqueNames } from "../table/grid.ts";
import { scanTable } from "../table/read_table.ts";
import { type Column, noteTable } from "../table/report.ts";
import type { TypedColumn } from "../table/survey.ts";
import type { TableSource } from "../table/table_source.ts";
import { sheetOf } from "../table/write_table.ts";

export interface Target {
  database: Database;
  table: string;
  isUsed(column: string): boolean;
  call: Call;
}

/** A column without a type holds each value as it was given. */
type LoadedColumn = Pick<TypedColumn, "name" | "index" | "convert"> & Partial<Pick<TypedColumn, "type" | "style">>;

/** After this many cells, types are guessed, so that the rest of a large file need not be held. */
const CELLS_TO_GUESS = 50_000;

/** A column's type is known only at the file's end. If the guess was wrong by then, the file is read once more. */
export async function loadFile(source: TableSource, target: Target): Promise<string[]> {
  const { input, options } = await source.open({ stream: true });
  const scan = scanTable.bind(null, { ...input, defaultTable: target.table }, options, source.limits);
  let held: Row[] | undefined = [];
  let loader: Loader | undefined;
  const { description, columns } = await scan(async (rows, guessColumns) => {
    if (!held) return await loader?.add(rows);
    held.push(...rows);
    if (held.length * (rows[0]?.cells.length ?? 0) < CELLS_TO_GUESS) return;
    const guessed = unlessAmbiguous(guessColumns);
    loader = guessed && new Loader(guessed, target);
    await loader?.add(held);
    held = undefined;
  });

  if (!loader?.converts(columns)) {
    loader = new Loader(columns, target);
    if (held) await loader.add(held);
    else if (!loader.converts((await scan((rows) => loader!.add(rows))).columns)) {
      throw new LambkinError("file_failed", `${source.name} changed while it was read. Try again.`);
    }
  }
  noteTable(target.call, source.name, description);
  return await loader.finish();
}

/** Rows further down may settle what the first cannot. */
function unlessAmbiguous(guess: () => TypedColumn[]): TypedColumn[] | undefined {
  try {
    return guess();
  } catch (error) {
    if (!(error instanceof LambkinError)) throw error;
  }
}

/** Values keep the types that they have. */
export async function loadRows(given: unknown[], target: Target): Promise<string[]> {
  const [header = [], ...rows] = sheetOf(given, (value) => (value ?? null) as Cell);
  const names = uniqueNames(header.map((name) => String(name ?? "")));
  const columns = names.map((name, index) => {
    const types = new Set(rows.map((row) => row[index] == null ? undefined : typeOf(row[index])));
    types.delete(undefined);
    return { name, index, type: types.size === 1 ? [...types][0] : undefined, convert: (cell: Cell) => cell };
  });
  const loader = new Loader(columns, target);
  await loader.add(rows.map((cells) => ({ cells })));
  return await loader.finish();
}

function typeOf(cell: Cell): Column["type"] {
  const type = typeof cell;
  return type === "number" || type === "boolean" ? type : type === "string" ? "text" : "json";
}

/** Makes a table anew and fills it. One block is inserted while the next is read. */
class Loader {
  readonly #all: LoadedColumn[];
  readonly #used: LoadedColumn[];
  #inserting: Promise<void>;

  constructor(private readonly columns: LoadedColumn[], private readonly target: Target) {
    // SQL takes names that differ in case for the same.
    const folded = columns.map(({ name }) => name.toLowerCase());
    const unique = uniqueNames(folded);
    this.#all = columns.map((column, i) => ({ ...column, name: column.name + unique[i].slice(folded[i].length) }));
    const used = this.#all.filter(({ name }) => target.isUsed(name));
    this.#used = used.length > 0 ? used : this.#all.slice(0, 1);
    this.#inserting = target.database.create(target.table, this.#used);
    this.#inserting.catch(() => {});
  }

  /** Whether what it has loaded is right for these columns too. */
  converts(columns: TypedColumn[]): boolean {
    return columns.length === this.columns.length && columns.every(({ name, index, type, style }, i) => {
      const own = this.columns[i];
      const isAlike = !this.#used.includes(this.#all[i]) || own.type === type && own.style === style;
      return own.name === name && own.index === index && isAlike;
    });
  }

  async add(rows: { cells: Cell[] }[]): Promise<void> {
    for (let at = 0; at < rows.length && this.#used.length > 0; at += BLOCK_ROWS) {
      const block = rows.slice(at, at + BLOCK_ROWS);
      const cells = this.#used.map(({ index, convert }) => block.map(({ cells }) => convert(cells[index] ?? null)));
      await this.#inserting;
      this.#inserting = this.target.database.insert(this.target.table, cells);
      this.#inserting.catch(() => {});
    }
  }

  async finish(): Promise<string[]> {
    await this.#inserting;
    const { call, table } = this.target;
    for (const [i, { name }] of this.#all.entries()) {
      const own = this.columns[i].name;
      if (name !== own) call.note(`SQL ignores case, so the column ${quote(own)} of ${table} is ${quote(name)}.`);
    }
    return this.#all.map(({ name }) => name);
  }
}
