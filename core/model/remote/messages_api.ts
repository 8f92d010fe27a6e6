/** Anthropic's Messages API. Unlike its OpenAI-compatible endpoint, it caches prompts and returns signed thinking. */
import { isRecord, type Json } from "../../../memory/json.ts";
import type { Usage } from "../../../memory/transcript/events.ts";
import { type Endpoint, hostProvider } from "../endpoint.ts";
import { EVAL_TOOL, type Message } from "../model.ts";
import { picturesIn } from "../pictures.ts";
import { type Api, type EchoItem, fillSlots, nonEmpty, portableId, type RequestInput } from "./api.ts";
import type { Ending, StreamedCall, StreamedReply } from "./streamed_reply.ts";

type Block = Record<string, Json>;

interface WireMessage {
  role: "user" | "assistant";
  content: Block[];
}

type Counts = Partial<
  Record<"input_tokens" | "cache_creation_input_tokens" | "cache_read_input_tokens" | "output_tokens", number>
>;

interface Stop {
  stop_reason?: string | null;
  stop_details?: { category?: string | null } | null;
}

/** The fields of all stream events. A reply that was not streamed is one event, of the type `message`. */
interface StreamEvent extends Stop {
  type: string;
  index: number;
  message?: { usage?: Counts };
  content?: Block[];
  content_block: Block;
  delta: Stop & Partial<Record<"text" | "thinking" | "signature" | "partial_json", string>>;
  usage?: Counts;
}

/** The API demands a limit. A model that allows less says so, and is then asked for that. */
const MAX_OUTPUT_TOKENS = 32_000;
const THINKING_BUDGET_TOKENS = 4096;
const ENDINGS: Record<string, Ending> = {
  max_tokens: "cut",
  model_context_window_exceeded: "cut",
  pause_turn: "cut",
  refusal: "filtered",
  schema_enforcement_failed: "failed",
};

/** These are the list prices of December 2026, in dollars for a million tokens. Other models show no cost. */
const PRICES: [models: RegExp, input: number, cacheRead: number, output: number][] = [
  [/^claude-fable-5-2$/, 8, 0.2, 40],
  [/^claude-fable-5-1$/, 10, 0.25, 50],
  [/^claude-fable-5$/, 10, 1, 50],
  [/^claude-opus-5-5$/, 4, 0.2, 20],
  [/^claude-opus-(5|4-[5-8])$/, 5, 0.5, 25],
  [/^claude-sonnet-5-5$/, 2, 0.1, 10],
  [/^claude-sonnet-5$/, 2, 0.2, 10],
  [/^claude-sonnet-4-[56]$/, 3, 0.3, 15],
  [/^claude-haiku-4-5$/, 1, 0.1, 5],
];
const CACHE_WRITE_FACTOR = 1.25;

export const messagesApi: Api = {
  path: "/messages",
  request,
  headers,
  reader: (reply, { model }) => reader(reply, model) as (event: object) => void,
};

function headers(endpoint: Endpoint): Record<string, string> {
  const { key } = endpoint;
  return {
    "anthropic-version": "2023-06-01",
    "anthropic-dangerous-direct-browser-access": "true",
    ...(key && { "x-api-key": key }),
    // A gateway may look for the key in either header.
    ...(key && !hostProvider(endpoint) && { authorization: `Bearer ${key}` }),
  };
}

function request(input: RequestInput): object {
  const { model, messages, tool, schema, quirks, maxOutputTokens = MAX_OUTPUT_TOKENS } = input;
  const system: Block[] = messages.filter(({ role, text }) => role === "system" && text.trim())
    .map(({ text }) => ({ type: "text", text }));
  const conversation: WireMessage[] = [];
  for (const message of messages.filter(({ role }) => role !== "system")) {
    const role = message.role === "assistant" ? "assistant" : "user";
    const last = conversation.at(-1);
    if (last?.role === role) last.content.push(...contentBlocks(message));
    else conversation.push({ role, content: contentBlocks(message) });
  }
  // The cache is searched only 20 blocks back from a mark, so the end of the previous request is marked again.
  if (input.isStep && !quirks.has("noCachePoints")) {
    const ends = conversation.filter(({ role }) => role === "user").slice(-2).map(({ content }) => content.at(-1));
    for (const block of [system.at(-1), ...ends]) if (block) block.cache_control = { type: "ephemeral" };
  }
  const { name, description, parameters } = EVAL_TOOL;
  return {
    model,
    max_tokens: maxOutputTokens,
    ...(system.length > 0 && { system }),
    messages: conversation,
    stream: true,
    thinking: thinkingSetting(input, conversation),
    ...(tool && { tools: [{ name, description, input_schema: parameters }] }),
    ...(schema !== undefined && { output_config: { format: { type: "json_schema", schema } } }),
  };
}

