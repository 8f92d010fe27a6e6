/** Reads one table off the page's thread, with the reader that `fs.table` uses. */
import { readTable, type Table } from "../../../core/capabilities/table/read_table.ts";
import { type Choice, TableError } from "../../../core/capabilities/table/report.ts";
import { messageOf } from "../../../memory/errors.ts";

/** A table, or why there is none. The `choices` of a failure are the readings that would settle it. */
export interface TableReading {
  table?: Table;
  failure?: { detail: string; choices: Choice[] };
}

function failed(error: unknown): TableReading {
  const { detail, choices } = error instanceof TableError ? error : { detail: messageOf(error), choices: [] };
  return { failure: { detail, choices } };
}

addEventListener("message", async ({ data: { bytes, path, options } }: MessageEvent) => {
  postMessage(await readTable(bytes, path, options).then((table) => ({ table }), failed));
});
