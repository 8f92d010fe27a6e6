/** A stand-in for Anthropic's Messages API, which refuses what its documentation says that the real one does. */
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { sse } from "../../support/model_server.ts";

export const KEY = "sk-ant-test-0123456789";
const FIELDS = ["model", "max_tokens", "system", "messages", "stream", "thinking", "tools", "output_config"];

const unmarked = (value) => JSON.stringify(value, (key, field) => key === "cache_control" ? undefined : field);
const sign = (system, messages) => createHash("sha256").update(unmarked([system, messages])).digest("base64").repeat(8);

function check(body, headers, { maxTokens = 64_000, adaptive = true }) {
  const { system, messages, thinking } = body;
  assert.ok(headers.get("anthropic-version"), "anthropic-version: header is required");
  for (const field of Object.keys(body)) assert.ok(FIELDS.includes(field), `${field}: Extra inputs are not permitted`);
  assert.ok(
    body.max_tokens <= maxTokens,
    `max_tokens: ${body.max_tokens} > ${maxTokens}, which is the maximum allowed`,
  );
  assert.ok(adaptive || thinking?.type !== "adaptive", "adaptive thinking is not supported on this model");
  assert.ok(JSON.stringify(body).split('"cache_control"').length <= 5, "A maximum of 4 blocks may be cached");
  assert.equal(messages.at(-1).role, "user", "The conversation must end with a user message");
  messages.forEach(({ role, content }, at) => {
    assert.equal(role, at % 2 ? "assistant" : "user", `messages.${at}.role: unexpected role`);
    const asked = (messages[at - 1]?.content ?? []).filter(({ type }) => type === "tool_use").map(({ id }) => id);
    const answered = content.slice(0, asked.length).map((block) => block.tool_use_id);
    assert.deepEqual(answered, asked, "tool_use ids were found without tool_result blocks immediately after");
    for (const block of content) {
      if (block.type === "text") assert.ok(block.text.trim(), "text content blocks must be non-empty");
      if (block.type === "tool_use") assert.match(block.id, /^[\w-]+$/, "tool_use.id: String should match pattern");
      if (block.type !== "thinking") continue;
      const wrong = "Invalid `signature` in `thinking` block. The block is bound to a different conversation.";
      assert.equal(block.signature, sign(system, messages.slice(0, at)), wrong);
    }
  });
}

/** Each block counts as 1,000 tokens. What precedes a mark is cached. */
function usageOf({ system = [], messages }, cache) {
  const blocks = [...system, ...messages.flatMap(({ content }) => content)];
  const prefixes = blocks.map((_, at) => unmarked(blocks.slice(0, at + 1)));
  const marked = blocks.findLastIndex((block) => block.cache_control) + 1;
  const read = prefixes.slice(0, marked).findLastIndex((prefix) => cache.has(prefix)) + 1;
  blocks.forEach((block, at) => block.cache_control && cache.add(prefixes[at]));
  return {
    input_tokens: 1000 * (blocks.length - marked),
    cache_creation_input_tokens: 1000 * (marked - read),
    cache_read_input_tokens: 1000 * read,
    output_tokens: 1,
  };
}

function eventsOf({ text, code, stop }, body, usage) {
  const json = JSON.stringify({ code });
  const blocks = [
    body.thinking && [{ type: "thinking", thinking: "", signature: "" }, [
      { type: "thinking_delta", thinking: "Let me see." },
      { type: "signature_delta", signature: sign(body.system, body.messages) },
    ]],
    text && [{ type: "text", text: "" }, [{ type: "text_delta", text }]],
    code && [
      { type: "tool_use", id: `toolu_${body.messages.length}`, name: "eval", input: {} },
      ["", json.slice(0, 11), json.slice(11)].map((partial_json) => ({ type: "input_json_delta", partial_json })),
    ],
  ].filter(Boolean);
  const stop_reason = stop ?? (code ? "tool_use" : "end_turn");
  return [
    { type: "message_start", message: { usage } },
    { type: "ping" },
    ...blocks.flatMap(([content_block, deltas], index) => [
      { type: "content_block_start", index, content_block },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: { stop_reason }, usage: { input_tokens: null, output_tokens: 100 } },
    { type: "message_stop" },
  ].map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
}

/** A step is `{text, code, stop}` or a raw response. `refusals` are the messages of the requests that were turned down. */
export function serveAnthropic(steps, model = {}) {
  const requests = [];
  const refusals = [];
  const cache = new Set();
  function refuse(status, type, message) {
    refusals.push(message);
    return Response.json({ type: "error", error: { type, message } }, { status });
  }
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const body = await request.json();
    if (new URL(request.url).pathname !== "/v1/messages") return refuse(404, "not_found_error", "Not found");
    if (request.headers.get("x-api-key") !== KEY) return refuse(401, "authentication_error", "invalid x-api-key");
    try {
      check(body, request.headers, model);
    } catch (error) {
      return refuse(400, "invalid_request_error", error.message.split("\n")[0]);
    }
    const step = steps[requests.push(body) - 1];
    return step instanceof Response ? step : sse(eventsOf(step, body, usageOf(body, cache)));
  });
  const baseUrl = `http://127.0.0.1:${server.addr.port}/v1`;
  return { baseUrl, requests, refusals, [Symbol.asyncDispose]: () => server.shutdown() };
}
