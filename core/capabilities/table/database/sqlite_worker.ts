/** Runs one SQLite database for a `Database`. Rows go in through the raw C functions, as the wrappers are far slower. */
import initSqlite from "@sqlite.org/sqlite-wasm";
import { messageOf } from "../../../../memory/errors.ts";
import type { Cell } from "../grid.ts";
import {
  type Bounds,
  type FailureReason,
  type PackedColumn,
  type QueryResult,
  type Reply,
  type Request,
} from "./protocol.ts";

type Exports = Record<string, (...args: (number | bigint)[]) => number>;

type Opening = Extract<Request, { op: "open" }>;

const PAGE_BYTES = 65_536;
/** The least and the most memory that this build of SQLite takes. */
const MIN_PAGES = 128;
const MAX_PAGES = 32_768;
/** SQLite's steps between two looks at the clock. */
const POLL_STEPS = 5000;
/** Inserting many rows in one statement halves the time. */
const VALUES_AT_ONCE = 64;
/** One function call cannot be stopped, so the values that it works on are kept short. */
const MAX_VALUE_BYTES = 16 * 2 ** 20;
const REASONS: Record<number, FailureReason> = { 7: "memory", 9: "time", 11: "corrupt", 18: "memory", 26: "corrupt" };

class QueryError extends Error {
  constructor(readonly reason: FailureReason, message: string) {
    super(message);
  }
}

// The library would log that it has no storage, and each failure, which is reported anyway.
Object.assign(globalThis, {
  sqlite3ApiConfig: {
    warn() {},
    error() {},
    disable: { vfs: { kvvfs: true, opfs: true, "opfs-sahpool": true, "opfs-wl": true } },
  },
});

/** This build keeps no count of its memory, so it is given one that cannot grow past the limit. */
function instantiate({ engine, memoryBytes }: Opening): ReturnType<typeof initSqlite> {
  const maximum = Math.min(MAX_PAGES, MIN_PAGES + Math.ceil(memoryBytes / PAGE_BYTES));
  return (initSqlite as (emscriptenOptions: object) => ReturnType<typeof initSqlite>)({
    wasmMemory: new WebAssembly.Memory({ initial: MIN_PAGES, maximum }),
    instantiateWasm: (imports: WebAssembly.Imports, done: (instance: WebAssembly.Instance) => void) =>
      WebAssembly.instantiate(engine, imports).then(done),
  });
}

