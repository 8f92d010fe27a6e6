// The GGUF container, version 3: metadata, a table of tensors, then their data. All numbers are little-endian.

/** A metadata value, tagged where JavaScript's own type does not tell. */
export type Field = string | boolean | string[] | { u32: number } | { f32: number } | { i32s: number[] };

export interface Tensor {
  name: string;
  /** Outermost first. */
  shape: number[];
  type: keyof typeof TENSOR_TYPES;
}

export const MAGIC = "GGUF";
const VERSION = 3;
const ALIGNMENT = 32;
const FIELD_TYPES = { u32: 4, i32: 5, f32: 6, bool: 7, string: 8, array: 9 };
const TENSOR_TYPES = { f32: 0, q8_0: 8 };

/** Q8_0 keeps this many weights as one 16-bit float scale and a signed byte each. */
const BLOCK = 32;
const BLOCK_BYTES = 2 + BLOCK;

export function canQuantize(shape: number[]): boolean {
  return shape.length === 2 && shape[1] % BLOCK === 0;
}

export function quantize(weights: Float32Array): Uint8Array<ArrayBuffer> {
  const out = new Uint8Array(weights.length / BLOCK * BLOCK_BYTES);
  const view = new DataView(out.buffer);
  for (let from = 0, to = 0; from < weights.length; from += BLOCK, to += BLOCK_BYTES) {
    let peak = 0;
    for (let i = 0; i < BLOCK; i++) peak = Math.max(peak, Math.abs(weights[from + i]));
    const scale = Math.fround(peak / 127);
    const inverse = scale && Math.fround(1 / scale);
    view.setFloat16(to, scale, true);
    for (let i = 0; i < BLOCK; i++) {
      const scaled = Math.fround(weights[from + i] * inverse);
      // Rounds halves away from zero, as llama.cpp does, without a branch on the unpredictable sign.
      out[to + 2 + i] = (scaled + 0.5 - Number(scaled < 0)) | 0;
    }
  }
  return out;
}

export function sizeOf({ shape, type }: Tensor): number {
  const count = shape.reduce((a, b) => a * b, 1);
  return type === "f32" ? count * 4 : count / BLOCK * BLOCK_BYTES;
}

/** The zeros that follow a header or a tensor of this size. */
export function padding(size: number): Uint8Array<ArrayBuffer> {
  return new Uint8Array((ALIGNMENT - size % ALIGNMENT) % ALIGNMENT);
}

/** Everything that comes before the tensors' data. */
export function header(fields: Record<string, Field>, tensors: Tensor[]): Uint8Array<ArrayBuffer> {
  const encoder = new TextEncoder();
  const bytes = [...encoder.encode(MAGIC)];
  const u32 = (n: number) => bytes.push(n & 255, n >> 8 & 255, n >> 16 & 255, n >>> 24);
  const u64 = (n: number) => [n % 2 ** 32, Math.floor(n / 2 ** 32)].forEach(u32);

  function string(text: string): void {
    const encoded = encoder.encode(text);
    u64(encoded.length);
    for (const byte of encoded) bytes.push(byte);
  }

  function typed<T>(type: number, value: T, write: (value: T) => unknown): void {
    u32(type);
    write(value);
  }

  function array<T>(type: number, items: T[], write: (item: T) => unknown): void {
    typed(FIELD_TYPES.array, type, u32);
    u64(items.length);
    for (const item of items) write(item);
  }

  u32(VERSION);
  u64(tensors.length);
  u64(Object.keys(fields).length);
  for (const [key, value] of Object.entries(fields)) {
    string(key);
    if (typeof value === "string") typed(FIELD_TYPES.string, value, string);
    else if (typeof value === "boolean") typed(FIELD_TYPES.bool, Number(value), (byte) => bytes.push(byte));
    else if (Array.isArray(value)) array(FIELD_TYPES.string, value, string);
    else if ("i32s" in value) array(FIELD_TYPES.i32, value.i32s, u32);
    else if ("u32" in value) typed(FIELD_TYPES.u32, value.u32, u32);
    else typed(FIELD_TYPES.f32, new Uint32Array(Float32Array.of(value.f32).buffer)[0], u32);
  }
  let offset = 0;
  for (const tensor of tensors) {
    string(tensor.name);
    u32(tensor.shape.length);
    tensor.shape.toReversed().forEach(u64);
    u32(TENSOR_TYPES[tensor.type]);
    u64(offset);
    offset += sizeOf(tensor) + padding(sizeOf(tensor)).length;
  }
  bytes.push(...padding(bytes.length));
  return Uint8Array.from(bytes);
}
