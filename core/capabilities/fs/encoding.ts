/** Text from bytes and back. UTF-8, UTF-16 and Windows-1252 are told apart by looking; any other must be named. */
import { LambkinError } from "../../../memory/errors.ts";

/** How a text is saved. */
export interface TextForm {
  encoding: string;
  bom: boolean;
}

const SAMPLE_BYTES = 8192;
/** The share of control characters above which a file is binary, and the same where it is not valid UTF-8 either. */
const BINARY_SHARE = 0.1, BINARY_SHARE_IF_BROKEN = 0.01;
const MARKS: Record<string, number[]> = {
  "utf-8": [0xef, 0xbb, 0xbf],
  "utf-16le": [0xff, 0xfe],
  "utf-16be": [0xfe, 0xff],
};

/** As a workbook is. */
export function isZip(bytes: Uint8Array): boolean {
  return String.fromCharCode(...bytes.subarray(0, 4)) === "PK\x03\x04";
}

/** The TextDecoder label for a file, or for its first bytes: a character cut off at the end counts for nothing. */
export function detectEncoding(bytes: Uint8Array): string {
  return unicodeForm(bytes) ?? (isUtf8(bytes, { stream: true }) ? "utf-8" : "windows-1252");
}

/** A whole file as text without its byte-order mark, and what `encodeText` needs to save it the same way. */
export function decodeText(bytes: Uint8Array, encoding?: string): TextForm & { text: string } {
  const known = encoding ?? unicodeForm(bytes);
  if (known !== undefined) {
    const decoder = decoderFor(known);
    return { text: decoder.decode(bytes), encoding: decoder.encoding, bom: hasMark(bytes, decoder.encoding) };
  }
  const text = new TextDecoder().decode(bytes);
  if (!text.includes("\ufffd")) return { text, encoding: "utf-8", bom: false };
  return isUtf8(bytes)
    ? { text: decodeByLine(bytes), encoding: "utf-8", bom: false }
    : decodeText(bytes, "windows-1252");
}

export function encodeText(text: string, form: TextForm): Uint8Array<ArrayBuffer> {
  const { encoding } = decoderFor(form.encoding);
  const marked = form.bom ? "\ufeff" + text : text;
  if (encoding === "utf-8") return new TextEncoder().encode(marked);
  if (!encoding.startsWith("utf-16")) return encodeSingleBytes(text, encoding);
  const view = new DataView(new ArrayBuffer(marked.length * 2));
  for (let i = 0; i < marked.length; i++) view.setUint16(i * 2, marked.charCodeAt(i), encoding === "utf-16le");
  return new Uint8Array(view.buffer);
}

export function decoderFor(label: string): TextDecoder {
  try {
    return new TextDecoder(label);
  } catch {
    const examples = "utf-8, utf-16le, windows-1252, windows-1251 or shift_jis";
    throw new LambkinError("bad_encoding", `Unknown encoding ${JSON.stringify(label)}; use one such as ${examples}.`);
  }
}

function hasMark(bytes: Uint8Array, encoding: string): boolean {
  return MARKS[encoding]?.every((byte, i) => bytes[i] === byte) ?? false;
}

/** What a byte-order mark or the zero bytes of UTF-16 reveal. Refuses what is not text at all. */
function unicodeForm(bytes: Uint8Array): string | undefined {
  const sample = bytes.subarray(0, SAMPLE_BYTES);
  const read = (label: string) => new TextDecoder(label).decode(sample, { stream: true });
  const marked = Object.keys(MARKS).find((label) => hasMark(sample, label));
  if (marked && controlShare(read(marked)) < BINARY_SHARE) return marked;

  const zeros = [0, 0];
  sample.forEach((byte, i) => zeros[i % 2] += byte === 0 ? 1 : 0);
  const wide = zeros[1] > zeros[0] ? "utf-16le" : "utf-16be";
  if (Math.max(...zeros) > Math.max(4 * Math.min(...zeros), sample.length / 16)) {
    const text = read(wide);
    if (controlShare(text) === 0 && !text.includes("\ufffd")) return wide;
  }

  // A few stray control bytes, as a crash leaves in a log, do not make valid UTF-8 binary.
  const text = read("utf-8"), most = text.includes("\ufffd") ? BINARY_SHARE_IF_BROKEN : BINARY_SHARE;
  if (isZip(sample)) {
    throw new LambkinError("binary_file", "This file is not text. Use fs.table for a workbook, or else fs.bytes.");
  }
  if (text.startsWith("%PDF-") || controlShare(text) > most) {
    throw new LambkinError("binary_file", "This file is binary, not text; read it with fs.bytes.");
  }
}

/** The share of control characters, not counting those that terminals and ASCII record separators put in text. */
function controlShare(text: string): number {
  let count = 0;
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    if (code < 0x07 || (code > 0x0d && code < 0x1a)) count++;
  }
  return count / (text.length || 1);
}

/** Windows-1252 text is valid UTF-8 only by rare accident, so a fair share of valid sequences settles it. */
function isUtf8(bytes: Uint8Array, options?: TextDecodeOptions): boolean {
  const text = new TextDecoder().decode(bytes, options);
  let valid = 0, broken = 0;
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    if (code === 0xfffd) broken++;
    else if (code > 0x7f) valid++;
  }
  // A replacement character that was already in the file is not an error.
  for (let i = bytes.indexOf(0xef); i >= 0; i = bytes.indexOf(0xef, i + 1)) {
    if (bytes[i + 1] === 0xbf && bytes[i + 2] === 0xbd) broken--;
  }
  return broken <= valid * 2;
}

/** For files joined from several sources, in which some lines are UTF-8 and others Windows-1252. */
function decodeByLine(bytes: Uint8Array): string {
  const utf8 = new TextDecoder("utf-8", { ignoreBOM: true }), windows = new TextDecoder("windows-1252");
  let text = "";
  for (let start = 0; start < bytes.length;) {
    const line = bytes.subarray(start, bytes.indexOf(0x0a, start) + 1 || bytes.length);
    text += (isUtf8(line) ? utf8 : windows).decode(line);
    start += line.length;
  }
  return text;
}

function encodeSingleBytes(text: string, encoding: string): Uint8Array<ArrayBuffer> {
  const decoder = new TextDecoder(encoding);
  const byteOf = new Map(Array.from({ length: 256 }, (_, byte) => [decoder.decode(Uint8Array.of(byte)), byte]));
  return Uint8Array.from(text, (character) => {
    const byte = byteOf.get(character);
    if (byte !== undefined) return byte;
    const remedy = "leave it out, name the file's real { encoding }, or rewrite it as UTF-8 with fs.write";
    throw new LambkinError("bad_encoding", `${JSON.stringify(character)} cannot be saved as ${encoding}; ${remedy}.`);
  });
}

/** Gives new text the line ends of the text that it joins. A lone CR counts only where there is no LF at all. */
export function withLineEndsOf(around: string, text: string): string {
  const lineEnd = /\r?\n/.exec(around) ?? /\r/.exec(around);
  return lineEnd ? text.replace(/\r?\n/g, lineEnd[0]) : text;
}
