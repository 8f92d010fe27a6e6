import type { Completion, Prompt } from "../../../core/model/local/constrained.ts";
import type { NodeLlamaCpp, Sequence } from "./node_llama_cpp.ts";

export interface Setup {
  modelPath: string;
  /** Where the model's state after the primer is kept. */
  statePath: string;
  windowTokens: number;
}

/** A line to the model's process. One prompt is answered at a time. */
export type Order = Prompt | "stop";

/** A line from it. `done`, `overflow` and `failed` end an answer. */
export type Report =
  | { type: "reading"; tokens: number; total: number }
  | { type: "text"; text: string }
  | { type: "done"; completion: Completion }
  | { type: "overflow" }
  | { type: "failed"; message: string };

/**
 * The whole program of the model's process, which ends when its input does. It is started from this function's text,
 * so that it survives bundling, and so it may use nothing from outside itself.
 */
export async function serve(library: NodeLlamaCpp, { modelPath, statePath, windowTokens }: Setup): Promise<void> {
  const BATCH_TOKENS = 64;
  const report = (line: Report) => console.log(JSON.stringify(line));
  let current = new AbortController();
  let loading: ReturnType<typeof load> | undefined;

  async function load() {
    const llama = await library.getLlama({
      build: "never",
      gpu: Deno.build.target === "aarch64-apple-darwin" ? "metal" : false,
      logger: (_level, text) => console.error(text),
      logLevel: "error",
    });
    const model = await llama.loadModel({ modelPath });
    const threads = Math.min(llama.cpuMathCores, navigator.hardwareConcurrency);
    const context = await model.createContext({ contextSize: { max: windowTokens }, threads });
    const sequence = context.getSequence();
    // A grammar leaves no room for thinking aloud.
    const chatWrapper = library.resolveChatWrapper(model, {
      customWrapperSettings: {
        qwen: { thoughts: "discourage" },
        gemma4: { reasoning: false },
        jinjaTemplate: { reasoning: false },
      },
    });
    return {
      llama,
      model,
      sequence,
      chatWrapper,
      chat: new library.LlamaChat({ contextSequence: sequence, chatWrapper }),
    };
  }

  /** Gives the number of tokens that were read before. The rest go in batches, to show progress and to stop soon. */
  async function read(sequence: Sequence, tokens: number[], primer: number[], signal: AbortSignal): Promise<number> {
    let primerEnd = 0;
    while (primerEnd < primer.length && primer[primerEnd] === tokens[primerEnd]) primerEnd++;
    if (sequence.compareContextTokens(tokens).firstDifferentIndex < primerEnd) {
      await sequence.loadStateFromFile(statePath, { acceptRisk: true }).catch(() => sequence.clearHistory());
    }
    await sequence.adaptStateToTokens(tokens, false);
    const cached = sequence.nextTokenIndex;
    for (let at = cached, end; at < tokens.length; at = end) {
      signal.throwIfAborted();
      report({ type: "reading", tokens: at - cached, total: tokens.length - cached });
      end = Math.min(at + BATCH_TOKENS, at < primerEnd ? primerEnd : tokens.length);
      await sequence.evaluateWithoutGeneratingNewTokens(tokens.slice(at, end));
      if (end !== primerEnd) continue;
      // What the model made of the primer is kept, which spares later processes most of their reading.
      const draft = `${statePath}.${Deno.pid}`;
      await sequence.saveStateToFile(draft).then(() => Deno.rename(draft, statePath))
        .catch(() => Deno.remove(draft)).catch(() => {});
    }
    return cached;
  }

  async function answer({ messages, primerLength, grammar, schema, ...sampling }: Prompt, signal: AbortSignal) {
    const { llama, model, sequence, chatWrapper, chat } = await (loading ??= load());
    const history = [...messages, { role: "assistant", content: "" }].map(({ role, content }) =>
      role === "assistant" ? { type: "model", response: content ? [content] : [] } : { type: role, text: content }
    );
    const tokenize = (chatHistory: object[]) =>
      chatWrapper.generateContextState({ chatHistory }).contextText.tokenize(model.tokenizer);
    const tokens = tokenize(history);
    if (tokens.length + sampling.maxTokens >= sequence.contextSize) return report({ type: "overflow" });
    const primer = primerLength ? tokenize(history.slice(0, primerLength)) : [];
    const cachedTokens = await read(sequence, tokens.slice(0, -1), primer, signal);

    const before = sequence.tokenMeter.usedOutputTokens;
    const { response, metadata } = await chat.generateResponse(history, {
      ...sampling,
      grammar: await (schema ? llama.createGrammarForJsonSchema(schema) : grammar && llama.createGrammar({ grammar })),
      // Code repeats itself by nature.
      repeatPenalty: false,
      contextShift: { size: 1 },
      onTextChunk: (text: string) => report({ type: "text", text }),
      signal,
    });
    const outputTokens = sequence.tokenMeter.usedOutputTokens - before;
    const usage = { inputTokens: tokens.length, cachedTokens, outputTokens };
    report({ type: "done", completion: { text: response, cutOff: metadata.stopReason === "maxTokens", usage } });
  }

  let unread = "";
  for await (const text of Deno.stdin.readable.pipeThrough(new TextDecoderStream())) {
    const lines = (unread + text).split("\n");
    unread = lines.pop()!;
    for (const line of lines) {
      const order: Order = JSON.parse(line);
      current.abort();
      if (order === "stop") continue;
      current = new AbortController();
      answer(order, current.signal).catch((error) => report({ type: "failed", message: error.message }));
    }
  }
  Deno.exit();
}
