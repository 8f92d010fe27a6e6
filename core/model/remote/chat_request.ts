import { isRecord } from "../../../memory/json.ts";
import { EVAL_TOOL, type Message } from "../model.ts";
import { picturesIn } from "../pictures.ts";
import { dataUrl, nonEmpty, portableId, type Quirk, type RequestInput } from "./api.ts";

interface ChatMessage {
  role: string;
  content: string | object[] | null;
  [field: string]: unknown;
}

/** This limit is sent only to a server that insists on one. */
const MAX_OUTPUT_TOKENS = 8192;
/** Gemini takes this in place of a signature, on a call that another model made. */
const NO_SIGNATURE = { google: { thought_signature: "skip_thought_signature_validator" } };

/** Builds a Chat Completions request with as few parameters as will do, since each is refused by some server. */
export function chatRequest({ model, messages, tool, schema, quirks, maxOutputTokens }: RequestInput): object {
  // Claude caches only up to a mark. Other models cache any repeated prefix, which a moving mark would disturb.
  const marks = tool && /claude|^~?anthropic\//i.test(model ?? "") && !quirks.has("noCachePoints");
  const limitField = quirks.has("maxCompletionTokens") ? "max_completion_tokens" : "max_tokens";
  const needsLimit = quirks.has("maxCompletionTokens") || quirks.has("maxTokens");
  const jsonSchema = { name: "reply", schema, ...(quirks.has("strictSchema") && { strict: true }) };
  return {
    model,
    messages: movePicturesToUser(messages).flatMap((message, index, all) => {
      const wire = chatMessage(message, quirks);
      if (marks && (index === 0 || index === all.length - 1)) wire.content = withCacheMark(wire.content);
      const needsGap = quirks.has("noUserAfterTool") && message.role === "user" && all[index - 1]?.role === "tool";
      return needsGap ? [{ role: "assistant", content: "(interrupted)" }, wire] : [wire];
    }),
    stream: true,
    ...(!quirks.has("noStreamOptions") && { stream_options: { include_usage: true } }),
    [limitField]: maxOutputTokens ?? (needsLimit ? MAX_OUTPUT_TOKENS : undefined),
    ...(tool && { tools: [{ type: "function", function: EVAL_TOOL }] }),
    ...(schema !== undefined && { response_format: { type: "json_schema", json_schema: jsonSchema } }),
  };
}

/** A tool message can hold only text, so the pictures of a step's results follow the last one, as the user's. */
function movePicturesToUser(messages: Message[]): Message[] {
  const pending: ReturnType<typeof picturesIn> = [];
  return messages.flatMap((message, index): Message[] => {
    if (message.role === "system" || message.role === "assistant") return [message];
    pending.push(...picturesIn(message));
    if (message.role === "user") return [{ ...message, pictures: pending.splice(0) }];
    const next = messages[index + 1]?.role;
    if (!pending.length || next === "tool" || next === "user") return [message];
    return [message, { role: "user", text: "The pictures from that result:", pictures: pending.splice(0) }];
  });
}

function chatMessage(message: Message, quirks: ReadonlySet<Quirk>): ChatMessage {
  const wireId = (id: string) => quirks.has("shortIds") ? portableId(id) : id;
  const text = nonEmpty(message.text);
  if (message.role === "tool") return { role: "tool", tool_call_id: wireId(message.callId), content: text };
  if (message.role !== "assistant") {
    const images = picturesIn(message).map((picture) => ({ type: "image_url", image_url: { url: dataUrl(picture) } }));
    return { role: message.role, content: images.length ? [{ type: "text", text }, ...images] : text };
  }

  const { reasoning, thinking, extras } = isRecord(message.echo?.data) ? message.echo.data : {};
  const calls = message.calls.map(({ id, code }, index) => ({
    id: wireId(id),
    type: "function",
    function: { name: EVAL_TOOL.name, arguments: JSON.stringify({ code }) },
    extra_content: (Array.isArray(extras) && extras[index]) ||
      (quirks.has("alwaysSignature") && index === 0 ? NO_SIGNATURE : undefined),
  }));
  const content = calls.length && !message.text.trim() ? null : text;
  const echoes = !quirks.has("noReasoning");
  return {
    role: "assistant",
    content: echoes && isRecord(thinking) ? [thinking, ...content ? [{ type: "text", text: content }] : []] : content,
    ...(calls.length > 0 && { tool_calls: calls }),
    ...(quirks.has("alwaysReasoning") && { reasoning_content: " " }),
    ...(echoes && isRecord(reasoning) && reasoning),
  };
}

function withCacheMark(content: ChatMessage["content"]): object[] {
  const parts = Array.isArray(content) ? content : [{ type: "text", text: content }];
  return parts.with(-1, { ...parts.at(-1), cache_control: { type: "ephemeral" } });
}
