/** The fs functions that read one file. */
import { type Action, type Call, perEval } from "../../capability.ts";
import type { LinesReply, TableReply } from "../../guest/fs_stubs.ts";
import { oneLine } from "../../../memory/text.ts";
import { badArgument, optionsArgument } from "../arguments.ts";
import { decodeText, isZip } from "./encoding.ts";
import type { Files } from "./files.ts";
import { lineBlocks } from "./line_blocks.ts";
import { encodingArgument, type Source, sourceOf } from "./source.ts";

interface Reader {
  name: string;
  blocks: AsyncGenerator<LinesReply, LinesReply>;
  /** Outlives the call that opened it, and fires with whichever call is waiting on it. */
  stop: AbortController;
}

/** The files that each eval is going through with `fs.lines`. Only the opening of one passes the gate. */
const readersOf = perEval((): Reader[] => []);

const reading = ({ name, access }: Source, run: () => unknown): Action => ({ summary: `read ${name}`, access, run });

function encodingOf(options: unknown, name: string): string | undefined {
  return encodingArgument(
    typeof options === "string" ? options : optionsArgument(options, name, ["encoding"]).encoding,
  );
}

/** A model that splits a table's text by hand misreads separators, quotes and decimal marks without noticing. */
function pointToTable({ name }: Source, call: Call): void {
  if (!call.evaluation.byModel || !/\.(csv|tsv)$/i.test(name)) return;
  call.note(`For typed rows, whatever the separator and number style: await fs.table(${JSON.stringify(name)})`, {
    routine: true,
  });
}

export function planRead(files: Files, [path, options]: unknown[], call: Call): Action {
  const source = sourceOf(files, path, call), encoding = encodingOf(options, "fs.read");
  pointToTable(source, call);
  return reading(source, async () => decodeText(await source.bytes(), encoding).text);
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
    throw badArgument("A loop over fs.lines cannot go on in a later eval. Start it again.");
  }
  const stop = new AbortController(), source = sourceOf(files, path, { ...call, signal: stop.signal });
  const blocks = lineBlocks(source.chunks(), encodingOf(options, "fs.lines"));
  pointToTable(source, call);
  return reading(source, () => {
    open.push({ name: source.name, blocks, stop });
    return advance(open.length);
  });
}

export function planTable(files: Files, [path, options]: unknown[], call: Call): Action {
  const source = sourceOf(files, path, call);
  return reading(source, async (): Promise<TableReply> => {
    const [bytes, { readTable }] = await Promise.all([source.bytes(), import("../table/read_table.ts")]);
    // A key that a separator has cut into cells could no longer be found. A workbook's bytes are compressed.
    const clean = isZip(bytes) ? bytes : call.secrets.scrubValue(bytes);
    const { columns, rows, summary, warnings } = await readTable(clean, source.name, options);
    const types = oneLine(columns.map(({ name, type }) => `${name} (${type})`).join(", "), 600);
    const note = [`${source.name}: ${summary}.`, types && `Columns: ${types}.`, ...warnings].filter(Boolean).join(" ");
    call.note(call.secrets.scrub(note), { routine: !warnings.length });
    return { columns: columns.map(({ name }) => name), rows };
  });
}
