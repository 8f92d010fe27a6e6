import assert from "node:assert/strict";
import type { Message } from "../../../core/model/model.ts";
import { openModel } from "../../../core/model/open_model.ts";
import { refusal, type RequestBody, serveModel, sse } from "../../support/model_server.ts";
import { after, call, QUESTION, scripted, stream } from "./asking.ts";

const FOREIGN = after({ model: "other", text: "", calls: [{ id: "functions.eval:0", code: "1" }] });

Deno.test("a request holds little, and extends the one before byte for byte", async () => {
  await using m = scripted([{ code: "1", reasoning: "hm" }, { code: "2" }, "ok"]);
  const history = after(await m.ask());
  await m.ask(after(await m.ask(history), history));
  assert.deepEqual(Object.keys(m.requests[0]), ["model", "messages", "stream", "stream_options", "tools"]);
  assert.ok(![...m.headers[0].keys()].some((name) => /^(x-|authorization)/.test(name)));
  const sent = m.requests.map(({ messages }) => JSON.stringify(messages).slice(0, -1));
  assert.ok(sent[1].startsWith(sent[0]) && sent[2].startsWith(sent[1]));
});

Deno.test("half a surrogate pair and empty content are not sent", async () => {
  await using m = scripted(["ok"]);
  await m.ask([{ role: "user", text: "a\ud83d" }, { role: "assistant", text: "", calls: [] }, QUESTION[1]]);
  assert.deepEqual(m.requests[0].messages.map(({ content }) => content), ["a\ufffd", "(empty)", "Go."]);
});

Deno.test("Claude gets cache points on the system message and the last one", async () => {
  await using m = scripted(["ok"], { name: "openrouter:anthropic/claude-x" });
  await m.ask(FOREIGN);
  const marked = m.requests[0].messages.map((message) => JSON.stringify(message).includes("cache_control"));
  assert.deepEqual(marked, [true, false, false, true]);
});

Deno.test("signatures and reasoning go back to the endpoint that made them, and to no other", async () => {
  const extra_content = { google: { thought_signature: "sig" } };
  const detail = (fields: object) => ({ reasoning_details: [{ type: "reasoning.text", index: 0, ...fields }] });
  const encrypted = { type: "reasoning.encrypted", index: 0, data: "xyz" };
  await using m = scripted([
    stream([
      { reasoning_content: "a", ...detail({ text: "a", signature: "" }) },
      { reasoning_content: "b", ...detail({ text: "b" }) },
      detail({ signature: "s" }),
      { reasoning_details: [encrypted] },
      call({ id: "" }, '{"code":"1"}'),
      { tool_calls: [{ extra_content }] },
    ]),
    "ok",
  ]);
  await using other = scripted(["ok"]);
  const history: Message[] = JSON.parse(JSON.stringify(after(await m.ask())));
  await m.ask(history);
  await other.ask(history);
  const { reasoning_content, reasoning_details, tool_calls } = m.requests[1].messages[2];
  assert.equal(reasoning_content, "ab");
  assert.deepEqual(reasoning_details, [{ type: "reasoning.text", index: 0, text: "ab", signature: "s" }, encrypted]);
  assert.deepEqual(tool_calls?.map((call) => call.extra_content), [extra_content]);
  assert.doesNotMatch(JSON.stringify(other.requests), /reasoning|extra_content/);
});

const DEMANDS: [complaint: string, satisfied: (body: RequestBody) => unknown][] = [
  ["Unknown parameter: 'stream_options'.", (body) => !body.stream_options],
  ["Unknown field cache_control", (body) => !JSON.stringify(body).includes("cache_control")],
  ["max_tokens: Field required", (body) => body.max_tokens || body.max_completion_tokens],
  ["'max_tokens' is not supported. Use 'max_completion_tokens' instead.", (body) => !body.max_tokens],
  ["The reasoning_content in thinking mode must be passed back.", (body) => body.messages[2].reasoning_content],
  ["Function call is missing a thought_signature.", (body) => body.messages[2].tool_calls![0].extra_content],
  [
    "Tool call id was functions.eval:0 but must be a-z, A-Z, 0-9, with a length of 9.",
    (body) => /^[a-z0-9]{9}$/i.test(body.messages[3].tool_call_id!),
  ],
  ["Unexpected role 'user' after role 'tool'", (body) => body.messages[4].role !== "user"],
];

Deno.test("a server's demands are learnt from its refusals, all together, and remembered", async () => {
  await using m = scripted((body) => {
    const unmet = DEMANDS.find(([, satisfied]) => !satisfied(body));
    return unmet ? refusal(400, unmet[0]) : "ok";
  }, { name: "claude" });
  const history = [...FOREIGN, QUESTION[1]];
  await m.ask(history);
  await m.ask(history);
  assert.equal(m.requests.length, DEMANDS.length + 2);
});

Deno.test("requests under way together all learn from the same refusal", async () => {
  await using m = scripted((body) => body.stream_options ? refusal(422, "stream_options: extra input") : "ok");
  assert.deepEqual((await Promise.all([m.ask(), m.ask(), m.ask()])).map(({ text }) => text), ["ok", "ok", "ok"]);
});

Deno.test("a refusal that outlasts its remedy is reported", async () => {
  await using m = scripted(() => refusal(400, "stream_options is odd"));
  await assert.rejects(m.ask(), { code: "model_refused", message: /stream_options is odd/ });
  assert.equal(m.requests.length, 2);
});

