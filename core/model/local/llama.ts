// What llama.cpp calls the settings and tensors of a Hugging Face model of the llama architecture.

import type { Field } from "./format.ts";

/** The JSON files that come with a model's weights, as far as they are read here. */
export interface Description {
  config: {
    model_type: string;
    hidden_size: number;
    intermediate_size: number;
    max_position_embeddings: number;
    num_attention_heads: number;
    num_hidden_layers: number;
    num_key_value_heads: number;
    rms_norm_eps: number;
    rope_theta: number;
    bos_token_id: number;
    eos_token_id: number;
  };
  tokenizer: {
    added_tokens: { id: number; content: string; special: boolean }[];
    model: { vocab: Record<string, number>; merges: (string | string[])[] };
  };
  tokenizerConfig: { chat_template: string };
}

const TOKEN_TYPES = { normal: 1, control: 3, added: 4 };
const MOSTLY_Q8_0 = 7;

const NAMES: Record<string, string> = {
  "model.embed_tokens": "token_embd",
  "model.norm": "output_norm",
  "lm_head": "output",
  "input_layernorm": "attn_norm",
  "self_attn.q_proj": "attn_q",
  "self_attn.k_proj": "attn_k",
  "self_attn.v_proj": "attn_v",
  "self_attn.o_proj": "attn_output",
  "post_attention_layernorm": "ffn_norm",
  "mlp.gate_proj": "ffn_gate",
  "mlp.up_proj": "ffn_up",
  "mlp.down_proj": "ffn_down",
};

export function tensorName(name: string): string | undefined {
  const [, layer, part] = name.match(/^(?:model\.layers\.(\d+)\.)?(.+)\.weight$/) ?? [];
  return NAMES[part] && `${layer ? `blk.${layer}.` : ""}${NAMES[part]}.weight`;
}

export function fieldsOf({ config, tokenizer, tokenizerConfig }: Description): Record<string, Field> {
  const tokens: string[] = [];
  for (const [token, id] of Object.entries(tokenizer.model.vocab)) tokens[id] = token;
  const types = tokens.map(() => TOKEN_TYPES.normal);
  for (const { id, content, special } of tokenizer.added_tokens) {
    tokens[id] = content;
    types[id] = special ? TOKEN_TYPES.control : TOKEN_TYPES.added;
  }
  return {
    "general.architecture": "llama",
    "general.file_type": { u32: MOSTLY_Q8_0 },
    "general.quantization_version": { u32: 2 },
    "llama.block_count": { u32: config.num_hidden_layers },
    "llama.context_length": { u32: config.max_position_embeddings },
    "llama.embedding_length": { u32: config.hidden_size },
    "llama.feed_forward_length": { u32: config.intermediate_size },
    "llama.attention.head_count": { u32: config.num_attention_heads },
    "llama.attention.head_count_kv": { u32: config.num_key_value_heads },
    "llama.attention.layer_norm_rms_epsilon": { f32: config.rms_norm_eps },
    "llama.rope.freq_base": { f32: config.rope_theta },
    "llama.rope.dimension_count": { u32: config.hidden_size / config.num_attention_heads },
    "tokenizer.ggml.model": "gpt2",
    // How text is split before merging: SmolLM takes digits one at a time.
    "tokenizer.ggml.pre": "smollm",
    "tokenizer.ggml.tokens": tokens,
    "tokenizer.ggml.token_type": { i32s: types },
    "tokenizer.ggml.merges": tokenizer.model.merges.map((merge) => [merge].flat().join(" ")),
    "tokenizer.ggml.bos_token_id": { u32: config.bos_token_id },
    "tokenizer.ggml.eos_token_id": { u32: config.eos_token_id },
    "tokenizer.ggml.add_bos_token": false,
    "tokenizer.chat_template": tokenizerConfig.chat_template,
  };
}

/**
 * Puts whole heads of a query or key matrix in llama.cpp's order. Rotary embedding turns pairs of rows: Hugging Face
 * keeps a pair half a head apart, llama.cpp side by side.
 */
export function interleave(weights: Float32Array, headRows: number, columns: number): Float32Array<ArrayBuffer> {
  const out = new Float32Array(weights.length);
  for (let row = 0; row < weights.length / columns; row++) {
    const inHead = row % headRows;
    const from = row - inHead + (inHead >> 1) + (inHead & 1) * headRows / 2;
    out.set(weights.subarray(from * columns, (from + 1) * columns), row * columns);
  }
  return out;
}
