import { LambkinError } from "../../../memory/errors.ts";
import type { LinesReply } from "../../guest/fs_stubs.ts";
import { MB } from "../../limits.ts";
import { decoderFor, decodeText, detectEncoding } from "./encoding.ts";
import { joinBytes } from "./files.ts";

const MAX_LINE_BYTES = 64 * MB;
const LF = 0x0a, CR = 0x0d;
/** A log can be plain ASCII for a long while, so between UTF-8 and Windows-1252 each block decides for itself. */
const BY_BLOCK = "by block";

/**
 * Turns pieces of a file into blocks of whole lines, each ended by LF, CRLF or CR. No block ends inside a line, so
 * none ends inside a character or a secret. The last block is returned, not yielded.
 */
export async function* lineBlocks(
  chunks: AsyncIterable<Uint8Array>,
  named: string | undefined,
): AsyncGenerator<LinesReply, LinesReply> {
  let held: Uint8Array[] = [], size = 0, encoding: string | undefined;
  for await (const chunk of chunks) {
    held.push(chunk);
    size += chunk.length;
    if (chunk.includes(LF) || chunk.includes(CR)) {
      const bytes = joinBytes(held);
      encoding ??= encodingOfAll(bytes, named);
      const end = endOfLastLine(bytes, encoding);
      held = [bytes.subarray(end)];
      size = bytes.length - end;
      if (end) yield blockOf(bytes.subarray(0, end), encoding);
    }
    if (size > MAX_LINE_BYTES) throw new LambkinError("limit", "A line is over 64 MB. Use fs.read or fs.bytes.");
  }
  const rest = joinBytes(held);
  return blockOf(rest, encoding ?? encodingOfAll(rest, named));
}

function encodingOfAll(start: Uint8Array, named: string | undefined): string {
  if (named) return decoderFor(named).encoding;
  const found = detectEncoding(start);
  return found.startsWith("utf-16") ? found : BY_BLOCK;
}

/** A CR at the very end may be half of a CRLF, and waits. */
function endOfLastLine(bytes: Uint8Array, encoding: string): number {
  const width = encoding.startsWith("utf-16") ? 2 : 1, low = encoding === "utf-16be" ? 1 : 0;
  const last = bytes.length - bytes.length % width - width;
  for (let at = last; at >= 0; at -= width) {
    const unit = width === 2 && bytes[at + 1 - low] ? 0 : bytes[at + low];
    if (unit === LF || unit === CR && at < last) return at + width;
  }
  return 0;
}

function blockOf(bytes: Uint8Array, encoding: string): LinesReply {
  let text = decode(bytes, encoding);
  if (!text) return {};
  if (text.includes("\r")) text = text.replace(/\r\n?/g, "\n");
  return { text: text.endsWith("\n") ? text.slice(0, -1) : text };
}

function decode(bytes: Uint8Array, encoding: string): string {
  if (encoding !== BY_BLOCK) return decodeText(bytes, encoding).text;
  try {
    // Valid UTF-8 is not checked for being binary, since a crash can leave a run of zeros in the middle of a log.
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return decodeText(bytes).text;
  }
}
