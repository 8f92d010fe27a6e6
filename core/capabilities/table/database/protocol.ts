/** What passes between a `Database` and the worker that runs its SQLite. Each request gets one reply, in order. */
import type { Cell } from "../grid.ts";

export interface Bounds {
  seconds: number;
  /** How far SQLite's memory may grow beyond what the tables take. */
  memoryBytes: number;
  resultBytes: number;
}

export type Request =
  /** `stop` becomes 1 when the work is no longer wanted. */
  | { op: "open"; file?: Uint8Array; stop?: Int32Array }
  | { op: "create"; sql: string }
  /** `table` is quoted, and `columns` hold the same number of cells each. */
  | { op: "insert"; table: string; columns: Cell[][] }
  | { op: "query"; sql: string; bounds: Bounds };

export interface QueryResult {
  columns: string[];
  rows: Cell[][];
}

export type FailureReason = "query" | "corrupt" | "time" | "memory" | "result";

export type Reply = { result?: QueryResult; failure?: { reason: FailureReason; message: string } };