/** Only the steps of a turn ask for thinking. Older models take a fixed budget, and the rest decide for themselves. */
function thinkingSetting(input: RequestInput, conversation: WireMessage[]): object | undefined {
  const { isStep, quirks, maxOutputTokens = MAX_OUTPUT_TOKENS } = input;
  if (!isStep || quirks.has("noThinking")) return undefined;
  if (!quirks.has("thinkingBudget")) return { type: "adaptive", display: "summarized" };
  // With a budget, a run of tool calls that did not begin with thinking must go on without it.
  const prompt = conversation.findLastIndex(({ role, content }) =>
    role === "user" && content[0].type !== "tool_result"
  );
  const canThink = /thinking/.test(`${conversation[prompt + 1]?.content[0].type ?? "thinking"}`);
  const fits = maxOutputTokens > THINKING_BUDGET_TOKENS;
  return canThink && fits ? { type: "enabled", budget_tokens: THINKING_BUDGET_TOKENS } : undefined;
}

function contentBlocks(message: Message): Block[] {
  const wireId = (id: string) => /^[\w-]+$/.test(id) ? id : portableId(id);
  const words = { type: "text", text: nonEmpty(message.text) };
  if (message.role === "assistant") {
    const echoed = isRecord(message.echo?.data) ? message.echo.data.blocks as EchoItem[] | undefined : undefined;
    const blocks = fillSlots(echoed ?? [], message, {
      text: (text) => ({ type: "text", text }),
      call: ({ id, code }) => ({ type: "tool_use", id: wireId(id), name: EVAL_TOOL.name, input: { code } }),
    }) as Block[];
    // A message may not be empty, nor end with thinking.
    return /^(text|tool_use)$/.test(`${blocks.at(-1)?.type}`)
      ? blocks
      : [...blocks, { type: "text", text: nonEmpty("") }];
  }
  const images = picturesIn(message).map(({ mediaType, bytes }) => (
    { type: "image", source: { type: "base64", media_type: mediaType, data: bytes.toBase64() } }
  ));
  if (message.role !== "tool") return [...images, words];
  return [{ type: "tool_result", tool_use_id: wireId(message.callId), content: [words, ...images] }];
}

function reader(reply: StreamedReply, model = ""): (event: StreamEvent) => void {
  const blocks = new Map<number, EchoItem>();
  const calls = new Map<number, StreamedCall>();
  const counts: Counts = {};

  function startBlock(block: Block, index: number): void {
    const { type, id, name, input } = block;
    if (type === "thinking" || type === "redacted_thinking") {
      blocks.set(index, { ...block });
      reply.show("reasoning", `${block.thinking ?? ""}`);
    } else if (type === "text") {
      blocks.set(index, { slot: "text", chars: 0 });
      extendBlock({ text: `${block.text ?? ""}` }, index);
    } else if (type === "tool_use") {
      blocks.set(index, { slot: "call" });
      calls.set(index, Object.assign(reply.startCall({ id: `${id ?? ""}`, index }), { name }));
      if (Object.keys(input ?? {}).length) extendBlock({ partial_json: JSON.stringify(input) }, index);
    }
  }

  function extendBlock({ text, thinking, signature, partial_json: json }: StreamEvent["delta"], index: number): void {
    const block = blocks.get(index);
    if (!block) return;
    if (json) reply.addArguments(calls.get(index)!, json);
    if (signature) block.signature = `${block.signature ?? ""}${signature}`;
    if (thinking) {
      block.thinking = `${block.thinking ?? ""}${thinking}`;
      reply.show("reasoning", thinking);
    }
    if (text) {
      block.chars! += text.length;
      reply.addText(text);
    }
  }

  function end({ stop_reason: reason, stop_details: details }: Stop): void {
    // Thinking that was cut off has no signature, and would be refused.
    const kept = [...blocks.values()].filter(({ type, signature }) => type !== "thinking" || signature);
    reply.echoIsSigned = kept.some(({ slot }) => !slot);
    if (reply.echoIsSigned) reply.echo = { blocks: kept };
    reply.end(ENDINGS[reason ?? ""] ?? "whole", details?.category ?? reason ?? undefined);
  }

  return (event) => {
    const usage = event.message?.usage ?? event.usage;
    if (usage) {
      // Each count is a running total, and a later event may leave it out or make it null.
      Object.assign(counts, Object.fromEntries(Object.entries(usage).filter(([, count]) => count !== null)));
      reply.usage = pricedUsage(counts, model);
    }
    if (event.type === "content_block_start") startBlock(event.content_block, event.index);
    else if (event.type === "content_block_delta") extendBlock(event.delta, event.index);
    else if (event.type === "message_delta" && event.delta.stop_reason) end(event.delta);
    else if (event.type === "message") {
      event.content?.forEach(startBlock);
      end(event);
    }
  };
}

function pricedUsage(counts: Counts, model: string): Usage {
  const fresh = counts.input_tokens ?? 0;
  const written = counts.cache_creation_input_tokens ?? 0;
  const cachedTokens = counts.cache_read_input_tokens ?? 0;
  const outputTokens = counts.output_tokens ?? 0;
  const usage = { inputTokens: fresh + written + cachedTokens, cachedTokens, outputTokens };
  const price = PRICES.find(([models]) => models.test(model.replace(/-\d{8}$/, "")));
  if (!price) return usage;
  const [, input, cacheRead, output] = price;
  const cost = (fresh + written * CACHE_WRITE_FACTOR) * input + cachedTokens * cacheRead + outputTokens * output;
  return { ...usage, costUsd: cost / 1e6 };
}
