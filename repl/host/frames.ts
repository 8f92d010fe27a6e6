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

export function encodeFrame({ bytes, ...fields }: Message): Uint8Array<ArrayBuffer>[] {
  const json = fields.json && fields.json.length > APART_CHARS ? encoder.encode(fields.json) : undefined;
  if (json) fields.json = undefined;
  const first = encoder.encode(" ".repeat(HEAD_BYTES) + JSON.stringify(fields));
  new Uint32Array(first.buffer, 0, 3).set([first.length - HEAD_BYTES, json?.length ?? 0, bytes?.length ?? 0]);
  return [first, json, bytes].filter((part) => part !== undefined).filter(({ length }) => length);
}

function decodeFrame<T extends Message>(frame: Uint8Array<ArrayBuffer>): T {
  const [fieldBytes, jsonBytes, rawBytes] = new Uint32Array(frame.buffer, 0, 3);
  const jsonAt = HEAD_BYTES + fieldBytes;
  const rawAt = jsonAt + jsonBytes;
  const message: T = JSON.parse(decoder.decode(frame.subarray(HEAD_BYTES, jsonAt)));
  if (jsonBytes) message.json = decoder.decode(frame.subarray(jsonAt, rawAt));
  if (rawBytes) message.bytes = frame.subarray(rawAt, rawAt + rawBytes);
  return message;
}

/** Gathers one frame from chunks. The protocol takes turns, so a chunk never runs on into the next frame. */
export class FrameReader<T extends Message> {
  /** Most frames are gathered here, since allocating a buffer takes longer than all else that is done with them. */
  readonly #usual = new Uint8Array(1 << 16);
  #frame = this.#usual;
  #filled = 0;
  #length = HEAD_BYTES;

  push(chunk: Uint8Array): T | undefined {
    if (this.#filled < HEAD_BYTES && this.#filled + chunk.length >= HEAD_BYTES) {
      this.#usual.set(chunk.subarray(0, HEAD_BYTES - this.#filled), this.#filled);
      const [fieldBytes, jsonBytes, rawBytes] = new Uint32Array(this.#usual.buffer, 0, 3);
      this.#length = HEAD_BYTES + fieldBytes + jsonBytes + rawBytes;
      // Raw bytes outlive the frame.
      if (rawBytes || this.#length > this.#usual.length) {
        this.#frame = new Uint8Array(this.#length);
        this.#frame.set(this.#usual.subarray(0, HEAD_BYTES));
      }
    }
    const frame = this.#frame;
    frame.set(chunk, this.#filled);
    this.#filled += chunk.length;
    if (this.#filled < this.#length) return undefined;
    this.#frame = this.#usual;
    this.#filled = 0;
    return decodeFrame(frame);
  }
}
