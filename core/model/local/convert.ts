import { LambkinError } from "../../../memory/errors.ts";
import { canQuantize, header, padding, quantize, sizeOf, type Tensor } from "./format.ts";
import { type Description, fieldsOf, interleave, tensorName } from "./llama.ts";

/** Gives bytes `start` up to `end` of a file. */
export type ReadRange = (start: number, end: number) => Promise<ArrayBuffer>;

/** An entry of a safetensors file's table of contents. */
interface Stored {
  dtype: string;
  shape: number[];
  data_offsets: [number, number];
}

/** Rows are converted this many heads at a time, so that memory stays at a few megabytes. */
const HEADS_AT_ONCE = 4;

/** Turns the bfloat16 safetensors of a SmolLM2 model into a GGUF file of 8-bit weights, piece by piece. */
export async function* convert(
  read: ReadRange,
  description: Description,
): AsyncGenerator<{ bytes: Uint8Array<ArrayBuffer>; total: number }> {
  const { config } = description;
  if (config.model_type !== "llama") throw unsupported(`its architecture is ${config.model_type}`);
  const dataStart = 8 + Number(new DataView(await read(0, 8)).getBigUint64(0, true));
  const contents: Record<string, Stored> = JSON.parse(new TextDecoder().decode(await read(8, dataStart)));
  delete contents.__metadata__;
  const tensors = Object.entries(contents).map(([name, stored]) => ({
    ...tensorOf(name, stored),
    start: dataStart + stored.data_offsets[0],
    end: dataStart + stored.data_offsets[1],
  }));

  const head = header(fieldsOf(description), tensors);
  const total = tensors.map(sizeOf).reduce((sum, size) => sum + size + padding(size).length, head.length);
  yield { bytes: head, total };

  const headRows = config.hidden_size / config.num_attention_heads;
  for (const tensor of tensors) {
    const columns = tensor.shape[tensor.shape.length - 1];
    const step = HEADS_AT_ONCE * headRows * columns * Uint16Array.BYTES_PER_ELEMENT;
    for (let at = tensor.start; at < tensor.end; at += step) {
      const stored = widen(new Uint16Array(await read(at, Math.min(at + step, tensor.end))));
      const weights = /attn_[qk]\./.test(tensor.name) ? interleave(stored, headRows, columns) : stored;
      yield { bytes: tensor.type === "f32" ? new Uint8Array(weights.buffer) : quantize(weights), total };
    }
    yield { bytes: padding(sizeOf(tensor)), total };
  }
}

function tensorOf(storedName: string, { dtype, shape }: Stored): Tensor {
  const name = tensorName(storedName);
  if (!name || dtype !== "BF16") throw unsupported(`it has the ${dtype} tensor ${storedName}`);
  return { name, shape, type: canQuantize(shape) ? "q8_0" : "f32" };
}

/** A bfloat16 is the upper half of a float32. */
function widen(halves: Uint16Array): Float32Array<ArrayBuffer> {
  const words = new Uint32Array(halves.length);
  for (let i = 0; i < halves.length; i++) words[i] = halves[i] << 16;
  return new Float32Array(words.buffer);
}

function unsupported(reason: string): LambkinError {
  return new LambkinError("model_unavailable", `Cannot convert this model: ${reason}. Use a GGUF file instead.`);
}
