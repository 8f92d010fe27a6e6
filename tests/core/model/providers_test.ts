/** Each stand-in here goes on refusing, as its provider does, until the request is right. */
import assert from "node:assert/strict";
import { chunk, refusal, sse } from "../../support/model_server.ts";
import { after, call, DONE, QUESTION, scripted, stream } from "./asking.ts";

const failure = (status, body) => Response.json(body, { status });
const warnings = (m) => m.progress.filter(({ type }) => type === "warning").map(({ text }) => text);

function endless(event) {
  const bytes = new TextEncoder().encode(event);
  return new Response(
    new ReadableStream({
      async pull(controller) {
        await new Promise((resolve) => setTimeout(resolve, 1));
        controller.enqueue(bytes);
      },
    }),
  );
}

Deno.test("OpenRouter's low balance lowers max_tokens, and is no lack of credit", async () => {
  const message = "This request requires more credits, or fewer max_tokens. You requested up to 65536 tokens, " +
    "but can only afford 30104.";
  await using m = scripted(({ max_tokens }) => max_tokens <= 30104 ? "Hi." : refusal(402, message, { code: 402 }));
  assert.equal((await m.ask()).text, "Hi.");
  await m.ask();
  assert.equal(m.requests.length, 3);
  assert.match(warnings(m).join(), /Credit .* is low/);
});

Deno.test("OpenRouter's real cause of an error is read, and so is the cost with the user's own key", async () => {
  const wrapped = (message) =>
    refusal(400, "Provider returned error", {
      metadata: { provider_name: "Anthropic", raw: JSON.stringify({ error: { message } }) },
    });
  const costs = { prompt_tokens: 1, cost: 0.25, cost_details: { upstream_inference_cost: 5 } };
  await using m = scripted([
    wrapped("prompt is too long: 9 tokens > 8 maximum"),
    wrapped("Not in your region"),
    { usage: { ...costs, is_byok: true } },
    { usage: { ...costs, is_byok: false } },
  ]);
  await assert.rejects(m.ask(), { code: "context_overflow" });
  await assert.rejects(m.ask(), { message: /Anthropic: Not in your region/ });
  assert.deepEqual([(await m.ask()).usage.costUsd, (await m.ask()).usage.costUsd], [5.25, 0.25]);
});

Deno.test("Gemini's wait is taken from the body, and a spent day is not waited for", async () => {
  const quota = (quotaId) =>
    failure(429, [{
      error: {
        code: 429,
        message: "You exceeded your current quota, please check your plan and billing details. Please retry in 38.96s.",
        status: "RESOURCE_EXHAUSTED",
        details: [{ violations: [{ quotaId }] }, { retryDelay: "38s" }],
      },
    }]);
  await using m = scripted([quota("GenerateRequestsPerMinutePerProject"), quota("GenerateRequestsPerDayPerProject")]);
  const stop = new AbortController();
  await assert.rejects(m.ask(QUESTION, { signal: stop.signal, onProgress: ({ text }) => stop.abort(text) }), /in 39 s/);
  await assert.rejects(m.ask(), { code: "rate_limited", message: /until tomorrow/ });
  assert.equal(m.requests.length, 2);
});

Deno.test("a reply that a content filter ended is named as such, once, and is no answer", async () => {
  for (const reason of ["content_filter: RECITATION", "content_filter", "SAFETY"]) {
    await using m = scripted(() => stream([{ content: "Half an ans" }], reason));
    await assert.rejects(m.ask(), { code: "content_filtered", message: RegExp(reason) });
    assert.equal(m.requests.length, 1);
  }
});

Deno.test("Claude behind a gateway without the Messages API gets a strict schema when it insists", async () => {
  await using m = scripted(({ response_format }) => {
    return response_format?.json_schema.strict
      ? "[]"
      : refusal(400, "response_format.json_schema.strict: Field required");
  }, { name: "anthropic:claude-sonnet-4-6" });
  assert.equal((await m.ask(QUESTION, { tool: false, schema: { type: "array" } })).text, "[]");
});

Deno.test("a request over OpenAI's allowance for a minute calls for compaction, not for waiting", async () => {
  const message = "Request too large for gpt-5 in organization org-1 on tokens per min (TPM): Limit 30000, " +
    "Requested 41234. The input or output tokens must be reduced in order to run successfully.";
  await using m = scripted(() => refusal(429, message, { code: "rate_limit_exceeded" }));
  await assert.rejects(m.ask(), { code: "context_overflow" });
  assert.deepEqual([m.requests.length, m.model.contextTokens], [1, 30000]);
});

