/** Standard input as the file "-": not touched until it is asked for, then kept, so that it can be read again. */
import { CHUNK_BYTES, type Files } from "../../core/capabilities/fs/files.ts";
import { MB } from "../../core/limits.ts";
import { LambkinError } from "../../memory/errors.ts";
import { joinBytes } from "../../memory/store.ts";
import { fill } from "./host_tools.ts";

const PIECE_BYTES = 65_536;
const KEPT_BYTES = 512 * MB;
/** What is kept beyond this goes to a temporary file without a name, which ends with the process. */
const RAM_BYTES = 16 * MB;
/** After this pause, what has arrived is handed on without waiting for a full block. */
const PAUSE_MS = 100;
/** A pipe that was merely inherited never speaks and never closes. A model's read gets this share of the wait limit. */
const PATIENCE = 1 / 30;

/** A process has one standard input, however many agents it opens. Blocks that no longer fit are forgotten. */
const blocks: ((() => Uint8Array) | undefined)[] = [];
let overflow: Deno.FsFile | undefined;
let pieces: Uint8Array[] = [];
let gathered = 0;
let kept = 0;
let ended = false;
let reading: Promise<void> | undefined;

function inputInfo(): Deno.FileInfo | undefined {
  try {
    return Deno.statSync("/dev/stdin");
  } catch {
    return undefined; // Windows has no such path.
  }
}

export function pipedInput(): Files["piped"] {
  return Deno.stdin.isTerminal() || inputInfo()?.isCharDevice ? undefined : piped;
}

/** For the user's message. Only reading would show that a pipe is empty, so it is mentioned until then. */
export function pipedNote(): string {
  const info = inputInfo();
  const empty = info?.isFile && !info.size || ended && !blocks.length;
  return pipedInput() && !empty ? 'Input is piped in with this message. It is the file "-", as in fs.lines("-").' : "";
}

async function* piped(
  { signal, waitSeconds }: { signal: AbortSignal; waitSeconds: number },
): AsyncGenerator<Uint8Array> {
  for (let index = 0;; index++) {
    const deadline = performance.now() + waitSeconds * PATIENCE * 1000;
    while (index === blocks.length) {
      if (ended) return;
      signal.throwIfAborted();
      reading ??= readPiece();
      const paused = await pausesFirst(reading);
      if (paused && gathered) closeBlock();
      if (paused && !blocks.length && performance.now() > deadline) {
        const seconds = Number((waitSeconds * PATIENCE).toFixed(1));
        throw new LambkinError(
          "no_input",
          `Nothing was piped in within ${seconds} s, a thirtieth of --wait. For a slow source, read "-" again, ` +
            "raise --wait, or save its output to a file first.",
        );
      }
    }
    const block = blocks[index];
    if (!block) throw new LambkinError("limit", "Piped input over 512 MB can be read only once. Save it to a file.");
    yield block();
  }
}

async function readPiece(): Promise<void> {
  const buffer = new Uint8Array(PIECE_BYTES);
  const length = await Deno.stdin.read(buffer).finally(() => reading = undefined);
  ended = length === null;
  if (length) {
    pieces.push(buffer.subarray(0, length));
    gathered += length;
  }
  if (gathered >= CHUNK_BYTES || ended && gathered) closeBlock();
}

function closeBlock(): void {
  const block = joinBytes(pieces);
  blocks.push(kept > RAM_BYTES && kept <= KEPT_BYTES ? keepOnDisk(block) ?? keepInRam(block) : keepInRam(block));
  kept += gathered;
  pieces = [];
  gathered = 0;
  if (kept > KEPT_BYTES) blocks.fill(undefined, 0, -1);
}

function keepInRam(block: Uint8Array): () => Uint8Array {
  return () => block;
}

/** Gives undefined where no temporary file can be made, or the disk is full. */
function keepOnDisk(block: Uint8Array): (() => Uint8Array) | undefined {
  try {
    if (!overflow) {
      const path = Deno.makeTempFileSync();
      overflow = Deno.openSync(path, { read: true, write: true });
      Deno.removeSync(path);
    }
    const offset = overflow.seekSync(0, Deno.SeekMode.End);
    if (overflow.writeSync(block) === block.length) return readBack(overflow, offset, block.length);
  } catch {
    return undefined;
  }
}

function readBack(file: Deno.FsFile, offset: number, length: number): () => Uint8Array {
  return () => {
    file.seekSync(offset, Deno.SeekMode.Start);
    return fill(file, new Uint8Array(length));
  };
}

function pausesFirst(read: Promise<void>): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, PAUSE_MS, true);
    read.then(() => resolve(false), reject).finally(() => clearTimeout(timer));
  });
}
