import assert from "node:assert/strict";
import { openModel } from "../../../core/model/open_model.ts";
import { chunk, refusal, sse } from "../../support/model_server.ts";
import { asker, call, DONE, QUESTION, scripted } from "./asking.ts";

const KEY = "sk-test-0123456789";

const REFUSALS: [code: string, requests: number, response: () => Response][] = [
  ["wrong_key", 1, () => refusal(401, `Incorrect API key provided: ${KEY}`)],
  ["wrong_key", 1, () => Response.json([{ error: { message: "API key not valid." } }], { status: 400 })],
  ["no_credit", 1, () => refusal(402, "Insufficient Balance")],
  ["no_credit", 1, () => refusal(429, "You exceeded your current quota", { code: "insufficient_quota" })],
  ["no_credit", 1, () => refusal(400, "Your credit balance is too low")],
  ["unknown_model", 1, () => refusal(404, "The model `m` does not exist")],
  ["unknown_model", 1, () => refusal(400, "m is not a valid model ID")],
  ["unknown_model", 1, () => Response.json({ error: "model 'm' not found" }, { status: 404 })],
  ["bad_endpoint", 1, () => new Response("404 page not found", { status: 404 })],
  ["bad_endpoint", 1, () => new Response("<!doctype html><p>Welcome")],
  ["bad_endpoint", 1, () => Response.json({ error: "Unexpected endpoint or method." })],
  ["context_overflow", 1, () => new Response("", { status: 413 })],
  ["context_overflow", 1, () => refusal(400, "prompt is too long: 9 tokens > 8 maximum")],
  ["context_overflow", 1, () => refusal(400, "The input token count (9) exceeds the maximum")],
  ["context_overflow", 1, () => refusal(500, "the request exceeds the available context size")],
  ["context_overflow", 1, () => sse([{ error: { code: "context_length_exceeded" } }])],
  ["no_tool_calls", 1, () => refusal(400, "gemma does not support tools")],
  ["model_refused", 1, () => refusal(403, `Not in your region,\n\x1b[31m${KEY} ${"!".repeat(999)}`)],
  ["rate_limited", 6, () => refusal(429, "Token limit reached for this minute")],
  ["rate_limited", 1, () => new Response("", { status: 429, headers: { "retry-after": "3600" } })],
  ["model_failed", 5, () => refusal(503, `Overloaded for ${KEY}`)],
  ["model_failed", 3, () => refusal(400, "No", { code: "tool_use_failed", failed_generation: "invalid api key" })],
];

Deno.test("each refusal gets its own code and one plain line without the key", async () => {
  for (const [code, requests, response] of REFUSALS) {
    await using m = scripted(response, { apiKey: KEY });
    await assert.rejects(m.ask(), { code, message: /^\P{C}{30,400}\.$/u });
    await assert.rejects(m.ask(), (error) => !`${error}${JSON.stringify([error, m.progress])}`.includes(KEY));
    assert.equal(m.requests.length, requests * 2, `${response}`);
  }
});

Deno.test("a server that wants a key, given none, says where to put one", async () => {
  await using m = scripted([refusal(401, "Unauthorized")]);
  await assert.rejects(m.ask(), { code: "no_key", message: /Set LAMBKIN_API_KEY/ });
});

Deno.test("a dead endpoint is named", async () => {
  // Nothing listens at the near end of a connection, and unlike a closed server's port, no other test can be given it.
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  using holder = await Deno.connect(listener.addr);
  const baseUrl = `http://127.0.0.1:${holder.localAddr.port}/v1`, { ask } = asker(openModel({ name: "m", baseUrl }));
  await assert.rejects(ask(), { code: "unreachable", message: RegExp(`${baseUrl} \\(connection refused\\)`) });
});

Deno.test("an overflow that states the window teaches it", async () => {
  await using m = scripted([refusal(400, "exceeds the available context size", { n_ctx: 4096 })]);
  await assert.rejects(m.ask(), { code: "context_overflow" });
  assert.equal(m.model.contextTokens, 4096);
});

Deno.test("a stream that breaks is asked again, and nothing of it is kept", async () => {
  const begun = [chunk({ content: "Hel" }), chunk(call({ id: "x" }, '{"code":"lost()"}'))];
  const endings = [
    [],
    ['data: {"choi'],
    [{ error: { code: 502, message: "Provider disconnected" } }, DONE],
    [{ choices: [{ error: { code: 429 }, finish_reason: "error" }] }, DONE],
    [chunk({}, "error"), DONE],
    ['event: error\ndata: {"error":{"type":"invalid_request_error","code":"tool_use_failed"}}\n\n'],
    [{ error: { code: 400, message: "stream_options is unknown" } }],
  ];
  await Promise.all(endings.map(async (ending) => {
    await using m = scripted([sse([...begun, ...ending]), "Hello"]);
    const { text, calls } = await m.ask();
    assert.deepEqual([text, calls, m.shown("text"), m.shown("code")], ["Hello", [], "Hello", ""]);
  }));
});

Deno.test("silence times out, before the headers and after them", async () => {
  const silences = [() => new Promise<never>(() => {}), () => ({ text: "Hel", hang: true })];
  await Promise.all(silences.map(async (silence) => {
    await using m = scripted(silence, { idleTimeoutMs: 100 });
    await assert.rejects(m.ask(), { code: "model_timeout", message: /0\.1 s/ });
    assert.equal(m.progress.filter(({ type }) => type === "retry").length, 1);
  }));
});

Deno.test("a finished reply is kept although its stream never closes", async () => {
  await Promise.all([[DONE], []].map(async (ending) => {
    await using m = scripted([sse([chunk({ content: "Hi" }, "stop"), ...ending], { hang: true })]);
    assert.equal((await m.ask()).text, "Hi");
  }));
});

Deno.test("cancelling rejects with the signal's reason, in mid-stream and in a backoff", async () => {
  const busy = new Response("", { status: 503, headers: { "retry-after": "59" } });
  for (const step of [{ text: "Hel", hang: true }, busy]) {
    await using m = scripted([step]);
    const controller = new AbortController();
    const reason = new Error("stop");
    const onProgress = () => queueMicrotask(() => controller.abort(reason));
    await assert.rejects(m.ask(QUESTION, { signal: controller.signal, onProgress }), (error) => error === reason);
    assert.equal(m.requests.length, 1);
  }
});
