import { LambkinError } from "../../../memory/errors.ts";
import { joinBytes } from "../../../memory/store.ts";
import { MB } from "../../limits.ts";
import { type Decoded, detectEncoding, textFormOf } from "./encoding.ts";

export interface LineBlock {
  /** Whole lines, joined by "\n". It is absent if there are none. */
  text?: string;
  /** The offset of the byte after them. */
  end: number;
  /** The encoding of the whole file, where it was named or is UTF-16. Otherwise each block has its own. */
  encoding?: string;
}

interface BlockOptions {
  /** What messages call the file. */
  name?: string;
  /** Where in the file the pieces start. */
  offset?: number;
  /** Hears of each block whose encoding was detected. */
  onDetect?(block: Omit<Decoded, "bom">): void;
}

const MAX_LINE_BYTES = 64 * MB;
const LF = 0x0a;
const CR = 0x0d;

/**
 * Turns pieces of a file into blocks of whole lines, each ended by LF, CRLF or CR. No block ends inside a line, so
 * none ends inside a character or a secret. The last block is returned, not yielded.
 */
export async function* lineBlocks(
  chunks: AsyncIterable<Uint8Array>,
  named: string | undefined,
  { name, offset = 0, onDetect }: BlockOptions = {},
): AsyncGenerator<LineBlock, LineBlock> {
  let held: Uint8Array[] = [];
  let size = 0;
  let encoding = named;

  function inspectStart(bytes: Uint8Array): void {
    if (offset) return;
    const form = textFormOf(bytes, named, name);
    encoding = named || form.encoding.startsWith("utf-16") ? form.encoding : undefined;
  }

  function blockOf(bytes: Uint8Array): LineBlock {
    offset += bytes.length;
    // A log can be plain ASCII for a long while. The zeros that a crash leaves in its middle are not UTF-16.
    const own = encoding ?? (detectEncoding(bytes) === "windows-1252" ? "windows-1252" : "utf-8");
    let text = new TextDecoder(own).decode(bytes);
    if (!text) return { end: offset, encoding };
    if (!named) onDetect?.({ text, encoding: own });
    if (text.includes("\r")) text = text.replace(/\r\n?/g, "\n");
    return { text: text.endsWith("\n") ? text.slice(0, -1) : text, end: offset, encoding };
  }

  for await (const chunk of chunks) {
    held.push(chunk);
    size += chunk.length;
    if (chunk.includes(LF) || chunk.includes(CR)) {
      const bytes = joinBytes(held);
      inspectStart(bytes);
      const end = endOfLastLine(bytes, encoding);
      held = end < bytes.length ? [bytes.slice(end)] : [];
      size = bytes.length - end;
      if (end) yield blockOf(bytes.subarray(0, end));
    }
    if (size > MAX_LINE_BYTES) throw new LambkinError("limit", "A line is over 64 MB. Use fs.read or fs.bytes.");
  }
  const rest = joinBytes(held);
  inspectStart(rest);
  return blockOf(rest);
}

/** How many bytes a line end has. */
export function unitBytes(encoding: string | undefined): number {
  return encoding?.startsWith("utf-16") ? 2 : 1;
}

/** A CR at the very end may be half of a CRLF, and waits. */
function endOfLastLine(bytes: Uint8Array, encoding: string | undefined): number {
  const width = unitBytes(encoding);
  const low = encoding === "utf-16be" ? 1 : 0;
  const last = bytes.length - bytes.length % width - width;
  for (let at = last; at >= 0; at -= width) {
    const unit = width === 2 && bytes[at + 1 - low] ? 0 : bytes[at + low];
    if (unit === LF || unit === CR && at < last) return at + width;
  }
  return 0;
}
