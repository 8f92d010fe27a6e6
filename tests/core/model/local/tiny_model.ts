// A one-layer model of the llama architecture, and a GGUF reader that shares no code with the writer.

export const DESCRIPTION = {
  config: {
    model_type: "llama",
    hidden_size: 32,
    intermediate_size: 64,
    max_position_embeddings: 128,
    num_attention_heads: 8,
    num_hidden_layers: 1,
    num_key_value_heads: 2,
    rms_norm_eps: 0.25,
    rope_theta: 130000,
    bos_token_id: 0,
    eos_token_id: 0,
  },
  tokenizer: {
    added_tokens: [{ id: 0, content: "<|end|>", special: true }],
    model: { vocab: { "Ġ": 1, "7": 3, "Ġa": 2 }, merges: ["Ġ a", ["a", "b"]] },
  },
  tokenizerConfig: { chat_template: "{{ messages }}" },
};

/** Values must be exact in bfloat16, as whole numbers up to 256 are. */
export function safetensors(tensors: Record<string, number[] | number[][]>, dtype = "BF16"): Uint8Array<ArrayBuffer> {
  const halves: number[] = [];
  const contents: Record<string, unknown> = { __metadata__: { format: "pt" } };
  for (const [name, values] of Object.entries(tensors)) {
    const start = halves.length * 2;
    halves.push(...new Uint32Array(Float32Array.from(values.flat()).buffer).map((word) => word >>> 16));
    const shape = Array.isArray(values[0]) ? [values.length, values[0].length] : [values.length];
    contents[name] = { dtype, shape, data_offsets: [start, halves.length * 2] };
  }
  const json = new TextEncoder().encode(JSON.stringify(contents));
  const length = new Uint8Array(BigUint64Array.of(BigInt(json.length)).buffer);
  return Uint8Array.from([...length, ...json, ...new Uint8Array(Uint16Array.from(halves).buffer)]);
}

export function readGguf(bytes: Uint8Array) {
  const view = new DataView(bytes.buffer, bytes.byteOffset);
  let at = 8;
  const take = (size: number) => (at += size) - size;
  const u32 = () => view.getUint32(take(4), true);
  const u64 = () => Number(view.getBigUint64(take(8), true));
  const times = <T>(length: number, read: () => T) => Array.from({ length }, read);
  function string(): string {
    const length = u64();
    return new TextDecoder().decode(bytes.subarray(take(length), at));
  }
  function value(type: number): unknown {
    if (type === 6) return view.getFloat32(take(4), true);
    if (type === 7) return bytes[take(1)] === 1;
    if (type !== 9) return type === 8 ? string() : u32();
    const itemType = u32();
    return times(u64(), () => value(itemType));
  }
  const [tensorCount, fieldCount] = [u64(), u64()];
  const fields = Object.fromEntries(times(fieldCount, () => [string(), value(u32())]));
  const table = times(tensorCount, () => ({ name: string(), dims: times(u32(), u64), type: u32(), offset: u64() }));
  const dataStart = Math.ceil(at / 32) * 32;
  const tensors = Object.fromEntries(table.map(({ name, dims, type, offset }) => {
    at = dataStart + offset;
    const count = dims.reduce((a, b) => a * b);
    const values = type === 0 ? times(count, () => view.getFloat32(take(4), true)) : times(count / 32, () => {
      const scale = view.getFloat16(take(2), true);
      return times(32, () => scale * view.getInt8(take(1)));
    }).flat();
    return [name, { dims, offset, values }];
  }));
  return { fields, tensors };
}