Deno.test("when Groq refuses a call to an unknown tool, the model is told", async () => {
  const message = "Tool call validation failed: attempted to call tool 'fs.read' which was not in request.tools";
  await using m = scripted(({ messages }) => {
    const isTold = messages.at(-1).content.includes('no tool "fs.read"');
    return isTold ? { code: "1" } : refusal(400, message, { code: "tool_use_failed" });
  });
  assert.equal((await m.ask()).calls[0].code, "1");
  assert.equal(m.requests.length, 2);
});

Deno.test("a message's phase goes back to the Responses API", async () => {
  const output = [
    { type: "message", phase: "commentary", content: [{ type: "output_text", text: "Adding." }] },
    { type: "function_call", call_id: "c1", name: "eval", arguments: '{"code":"1"}' },
  ];
  await using m = scripted(({ input }) => {
    return input ? Response.json({ status: "completed", output }) : refusal(400, "Use /v1/responses.");
  });
  await m.ask(after(await m.ask()));
  assert.deepEqual(m.requests[2].input[2], { role: "assistant", content: "Adding.", phase: "commentary" });
});

Deno.test("plain reasoning and Mistral's thinking chunks go back as they came", async () => {
  const thinking = { type: "thinking", thinking: [{ type: "text", text: "Hm." }] };
  const cases = [[{ reasoning: "Hm." }, "reasoning", "Hm."], [{ content: [thinking] }, "content", [thinking]]];
  for (const [delta, field, sent] of cases) {
    await using m = scripted([stream([delta, call({ id: "a" }, '{"code":"1"}')]), "One."]);
    await m.ask(after(await m.ask()));
    assert.deepEqual(m.requests[1].messages[2][field], sent);
  }
});

Deno.test("a proxy without the Responses API is named as the cause", async () => {
  await using m = scripted(({ input }) => {
    return input ? new Response("", { status: 404 }) : refusal(400, "Use /v1/responses.");
  });
  await assert.rejects(m.ask(), { code: "no_tool_calls", message: /only through the Responses API/ });
});

Deno.test("a stream that never ends, of words or of pings, is stopped", async () => {
  const content = Array.from({ length: 9000 }, (_, n) => n).join(" ");
  await using words = scripted(() => endless(`data: ${JSON.stringify(chunk({ content }))}\n\n`));
  await assert.rejects(words.ask(), { code: "endless_reply" });
  assert.equal((await words.ask(QUESTION, { maxTokens: 1000 })).cutOff, true);
  await using pings = scripted(() => endless(": ping\n\n"), { idleTimeoutMs: 200, maxAttempts: 1 });
  await assert.rejects(pings.ask(), { code: "model_timeout" });
});

Deno.test("a call's closing brace may come alone, at the next index", async () => {
  const pieces = [call({ index: 0, id: "a" }, '{"code":"1"'), call({ index: 1 }, "}", null)];
  await using m = scripted([sse([...pieces.map((piece) => chunk(piece)), chunk({}, "tool_calls"), DONE])]);
  assert.deepEqual((await m.ask()).calls, [{ id: "a", code: "1" }]);
});

Deno.test("in blocks mode a fence inside a comment does not end the block", async () => {
  const code = "/** As in:\n```\nf()\n```\n*/\nfunction f() {}";
  await using m = scripted(["```js\n" + code + "\n```"], { toolMode: "blocks" });
  assert.deepEqual((await m.ask()).calls.map(({ code, fault }) => [code, fault]), [[code, undefined]]);
});

Deno.test("a model that cannot see goes on without the picture, and both it and the user are told", async () => {
  await using m = scripted(({ messages }) => {
    return Array.isArray(messages[1].content) ? refusal(400, "This model does not support image input") : "Blind.";
  });
  const pictures = [{ bytes: Uint8Array.of(1), mediaType: "image/png", width: 1, height: 1 }];
  await m.ask(QUESTION.with(1, { role: "user", text: "Look.", pictures }));
  assert.match(m.requests[1].messages[1].content, /cannot see pictures/);
  assert.match(warnings(m).join(), /cannot see the picture/);
});
