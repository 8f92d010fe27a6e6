import { LambkinError } from "../../../memory/errors.ts";
import { decodeText, detectEncoding } from "./encoding.ts";
import type { LinesReply } from "../../guest/fs_stubs.ts";
import { MB } from "../../limits.ts";
import { joinBytes } from "./files.ts";

const SAMPLE_BYTES = 8192;
const MAX_LINE_BYTES = 64 * MB;
const LF = 0x0a, CR = 0x0d;

/**
 * Turns pieces of a file into blocks of whole lines, each ended by LF, CRLF or CR. No block ends inside a line, so
 * none ends inside a character or a secret. The last block is returned, not yielded.
 */
export async function* lineBlocks(
  chunks: AsyncIterable<Uint8Array>,
  encoding: string | undefined,
): AsyncGenerator<LinesReply, LinesReply> {
  let held: Uint8Array[] = [], size = 0, known = false;
  const settle = (start: Uint8Array) => {
    const found = encoding
      ? decodeText(new Uint8Array(), encoding).encoding
      : detectEncoding(start.subarray(0, SAMPLE_BYTES));
    // A log can be plain ASCII for a long while, so between UTF-8 and Windows-1252 each block decides for itself.
    if (encoding || found.startsWith("utf-16")) encoding = found;
    known = true;
  };

  for await (const chunk of chunks) {
    held.push(chunk);
    size += chunk.length;
    if (chunk.includes(LF) || chunk.includes(CR)) {
      const bytes = joinBytes(held);
      if (!known) settle(bytes);
      const end = endOfLastLine(bytes, encoding);
      held = [bytes.subarray(end)], size = bytes.length - end;
      if (end) yield blockOf(bytes.subarray(0, end), encoding);
    }
    if (size > MAX_LINE_BYTES) throw new LambkinError("limit", "A line is over 64 MB. Use fs.read or fs.bytes.");
  }
  const rest = joinBytes(held);
  if (!known) settle(rest);
  return blockOf(rest, encoding);
}

/** A CR at the very end may be half of a CRLF, and waits. */
function endOfLastLine(bytes: Uint8Array, encoding = ""): number {
  const width = encoding.startsWith("utf-16") ? 2 : 1, low = encoding === "utf-16be" ? 1 : 0;
  const last = bytes.length - bytes.length % width - width;
  for (let at = last; at >= 0; at -= width) {
    const unit = width === 2 && bytes[at + 1 - low] ? 0 : bytes[at + low];
    if (unit === LF || unit === CR && at < last) return at + width;
  }
  return 0;
}

function blockOf(bytes: Uint8Array, encoding: string | undefined): LinesReply {
  let text = decode(bytes, encoding);
  if (!text) return {};
  if (text.includes("\r")) text = text.replace(/\r\n?/g, "\n");
  return { text: text.endsWith("\n") ? text.slice(0, -1) : text };
}

function decode(bytes: Uint8Array, encoding: string | undefined): string {
  try {
    return new TextDecoder(encoding, { fatal: !encoding }).decode(bytes);
  } catch {
    return decodeText(bytes).text;
  }
}
