/** `fs.*`, over the file seam. What does the work is loaded at the first call. */
import { createQueue } from "../../../memory/queue.ts";
import { type Action, type Call, type Capability, lazy } from "../../capability.ts";
import { linesStub, searchStub, tableStub, writeStub } from "../../guest/fs_stubs.ts";
import { sqlCapability } from "../sql/capability.ts";
import type { Files } from "./files.ts";

type Plan = (files: Files, args: unknown[], call: Call) => Action | Promise<Action>;

const reading = lazy(() => import("./read.ts"));
const streaming = lazy(() => import("./lines.ts"));
const tabulating = lazy(() => import("../table/table_source.ts"));
const listing = lazy(() => import("./list.ts"));
const searching = lazy(() => import("./search.ts"));
const looking = lazy(() => import("./look.ts"));
const writing = lazy(() => import("./write.ts"));
const patching = lazy(() => import("./patch.ts"));
const moving = lazy(() => import("./move.ts"));
const journaling = lazy(() => import("./journal.ts"));

/** Each `load` gives the capability's plan, which takes the files as well. */
const FUNCTIONS: (Omit<Capability, "plan"> & { load(): Promise<Plan> })[] = [
  {
    name: "fs.read",
    signature: "fs.read(path): string // also pdf, docx, gz, a.zip/x",
    doc:
      "The text of a file, or of bytes. A .docx comes as Markdown. A PDF keeps its columns, with two or more spaces " +
      'between cells and "\\f" between pages. .gz is unpacked, and a .zip reads as a folder. Options: encoding ' +
      '("shift_jis"; UTF-8, UTF-16 and Windows-1252 are detected), and for a PDF page and password.',
    risk: "read",
    load: async () => (await reading()).planRead,
  },
  {
    name: "fs.lines",
    signature: "fs.lines(path): string[] // big file: for await (line of …)",
    doc: "The lines of a text file, without their ends. `await fs.lines(path)` gives them all; " +
      "`for await (const line of fs.lines(path))` streams a file of any size. Takes { encoding }.",
    risk: "read",
    load: async () => (await streaming()).planLines,
    guest: linesStub,
  },
  {
    name: "fs.table",
    signature: "fs.table(pathOrBytes, options?): object[] // typed rows of csv, xlsx, json…",
    doc: "Reads CSV, TSV, JSON, JSON Lines, .xlsx, .xls, .ods, Parquet or SQLite as row objects. Each column has one " +
      "type; dates are ISO strings and blanks are null. A note says what was guessed. Options: sheet (name, or " +
      "number from 1), table (in an SQLite file), " +
      'header (line number, or false), separator, encoding, decimal ("." or ","), dates ("dmy", "mdy", "ymd"), ' +
      'types ({ column: "text" | "number" | "date" }, or "text" for all), keepAll (keeps total and footer rows).',
    risk: "read",
    load: async () => (await tabulating()).planTable,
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
      "name lists what is in it. Names that start with a dot match only a pattern that does. " +
      '"a.zip/**" lists an archive.',
    risk: "read",
    load: async () => (await listing()).planList,
  },
  {
    name: "fs.search",
    signature: "fs.search(regex, {path, glob, context}?): {path, line, text}[]",
    doc:
      "The lines that match, in the text files below `path` that .gitignore leaves. `context` adds that many lines " +
      'as `before` and `after`. `glob` is as "*.ts" or ["src/**", "!*.md"]. Also: ignoreCase, literal (the pattern is ' +
      "plain text), limit (100 matches), all (ignored files too), timeoutSeconds (30).",
    risk: "read",
    load: async () => (await searching()).planSearch,
    guest: searchStub,
  },
  {
    name: "fs.stat",
    signature: 'fs.stat(path): {path, type: "file"|"folder", size, modified} | null',
    doc: "The size is in bytes, and the time is ISO text. Gives null if nothing is there.",
    risk: "read",
    listing: "name",
    load: async () => (await moving()).planStat,
  },
  {
    name: "look",
    signature: "look(pathOrBytes, {page}?) // see a picture or PDF page",
    doc: "Shows you a PNG, JPEG, GIF, WebP or BMP, or a page of a PDF, with this eval's result.",
    risk: "read",
    load: async () => (await looking()).planLook,
  },
  {
    name: "fs.write",
    signature: "fs.write(path, data) // text, bytes, rows (.csv .xlsx .json) or chart (.png .svg)",
    doc: "Replaces a file in one step, and makes its folders. Rows (objects or arrays) are encoded by the " +
      "extension: .csv, .tsv, .json, .jsonl or .xlsx, which also takes { SheetName: rows }. A .png or .svg takes the " +
      "spec of show.chart. Text keeps the encoding of the file that it replaces. fs.write(path, rows, { sheet: name }) " +
      "changes or adds one sheet of a workbook, and keeps the rest. Gives { path, bytes }.",
    risk: "write",
    load: async () => (await writing()).planWrite,
    guest: writeStub,
  },
  {
    name: "fs.append",
    signature: "fs.append(path, text)",
    doc: "Adds text or bytes to the end of a file, which is made if need be. Text takes the file's encoding and " +
      'line ends; end it with "\\n" yourself. An .xlsx file takes rows, and { sheet }. Gives { path, bytes }.',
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
    name: "fs.move",
    signature: "fs.move(from, to, {overwrite}?)",
    doc: 'Moves or renames a file or a folder. A `to` that ends in "/" is the folder to put it in. Gives { path }.',
    risk: "write",
    listing: "name",
    load: async () => (await moving()).planMove,
  },
  {
    name: "fs.copy",
    signature: "fs.copy(from, to, {overwrite}?)",
    doc: 'Copies a file or a folder, as fs.move moves it. fs.copy("a.zip/", "a") unpacks. Gives { path, files }.',
    risk: "write",
    listing: "name",
    load: async () => (await moving()).planCopy,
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
  const plans = createQueue();
  const changes = createQueue();
  const functions = FUNCTIONS.map(({ load, ...capability }): Capability => ({
    ...capability,
    async plan(args, call) {
      const isRead = capability.risk === "read";
      const action = await plans(async () =>
        (await load())(isRead ? files : (await journaling()).journaled(files, call), args, call)
      );
      function change(): unknown {
        call.signal.throwIfAborted();
        return action.run();
      }
      return isRead ? action : { ...action, run: () => changes(change) };
    },
  }));
  return [...functions, sqlCapability(files)];
}
