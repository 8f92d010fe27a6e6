/** `fs.lines`: one host call for each block of lines. Each says where to go on, so any process can make the next. */
import { LambkinError } from "../../../memory/errors.ts";
import { fingerprint } from "../../../memory/hash.ts";
import { isRecord } from "../../../memory/json.ts";
import { type Action, type Call, perEval } from "../../capability.ts";
import type { LinesCursor, LinesReply } from "../../guest/fs_stubs.ts";
import { badArgument, optionsArgument } from "../arguments.ts";
import { type Files, firstChunk } from "./files.ts";
import { type LineBlock, lineBlocks, unitBytes } from "./line_blocks.ts";
import { noteEncoding, pointToTable } from "./read.ts";
import { encodingArgument, encodingOptions, type Source, sourceOf } from "./source.ts";

interface Reader {
  blocks: AsyncGenerator<LineBlock, LineBlock>;
  /** Outlives the call that opened it, and fires with whichever call is waiting on it. */
  stop: AbortController;
  /** The fingerprint of the file's start, once that has been read. */
  start?: string;
}

/** So much of its start tells a log from the one that has taken its place. */
const START_CHARS = 1000;
/** A block is copied several times on its way to the log and the sandbox, so larger ones raise the peak of memory. */
const BLOCK_BYTES = 2 ** 19;

/** Readers that wait for their next call, by its arguments. They spare a second approval, and unpacking anew. */
const waitingReaders = perEval(() => new Map<string, Reader[]>());

export function planLines(files: Files, [path, options, given]: unknown[], call: Call): Action {
  if (path instanceof Uint8Array) throw badArgument("fs.lines takes a path. For bytes, split what fs.read gives.");
  const cursor = cursorArgument(given);
  const named = encodingArgument(optionsArgument(encodingOptions(options), "fs.lines", ["encoding"]).encoding);
  const stop = new AbortController();
  const source = sourceOf(files, path, { ...call, signal: stop.signal });
  const { name, access } = source;
  const waiting = waitingReaders(call);
  const keyOf = ({ offset, start }: LinesCursor) => JSON.stringify([name, named, offset, start]);
  const startOf = ({ text = "" }: LineBlock) => fingerprint(call.secrets.scrub(text).slice(0, START_CHARS));
  const blocksFrom = (offset: number, encoding: string | undefined) =>
    lineBlocks(inBlocks(source.chunks(offset)), encoding, {
      name,
      offset,
      onDetect: (block) => noteEncoding(name, block, call),
    });

  async function* reopen({ offset, start }: LinesCursor): Reader["blocks"] {
    const { value: first } = await blocksFrom(0, named).next();
    if (startOf(first) !== start || !await startsLine(source, offset, first.encoding)) {
      throw new LambkinError("file_failed", `${name} has changed since this loop over it began. Start it again.`);
    }
    return yield* blocksFrom(offset, first.encoding);
  }

  async function advance(reader: Reader): Promise<LinesReply> {
    call.signal.addEventListener("abort", () => reader.stop.abort(call.signal.reason));
    const { done, value } = await reader.blocks.next();
    if (done) return { text: value.text };
    const next = { offset: value.end, start: reader.start ??= startOf(value) };
    waiting.set(keyOf(next), [...waiting.get(keyOf(next)) ?? [], reader]);
    return { text: value.text, next };
  }

  if (!cursor) {
    pointToTable(source, call);
    return { summary: `read ${name}`, access, run: () => advance({ blocks: blocksFrom(0, named), stop }) };
  }
  const open = waiting.get(keyOf(cursor))?.pop();
  const reader = open ?? { blocks: reopen(cursor), stop, start: cursor.start };
  return { summary: `read more of ${name}`, access: open ? [] : access, run: () => advance(reader) };
}

async function* inBlocks(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at += BLOCK_BYTES) yield chunk.subarray(at, at + BLOCK_BYTES);
  }
}

function cursorArgument(given: unknown): LinesCursor | undefined {
  if (!given) return undefined;
  const { offset, start } = isRecord(given) ? given : {} as Record<string, unknown>;
  if (Number.isSafeInteger(offset) && Number(offset) > 0) return { offset: Number(offset), start: String(start) };
  throw badArgument("This loop over fs.lines began in an earlier version, and cannot go on. Start it again.");
}

/** From the middle of a line, half of a secret could be read, and would not be recognized. */
async function startsLine(source: Source, offset: number, encoding: string | undefined): Promise<boolean> {
  const width = unitBytes(encoding);
  if (offset % width) return false;
  const before = (await firstChunk(source.chunks(offset - width))).subarray(0, width);
  return /^[\r\n]$/.test(new TextDecoder(encoding).decode(before));
}
