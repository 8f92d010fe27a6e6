import { isRecord } from "../../../memory/json.ts";
import type { Question } from "./api.ts";
import { EVAL_TOOL, type Message } from "../model.ts";
import type { Quirk } from "./server_quirks.ts";

/** Sent only to a server that insists on a limit. */
const MAX_OUTPUT_TOKENS = 8192;
/** What Gemini takes in place of a signature, on a call that another model made. */
const NO_SIGNATURE = { google: { thought_signature: "skip_thought_signature_validator" } };

/** A Chat Completions request with as few parameters as will do, since each is refused by some server. */
export function chatRequest({ model, messages, tool, schema, quirks }: Question): object {
  // Claude caches only up to a mark. Other models cache any repeated prefix, which a moving mark would disturb.
  const marks = tool && /claude|^~?anthropic\//i.test(model ?? "") && !quirks.has("noCachePoints");
  const limit = quirks.has("maxCompletionTokens") ? "max_completion_tokens" : "max_tokens";
  const needsLimit = quirks.has("maxCompletionTokens") || quirks.has("maxTokens");
  return {
    model,
    messages: messages.flatMap((message, index) => {
      const wire = wireMessage(message, quirks);
      if (marks && (index === 0 || index === messages.length - 1)) {
        wire.content = [{ type: "text", text: wire.content, cache_control: { type: "ephemeral" } }];
      }
      const needsGap = quirks.has("noUserAfterTool") && message.role === "user" && messages[index - 1]?.role === "tool";
      return needsGap ? [{ role: "assistant", content: "(interrupted)" }, wire] : [wire];
    }),
    stream: true,
    ...(!quirks.has("noStreamOptions") && { stream_options: { include_usage: true } }),
    ...(needsLimit && { [limit]: MAX_OUTPUT_TOKENS }),
    ...(tool && { tools: [{ type: "function", function: EVAL_TOOL }] }),
    ...(schema !== undefined && { response_format: { type: "json_schema", json_schema: { name: "reply", schema } } }),
  };
}

function wireMessage(message: Message, quirks: ReadonlySet<Quirk>): Record<string, unknown> {
  const idOf = (id: string) => quirks.has("shortIds") ? shortId(id) : id;
  // Several servers refuse empty content.
  const content = message.text.trim() ? message.text : "(empty)";
  if (message.role === "tool") return { role: "tool", tool_call_id: idOf(message.callId), content };
  if (message.role !== "assistant") return { role: message.role, content };

  const { reasoning, extras } = isRecord(message.echo?.data) ? message.echo.data : {};
  const calls = message.calls.map(({ id, code }, index) => ({
    id: idOf(id),
    type: "function",
    function: { name: EVAL_TOOL.name, arguments: JSON.stringify({ code }) },
    extra_content: (Array.isArray(extras) && extras[index]) ||
      (quirks.has("alwaysSignature") && index === 0 ? NO_SIGNATURE : undefined),
  }));
  return {
    role: "assistant",
    content: calls.length && !message.text.trim() ? null : content,
    ...(calls.length > 0 && { tool_calls: calls }),
    ...(quirks.has("alwaysReasoning") && { reasoning_content: " " }),
    ...(!quirks.has("noReasoning") && isRecord(reasoning) && reasoning),
  };
}

/** Nine letters or digits, which every server accepts, and the same for an id in every request. */
function shortId(id: string): string {
  if (/^[a-z0-9]{9}$/i.test(id)) return id;
  let hash = 0n;
  for (const char of id) hash = (hash * 1_000_003n + BigInt(char.charCodeAt(0))) % (36n ** 9n - 1n);
  return hash.toString(36).padStart(9, "0");
}
