/** What passes between a `Database` and the worker that runs its SQLite. Each request gets one reply, in order. */
import type { Cell } from "../grid.ts";

export interface Bounds {
  seconds: number;
  resultBytes: number;
}

export type Request =
  /** `stop` becomes 1 when the work is no longer wanted. */
  | { op: "open"; engine: WebAssembly.Module; memoryBytes: number; file?: Uint8Array; stop?: Int32Array }
  /** `table` and the names in `columns` are quoted. A table without columns gets those that a query asks for. */
  | { op: "create"; table: string; columns: string[] }
  /** `table` is quoted. */
  | { op: "insert"; table: string; columns: PackedColumn[]; rowCount: number }
  | { op: "query"; sql: string; bounds: Bounds };

export interface QueryResult {
  columns: string[];
  rows: Cell[][];
}

export type FailureReason = "query" | "corrupt" | "time" | "memory" | "result";

export type Reply = { result?: QueryResult; failure?: { reason: FailureReason; message: string } };

/** Threads copy one long value far faster than many short ones. NaN stands for null, and so does an empty text. */
export type PackedColumn = Float64Array | string | Cell[];

export function pack(cells: Cell[]): PackedColumn {
  if (cells.every((cell) => typeof cell === "number" || cell === null)) {
    return new Float64Array(cells.map((cell) => cell ?? NaN));
  }
  const isText = cells.every((cell) =>
    cell === null || typeof cell === "string" && cell !== "" && !cell.includes("\0")
  );
  return isText ? cells.join("\0") : cells;
}
