/**
 * Messages over a pipe: three 32-bit lengths, then the message as JSON, then its `json` and its `bytes` as they are.
 * Those two can be large, and would only be escaped on one side to be unescaped on the other.
 */
type Message = { json?: string; bytes?: Uint8Array<ArrayBuffer> };

const HEAD_BYTES = 12;
/** Shorter text stays among the fields, so that most messages take one write. */
const APART_CHARS = 4096;
const encoder = new TextEncoder();
const decoder = new TextDecoder();

export function encodeFrame({ bytes = new Uint8Array(), ...fields }: Message): Uint8Array<ArrayBuffer>[] {
  const apart = fields.json && fields.json.length > APART_CHARS ? fields.json : "";
  if (apart) fields.json = undefined;
  const first = encoder.encode(" ".repeat(HEAD_BYTES) + JSON.stringify(fields));
  const json = encoder.encode(apart);
  new Uint32Array(first.buffer, 0, 3).set([first.length - HEAD_BYTES, json.length, bytes.length]);
  return [first, json, bytes].filter(({ length }) => length);
}

function decodeFrame<T extends Message>(frame: Uint8Array<ArrayBuffer>): T {
  const [fieldBytes, jsonBytes, rawBytes] = new Uint32Array(frame.buffer, 0, 3);
  const jsonAt = HEAD_BYTES + fieldBytes;
  const rawAt = jsonAt + jsonBytes;
  const message: T = JSON.parse(decoder.decode(frame.subarray(HEAD_BYTES, jsonAt)));
  if (jsonBytes) message.json = decoder.decode(frame.subarray(jsonAt, rawAt));
  if (rawBytes) message.bytes = frame.subarray(rawAt);
  return message;
}

/** Gathers one frame from chunks. The protocol takes turns, so a chunk never runs on into the next frame. */
export class FrameReader<T extends Message> {
  #frame = new Uint8Array(HEAD_BYTES);
  #filled = 0;

  push(chunk: Uint8Array): T | undefined {
    const frame = this.#frame;
    const taken = Math.min(chunk.length, frame.length - this.#filled);
    frame.set(chunk.subarray(0, taken), this.#filled);
    this.#filled += taken;
    if (this.#filled < frame.length) return undefined;
    if (frame.length === HEAD_BYTES) {
      this.#frame = new Uint8Array(new Uint32Array(frame.buffer).reduce((sum, length) => sum + length, HEAD_BYTES));
      this.#frame.set(frame);
      return this.push(chunk.subarray(taken));
    }
    this.#frame = new Uint8Array(HEAD_BYTES);
    this.#filled = 0;
    return decodeFrame(frame);
  }
}
