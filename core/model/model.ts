import type { Json } from "../../memory/json.ts";
import type { Echo, Picture, Progress, Reply, ToolCall, Usage } from "../../memory/transcript/events.ts";

export type { Echo, Picture, Progress, Reply, ToolCall, Usage };

/** The Model seam. Failures are `LambkinError`s; `context_overflow` asks the caller to compact and try again. */
export interface Model {
  /** As the user would write it, such as `openai:gpt-5`. */
  readonly name: string;
  /** The model's window, where it is known. */
  readonly contextTokens?: number;
  /** What last went to a server, exactly. A model that runs in this process has none. */
  readonly lastRequest?: SentRequest;
  ask(messages: Message[], options: AskOptions): Promise<Reply>;
  /** Ends whatever the model keeps running, such as a local process. */
  close?(): Promise<void>;
}

/** Without the headers and the query, which may hold the key. */
export interface SentRequest {
  url: string;
  body: string;
}

export interface AskOptions {
  /** Whether the model is offered `eval`. Summaries and `llm()` ask for words only. */
  tool: boolean;
  /** A JSON Schema for the reply's text. Only without the tool. */
  schema?: Json;
  /** A reply that runs on past about this many tokens is cut off. */
  maxTokens?: number;
  /** Cancels the request, which then rejects with the signal's reason. */
  signal: AbortSignal;
  onProgress?(progress: Progress): void;
}

/** The conversation in a form that belongs to no provider. There is one system message, and it comes first. */
export type Message =
  | UserMessage
  | { role: "assistant"; text: string; calls: ToolCall[]; echo?: Echo }
  /** Code has `failed` if it threw by its own fault, before any effect. With `hasRemarks`, Lambkin's notes end the text. */
  | {
    role: "tool";
    callId: string;
    text: string;
    pictures?: Picture[];
    failed?: boolean;
    hasEffects?: boolean;
    hasRemarks?: boolean;
  };

export interface UserMessage {
  role: "system" | "user";
  text: string;
  pictures?: Picture[];
  /** Where recalled context comes first in `text`, the user's own words are this many characters at its end. */
  ownChars?: number;
  /** The context has what earlier code gives for this question. */
  hasOutputs?: boolean;
  /** The files that the context describes as tables. */
  tables?: string[];
}

/** A model as a user names it. */
export interface ModelSettings {
  /** `provider:name`, or a bare name with `baseUrl`. */
  name?: string;
  /** Any OpenAI-compatible endpoint, up to and including `/v1`. */
  baseUrl?: string;
  apiKey?: string;
  /** `blocks` is for models without tool calls: they write fenced code blocks instead. */
  toolMode?: "calls" | "blocks";
  contextTokens?: number;
  /** How long the server may stay silent before the request is given up. */
  idleTimeoutMs?: number;
  /** The most times that a failing request is made. */
  maxAttempts?: number;
}

/** The one tool. */
export const EVAL_TOOL = {
  name: "eval",
  description: "Run JavaScript and get its result.",
  parameters: { type: "object", properties: { code: { type: "string" } }, required: ["code"] },
};
