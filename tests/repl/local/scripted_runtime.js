// Stands in for node-llama-cpp in the model's real process. A token is a character, and the last turn is the script.

const sequence = {
  tokens: [],
  contextSize: 8192,
  tokenMeter: { usedOutputTokens: 0 },
  get nextTokenIndex() {
    return this.tokens.length;
  },
  compareContextTokens(tokens) {
    return { firstDifferentIndex: [...this.tokens, NaN].findIndex((token, i) => token !== tokens[i]) };
  },
  adaptStateToTokens: (tokens) => sequence.tokens.length = sequence.compareContextTokens(tokens).firstDifferentIndex,
  evaluateWithoutGeneratingNewTokens: (tokens) => sequence.tokens.push(...tokens),
  clearHistory: () => sequence.tokens = [],
  saveStateToFile: (path) => Deno.writeTextFile(path, JSON.stringify(sequence.tokens)),
  loadStateFromFile: async (path) => sequence.tokens = JSON.parse(await Deno.readTextFile(path)),
};

export const getLlama = () => ({
  cpuMathCores: 1,
  createGrammar: () => ({}),
  loadModel: () => ({ createContext: () => ({ getSequence: () => sequence }) }),
});

export const resolveChatWrapper = () => ({
  generateContextState: ({ chatHistory }) => ({
    contextText: { tokenize: () => [...chatHistory.map((turn) => turn.text ?? turn.response).join("\n")] },
  }),
});

export class LlamaChat {
  async generateResponse(history, { onTextChunk, signal }) {
    const script = history.at(-2).text;
    if (script === "crash") Deno.kill(Deno.pid, "SIGKILL");
    const response = script === "pid" || script === "hang" ? String(Deno.pid) : script;
    console.log("a stray line from native code");
    onTextChunk(response);
    if (script === "hang") await new Promise((_, reject) => signal.onabort = () => reject(signal.reason));
    sequence.tokenMeter.usedOutputTokens += response.length;
    return { response, metadata: { stopReason: "eogToken" } };
  }
}
