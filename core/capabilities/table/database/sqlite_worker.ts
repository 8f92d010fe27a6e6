/** Runs one SQLite database for a `Database`. Rows go in through the raw C functions, as the wrappers are far slower. */
import initSqlite from "@sqlite.org/sqlite-wasm";
import { messageOf } from "../../../../memory/errors.ts";
import type { Cell } from "../grid.ts";
import type { Bounds, FailureReason, QueryResult, Reply, Request } from "./protocol.ts";

type Exports = Record<string, (...args: (number | bigint)[]) => number>;

const PAGE_BYTES = 65_536;
/** SQLite's steps between two looks at the clock. */
const POLL_STEPS = 5000;
/** Inserting many rows in one statement halves the time. */
const VALUES_AT_ONCE = 256;
/** One function call cannot be stopped, so the values that it works on are kept short. */
const MAX_VALUE_BYTES = 16 * 2 ** 20;
const REASONS: Record<number, FailureReason> = { 7: "memory", 9: "time", 11: "corrupt", 18: "memory", 26: "corrupt" };

class QueryError extends Error {
  constructor(readonly reason: FailureReason, message: string) {
    super(message);
  }
}

// This build keeps no count of its memory, so it is held where it grows.
let maxMemoryBytes = Infinity;
const grow = WebAssembly.Memory.prototype.grow;
WebAssembly.Memory.prototype.grow = function (pages: number): number {
  if (this.buffer.byteLength + pages * PAGE_BYTES > maxMemoryBytes) throw new RangeError("out of memory");
  return grow.call(this, pages);
};
// The library would log that it has no storage, and each failure, which is reported anyway.
Object.assign(globalThis, {
  sqlite3ApiConfig: {
    warn() {},
    error() {},
    disable: { vfs: { kvvfs: true, opfs: true, "opfs-sahpool": true, "opfs-wl": true } },
  },
});

const ready = initSqlite().then((sqlite) => {
  const { capi, wasm } = sqlite;
  const raw = wasm.exports as unknown as Exports;
  const db = new sqlite.oo1.DB(":memory:");
  const encoder = new TextEncoder();
  let stop: Int32Array | undefined;
  let deadline = Infinity;

  function open(file: Uint8Array | undefined): void {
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
  }

  function insert(table: string, columns: Cell[][]): void {
    const total = columns[0].length;
    const batch = Math.ceil(VALUES_AT_ONCE / columns.length);
    const whole = total - total % batch;
    insertRows(table, columns, 0, whole, batch);
    insertRows(table, columns, whole, total, total - whole);
  }

  function insertRows(table: string, columns: Cell[][], from: number, to: number, batch: number): void {
    if (from === to) return;
    const values = Array(batch).fill(`(${columns.map(() => "?")})`);
    const statement = db.prepare(`INSERT INTO ${table} VALUES ${values}`);
    const pointer = statement.pointer!;
    for (let start = from; start < to; start += batch) {
      let slot = 1;
      for (let r = start; r < start + batch; r++) for (const cells of columns) bind(pointer, slot++, cells[r]);
      const code = raw.sqlite3_step(pointer);
      if (code !== capi.SQLITE_DONE) db.checkRc(code);
      raw.sqlite3_reset(pointer);
    }
    statement.finalize();
  }

  let scratch = 0;
  let scratchBytes = 0;
  let heap = wasm.heap8u();

  function bind(statement: number, slot: number, cell: Cell): number {
    if (cell === null) return raw.sqlite3_bind_null(statement, slot);
    if (typeof cell === "number" || typeof cell === "boolean") {
      return raw.sqlite3_bind_double(statement, slot, Number(cell));
    }
    const text = typeof cell === "string" ? cell : JSON.stringify(cell);
    if (text.length * 3 >= scratchBytes) scratch = wasm.realloc(scratch, scratchBytes = text.length * 6 + 1024);
    // A view of the memory is emptied when that grows.
    if (heap.length === 0) heap = wasm.heap8u();
    let length = 0;
    for (let code; length < text.length && (code = text.charCodeAt(length)) < 0x80; length++) {
      heap[scratch + length] = code;
    }
    if (length < text.length) length = encoder.encodeInto(text, heap.subarray(scratch, scratch + scratchBytes)).written;
    const code = raw.sqlite3_bind_text(statement, slot, scratch, length, capi.SQLITE_TRANSIENT);
    if (code) db.checkRc(code);
    return code;
  }

  function query(sql: string, { seconds, memoryBytes, resultBytes }: Bounds): QueryResult {
    deadline = Date.now() + seconds * 1000;
    // Sorting takes a copy of what it sorts.
    maxMemoryBytes = wasm.heap8u().length * 3 + memoryBytes;
    capi.sqlite3_limit(db, capi.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES);
    const bare = sql.replace(/'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|--.*|\/\*[^]*?\*\//g, " ");
    const refusal = new QueryError("query", "it takes one SELECT, and changes nothing");
    if (/;\s*[^\s;]/.test(bare) || /^\s*(?:pragma\b|$)/i.test(bare)) throw refusal;
    const statement = db.prepare(sql);
    if (statement.columnCount === 0 || !raw.sqlite3_stmt_readonly(statement.pointer!)) throw refusal;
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

  return (request: Request): QueryResult | void => {
    if (request.op === "query") return query(request.sql, request.bounds);
    if (request.op === "insert") return insert(request.table, request.columns);
    if (request.op === "create") return void db.exec(request.sql);
    stop = request.stop;
    open(request.file);
  };
});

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

addEventListener("message", async ({ data }: MessageEvent<Request>) => {
  let reply: Reply;
  try {
    reply = { result: (await ready)(data) ?? undefined };
  } catch (error) {
    reply = { failure: failureOf(error) };
  }
  postMessage(reply);
});
