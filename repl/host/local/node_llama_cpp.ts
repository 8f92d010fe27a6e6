// The part of node-llama-cpp that is used. Importing its own types would make it part of the ordinary install.

export interface NodeLlamaCpp {
  getLlama(options: {
    build: "never";
    gpu: "metal" | false;
    logLevel: "error";
    logger(level: string, text: string): void;
  }): Promise<Llama>;
  resolveChatWrapper(model: LlamaModel, options: object): ChatWrapper;
  LlamaChat: new (options: { contextSequence: Sequence; chatWrapper: ChatWrapper }) => {
    generateResponse(
      history: object[],
      options: object,
    ): Promise<{ response: string; metadata: { stopReason: string } }>;
  };
}

interface Llama {
  cpuMathCores: number;
  loadModel(options: { modelPath: string }): Promise<LlamaModel>;
  createGrammar(options: { grammar: string }): Promise<unknown>;
  createGrammarForJsonSchema(schema: unknown): Promise<unknown>;
}

interface LlamaModel {
  tokenizer: unknown;
  createContext(options: { contextSize: { max: number }; threads: number }): Promise<{ getSequence(): Sequence }>;
}

export interface Sequence {
  contextSize: number;
  nextTokenIndex: number;
  tokenMeter: { usedOutputTokens: number };
  compareContextTokens(tokens: number[]): { firstDifferentIndex: number };
  clearHistory(): Promise<void>;
  saveStateToFile(path: string): Promise<unknown>;
  loadStateFromFile(path: string, options: { acceptRisk: true }): Promise<void>;
  adaptStateToTokens(tokens: number[], allowShift: boolean): Promise<void>;
  evaluateWithoutGeneratingNewTokens(tokens: number[]): Promise<void>;
}

interface ChatWrapper {
  generateContextState(options: { chatHistory: object[] }): { contextText: { tokenize(tokenizer: unknown): number[] } };
}