Deno.test("a server that refuses its own reasoning no longer gets it", async () => {
  await using m = scripted([{ code: "1", reasoning: "hm" }, refusal(422, "reasoning_content: extra input"), "ok"]);
  await m.ask(after(await m.ask()));
  assert.equal(m.requests[2].messages[2].reasoning_content, undefined);
});

Deno.test("Mistral gets nine-character ids from the start", async () => {
  await using m = scripted(["ok"], { name: "mistral:mistral-small-latest" });
  await m.ask(FOREIGN);
  assert.match(m.requests[0].messages[3].tool_call_id!, /^[a-z0-9]{9}$/);
});

Deno.test("a schema is enforced where it can be, and asked for in words where it is refused", async () => {
  await using m = scripted((body) => body.response_format ? refusal(400, "Unavailable now") : "```json\n[1]\n```");
  const options = { tool: false, schema: { type: "array" } };
  assert.equal((await m.ask(QUESTION, options)).text, "[1]");
  await m.ask(QUESTION, options);
  assert.deepEqual(m.requests.map((body) => [Boolean(body.response_format), body.tools]), [
    [true, undefined],
    [false, undefined],
    [false, undefined],
  ]);
  assert.match(m.requests[1].messages[1].content, /\{"type":"array"\}/);
});

Deno.test("a model whose tools need the Responses API is moved there, with its reasoning", async () => {
  const thought = { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "secret" };
  const item = { type: "function_call", call_id: "call_1", name: "eval", arguments: '{"code":"1+1"}' };
  const words = { type: "message", content: [{ type: "output_text", text: "Two." }] };
  const usage = { input_tokens: 9, input_tokens_details: { cached_tokens: 4 }, output_tokens: 2 };
  const text = { type: "response.output_text.delta", output_index: 0, delta: "Two." };
  await using m = scripted([
    refusal(400, "Function tools with reasoning_effort are not supported for this model in /v1/chat/completions."),
    sse([
      { type: "response.output_item.done", output_index: 0, item: thought },
      { type: "response.output_item.added", output_index: 1, item: { ...item, arguments: "" } },
      { type: "response.function_call_arguments.delta", output_index: 1, delta: '{"code":"1' },
      { type: "response.output_item.done", output_index: 1, item },
      { type: "response.completed", response: { output: [thought, item], usage, error: null } },
    ]),
    sse([text, { type: "response.failed", response: { error: { code: "server_error", message: "Oops" } } }]),
    sse([
      text,
      { type: "response.output_item.done", output_index: 0, item: words },
      { type: "response.incomplete", response: { output: [words] } },
    ]),
    Response.json({ status: "completed", output: [words] }),
  ]);
  const reply = await m.ask();
  assert.deepEqual(reply.calls, [{ id: "call_1", code: "1+1" }]);
  assert.deepEqual(reply.usage, { inputTokens: 9, cachedTokens: 4, outputTokens: 2 });
  assert.deepEqual(await m.ask(after(reply)), { model: "m", text: "Two.", calls: [], cutOff: true });
  assert.equal(m.shown("text"), "Two.");
  assert.deepEqual(m.requests[2].input, [
    { role: "system", content: "Be brief." },
    { role: "user", content: "Go." },
    thought,
    item,
    { type: "function_call_output", call_id: "call_1", output: "1" },
  ]);
  assert.equal((await m.ask()).text, "Two.");
  assert.deepEqual(m.paths, ["/v1/chat/completions", ...Array(4).fill("/v1/responses")]);
});

Deno.test("in blocks mode a js block is a call, and its result a user message", async () => {
  const code = 'const s = `\n```\n`;\nf("x")';
  await using m = scripted([`Let me see.\n\`\`\`\`js\n${code}\n\`\`\`\`\nIt gives 7.`, "ok"], { toolMode: "blocks" });
  const reply = await m.ask();
  assert.deepEqual([reply.text, reply.calls.map(({ code }) => code)], ["Let me see.", [code]]);
  assert.equal(m.shown("text").trim(), "Let me see.");
  await m.ask(after(reply));
  const { tools, messages } = m.requests[1];
  assert.equal(tools, undefined);
  assert.match(messages[0].content, /^Be brief\.\n\n.*```js/);
  assert.deepEqual(messages.slice(2), [
    { role: "assistant", content: `Let me see.\n\n\`\`\`\`js\n${code}\n\`\`\`\`` },
    { role: "user", content: "Result:\n1" },
  ]);
});

Deno.test("in blocks mode quoted and unclosed blocks do not run, nor does any block outside that mode", async () => {
  const quoted = "Write:\n````text\n```js\nf()\n```\n````\nDone.";
  await using m = scripted([quoted, "```js\nremove("], { toolMode: "blocks" });
  assert.partialDeepStrictEqual(await m.ask(), { text: quoted });
  assert.equal(m.shown("text"), quoted);
  assert.match((await m.ask()).calls[0].fault!, /not closed/);
  await using plain = scripted(["```js\nf()\n```"]);
  assert.deepEqual((await plain.ask()).calls, []);
});

Deno.test("a model keeps its last request as it was sent, with half characters mended and no key", async () => {
  await using server = serveModel(["Hi."]);
  const model = openModel({ name: "a,b", baseUrl: `${server.baseUrl}?key=hidden-key`, apiKey: "hidden-key" });
  assert.equal(model.lastRequest, undefined);
  await model.ask([{ role: "user", text: "😀 \ud83d \\ud83d" }], { tool: true, signal: new AbortController().signal });
  assert.equal(server.requests[0].messages[0].content, "😀 \ufffd \\ud83d");
  assert.deepEqual(model.lastRequest, {
    url: `${server.baseUrl}/chat/completions`,
    body: JSON.stringify(server.requests[0]),
  });
});
