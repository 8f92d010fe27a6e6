/** `fs.*`, over the file seam. What does the work is loaded at the first call. */
import { createQueue } from "../../../memory/queue.ts";
import type { Capability } from "../../capability.ts";
import { linesStub, tableStub, writeStub } from "../../guest/fs_stubs.ts";
import type { Files } from "./files.ts";

const STDIN = /^\/(dev\/stdin|(dev|proc\/self)\/fd\/0)$/;

const writing = () => import("./write.ts");

export function fsCapabilities(files: Files): Capability[] {
  /** Changes run one at a time, so that two patches of one file both land. */
  const changes = createQueue();

  function reading(plan: "planRead" | "planLines" | "planTable" | "planBytes"): Capability["plan"] {
    return async ([path, ...rest], call) => {
      // A model may only be guessing that there is input. Whoever else names it knows, and has the eval's whole wait.
      const guessed = call.runtime.session.path.findLast((event) => event.type === "eval")?.callId;
      const { piped } = files, seen = { ...files };
      if (piped && !guessed) seen.piped = ({ signal }) => piped({ signal, waitSeconds: Infinity });
      const args = [typeof path === "string" && STDIN.test(path) ? "-" : path, ...rest];
      return (await import("./read.ts"))[plan](seen, args, call);
    };
  }

  return [
    {
      name: "fs.read",
      signature: "fs.read(path): string",
      doc: 'A whole text file. Its encoding is detected, or given as a second argument: { encoding: "shift_jis" }.',
      risk: "read",
      plan: reading("planRead"),
    },
    {
      name: "fs.lines",
      signature: "fs.lines(path): string[] // big file: for await (line of …)",
      doc: "The lines of a text file, without their ends. `await fs.lines(path)` gives them all; " +
        "`for await (const line of fs.lines(path))` streams a file of any size. Takes { encoding }.",
      risk: "read",
      plan: reading("planLines"),
      guest: linesStub,
    },
    {
      name: "fs.table",
      signature: "fs.table(path, options?): object[] // typed rows of csv, xlsx, json",
      doc: "Reads CSV, TSV, JSON, JSON Lines or .xlsx as row objects. Each column has one type; dates are ISO " +
        "strings and blanks are null. A note says what was guessed. Options: sheet (name, or number from 1), " +
        'header (line number, or false), separator, encoding, decimal ("." or ","), dates ("dmy", "mdy", "ymd"), ' +
        'types ({ column: "text" | "number" | "date" }, or "text" for all), keepAll (keeps total and footer rows).',
      risk: "read",
      plan: reading("planTable"),
      guest: tableStub,
    },
    {
      name: "fs.bytes",
      signature: "fs.bytes(path): Uint8Array",
      doc: "A whole file as bytes.",
      risk: "read",
      listing: "name",
      plan: reading("planBytes"),
    },
    {
      name: "fs.list",
      signature: "fs.list(glob): string[]",
      doc: 'The paths that match a pattern with *, **, ?, [a-z] or {a,b}, sorted; folders end in "/". A folder\'s ' +
        "name lists what is in it. Names that start with a dot match only a pattern that does.",
      risk: "read",
      plan: async (args, call) => (await import("./list.ts")).planList(files, args, call),
    },
    {
      name: "fs.write",
      signature: "fs.write(path, data) // text, bytes, or rows for .csv .xlsx .json",
      doc: "Replaces a file in one step, and makes its folders. Rows (objects or arrays) are encoded by the " +
        "extension: .csv, .tsv, .json, .jsonl or .xlsx, which also takes { SheetName: rows }. Gives { path, bytes }.",
      risk: "write",
      plan: async (args, call) => (await writing()).planWrite({ files, changes }, args, call),
      guest: writeStub,
    },
    {
      name: "fs.patch",
      signature: "fs.patch(path, old, new)",
      doc:
        "Replaces the one place where `old` occurs. The file keeps its encoding and line ends. Gives { path, line }.",
      risk: "write",
      plan: async (args, call) => (await writing()).planPatch({ files, changes }, args, call),
    },
    {
      name: "fs.remove",
      signature: "fs.remove(path): boolean",
      doc: "Removes one file, link or empty folder. Gives false if there was none.",
      risk: "write",
      listing: "name",
      plan: async (args) => (await writing()).planRemove({ files, changes }, args),
    },
  ];
}
