import type { ModelSettings } from "./model.ts";

export interface Provider {
  /** What stands before the colon in a model's name. */
  id: string;
  label: string;
  baseUrl: string;
  /** Where its key is usually kept. Empty for a server on the user's own machine, which needs none. */
  keyVariables: string[];
  /** For a server on the user's machine, the variable that moves it to another address. */
  hostVariable?: string;
  /** Without one, the server is asked which models it has. */
  defaultModel?: string;
  /** What it takes to reach it from a web page, where that is more than a key. */
  browserAdvice?: string;
}

const LOCAL_NETWORK = "and let the browser reach your local network when it asks";

/** In the order in which `findModel` tries their keys. */
export const PROVIDERS: readonly Provider[] = [
  {
    id: "openrouter",
    label: "OpenRouter",
    baseUrl: "https://openrouter.ai/api/v1",
    keyVariables: ["OPENROUTER_API_KEY"],
    defaultModel: "openrouter/auto",
  },
  {
    id: "openai",
    label: "OpenAI",
    baseUrl: "https://api.openai.com/v1",
    keyVariables: ["OPENAI_API_KEY"],
    defaultModel: "gpt-5.4-mini",
  },
  {
    id: "anthropic",
    label: "Anthropic",
    baseUrl: "https://api.anthropic.com/v1",
    keyVariables: ["ANTHROPIC_API_KEY"],
    defaultModel: "claude-sonnet-4-6",
  },
  {
    id: "gemini",
    label: "Gemini",
    baseUrl: "https://generativelanguage.googleapis.com/v1beta/openai",
    keyVariables: ["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    defaultModel: "gemini-flash-latest",
  },
  {
    id: "deepseek",
    label: "DeepSeek",
    baseUrl: "https://api.deepseek.com/v1",
    keyVariables: ["DEEPSEEK_API_KEY"],
    defaultModel: "deepseek-flash",
  },
  {
    id: "groq",
    label: "Groq",
    baseUrl: "https://api.groq.com/openai/v1",
    keyVariables: ["GROQ_API_KEY"],
    defaultModel: "openai/gpt-oss-120b",
  },
  {
    id: "mistral",
    label: "Mistral",
    baseUrl: "https://api.mistral.ai/v1",
    keyVariables: ["MISTRAL_API_KEY"],
    defaultModel: "mistral-medium-latest",
  },
  {
    id: "ollama",
    label: "Ollama",
    baseUrl: "http://localhost:11434/v1",
    hostVariable: "OLLAMA_HOST",
    keyVariables: [],
    browserAdvice: `Start Ollama with OLLAMA_ORIGINS set to this page's origin, ${LOCAL_NETWORK}.`,
  },
  {
    id: "lmstudio",
    label: "LM Studio",
    baseUrl: "http://localhost:1234/v1",
    hostVariable: "LMSTUDIO_HOST",
    keyVariables: [],
    browserAdvice: `Start the server with "lms server start --cors", ${LOCAL_NETWORK}.`,
  },
  {
    id: "llamacpp",
    label: "llama.cpp",
    baseUrl: "http://localhost:8080/v1",
    hostVariable: "LLAMACPP_HOST",
    keyVariables: [],
    browserAdvice: `Start llama-server, ${LOCAL_NETWORK}.`,
  },
];

export type Env = (name: string) => string | undefined;

/** The default model of the first provider whose key is in the environment, with that key. */
export function findModel(env: Env): ModelSettings | undefined {
  for (const { id, defaultModel, keyVariables } of PROVIDERS) {
    const apiKey = keyVariables.map((name) => env(name)?.trim()).find(Boolean);
    if (apiKey) return { name: `${id}:${defaultModel}`, apiKey };
  }
}
