import { quote } from "../../arguments.ts";
import { Database, DatabaseError, quoteName } from "../database/database.ts";
import { checkSize, damaged, type Grid, inBlocks, type ReadLimits, unreadable } from "../grid.ts";
import { badOption } from "../options.ts";
import { type Report, TableError, type TableOptions } from "../report.ts";

const LIST = "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type <> 'shadow' " +
  "AND substr(name, 1, 7) <> 'sqlite_' ORDER BY type <> 'table', name";
/** A view is a query, and may never end. */
const READ_SECONDS = 30;

export async function readSqlite(
  bytes: Uint8Array,
  options: TableOptions,
  limits: ReadLimits,
  report: Report,
  defaultTable?: string,
): Promise<Grid> {
  if (isCutShort(bytes)) damaged("SQLite");
  // Bytes 18 and 19 mark a database whose latest changes go to a second file, which one in memory cannot have.
  const file = new Uint8Array(bytes).fill(1, 18, 20);
  if (bytes[18] === 2) report.guesses.add("without changes still in its -wal file");
  using database = new Database({ file, signal: limits.signal, memoryBytes: file.length + 4 * limits.maxBytes });
  const bounds = { seconds: READ_SECONDS, resultBytes: limits.maxBytes };
  const query = (sql: string) =>
    database.query(sql, bounds).catch((error) => {
      if (!(error instanceof DatabaseError)) throw error;
      if (error.reason === "corrupt") damaged("SQLite");
      if (error.reason === "query") unreadable(`SQLite cannot read it (${error.message})`, "export the table as CSV");
      const what = error.reason === "time" ? `takes over ${READ_SECONDS} seconds to read` : "is too large to read";
      throw new TableError("too_large", { what: `The table ${what}`, remedy: "export the part that you need as CSV" });
    });

  const tables = (await query(LIST)).rows.map(([name]) => String(name));
  const wanted = options.table ?? (typeof options.sheet === "string" ? options.sheet : undefined) ??
    tables.find((name) => name.toLowerCase() === defaultTable?.toLowerCase());
  const list = tables.map(quote).join(", ");
  if (tables.length === 0) unreadable("The SQLite file has no tables", "if a program has it open, close that first");
  if (wanted === undefined && tables.length > 1) {
    const choices = tables.slice(0, 5).map((table) => ({ label: `Read ${table}`, options: { table } }));
    throw new TableError("ambiguous_table", { what: `The SQLite file has the tables ${list}`, choices });
  }
  const table = tables.find((name) => wanted === undefined || name.toLowerCase() === wanted.toLowerCase()) ??
    badOption(`There is no table ${quote(wanted)}; the tables are ${list}.`);
  Object.assign(report.layout, { format: "sqlite", table, tables });
  report.guesses.add(`SQLite table ${quote(table)}`);
  const { columns, rows } = await query(`SELECT * FROM ${quoteName(table)}`);
  checkSize(rows.length, columns.length);
  return { names: columns, blocks: inBlocks(rows.map((cells, i) => ({ cells, line: i + 1 }))), typed: true };
}

/** SQLite itself reads what is missing of a last page as zeros. The header gives the size of a page. */
function isCutShort(bytes: Uint8Array): boolean {
  const stated = bytes[16] * 256 + bytes[17];
  return bytes.length % (stated === 1 ? 65_536 : stated) !== 0;
}
