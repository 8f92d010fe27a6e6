/** `sql`: copies the tables that were passed into a fresh database, and runs one query on it. */
import { LambkinError } from "../../../memory/errors.ts";
import { isRecord } from "../../../memory/json.ts";
import { createQueue } from "../../../memory/queue.ts";
import { oneLine } from "../../../memory/text.ts";
import type { Access, Action, Call } from "../../capability.ts";
import type { TableReply } from "../../guest/fs_stubs.ts";
import { limitError, MB } from "../../limits.ts";
import { badArgument, quote, textArgument } from "../arguments.ts";
import type { Files } from "../fs/files.ts";
import { Database, DatabaseError } from "../table/database/database.ts";
import { uniqueNames } from "../table/grid.ts";
import { noteFailure, TableError } from "../table/report.ts";
import { tableSource } from "../table/table_source.ts";
import { loadFile, loadRows, type Target } from "./load.ts";
import { asWritten, checkQuery, columnFilter, withTrueDivision } from "./query_text.ts";

interface Input {
  table: string;
  /** A file's name, for messages. */
  name?: string;
  access: Access[];
  /** Gives the names of all its columns. */
  load(target: Target): Promise<string[]>;
}

/** The database may take this many times the heap's limit. */
const HEAPS = 3;
/** Queries run one at a time, so that many at once need no more memory than one. */
const mutex = createQueue();

export function planSql(files: Files, [text, tables]: unknown[], call: Call): Action {
  const query = checkQuery(textArgument(text, "The query of sql(query, { name: pathOrRows })"));
  if (tables != null && (!isRecord(tables) || tables instanceof Uint8Array)) {
    throw badArgument(`sql takes its tables by name, as in sql("SELECT * FROM t", { t: "a.csv" }), and no parameters.`);
  }
  const inputs = Object.entries(tables ?? {}).map(([table, given]) => inputOf(files, table, given, call));
  const names = inputs.flatMap(({ name }) => name ?? []);
  return {
    summary: `query ${names.join(", ") || "rows"}`,
    access: inputs.flatMap(({ access }) => access),
    run: () => mutex(() => run(query, inputs, call)),
  };
}

function inputOf(files: Files, table: string, given: unknown, call: Call): Input {
  if (Array.isArray(given)) return { table, access: [], load: (target) => loadRows(given, target) };
  const hasOptions = isRecord(given) && !(given instanceof Uint8Array);
  const { path, ...options } = hasOptions ? given : { path: given };
  if (typeof path !== "string" && !(path instanceof Uint8Array)) {
    const forms = "a path, bytes, an array of rows, or { path, ...options of fs.table }";
    throw badArgument(`The table ${quote(table)} must be ${forms}. Is an \`await\` missing?`);
  }
  const source = tableSource(files, path, options, call);
  return { table, name: source.name, access: source.access, load: (target) => loadFile(source, target) };
}

async function run(query: string, inputs: Input[], call: Call): Promise<TableReply> {
  const { limits, signal } = call;
  signal.throwIfAborted();
  const startedAt = performance.now();
  using database = new Database({ signal, memoryBytes: HEAPS * limits.heapMb * MB });
  const isUsed = columnFilter(query);
  const schemas: string[] = [];
  let loading: Input | undefined;
  try {
    for (loading of inputs) {
      const columns = await loading.load({ database, table: loading.table, isUsed, call });
      schemas.push(`${loading.table}(${oneLine(columns.map(quote).join(", "), 600)})`);
    }
    // Large tables take longer to query as well as to load.
    const seconds = limits.timeoutSeconds + 2 * (performance.now() - startedAt) / 1000;
    const bounds = { seconds, resultBytes: limits.resultMb * MB };
    const { columns, rows } = await database.query(withTrueDivision(query), bounds);
    return { columns: uniqueNames(columns.map(asWritten)), rows };
  } catch (error) {
    if (error instanceof DatabaseError) throw explain(error, schemas, call);
    noteFailure(call, error);
    if (!(error instanceof TableError) || !loading) throw error;
    const where = error.choices.length > 0 ? ` Options go beside the path: { ${loading.table}: { path, … } }.` : "";
    throw new LambkinError(error.code, `${loading.name}: ${error.message}${where}`);
  }
}

function explain({ reason, message }: DatabaseError, schemas: string[], { limits }: Call): LambkinError {
  if (reason === "time") return limitError(limits, "timeoutSeconds", (limit) => `The query was stopped at ${limit}.`);
  if (reason === "result") {
    return limitError(limits, "resultMb", (limit) => `The query's rows are past ${limit}. Aggregate, or add a LIMIT.`);
  }
  if (reason === "memory") {
    const word = (limit: string) => `The query needs over ${HEAPS} times ${limit}. Name fewer columns in it.`;
    return limitError(limits, "heapMb", word);
  }
  const known = schemas.length > 0 ? `The tables are ${schemas.join(", ")}.` : "Pass tables as { name: pathOrRows }.";
  const hint = /^no such (?:table|column)/.test(message)
    ? known
    : `The dialect is SQLite's; see help(sql). ${schemas.length ? known : ""}`.trim();
  // SQLite's own advice leads a model to put the name of a column that it has made up in single quotes.
  const cause = message.replace(/ - should this be a string literal.*/, "");
  return new LambkinError("bad_query", `The query failed: ${cause}. ${hint}`);
}
