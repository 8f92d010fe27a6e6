/** The Chat Completions API, and the reading of its replies. */
import { isRecord, type Json, parseJson } from "../../../memory/json.ts";
import type { Usage } from "../../../memory/transcript/events.ts";
import type { Api } from "./api.ts";
import { chatRequest } from "./chat_request.ts";
import type { Ending, StreamedCall, StreamedReply } from "./streamed_reply.ts";

// These types describe what servers really send, which is looser than the SDK's types.
type Maybe<T> = { [K in keyof T]?: T[K] | null };
type Chunk = Maybe<{
  choices: Maybe<{ delta: Delta; message: Delta; finish_reason: string }>[];
  usage: WireUsage;
  x_groq: { usage?: WireUsage };
}>;
type Delta = Maybe<{
  content: Content;
  refusal: string;
  reasoning: string;
  reasoning_content: string;
  reasoning_details: Detail[];
  tool_calls: CallDelta[];
}>;
type Content = string | Maybe<{ text: string; thinking: Content; signature: string }>[];
type Detail = Record<string, Json>;
type CallDelta = Maybe<{
  id: string;
  index: number;
  function: Maybe<{ name: string; arguments: Json }>;
  extra_content: Json;
}>;
type WireUsage = Maybe<{
  prompt_tokens: number;
  completion_tokens: number;
  total_tokens: number;
  prompt_tokens_details: { cached_tokens?: number };
  prompt_cache_hit_tokens: number;
  cost: number;
  is_byok: boolean;
  cost_details: Maybe<{ upstream_inference_cost: number }>;
}>;

/** Gemini sends its own reasons, bare or after a prefix: `content_filter: RECITATION`. Any other is a normal end. */
const ENDINGS: [RegExp, Ending][] = [
  [/function_call_filter|malformed|unexpected_tool_call/i, "malformedCall"],
  [/content_filter|safety|recitation|blocklist|prohibited|spii|refusal|sensitive/i, "filtered"],
  [/length|max_tokens/i, "cut"],
  [/error|insufficient_system_resource|^other$/i, "failed"],
];

export const chat: Api = { path: "/chat/completions", request: chatRequest, reader };

function reader(reply: StreamedReply): (chunk: Chunk) => void {
  const fields = { reasoning_content: "", reasoning: "" };
  const details: Detail[] = [];
  /** Mistral's reasoning is a part of the content. */
  const thinking = { text: "", signature: "" };
  const extras: Json[] = [];

  /** Reasoning goes back in the field that it came in. Where one repeats another, the richer one is enough. */
  function echo(): Json | undefined {
    const reasoning = {
      ...(fields.reasoning_content && { reasoning_content: fields.reasoning_content }),
      ...(details.length > 0 && { reasoning_details: details }),
      ...(fields.reasoning && !fields.reasoning_content && !details.length && { reasoning: fields.reasoning }),
    };
    if (!extras.length && !Object.keys(reasoning).length && !thinking.text) return undefined;
    const { text, signature } = thinking;
    const part = { type: "thinking", thinking: [{ type: "text", text }], ...(signature && { signature }) };
    return { reasoning, extras: Array.from(extras, (extra) => extra ?? null), ...(text && { thinking: part }) };
  }

  return (chunk) => {
    const usage = chunk.usage ?? chunk.x_groq?.usage;
    if (usage) reply.usage = readUsage(usage);
    const choice = chunk.choices?.[0];
    const delta = choice?.delta ?? choice?.message ?? {};

    reply.show("reasoning", delta.reasoning_content || delta.reasoning || "");
    fields.reasoning_content += delta.reasoning_content ?? "";
    fields.reasoning += delta.reasoning ?? "";
    for (const detail of delta.reasoning_details ?? []) mergeDetail(details, detail);
    for (const part of Array.isArray(delta.content) ? delta.content : []) {
      reply.show("reasoning", joinTextParts(part.thinking));
      thinking.text += joinTextParts(part.thinking);
      thinking.signature ||= part.signature ?? "";
    }
    reply.addContent(joinTextParts(delta.content) + (delta.refusal ?? ""));
    for (const piece of delta.tool_calls ?? []) {
      const call = addToCall(reply, piece);
      if (piece.extra_content) extras[reply.calls.indexOf(call)] = piece.extra_content;
    }

    reply.echo = echo();
    reply.echoIsSigned = details.some(({ signature, format }) => signature || /^anthropic/.test(`${format}`));
    const reason = choice?.finish_reason;
    if (reason) reply.end(ENDINGS.find(([sign]) => sign.test(reason))?.[1] ?? "whole", reason);
    else if (choice?.message && !choice.delta) reply.end("whole");
  };
}

/** Any of `index`, `id` and `name` may be missing, repeated in each piece, or the same for different calls. */
function addToCall(reply: StreamedReply, piece: CallDelta): StreamedCall {
  const id = String(piece.id ?? "");
  const index = piece.index ?? undefined;
  const name = piece.function?.name ?? "";
  const given = piece.function?.arguments ?? "";
  const json = typeof given === "string" ? given : JSON.stringify(given);

  const candidates = reply.calls.filter((call) => index === undefined || (call.index ?? index) === index);
  let call = candidates.findLast((call) => !id || call.id === id || (!call.id && !isWhole(call)));
  if (call && name && isWhole(call)) {
    const repeats = id ? !json || json === call.arguments : !json && index !== undefined;
    if (repeats) return call;
    call = undefined;
  }
  // A signature, or the end of the arguments, may come in a piece of its own under an index of its own.
  const last = reply.calls.at(-1);
  if (!id && !name && last && (!json || !isWhole(last))) call ??= last;
  call ??= reply.startCall({ id, index });
  call.id ||= id;
  if (name !== call.name) call.name += name;
  reply.addArguments(call, json);
  return call;
}

function isWhole(call: StreamedCall): boolean {
  return call.arguments.trimEnd().endsWith("}") && isRecord(parseJson(call.arguments));
}

function mergeDetail(details: Detail[], fragment: Detail): void {
  // Encrypted blocks are whole, and would be spoilt by joining.
  const detail = details.findLast(({ type, index }) =>
    type === fragment.type && index === fragment.index && type !== "reasoning.encrypted"
  );
  if (!detail) {
    details.push({ ...fragment });
    return;
  }
  for (const [key, value] of Object.entries(fragment)) {
    if (key === "text" || key === "summary") detail[key] = `${detail[key] ?? ""}${value ?? ""}`;
    else detail[key] ||= value;
  }
}

function joinTextParts(content?: Content | null): string {
  return Array.isArray(content) ? content.map(({ text }) => text ?? "").join("") : content ?? "";
}

function readUsage(usage: WireUsage): Usage {
  const inputTokens = usage.prompt_tokens ?? 0;
  // With the user's own key, OpenRouter's cost is only its fee. Otherwise the upstream cost is a part of it.
  const upstreamCost = usage.is_byok ? usage.cost_details?.upstream_inference_cost ?? 0 : 0;
  return {
    inputTokens,
    cachedTokens: usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? 0,
    // Gemini counts reasoning only in the total.
    outputTokens: Math.max(usage.completion_tokens ?? 0, (usage.total_tokens ?? 0) - inputTokens),
    ...(typeof usage.cost === "number" && { costUsd: usage.cost + upstreamCost }),
  };
}
