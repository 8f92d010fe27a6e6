import type { Completion, Prompt } from "../../core/model/constrained.ts";
import type { NodeLlamaCpp } from "./node_llama_cpp.ts";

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
export async function serve(library: NodeLlamaCpp, modelPath: string, windowTokens: number): Promise<void> {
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

  async function answer({ turns, grammar, schema, ...sampling }: Prompt, signal: AbortSignal): Promise<Report> {
    const { llama, model, sequence, chatWrapper, chat } = await (loading ??= load());
    const chatHistory = [
      ...turns.map(({ role, content }) =>
        role === "assistant" ? { type: "model", response: [content] } : { type: role, text: content }
      ),
      { type: "model", response: [] },
    ];
    const tokens = chatWrapper.generateContextState({ chatHistory }).contextText.tokenize(model.tokenizer);
    if (tokens.length + sampling.maxTokens >= sequence.contextSize) return { type: "overflow" };

    // Only what differs from the last prompt is read: in batches, to show progress and to stop soon.
    const head = tokens.slice(0, -1);
    await sequence.adaptStateToTokens(head, false);
    const cachedTokens = sequence.nextTokenIndex;
    for (let at = cachedTokens; at < head.length; at += BATCH_TOKENS) {
      signal.throwIfAborted();
      report({ type: "reading", tokens: at - cachedTokens, total: head.length - cachedTokens });
      await sequence.evaluateWithoutGeneratingNewTokens(head.slice(at, at + BATCH_TOKENS));
    }

    const before = sequence.tokenMeter.usedOutputTokens;
    const { response, metadata } = await chat.generateResponse(chatHistory, {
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
    return { type: "done", completion: { text: response, cutOff: metadata.stopReason === "maxTokens", usage } };
  }

  // Ctrl-C reaches the whole process group, but means only "stop this turn".
  Deno.addSignalListener("SIGINT", () => {});
  let unread = "";
  for await (const text of Deno.stdin.readable.pipeThrough(new TextDecoderStream())) {
    const lines = (unread + text).split("\n");
    unread = lines.pop()!;
    for (const line of lines) {
      const order: Order = JSON.parse(line);
      current.abort();
      if (order === "stop") continue;
      current = new AbortController();
      answer(order, current.signal).then(report, (error) => report({ type: "failed", message: error.message }));
    }
  }
  Deno.exit();
}
