import { type Capability, lazy } from "../../capability.ts";
import { tableStub } from "../../guest/fs_stubs.ts";
import type { Files } from "../fs/files.ts";

const querying = lazy(() => import("./sql.ts"));

export function sqlCapability(files: Files): Capability {
  return {
    name: "sql",
    signature: "sql(query, {name: pathOrRows}): object[] // SQLite",
    doc: "One SELECT over files of any size, read as fs.table reads them, or over arrays of rows. For options, pass " +
      "{ name: { path, sheet, dates, … } }. Dates are ISO text: substr(day, 1, 7) is the month. / keeps fractions; use " +
      "floor(a / b). It has window functions, median(x), percentile(x, 90) and stddev(x). Pass values as rows.",
    risk: "read",
    plan: async (args, call) => (await querying()).planSql(files, args, call),
    guest: tableStub,
  };
}
