/** The Chat Completions API, and the reading of its replies. */
import { isRecord, type Json, parseJson } from "../../../memory/json.ts";
import type { Api } from "./api.ts";
import { chatRequest } from "./chat_request.ts";
import type { Draft, DraftCall } from "./reply_draft.ts";
import type { Usage } from "../model.ts";

// What servers really send, which is looser than the SDK's types.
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
type Content = string | Maybe<{ text: string; thinking: Content }>[];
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
}>;

const ENDINGS: Record<string, Draft["ending"]> = {
  length: "cut",
  max_tokens: "cut",
  model_length: "cut",
  content_filter: "cut",
  error: "failed",
  insufficient_system_resource: "failed",
};

export const chat: Api = { path: "/chat/completions", request: chatRequest, reader };

function reader(draft: Draft): (chunk: Chunk) => void {
  const reasoning: { reasoning_content?: string; reasoning_details?: Detail[] } = {};
  const extras: Json[] = [];
  return (chunk) => {
    const usage = chunk.usage ?? chunk.x_groq?.usage;
    if (usage) draft.usage = usageOf(usage);
    const choice = chunk.choices?.[0];
    const delta = choice?.delta ?? choice?.message ?? {};

    draft.show("reasoning", delta.reasoning_content || delta.reasoning || "");
    if (delta.reasoning_content) {
      reasoning.reasoning_content = (reasoning.reasoning_content ?? "") + delta.reasoning_content;
    }
    for (const detail of delta.reasoning_details ?? []) mergeDetail(reasoning.reasoning_details ??= [], detail);
    if (Array.isArray(delta.content)) {
      for (const { thinking } of delta.content) draft.show("reasoning", textOf(thinking));
    }
    draft.addContent(textOf(delta.content) + (delta.refusal ?? ""));
    for (const piece of delta.tool_calls ?? []) {
      const call = addToCall(draft, piece);
      if (piece.extra_content) extras[draft.calls.indexOf(call)] = piece.extra_content;
    }

    if (extras.length || Object.keys(reasoning).length) {
      draft.echo = { reasoning, extras: Array.from(extras, (extra) => extra ?? null) };
    }
    if (choice?.finish_reason) draft.ending = ENDINGS[choice.finish_reason.toLowerCase()] ?? "whole";
    else if (choice?.message && !choice.delta) draft.ending = "whole";
  };
}

/** Any of `index`, `id` and `name` may be missing, repeated in each piece, or the same for different calls. */
function addToCall(draft: Draft, piece: CallDelta): DraftCall {
  const id = String(piece.id ?? "");
  const index = piece.index ?? undefined;
  const name = piece.function?.name ?? "";
  const given = piece.function?.arguments ?? "";
  const json = typeof given === "string" ? given : JSON.stringify(given);

  const candidates = draft.calls.filter((call) => index === undefined || (call.index ?? index) === index);
  let call = candidates.findLast((call) => !id || call.id === id || (!call.id && !isWhole(call)));
  if (call && name && isWhole(call)) {
    const repeats = id ? !json || json === call.arguments : !json && index !== undefined;
    if (repeats) return call;
    call = undefined;
  }
  // A signature may come in a piece of its own, under an index of its own.
  if (!id && !name && !json) call ??= draft.calls.at(-1);
  call ??= draft.startCall({ id, index });
  call.id ||= id;
  if (name !== call.name) call.name += name;
  draft.addArguments(call, json);
  return call;
}

function isWhole(call: DraftCall): boolean {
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

function textOf(content?: Content | null): string {
  return Array.isArray(content) ? content.map(({ text }) => text ?? "").join("") : content ?? "";
}

function usageOf(usage: WireUsage): Usage {
  const inputTokens = usage.prompt_tokens ?? 0;
  return {
    inputTokens,
    cachedTokens: usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? 0,
    // Gemini counts reasoning only in the total.
    outputTokens: Math.max(usage.completion_tokens ?? 0, (usage.total_tokens ?? 0) - inputTokens),
    ...(typeof usage.cost === "number" && { costUsd: usage.cost }),
  };
}
