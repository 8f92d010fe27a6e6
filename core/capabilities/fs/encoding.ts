/** Text from bytes and back. */
import { chardet } from "jschardet";
import { LambkinError } from "../../../memory/errors.ts";
import { kindOf, wrongKind } from "./file_kind.ts";

/** How a text is saved. */
export interface TextForm {
  encoding: string;
  bom: boolean;
}

export type Decoded = TextForm & { text: string };

/**
 * What a file is read as unasked. With any other code page among these, the detector misreads Western files that have
 * few accents, so the others have to be named.
 */
const DETECTED = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"];
/** The detector's names that a TextDecoder spells otherwise. */
const LABELS: Record<string, string> = {
  "ascii": "utf-8",
  "utf-8-sig": "utf-8",
  "utf-16-le": "utf-16le",
  "utf-16-be": "utf-16be",
};
const SAMPLE_BYTES = 16_384;
const ESCAPE = 0x1b;
const SPACE = 0x20;

/** The TextDecoder label for some text, or for a part of it. It is undefined if the bytes look binary. */
export function detectEncoding(bytes: Uint8Array): string | undefined {
  const { encoding } = chardet.detect(sampleOf(bytes), { includeEncodings: DETECTED, maxBytes: SAMPLE_BYTES });
  // The detector's "UTF-16" has a byte-order mark, and leaves reading it to the decoder.
  if (encoding === "UTF-16") return bytes[0] === 0xfe ? "utf-16be" : "utf-16le";
  return encoding ? LABELS[encoding.toLowerCase()] ?? encoding.toLowerCase() : undefined;
}

/**
 * The detector takes 20 ms for each MB, so it is shown only the bytes around the first one that is not ASCII. It gets
 * spaces for colour codes and for the zeros that pad some exports' fields, which it would take for UTF-16.
 */
function sampleOf(bytes: Uint8Array): Uint8Array {
  let at = 0;
  while (at < bytes.length && bytes[at] < 0x80) at++;
  const start = at === bytes.length ? 0 : Math.max(0, at - at % 2 - 256);
  // One byte more than the detector reads tells it that the last character may be cut.
  const sample = bytes.subarray(start, start + SAMPLE_BYTES + 1);
  const areZerosStray = sample.filter((byte) => !byte).length < sample.length / 16;
  return areZerosStray ? sample.map((byte) => byte === 0 || byte === ESCAPE ? SPACE : byte) : sample;
}

/** The form of a file, from its first bytes. It refuses what is not text, unless the encoding is named. */
export function textFormOf(bytes: Uint8Array, named?: string, name = "This file"): TextForm {
  const label = named ?? detectEncoding(bytes);
  if (!named && kindOf(bytes)) throw wrongKind(bytes, name, "text", "binary_file");
  if (!label && bytes.subarray(0, SAMPLE_BYTES).includes(0)) {
    throw new LambkinError("binary_file", `${name} is binary, not text; read it with fs.bytes.`);
  }
  const { encoding } = decoderFor(label ?? "utf-8");
  return { encoding, bom: new TextDecoder(encoding, { ignoreBOM: true }).decode(bytes.subarray(0, 4))[0] === "\ufeff" };
}

/** A whole file as text without its byte-order mark, and what `encodeText` needs to save it the same way. */
export function decodeText(bytes: Uint8Array, encoding?: string, name?: string): Decoded {
  const form = textFormOf(bytes, encoding, name);
  return { text: new TextDecoder(form.encoding).decode(bytes), ...form };
}

/** Says why some text has been misread, if the decoder had to replace any of it. */
export function encodingWarning({ text, encoding }: Omit<Decoded, "bom">): string | undefined {
  return text.includes("\ufffd") ? `Some characters are not valid ${encoding}, and read as \ufffd` : undefined;
}

export function isEncoding(label: string): boolean {
  try {
    return Boolean(new TextDecoder(label));
  } catch {
    return false;
  }
}

export function encodeText(text: string, form: TextForm): Uint8Array<ArrayBuffer> {
  const { encoding } = decoderFor(form.encoding);
  const marked = form.bom ? "\ufeff" + text : text;
  if (encoding === "utf-8") return new TextEncoder().encode(marked);
  if (!encoding.startsWith("utf-16")) return encodeInCodePage(text, encoding);
  const view = new DataView(new ArrayBuffer(marked.length * 2));
  for (let i = 0; i < marked.length; i++) view.setUint16(i * 2, marked.charCodeAt(i), encoding === "utf-16le");
  return new Uint8Array(view.buffer);
}

function decoderFor(label: string): TextDecoder {
  if (isEncoding(label)) return new TextDecoder(label);
  const examples = "utf-8, utf-16le, windows-1252, windows-1251 or shift_jis";
  throw new LambkinError("bad_encoding", `Unknown encoding ${JSON.stringify(label)}; use one such as ${examples}.`);
}

/** There is no TextEncoder for code pages, so the decoder's table of single bytes is turned round. */
function encodeInCodePage(text: string, encoding: string): Uint8Array<ArrayBuffer> {
  const decoder = new TextDecoder(encoding);
  const byteOf = new Map(Array.from({ length: 256 }, (_, byte) => [decoder.decode(Uint8Array.of(byte)), byte]));
  return Uint8Array.from(text, (character) => {
    const byte = byteOf.get(character);
    if (byte !== undefined) return byte;
    const remedy = 'leave it out, or rewrite the file with fs.write(path, text, { encoding: "utf-8" })';
    throw new LambkinError("bad_encoding", `${JSON.stringify(character)} cannot be saved as ${encoding}; ${remedy}.`);
  });
}

/** Gives new text the line ends of the text that it joins. A lone CR counts only where there is no LF at all. */
export function withLineEndsOf(around: string, text: string): string {
  const lineEnd = /\r?\n/.exec(around) ?? /\r/.exec(around);
  return lineEnd ? text.replace(/\r?\n/g, lineEnd[0]) : text;
}
