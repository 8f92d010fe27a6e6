/** A table that a snippet named, as `fs.table` and `sql` both open it. */
import { LambkinError } from "../../../memory/errors.ts";
import { isRecord } from "../../../memory/json.ts";
import { joinBytes } from "../../../memory/store.ts";
import type { Access, Action, Call } from "../../capability.ts";
import type { TableReply } from "../../guest/fs_stubs.ts";
import { limitError, MB } from "../../limits.ts";
import { type Decoded, encodingWarning } from "../fs/encoding.ts";
import type { Files } from "../fs/files.ts";
import { lineBlocks } from "../fs/line_blocks.ts";
import { type Source, sourceOf } from "../fs/source.ts";
import { isBinaryTable, isDelimited, type TableInput } from "./formats.ts";
import type { ReadLimits } from "./grid.ts";
import { checkOptions } from "./options.ts";
import { readTable, type RowSink, scanTable } from "./read_table.ts";
import { type Description, noteFailure, noteTable, type TableOptions } from "./report.ts";

export interface TableSource {
  name: string;
  access: Access[];
  limits: ReadLimits;
  /** With `stream`, delimited text may be of any size. */
  open(how?: { stream: boolean }): Promise<{ input: TableInput; options: TableOptions }>;
}

/** Delimited text is streamed from this size on, where the caller needs no rows held. */
const STREAMED_BYTES = 4 * MB;
const LF = 0x0a;
const CR = 0x0d;

export interface TableAction extends Action {
  /** What `run` would read, without holding its rows. */
  describe(): Promise<Description>;
  /** The same, with the rows passed to `sink` as they are found. */
  scan(sink: RowSink): ReturnType<typeof scanTable>;
}

export function planTable(files: Files, [given, options]: unknown[], call: Call): TableAction {
  const { name, access, limits, open } = tableSource(files, given, options, call);
  async function run(): Promise<TableReply> {
    try {
      const { input, options } = await open();
      const table = await readTable(input.bytes, input.name, options, limits);
      noteTable(call, name, table);
      return { columns: table.columns.map(({ name }) => name), rows: table.rows };
    } catch (error) {
      noteFailure(call, error);
      throw error;
    }
  }
  async function scan(sink: RowSink) {
    const { input, options } = await open({ stream: true });
    return await scanTable(input, options, limits, sink);
  }
  const describe = async () => (await scan(() => {})).description;
  return { summary: `read ${name}`, access, run, describe, scan };
}

/** `given` is a path or bytes. */
export function tableSource(files: Files, given: unknown, givenOptions: unknown, call: Call): TableSource {
  const options = checkOptions(givenOptions);
  const file = sourceOf(files, given, call);
  const { name, access } = file;
  const limits = { signal: call.signal, maxBytes: call.limits.resultMb * MB };
  async function open({ stream = false } = {}) {
    const chosen = checkOptions(access[0] && await files.tableOptions?.(access[0].resource));
    const input = await readInput(file, stream && { ...chosen, ...options }, call);
    if (Object.keys(chosen).length === 0) return { input, options };
    const merged = await withChoices(options, chosen, input, limits);
    const overruled = Object.keys(chosen).filter((key) => /^(?:dates|decimal|encoding)$/.test(key))
      .some((key) => merged[key as keyof TableOptions] !== chosen[key as keyof TableOptions]);
    const verdict = overruled ? "which the options of this call overrule" : "which apply unless a call overrules them";
    call.note(`${name}: the user chose the options ${JSON.stringify(chosen)}, ${verdict}.`, { routine: !overruled });
    return { input, options: merged };
  }
  return { name, access, limits, open };
}

/** A key that a separator has cut into cells could no longer be found. */
function scrubbed(bytes: Uint8Array, { secrets }: Call): Uint8Array {
  return isBinaryTable(bytes) ? bytes : secrets.scrubValue(bytes);
}

/** The whole file or, given `streaming` options, a large one's text in pieces. */
async function readInput(file: Source, streaming: TableOptions | false, call: Call): Promise<TableInput> {
  const name = file.name.replace(/\.gz$/i, "");
  const start = streaming && await startIfLarge(file, Math.min(STREAMED_BYTES, call.limits.resultMb * MB));
  if (streaming && start && isDelimited({ name, bytes: start }, streaming)) {
    return { name, bytes: scrubbed(start, call), text: () => streamText(file, streaming.encoding, call) };
  }
  const bytes = await file.bytes().catch((error) => {
    if (!(error instanceof LambkinError) || error.remedy?.kind !== "limit") throw error;
    throw limitError(call.limits, "resultMb", (limit) => `${file.name} is past ${limit}. sql reads a CSV of any size.`);
  });
  return { name, bytes: scrubbed(bytes, call) };
}

/** The first lines of a file that is over `maxBytes`. A character that was cut would be taken for a wrong encoding. */
async function startIfLarge(file: Source, maxBytes: number): Promise<Uint8Array | undefined> {
  const chunks = [];
  let size = 0;
  for await (const chunk of file.chunks()) {
    chunks.push(chunk);
    size += chunk.length;
    if (size <= maxBytes) continue;
    const bytes = joinBytes(chunks);
    const end = bytes.findLastIndex((byte) => byte === LF || byte === CR) + 1;
    // In UTF-16, a line's end has a second byte.
    return bytes.subarray(0, end > 0 ? end + (end % 2 && bytes[end] === 0 ? 1 : 0) : undefined);
  }
}

async function* streamText(file: Source, encoding: string | undefined, call: Call): AsyncGenerator<string> {
  let hasWarned = false;
  function onDetect(block: Omit<Decoded, "bom">): void {
    const warning = !hasWarned && encodingWarning(block);
    if (warning) call.note(`${file.name}: ${warning}; pass its encoding.`);
    hasWarned ||= Boolean(warning);
  }
  const blocks = lineBlocks(file.chunks(), encoding, { name: file.name, onDetect });
  for (let isLast = false; !isLast;) {
    const { done = false, value: { text } } = await blocks.next();
    if (text !== undefined) yield call.secrets.scrub(text) + "\n";
    isLast = done;
  }
}

/** Fills in a call's options from the user's. Those about lines and columns hold only for the table that the user saw. */
async function withChoices(
  options: TableOptions,
  chosen: TableOptions,
  input: TableInput,
  limits: ReadLimits,
): Promise<TableOptions> {
  const { header, types, ...general } = chosen;
  if ((options.sheet ?? options.table) !== undefined && (header ?? types) !== undefined) {
    const nameUnder = async ({ sheet, table }: TableOptions) => {
      const { description: { layout } } = await scanTable(input, { sheet, table, types: "text" }, limits, () => {});
      return layout.sheet ?? layout.table;
    };
    if (await nameUnder(options) !== await nameUnder(chosen)) return { ...general, ...options };
  }
  const hasSameColumns = (options.header ?? header) === header && options.separator === undefined;
  if (!hasSameColumns) return { ...general, header, ...options };
  return {
    ...chosen,
    ...options,
    ...isRecord(types) && isRecord(options.types) && { types: { ...types, ...options.types } },
  };
}
