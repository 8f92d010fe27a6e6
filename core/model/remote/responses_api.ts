import type { Response, ResponseOutputItem, ResponseStreamEvent } from "openai/resources/responses/responses";
import { isRecord, type Json } from "../../../memory/json.ts";
import type { Api, Question } from "./api.ts";
import type { Draft } from "./reply_draft.ts";
import { EVAL_TOOL, type Message } from "../model.ts";

const ENDINGS: Record<string, Draft["ending"]> = { incomplete: "cut", failed: "failed" };

/** OpenAI's Responses API, used without state: nothing is stored there, and reasoning comes back encrypted. */
export const responses: Api = {
  path: "/responses",
  request,
  reader: (draft) => reader(draft) as (event: object) => void,
};

function request({ model, messages, tool, schema, quirks }: Question): object {
  const reasons = !quirks.has("noEncryptedReasoning");
  return {
    model,
    input: messages.flatMap((message) => itemsOf(message, reasons)),
    stream: true,
    store: false,
    ...(reasons && { include: ["reasoning.encrypted_content"] }),
    ...(tool && { tools: [{ type: "function", ...EVAL_TOOL, strict: false }] }),
    ...(schema !== undefined && { text: { format: { type: "json_schema", name: "reply", schema, strict: false } } }),
  };
}

function itemsOf(message: Message, reasons: boolean): Json[] {
  if (message.role === "tool") return [{ type: "function_call_output", call_id: message.callId, output: message.text }];
  const words = { role: message.role, content: message.text };
  if (message.role !== "assistant") return [words];
  const calls = message.calls.map(({ id, code }) => (
    { type: "function_call", call_id: id, name: EVAL_TOOL.name, arguments: JSON.stringify({ code }) }
  ));
  const items = [...(message.text ? [words] : []), ...calls];
  const thoughts = isRecord(message.echo?.data) && message.echo.data.items;
  // Reasoning is refused unless what it led to follows it.
  return reasons && items.length && Array.isArray(thoughts) ? [...thoughts, ...items] : items;
}

function reader(draft: Draft): (event: ResponseStreamEvent | (Response & { type?: undefined })) => void {
  const thoughts = new Map<number, Json>();
  const streamed = new Set<number>();
  const callAt = (index: number) =>
    draft.calls.find((call) => call.index === index) ?? draft.startCall({ id: "", index });

  /** An item is announced, streamed, and then repeated whole up to twice. Some servers send only the last. */
  function addItem(item: ResponseOutputItem, index: number): void {
    if (item.type === "function_call") {
      const call = Object.assign(callAt(index), { id: item.call_id, name: item.name });
      draft.addArguments(call, (item.arguments ?? "").slice(call.arguments.length));
    } else if (item.type === "message" && item.content?.length && !streamed.has(index)) {
      addText(item.content.map((part) => part.type === "refusal" ? part.refusal : part.text).join(""), index);
    } else if (item.type === "reasoning" && item.encrypted_content) {
      const summary = (item.summary ?? []).map(({ type, text }) => ({ type, text }));
      thoughts.set(index, { type: item.type, id: item.id, summary, encrypted_content: item.encrypted_content });
      draft.echo = { items: [...thoughts.values()] };
    }
  }

  function addText(text: string, index = 0): void {
    streamed.add(index);
    draft.addContent(text);
  }

  function end({ output, usage, status }: Response): void {
    // Positions in the final list need not match those in the stream, so it only stands in for one that was empty.
    if (!streamed.size && !draft.calls.length) output?.forEach(addItem);
    draft.ending = ENDINGS[status ?? ""] ?? "whole";
    if (!usage) return;
    const cachedTokens = usage.input_tokens_details?.cached_tokens ?? 0;
    draft.usage = { inputTokens: usage.input_tokens, cachedTokens, outputTokens: usage.output_tokens };
  }

  return (event) => {
    switch (event.type) {
      case "response.output_text.delta":
      case "response.refusal.delta":
        return addText(event.delta, event.output_index);
      case "response.reasoning_text.delta":
      case "response.reasoning_summary_text.delta":
        return draft.show("reasoning", event.delta);
      case "response.function_call_arguments.delta":
        return draft.addArguments(callAt(event.output_index ?? 0), event.delta);
      case "response.output_item.added":
      case "response.output_item.done":
        return addItem(event.item, event.output_index ?? 0);
      case "response.completed":
      case "response.incomplete":
      case "response.failed":
        return end({ ...event.response, status: event.type.slice("response.".length) as Response["status"] });
      case undefined:
        if (event.output) end(event);
    }
  };
}
