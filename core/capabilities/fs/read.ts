/** The fs functions that read one file. */
import { LambkinError } from "../../../memory/errors.ts";
import type { Action, Call } from "../../capability.ts";
import { decodeText } from "./encoding.ts";
import type { LinesReply, TableReply } from "../../guest/fs_stubs.ts";
import { perEval } from "../per_eval.ts";
import { oneLine } from "../../text.ts";
import { optionsArgument, textArgument } from "../arguments.ts";
import type { Files } from "./files.ts";
import { type Source, sourceOf } from "./source.ts";
import { lineBlocks } from "./line_blocks.ts";

interface Reader {
  name: string;
  blocks: AsyncGenerator<LinesReply, LinesReply>;
  /** Outlives the call that opened it, and fires with whichever call is waiting on it. */
  stop: AbortController;
}

/** The files that each eval is going through with `fs.lines`. Only the opening of one passes the gate. */
const readersOf = perEval((): Reader[] => []);

const reading = ({ name, access }: Source, run: () => unknown): Action => ({ summary: `read ${name}`, access, run });

/** Node's habit of passing "utf8" says nothing about the file, so that is still detected. */
function encodingOf(options: unknown, name: string): string | undefined {
  const encoding = typeof options === "string" ? options : optionsArgument(options, name, ["encoding"]).encoding;
  return encoding == null || /^utf-?8$/i.test(String(encoding)) ? undefined : textArgument(encoding, "The encoding");
}

export function planRead(files: Files, [path, options]: unknown[], call: Call): Action {
  const source = sourceOf(files, path, call), encoding = encodingOf(options, "fs.read");
  return reading(source, async () => {
    const bytes = await source.bytes();
    if (bytes[0] !== 0x50 || bytes[1] !== 0x4b || bytes[2] !== 3) return decodeText(bytes, encoding).text;
    throw new LambkinError("binary_file", `${source.name} is not text. Use fs.table for a workbook, or else fs.bytes.`);
  });
}

export function planBytes(files: Files, [path]: unknown[], call: Call): Action {
  const source = sourceOf(files, path, call);
  return reading(source, source.bytes);
}

export function planLines(files: Files, [path, options, cursor]: unknown[], call: Call): Action {
  const open = readersOf(call);
  async function advance(id: number): Promise<LinesReply> {
    const { blocks, stop } = open[id - 1];
    call.signal.addEventListener("abort", () => stop.abort(call.signal.reason));
    const { done, value } = await blocks.next();
    return done ? value : { ...value, next: id };
  }

  if (cursor) {
    const reader = open[Number(cursor) - 1];
    if (reader) return { summary: `read more of ${reader.name}`, run: () => advance(Number(cursor)) };
    throw new LambkinError("bad_argument", "A loop over fs.lines cannot go on in a later eval. Start it again.");
  }
  const stop = new AbortController(), source = sourceOf(files, path, { ...call, signal: stop.signal });
  const blocks = lineBlocks(source.chunks(), encodingOf(options, "fs.lines"));
  return reading(source, () => advance(open.push({ name: source.name, blocks, stop })));
}

export function planTable(files: Files, [path, options]: unknown[], call: Call): Action {
  const source = sourceOf(files, path, call);
  return reading(source, async (): Promise<TableReply> => {
    const [bytes, { readTable }] = await Promise.all([source.bytes(), import("../table/read_table.ts")]);
    // A key that a separator has cut into cells could no longer be found. A workbook's bytes are compressed.
    const clean = bytes[0] === 0x50 && bytes[1] === 0x4b && bytes[2] === 3
      ? bytes
      : call.runtime.secrets.scrubValue(bytes);
    const { columns, rows, summary, warnings } = await readTable(clean, source.name, options);
    const types = oneLine(columns.map(({ name, type }) => `${name} (${type})`).join(", "), 600);
    const note = [`${source.name}: ${summary}.`, types && `Columns: ${types}.`, ...warnings].filter(Boolean).join(" ");
    call.note(call.runtime.secrets.scrub(note), { routine: !warnings.length });
    return { columns: columns.map(({ name }) => name), rows };
  });
}
