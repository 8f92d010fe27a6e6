/** `fs.*`, over the file seam. What does the work is loaded at the first call. */
import { createQueue } from "../../../memory/queue.ts";
import { type Action, type Call, type Capability, lazy } from "../../capability.ts";
import { linesStub, tableStub, writeStub } from "../../guest/fs_stubs.ts";
import type { Files } from "./files.ts";

type Plan = (files: Files, args: unknown[], call: Call) => Action | Promise<Action>;

const reading = lazy(() => import("./read.ts")), listing = lazy(() => import("./list.ts"));
const writing = lazy(() => import("./write.ts")), patching = lazy(() => import("./patch.ts"));

/** Each `load` gives the capability's plan, which takes the files as well. */
const FUNCTIONS: (Omit<Capability, "plan"> & { load(): Promise<Plan> })[] = [
  {
    name: "fs.read",
    signature: "fs.read(path): string",
    doc: 'A whole text file. Its encoding is detected, or given as a second argument: { encoding: "shift_jis" }.',
    risk: "read",
    load: async () => (await reading()).planRead,
  },
  {
    name: "fs.lines",
    signature: "fs.lines(path): string[] // big file: for await (line of …)",
    doc: "The lines of a text file, without their ends. `await fs.lines(path)` gives them all; " +
      "`for await (const line of fs.lines(path))` streams a file of any size. Takes { encoding }.",
    risk: "read",
    load: async () => (await reading()).planLines,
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
    load: async () => (await reading()).planTable,
    guest: tableStub,
  },
  {
    name: "fs.bytes",
    signature: "fs.bytes(path): Uint8Array",
    doc: "A whole file as bytes.",
    risk: "read",
    listing: "name",
    load: async () => (await reading()).planBytes,
  },
  {
    name: "fs.list",
    signature: "fs.list(glob): string[]",
    doc: 'The paths that match a pattern with *, **, ?, [a-z] or {a,b}, sorted; folders end in "/". A folder\'s ' +
      "name lists what is in it. Names that start with a dot match only a pattern that does.",
    risk: "read",
    load: async () => (await listing()).planList,
  },
  {
    name: "fs.write",
    signature: "fs.write(path, data) // text, bytes, or rows for .csv .xlsx .json",
    doc: "Replaces a file in one step, and makes its folders. Rows (objects or arrays) are encoded by the " +
      "extension: .csv, .tsv, .json, .jsonl or .xlsx, which also takes { SheetName: rows }. Gives { path, bytes }.",
    risk: "write",
    load: async () => (await writing()).planWrite,
    guest: writeStub,
  },
  {
    name: "fs.append",
    signature: "fs.append(path, text)",
    doc: "Adds text or bytes to the end of a file, which is made if need be. Text takes the file's encoding and " +
      'line ends; end it with "\\n" yourself. Gives { path, bytes }.',
    risk: "write",
    listing: "name",
    load: async () => (await writing()).planAppend,
    guest: writeStub,
  },
  {
    name: "fs.patch",
    signature: "fs.patch(path, old, new)",
    doc: "Replaces the one place where `old` occurs. The file keeps its encoding and line ends. Gives { path, line }.",
    risk: "write",
    load: async () => (await patching()).planPatch,
  },
  {
    name: "fs.remove",
    signature: "fs.remove(path): boolean",
    doc: "Removes one file, link or empty folder. Gives false if there was none.",
    risk: "write",
    listing: "name",
    load: async () => (await writing()).planRemove,
  },
];

export function fsCapabilities(files: Files): Capability[] {
  // Calls are planned in turn and changes run in turn, so that patches and appends land in order without an `await`.
  const plans = createQueue(), changes = createQueue();
  return FUNCTIONS.map(({ load, ...capability }) => ({
    ...capability,
    async plan(args, call) {
      const action = await plans(async () => (await load())(files, args, call));
      return capability.risk === "read" ? action : { ...action, run: () => changes(action.run) };
    },
  }));
}
