/** An open model that needs no key. Sizes and checksums come from the hub when it is asked for. */
export interface OpenModel {
  name: string;
  repo: string;
  /** A GGUF file, or safetensors that are converted to one. */
  file: string;
}

const SMOLLM3 = { name: "SmolLM3-3B", repo: "ggml-org/SmolLM3-3B-GGUF", file: "SmolLM3-Q4_K_M.gguf" };
const MINICPM = { name: "MiniCPM5-2B", repo: "openbmb/MiniCPM5-2B-GGUF", file: "MiniCPM5-2B-Q4_K_M.gguf" };
const QWEN_4B = { name: "Qwen3.5-4B", repo: "unsloth/Qwen3.5-4B-GGUF", file: "Qwen3.5-4B-Q4_K_M.gguf" };
const QWEN_2B = { name: "Qwen3-1.7B", repo: "unsloth/Qwen3-1.7B-GGUF", file: "Qwen3-1.7B-Q4_K_M.gguf" };

function smolLm(size: string): OpenModel {
  return { name: `SmolLM2-${size}`, repo: `HuggingFaceTB/SmolLM2-${size}-Instruct`, file: "model.safetensors" };
}

/**
 * First the one that has been scored with Lambkin (docs/benchmarks.md), then others by their reputation. The last is
 * for mirrors of the hub that carry no GGUF files. All are under Apache-2.0.
 */
export const DESKTOP_MODELS = [SMOLLM3, MINICPM, QWEN_4B, smolLm("1.7B")];

/** Smaller ones, since a tab loads at most 2 GB and computes slowly. */
export const TAB_MODELS = [MINICPM, QWEN_2B, smolLm("360M")];

export const HUB = "https://huggingface.co";

export function ggufName({ name }: { name: string }): string {
  return `${name}.gguf`;
}
