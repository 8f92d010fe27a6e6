/** Messages over a pipe: two 32-bit lengths, then the message as JSON, then its `bytes` as they are. */
type Message = { bytes?: Uint8Array<ArrayBuffer> };

const FRAME_HEAD = 8;

export function encodeFrame({ bytes, ...fields }: Message): Uint8Array<ArrayBuffer>[] {
  const frame = new TextEncoder().encode(" ".repeat(FRAME_HEAD) + JSON.stringify(fields));
  new Uint32Array(frame.buffer, 0, 2).set([frame.length - FRAME_HEAD, bytes?.length ?? 0]);
  return bytes?.length ? [frame, bytes] : [frame];
}

/** Gathers one frame from chunks. The protocol takes turns, so a chunk never runs on into the next frame. */
export class FrameReader<T extends Message> {
  #frame = new Uint8Array(FRAME_HEAD);
  #filled = 0;

  push(chunk: Uint8Array): T | undefined {
    const taken = Math.min(chunk.length, this.#frame.length - this.#filled);
    this.#frame.set(chunk.subarray(0, taken), this.#filled);
    if ((this.#filled += taken) < this.#frame.length) return undefined;
    const frame = this.#frame, [jsonBytes, rawBytes] = new Uint32Array(frame.buffer, 0, 2);
    if (frame.length === FRAME_HEAD) {
      this.#frame = new Uint8Array(FRAME_HEAD + jsonBytes + rawBytes);
      this.#frame.set(frame);
      return this.push(chunk.subarray(taken));
    }
    this.#frame = new Uint8Array(FRAME_HEAD);
    this.#filled = 0;
    const message: T = JSON.parse(new TextDecoder().decode(frame.subarray(FRAME_HEAD, FRAME_HEAD + jsonBytes)));
    if (rawBytes) message.bytes = frame.subarray(FRAME_HEAD + jsonBytes);
    return message;
  }
}