/** Gives the function that answers each later request. */
async function start(opening: Opening): Promise<(request: Request) => QueryResult | void> {
  const sqlite = await instantiate(opening);
  const { capi, wasm } = sqlite;
  const raw = wasm.exports as unknown as Exports;
  const db = new sqlite.oo1.DB(":memory:");
  const encoder = new TextEncoder();
  const insertions = new Map<string, number>();
  const columnless: string[] = [];
  let deadline = Infinity;

  function open({ file, stop }: Opening): void {
    if (file) {
      const pointer = wasm.allocFromTypedArray(file);
      db.checkRc(
        capi.sqlite3_deserialize(db, "main", pointer, file.length, file.length, capi.SQLITE_DESERIALIZE_READONLY),
      );
    } else db.exec("PRAGMA journal_mode = OFF; BEGIN");
    db.exec("PRAGMA temp_store = MEMORY");
    capi.sqlite3_progress_handler(db, POLL_STEPS, () => Number(Date.now() > deadline || stop?.[0] === 1), 0);
    // SQLite's own know ASCII only, and would leave "Müller" as "MüLLER".
    const mapText = (map: (text: string) => string) => (_: number, value: unknown) =>
      value === null ? null : map(String(value));
    db.createFunction("upper", mapText((text) => text.toUpperCase()), { deterministic: true, innocuous: true });
    db.createFunction("lower", mapText((text) => text.toLowerCase()), { deterministic: true, innocuous: true });
    addDeviation();
  }

  /** The standard deviation of a sample, by Welford's method. */
  function addDeviation(): void {
    const groups = new Map<number, { n: number; mean: number; squares: number }>();
    const keyOf = (context: number) => Number(capi.sqlite3_aggregate_context(context, 1));
    db.createFunction("stddev", {
      arity: 1,
      xStep(context: number, value: unknown) {
        if (value === null) return;
        const { n, mean, squares } = groups.get(keyOf(context)) ?? { n: 0, mean: 0, squares: 0 };
        const next = mean + (Number(value) - mean) / (n + 1);
        groups.set(keyOf(context), {
          n: n + 1,
          mean: next,
          squares: squares + (Number(value) - mean) * (Number(value) - next),
        });
      },
      xFinal(context: number) {
        const { n = 0, squares = 0 } = groups.get(keyOf(context)) ?? {};
        groups.delete(keyOf(context));
        return n > 1 ? Math.sqrt(squares / (n - 1)) : null;
      },
    });
  }

  function create(table: string, columns: string[]): void {
    if (columns.length === 0) columnless.push(table);
    db.exec(`DROP TABLE IF EXISTS ${table}; CREATE TABLE ${table} (${columns.join(", ") || "column_1"})`);
  }

  /** An empty array of rows does not say what its columns are, and a query on it should still work. */
  function prepare(sql: string): ReturnType<typeof db.prepare> {
    try {
      return db.prepare(sql);
    } catch (error) {
      const name = /(?:no such column: (?:\w+\.)?|cannot join using column )"?(.+?)"?(?: - .*)?$/.exec(messageOf(error))
        ?.[1];
      const lacking = columnless.filter((table) =>
        name && !db.selectValue("SELECT 1 FROM pragma_table_info(?) WHERE name = ?", [table.slice(1, -1), name])
      );
      if (lacking.length === 0) throw error;
      for (const table of lacking) db.exec(`ALTER TABLE ${table} ADD "${name!.replaceAll('"', '""')}"`);
      return prepare(sql);
    }
  }

  function insert(table: string, columns: PackedColumn[], total: number): void {
    const binders = columns.map(binderOf);
    for (let left = total; left > 0;) {
      const most = Math.ceil(VALUES_AT_ONCE / columns.length);
      const batch = left < most ? 1 : most;
      const sql = `INSERT INTO ${table} VALUES ${Array(batch).fill(`(${columns.map(() => "?")})`)}`;
      const statement = insertions.get(sql) ?? db.prepare(sql).pointer!;
      insertions.set(sql, statement);
      for (; left >= batch; left -= batch) {
        for (let i = 0; i < batch * binders.length; i++) binders[i % binders.length](statement, i + 1);
        const code = raw.sqlite3_step(statement);
        if (code !== capi.SQLITE_DONE) db.checkRc(code);
        raw.sqlite3_reset(statement);
      }
    }
  }

  /** Copies a column's text into SQLite's memory in one piece, and gives a function that binds the next of its cells. */
  function binderOf(column: PackedColumn): (statement: number, slot: number) => number {
    let row = 0;
    if (column instanceof Float64Array) return (statement, slot) => bindNumber(statement, slot, column[row++]);
    if (Array.isArray(column)) return (statement, slot) => bindCell(statement, slot, column[row++]);
    const bytes = encoder.encode(column + "\0");
    const address = Number(wasm.scopedAlloc(bytes.length));
    wasm.heap8u().set(bytes, address);
    let end = -1;
    return (statement, slot) => {
      const start = ++end;
      while (bytes[end] !== 0) end++;
      if (end === start) return raw.sqlite3_bind_null(statement, slot);
      return raw.sqlite3_bind_text(statement, slot, address + start, end - start, capi.SQLITE_STATIC);
    };
  }

  function bindNumber(statement: number, slot: number, value: number): number {
    if (Number.isNaN(value)) return raw.sqlite3_bind_null(statement, slot);
    if (value === (value | 0)) return raw.sqlite3_bind_int(statement, slot, value);
    return raw.sqlite3_bind_double(statement, slot, value);
  }

  function bindCell(statement: number, slot: number, cell: Cell): number {
    if (typeof cell !== "string" && (typeof cell !== "object" || cell === null)) {
      return bindNumber(statement, slot, Number(cell ?? NaN));
    }
    const [address, length] = wasm.scopedAllocCString(typeof cell === "string" ? cell : JSON.stringify(cell), true);
    return raw.sqlite3_bind_text(statement, slot, address, length, capi.SQLITE_STATIC);
  }

  function query(sql: string, { seconds, resultBytes }: Bounds): QueryResult {
    deadline = Date.now() + seconds * 1000;
    capi.sqlite3_limit(db, capi.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES);
    const statement = prepare(sql);
    if (!raw.sqlite3_stmt_readonly(statement.pointer!)) throw new QueryError("query", "it may only read");
    if (statement.parameterCount > 0) {
      throw new QueryError("query", "it takes no parameters; pass values as a table of rows");
    }
    const columns = statement.getColumnNames();
    const types = columns.map((_, i) => wasm.cstrToJs(raw.sqlite3_column_decltype(statement.pointer!, i)));
    const rows: Cell[][] = [];
    let size = 0;
    while (statement.step()) {
      const row = types.map((type, i) => toCell(statement.get(i), type));
      for (const cell of row) size += typeof cell === "number" ? 8 : JSON.stringify(cell).length + 1;
      if (size > resultBytes) throw new QueryError("result", "the result is too large");
      rows.push(row);
    }
    statement.finalize();
    return { columns, rows };
  }

  open(opening);
  return (request) => {
    if (request.op === "query") return query(request.sql, request.bounds);
    if (request.op === "insert") {
      return void wasm.scopedAllocCall(() => insert(request.table, request.columns, request.rowCount));
    }
    if (request.op === "create") return create(request.table, request.columns);
  };
}

/** A whole number that a double cannot hold becomes text, and so do bytes, in hexadecimal. */
function toCell(value: unknown, declaredType: string | null): Cell {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (value instanceof Uint8Array) return value.toHex();
  if (declaredType === "BOOLEAN" && (value === 0 || value === 1)) return value === 1;
  if (declaredType === "NESTED TEXT" && typeof value === "string" && /^[[{]/.test(value)) {
    try {
      return JSON.parse(value);
    } catch {
      return value;
    }
  }
  return typeof value === "number" && !Number.isFinite(value) ? null : value as Cell;
}

function failureOf(error: unknown): Reply["failure"] {
  if (error instanceof QueryError) return { reason: error.reason, message: error.message };
  const { resultCode = 0, name } = error as { resultCode?: number; name?: string };
  const reason = name === "WasmAllocError" ? "memory" : REASONS[resultCode & 0xff] ?? "query";
  return { reason, message: messageOf(error).replace(/^.*?result code \d+: /, "") };
}

let ready: ReturnType<typeof start>;

addEventListener("message", async ({ data }: MessageEvent<Request>) => {
  let reply: Reply;
  try {
    if (data.op === "open") ready = start(data);
    reply = { result: (await ready)(data) ?? undefined };
  } catch (error) {
    reply = { failure: failureOf(error) };
  }
  postMessage(reply);
});
