import { type ChatCompletionChunk, Wllama } from "@wllama/wllama";
import {
  type Completion,
  overflow,
  type Prompt,
  reading,
  WINDOW_TOKENS,
} from "../../../core/model/local/constrained.ts";
import type { AskOptions } from "../../../core/model/model.ts";
import { LambkinError, messageOf } from "../../../memory/errors.ts";
// @ts-types="../../text.d.ts"
import wasmUrl from "@wllama/wllama/esm/wasm/wllama.wasm?url";

export interface Engine {
  complete(prompt: Prompt, onText: (text: string) => void, options: AskOptions): Promise<Completion>;
  close(): Promise<void>;
}

/** Progress is reported, and a cancellation noticed, between batches. */
const BATCH_TOKENS = 64;

/** llama.cpp in a worker, compiled to WebAssembly. */
export async function startEngine(gguf: Blob): Promise<Engine> {
  const wllama = new Wllama({ default: wasmUrl }, { suppressNativeLog: true, logger: { ...console, debug() {} } });
  // Left alone, it fetches a build for older browsers from a CDN.
  wllama.setCompat(null);
  try {
    await wllama.loadModel([gguf], { n_ctx: WINDOW_TOKENS, n_batch: BATCH_TOKENS, n_parallel: 1, warmup: false });
  } catch (error) {
    await wllama.exit();
    throw failed(error);
  }

  async function complete(prompt: Prompt, onText: (text: string) => void, { signal, onProgress }: AskOptions) {
    const completion = { text: "", cutOff: false, usage: { inputTokens: 0, cachedTokens: 0, outputTokens: 0 } };

    function onData({ choices: [choice], timings, prompt_progress: read }: ChatCompletionChunk): void {
      if (read && read.processed < read.total) {
        onProgress?.(reading(read.processed - read.cache, read.total - read.cache));
      }
      if (choice?.delta.content) onText(choice.delta.content);
      completion.text += choice?.delta.content ?? "";
      completion.cutOff ||= choice?.finish_reason === "length";
      if (!timings) return;
      const { cache_n, prompt_n, predicted_n } = timings;
      completion.usage = { inputTokens: cache_n + prompt_n, cachedTokens: cache_n, outputTokens: predicted_n };
    }

    try {
      await wllama.createChatCompletion({
        messages: prompt.messages,
        grammar: prompt.grammar,
        response_format: prompt.schema
          ? { type: "json_schema", json_schema: { name: "reply", schema: prompt.schema } }
          : undefined,
        temperature: prompt.temperature,
        max_tokens: prompt.maxTokens,
        chat_template_kwargs: { enable_thinking: false },
        cache_prompt: true,
        return_progress: true,
        abortSignal: signal,
        stream: true,
        onData,
      });
    } catch (error) {
      signal.throwIfAborted();
      throw /context size/.test(messageOf(error)) ? overflow() : failed(error);
    }
    return completion;
  }

  return { complete, close: () => wllama.exit() };
}

function failed(error: unknown): LambkinError {
  const message = `The model in this tab failed (${messageOf(error)}). Close other tabs, or choose another model.`;
  return new LambkinError("model_failed", message, { cause: error });
}
