import type { Response, ResponseOutputItem, ResponseStreamEvent } from "openai/resources/responses/responses";
import { isRecord, type Json } from "../../../memory/json.ts";
import { EVAL_TOOL, type Message } from "../model.ts";
import { picturesIn } from "../pictures.ts";
import { type Api, dataUrl, type EchoItem, fillSlots, type RequestInput } from "./api.ts";
import type { Ending, StreamedCall, StreamedReply } from "./streamed_reply.ts";

const ENDINGS: Record<string, Ending> = { incomplete: "cut", failed: "failed" };

/** OpenAI's Responses API, used without state: nothing is stored there, and reasoning comes back encrypted. */
export const responses: Api = {
  path: "/responses",
  request,
  reader: (reply) => reader(reply) as (event: object) => void,
};

function request({ model, messages, tool, schema, quirks, maxOutputTokens }: RequestInput): object {
  const reasons = !quirks.has("noEncryptedReasoning");
  return {
    model,
    input: messages.flatMap((message) => inputItems(message, reasons)),
    stream: true,
    store: false,
    max_output_tokens: maxOutputTokens,
    ...(reasons && { include: ["reasoning.encrypted_content"] }),
    ...(tool && { tools: [{ type: "function", ...EVAL_TOOL, strict: false }] }),
    ...(schema !== undefined && { text: { format: { type: "json_schema", name: "reply", schema, strict: false } } }),
  };
}

function inputItems(message: Message, reasons: boolean): Json[] {
  if (message.role !== "assistant") {
    const { role, text } = message;
    const images = picturesIn(message)
      .map((picture) => ({ type: "input_image", image_url: dataUrl(picture), detail: "auto" }));
    const content = images.length ? [{ type: "input_text", text }, ...images] : text;
    return [
      role === "tool" ? { type: "function_call_output", call_id: message.callId, output: content } : { role, content },
    ];
  }
  const echoed = isRecord(message.echo?.data) ? message.echo.data.items as EchoItem[] | undefined : undefined;
  const items = fillSlots(echoed?.filter(({ slot }) => slot || reasons) ?? [], message, {
    text: (text, slot) => ({ role: "assistant", content: text.trim(), ...(slot?.phase && { phase: slot.phase }) }),
    call: ({ id, code }) => (
      { type: "function_call", call_id: id, name: EVAL_TOOL.name, arguments: JSON.stringify({ code }) }
    ),
  });
  // Reasoning is refused unless what it led to follows it.
  return items.slice(0, items.findLastIndex((item) => isRecord(item) && item.type !== "reasoning") + 1);
}

function reader(reply: StreamedReply): (event: ResponseStreamEvent | (Response & { type?: undefined })) => void {
  /** The reply's items, by their place in its output. */
  const items = new Map<number, EchoItem>();

  function callAt(index: number): StreamedCall {
    items.set(index, { slot: "call" });
    return reply.calls.find((call) => call.index === index) ?? reply.startCall({ id: "", index });
  }

  function textSlotAt(index: number): EchoItem {
    if (!items.has(index)) items.set(index, { slot: "text" });
    return items.get(index)!;
  }

  /** An item is announced, streamed, and then repeated whole up to twice. Some servers send only the last. */
  function addItem(item: ResponseOutputItem, index: number): void {
    if (item.type === "function_call") {
      const call = Object.assign(callAt(index), { id: item.call_id, name: item.name });
      reply.addArguments(call, (item.arguments ?? "").slice(call.arguments.length));
    } else if (item.type === "message") {
      const slot = textSlotAt(index);
      if (item.phase) slot.phase = item.phase;
      const text = item.content?.map((part) => part.type === "refusal" ? part.refusal : part.text).join("");
      if (text && slot.chars === undefined) addText(text, index);
    } else if (item.type === "reasoning" && item.encrypted_content) {
      const summary = (item.summary ?? []).map(({ type, text }) => ({ type, text }));
      items.set(index, { type: item.type, id: item.id, summary, encrypted_content: item.encrypted_content });
    }
  }

  function addText(text: string, index = 0): void {
    const slot = textSlotAt(index);
    const before = reply.text.length;
    reply.addContent(slot.chars === undefined && before ? `\n\n${text}` : text);
    slot.chars = (slot.chars ?? 0) + reply.text.length - before;
  }

  function end({ output, usage, status, incomplete_details: details }: Response): void {
    // Positions in the final list need not match those in the stream, so it only stands in for one that was empty.
    if (!reply.calls.length && items.values().every(({ chars }) => chars === undefined)) output?.forEach(addItem);
    if (items.values().some(({ slot, phase }) => !slot || phase)) reply.echo = { items: [...items.values()] };
    reply.end(details?.reason === "content_filter" ? "filtered" : ENDINGS[status ?? ""] ?? "whole", details?.reason);
    if (!usage) return;
    const cachedTokens = usage.input_tokens_details?.cached_tokens ?? 0;
    reply.usage = { inputTokens: usage.input_tokens, cachedTokens, outputTokens: usage.output_tokens };
  }

  return (event) => {
    switch (event.type) {
      case "response.output_text.delta":
      case "response.refusal.delta":
        return addText(event.delta, event.output_index);
      case "response.reasoning_text.delta":
      case "response.reasoning_summary_text.delta":
        return reply.show("reasoning", event.delta);
      case "response.function_call_arguments.delta":
        return reply.addArguments(callAt(event.output_index ?? 0), event.delta);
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
