import assert from "node:assert/strict";
import { convert } from "../../../../core/model/local/convert.ts";
import { DESCRIPTION, readGguf, safetensors } from "./tiny_model.ts";

async function converted(source: Uint8Array<ArrayBuffer>, description = DESCRIPTION) {
  const pieces = await Array.fromAsync(
    convert((from, to) => Promise.resolve(source.slice(from, to).buffer), description),
  );
  const bytes = await new Blob(pieces.map(({ bytes }) => bytes)).bytes();
  assert.equal(bytes.length, pieces[0].total);
  return readGguf(bytes);
}

/** Rows that start with their own number, and whose peak of 127 makes quantising exact. */
const numbered = (rows: number) => Array.from({ length: rows }, (_, row) => [row, ...Array(31).fill(127)]);

Deno.test("settings and the vocabulary get llama.cpp's names", async () => {
  const { fields } = await converted(safetensors({}));
  assert.equal(fields["llama.attention.head_count_kv"], 2);
  assert.equal(fields["llama.rope.freq_base"], 130000);
  assert.equal(fields["llama.rope.dimension_count"], 4);
  assert.equal(fields["tokenizer.ggml.pre"], "smollm");
  assert.equal(fields["tokenizer.ggml.add_bos_token"], false);
  assert.deepEqual(fields["tokenizer.ggml.tokens"], ["<|end|>", "Ġ", "Ġa", "7"]);
  assert.deepEqual(fields["tokenizer.ggml.token_type"], [3, 1, 1, 1]);
  assert.deepEqual(fields["tokenizer.ggml.merges"], ["Ġ a", "a b"]);
});

Deno.test("query and key rows are paired up within each head, and other rows stay", async () => {
  const { tensors } = await converted(safetensors({
    "model.layers.0.self_attn.q_proj.weight": numbered(32),
    "model.layers.0.self_attn.k_proj.weight": numbered(8),
    "model.layers.0.self_attn.v_proj.weight": numbered(8),
  }));
  const order = (name: string) => tensors[name].values.filter((_, i) => i % 32 === 0);
  assert.deepEqual(order("blk.0.attn_q.weight").slice(-8), [24, 26, 25, 27, 28, 30, 29, 31]);
  assert.deepEqual(order("blk.0.attn_k.weight"), [0, 2, 1, 3, 4, 6, 5, 7]);
  assert.deepEqual(order("blk.0.attn_v.weight"), [0, 1, 2, 3, 4, 5, 6, 7]);
});

Deno.test("matrices round halves away from zero, vectors stay exact, and every tensor is aligned", async () => {
  const zeros = Array(27).fill(0);
  const { tensors } = await converted(safetensors({
    "model.embed_tokens.weight": [[-254, 1, -1, 5, 0.5, ...zeros], Array(32).fill(0)],
    "model.norm.weight": [0.5, -3, 0.0078125],
  }));
  assert.deepEqual(tensors["token_embd.weight"].dims, [32, 2]);
  assert.deepEqual(tensors["token_embd.weight"].values, [-254, 2, -2, 6, 0, ...zeros, ...Array(32).fill(0)]);
  assert.deepEqual(tensors["output_norm.weight"], { dims: [3], offset: 96, values: [0.5, -3, 0.0078125] });
});

Deno.test("a model that would be misread is refused", async () => {
  const other = { ...DESCRIPTION, config: { ...DESCRIPTION.config, model_type: "qwen3" } };
  await assert.rejects(converted(safetensors({}), other), /architecture is qwen3/);
  await assert.rejects(converted(safetensors({ "model.norm.weight": [1] }, "F16")), /F16 tensor/);
  await assert.rejects(converted(safetensors({ "model.layers.0.self_attn.q_proj.bias": [1] })), /q_proj\.bias/);
});
