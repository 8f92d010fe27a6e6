/** Reads a table in one pass: format, header, body, and then each column's type. */
import { Body } from "./body.ts";
import { typeColumns } from "./columns.ts";
import { openGrid, type TableInput } from "./formats.ts";
import { type Cell, checkSize, checkTextSize, MAX_FILE_BYTES, type ReadLimits, type Row } from "./grid.ts";
import { findHeader } from "./header.ts";
import { checkOptions } from "./options.ts";
import { type Description, Report } from "./report.ts";
import type { TypedColumn } from "./survey.ts";

export interface Table extends Description {
  /** One cell for each column, in every row. */
  rows: Cell[][];
}

/** Takes the data rows as they are found, before types are known. `guessColumns` goes by the rows so far. */
export type RowSink = (rows: Row[], guessColumns: () => TypedColumn[]) => void | Promise<void>;

/** How many rows are gathered below the header before any is judged. */
const HEAD_ROWS = 200;
/** How long reading may keep the thread before it lets a Stop be heard. */
const SLICE_MS = 50;

/** The content decides the format; `name` is only a hint. */
export async function readTable(
  bytes: Uint8Array,
  name: string,
  options?: unknown,
  limits?: Partial<ReadLimits>,
): Promise<Table> {
  const rows: Cell[][] = [];
  let textBytes = 0;
  const { description, columns } = await scanTable({ bytes, name }, options, limits, (block) => {
    for (const { cells } of block) {
      rows.push(cells);
      for (const cell of cells) if (typeof cell === "string") textBytes += cell.length;
    }
    checkSize(rows.length, rows[0]?.length ?? 0);
    checkTextSize(textBytes, { maxBytes: limits?.maxBytes ?? MAX_FILE_BYTES });
  });
  checkSize(rows.length, columns.length);
  for (let r = 0; r < rows.length; r++) {
    const cells = rows[r];
    rows[r] = columns.map(({ convert, index }) => convert(cells[index] ?? null));
  }
  return { ...description, rows };
}

/** Passes the rows to `sink`, and then says how to convert their cells. It holds only a few rows at a time. */
export async function scanTable(
  input: TableInput,
  given: unknown,
  { signal, maxBytes = MAX_FILE_BYTES }: Partial<ReadLimits> = {},
  sink: RowSink,
): Promise<{ description: Description; columns: TypedColumn[] }> {
  const options = checkOptions(given);
  const report = new Report();
  const grid = await openGrid(input, options, { signal, maxBytes }, report);
  const headerLine = typeof options.header === "number" ? options.header : 0;
  let names = grid.names;
  let titles: Row[] = [];
  let body: Body | undefined;
  let head: Row[] = [];
  const columnsFor = (report: Report) => typeColumns(body!.columns(), { ...grid, titles }, options, report);

  async function take(block: Row[], isLast: boolean): Promise<void> {
    let rows = block;
    if (!body) {
      rows = head = head.concat(block);
      if (!isLast && (head.at(-HEAD_ROWS)?.line ?? 0) <= headerLine) return;
      if (!names) {
        const header = findHeader(head, grid, options.header, report);
        ({ names, titles } = header);
        rows = head.filter(({ line }) => line > header.endLine);
      }
      body = new Body(grid, names, options, report);
    }
    await sink(body.add(rows, isLast), () => columnsFor(new Report()));
  }

  // Each block waits for the next, so that a short file is judged whole, with its end known.
  let previous: Row[] | undefined;
  let pausedAt = performance.now();
  for await (const block of grid.blocks) {
    if (previous) await take(previous, false);
    previous = block;
    if (body?.ended) break;
    if (!signal || performance.now() - pausedAt < SLICE_MS) continue;
    await nextTask();
    signal.throwIfAborted();
    pausedAt = performance.now();
  }
  if (!body?.ended) await take(previous ?? [], true);

  const { rowCount } = body!;
  body!.reportRows();
  const columns = columnsFor(report);
  return { description: report.describe(columns.map(({ name, type }) => ({ name, type })), rowCount), columns };
}

/** A timer would do, but a tab in the background gets only one a second. */
async function nextTask(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  await new Promise((resolve) => {
    port1.onmessage = resolve;
    port2.postMessage(null);
  });
  port1.close();
  port2.close();
}
