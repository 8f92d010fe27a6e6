/**
 * An SQLite database in memory, on a thread of its own, so that a query can be stopped. It has no file system and no
 * extensions, and so reaches nothing but what is put into it.
 */
// From source, Deno fetches only the packages that are imported.
import "@sqlite.org/sqlite-wasm/package.json" with { type: "json" };
import { LambkinError } from "../../../../memory/errors.ts";
import { lazy } from "../../../capability.ts";
import { packageFile } from "../../fs/package_file.ts";
import type { Cell } from "../grid.ts";
import type { Column } from "../report.ts";
import { type Bounds, type FailureReason, pack, type QueryResult, type Reply, type Request } from "./protocol.ts";
import { startWorker } from "./start_worker.ts";

/** How long past its time a query may take to notice, before its thread is given up. */
const GRACE_MS = 2000;
const MAX_TIMER_MS = 2 ** 31 - 1;
const DECLARED_TYPES = { text: "TEXT", date: "TEXT", number: "NUMERIC", boolean: "BOOLEAN", json: "NESTED TEXT" };

export class DatabaseError extends Error {
  constructor(readonly reason: FailureReason, message: string) {
    super(message);
  }
}

export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

const compileEngine = lazy(async () =>
  WebAssembly.compile(await packageFile(import.meta.resolve("@sqlite.org/sqlite-wasm/sqlite3.wasm")))
);

export class Database implements Disposable {
  #worker?: Worker;
  /** Deno cannot end a worker that is busy in WebAssembly, so SQLite polls this. A page without it can end one. */
  readonly #stop = globalThis.SharedArrayBuffer && new Int32Array(new SharedArrayBuffer(4));
  readonly #waiting: PromiseWithResolvers<QueryResult | undefined>[] = [];
  readonly #closed = new AbortController();
  readonly #opened: Promise<unknown>;

  /** `file` is a database to open, and is handed over. */
  constructor(
    { file, signal, memoryBytes }: { file?: Uint8Array<ArrayBuffer>; signal?: AbortSignal; memoryBytes: number },
  ) {
    // A failure here closes the database, and so is thrown by the next request.
    this.#opened = Promise.all([compileEngine(), this.#start()])
      .then(([engine]) =>
        this.#post({ op: "open", engine, memoryBytes, file, stop: this.#stop }, file && [file.buffer])
      )
      .catch((error) => this.#close(error));
    if (signal?.aborted) this.#close(signal.reason);
    signal?.addEventListener("abort", () => this.#close(signal.reason), { signal: this.#closed.signal });
  }

  /** Replaces any table of that name. */
  async create(table: string, columns: { name: string; type?: Column["type"] }[]): Promise<void> {
    const list = columns.map(({ name, type }) => `${quoteName(name)} ${type ? DECLARED_TYPES[type] : ""}`);
    await this.#send({ op: "create", table: quoteName(table), columns: list });
  }

  async insert(table: string, columns: Cell[][]): Promise<void> {
    await this.#send({
      op: "insert",
      table: quoteName(table),
      columns: columns.map(pack),
      rowCount: columns[0].length,
    });
  }

  async query(sql: string, bounds: Bounds): Promise<QueryResult> {
    const giveUp = () => this.#close(new DatabaseError("time", "interrupted"));
    const timer = setTimeout(giveUp, Math.min(MAX_TIMER_MS, bounds.seconds * 1000 + GRACE_MS));
    try {
      return (await this.#send({ op: "query", sql, bounds }))!;
    } finally {
      clearTimeout(timer);
    }
  }

  [Symbol.dispose](): void {
    this.#close(new Error("The database is closed."));
  }

  async #start(): Promise<void> {
    this.#worker = await startWorker();
    if (this.#closed.signal.aborted) return this.#worker.terminate();
    this.#worker.onmessage = ({ data: { result, failure } }: MessageEvent<Reply>) => {
      if (failure) this.#close(new DatabaseError(failure.reason, failure.message));
      else this.#waiting.shift()?.resolve(result);
    };
    this.#worker.onerror = (event) => {
      event.preventDefault();
      const cause = event.message ?? "a page must serve it from its own origin, and allow it in worker-src";
      this.#close(new LambkinError("sql_failed", `The SQLite worker failed: ${cause}.`));
    };
  }

  async #send(request: Request): Promise<QueryResult | undefined> {
    await this.#opened;
    return this.#post(request);
  }

  #post(request: Request, transfer: Transferable[] = []): Promise<QueryResult | undefined> {
    if (this.#closed.signal.aborted) return Promise.reject(this.#closed.signal.reason);
    const reply = Promise.withResolvers<QueryResult | undefined>();
    this.#waiting.push(reply);
    this.#worker!.postMessage(request, transfer);
    return reply.promise;
  }

  #close(reason: unknown): void {
    this.#closed.abort(reason);
    if (this.#stop) Atomics.store(this.#stop, 0, 1);
    this.#worker?.terminate();
    for (const { reject } of this.#waiting.splice(0)) reject(reason);
  }
}
