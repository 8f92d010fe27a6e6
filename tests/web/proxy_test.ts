import assert from "node:assert/strict";
import { resolve } from "node:path";
import { EVAL_TOOL } from "../../core/model/model.ts";
import proxy, { createProxy } from "../../web/proxy.ts";
import { tempFolder } from "../support/agent.ts";
import { exampleUnder } from "../support/manual.ts";
import { refusal, serveModel, sse } from "../support/model_server.ts";

const ORIGIN = "https://example.com", KEY = "the-owners-secret";
const HELLO = { model: "dear", messages: [{ role: "user", content: "Hello" }], stream: true };

const proxyTo = ({ baseUrl }, settings) =>
  createProxy({ baseUrl, apiKey: KEY, model: "pinned", origins: [`${ORIGIN}/`], ...settings });

async function post(
  handler,
  { body = HELLO, headers, from = "192.0.2.1", url = "http://proxy.test", path = "/chat/completions" } = {},
) {
  const request = new Request(url + path, {
    method: "POST",
    headers: { origin: ORIGIN, ...headers },
    body: typeof body === "string" ? body : JSON.stringify(body),
  });
  const response = await (handler === fetch ? fetch(request) : handler(request, { remoteAddr: { hostname: from } }));
  return { status: response.status, headers: response.headers, text: await response.text() };
}

/** Holds the clock, so that a minute or a day cannot end in the middle of a test. */
function clockAt(time) {
  const { now } = Date, clock = { ms: Date.parse(time), [Symbol.dispose]: () => Date.now = now };
  Date.now = () => clock.ms;
  return clock;
}

Deno.test("the proxy pins the model, the tool and the reply's length, adds the key, and streams the answer", async () => {
  await using model = serveModel(["Hi."]);
  const body = { ...HELLO, n: 50, max_tokens: 1e6, models: ["dearer"], tools: [{ type: "web_search" }] };
  const { status, headers, text } = await post(proxyTo(model), { body, headers: { cookie: "a=1" } });
  assert.equal(status, 200);
  assert.match(text, /"Hi\."[^]*\[DONE\]/);
  assert.equal(headers.get("access-control-allow-origin"), ORIGIN);
  const tools = [{ type: "function", function: EVAL_TOOL }];
  assert.deepEqual(model.requests, [{ ...HELLO, model: "pinned", max_tokens: 2000, tools }]);
  assert.deepEqual([model.headers[0].get("authorization"), model.headers[0].get("cookie")], [`Bearer ${KEY}`, null]);
});

Deno.test("other origins, large bodies, images and nonsense never reach the provider", async () => {
  await using model = serveModel([]);
  const handler = proxyTo(model, { maxBytes: 500 });
  const image = { messages: [{ role: "user", content: [{ type: "image_url", image_url: { url: "a.png" } }] }] };
  for (
    const [options, status] of [
      [{ headers: { origin: "https://example.com.example.org" } }, 403],
      [{ headers: { origin: "null" } }, 403],
      [{ body: { messages: [{ role: "user", content: "é".repeat(300) }] } }, 413],
      [{ body: image }, 400],
      [{ body: "{" }, 400],
      [{ body: { messages: [null] } }, 400],
    ]
  ) assert.equal((await post(handler, options)).status, status, JSON.stringify(options));
  assert.equal(model.requests.length, 0);
});

Deno.test("each visitor has a rate and a daily share, and the day has a cap", async () => {
  await using model = serveModel(() => "Hi.");
  using clock = clockAt("2030-01-01T12:00:15Z");
  const handler = proxyTo(model, { visitorPerMinute: 2, visitorPerDay: 3, perDay: 4 });
  const statuses = async (...froms) =>
    await Array.fromAsync(froms, async (from) => (await post(handler, { from })).status);
  assert.deepEqual(await statuses("2001:db8::1", "2001:db8:0:0:9::2", "2001:db8::3"), [200, 200, 429]);
  assert.equal((await post(handler, { from: "2001:db8::1" })).headers.get("retry-after"), "45");
  clock.ms += 60_000;
  assert.deepEqual(await statuses("2001:db8::1", "2001:db8::1", "192.0.2.2", "192.0.2.3"), [200, 402, 200, 402]);
  clock.ms += 12 * 3600_000;
  assert.deepEqual(await statuses("192.0.2.3"), [200]);
});

Deno.test("a forwarding header counts only if the owner names it, and only its last address", async () => {
  await using model = serveModel(() => "Hi.");
  using _clock = clockAt("2030-01-01T12:00:00Z");
  const statuses = (handler, ...lists) =>
    Array.fromAsync(lists, async (list) => (await post(handler, { headers: { "x-forwarded-for": list } })).status);
  assert.deepEqual(await statuses(proxyTo(model, { visitorPerMinute: 1 }), "192.0.2.5", "192.0.2.6"), [200, 429]);
  const behind = proxyTo(model, { visitorPerMinute: 1, addressHeader: "x-forwarded-for" });
  assert.deepEqual(await statuses(behind, "192.0.2.5", "192.0.2.6", "192.0.2.7, 192.0.2.6"), [200, 200, 429]);
});

Deno.test("instances that share a count share the cap, and a count that fails lets nothing through", async () => {
  await using model = serveModel(() => "Hi.");
  using _clock = clockAt("2030-01-01T12:00:00Z");
  const counts = {}, count = (key) => counts[key] = (counts[key] ?? 0) + 1;
  const results = await Promise.all([1, 2, 3, 4, 5].map(() => post(proxyTo(model, { perDay: 3, count }))));
  assert.deepEqual(results.map(({ status }) => status).sort(), [200, 200, 200, 402, 402]);
  assert.equal((await post(proxyTo(model, { count: () => Promise.reject("The store is down.") }))).status, 503);
  assert.equal(model.requests.length, 3);
});

Deno.test("a provider's refusal says nothing of the owner's key or account", async () => {
  await using model = serveModel([
    refusal(401, `Wrong key ${KEY.slice(0, 12)}***`),
    refusal(429, "Slow down, org-42"),
    refusal(400, `stream_options is unknown (${KEY})`),
  ]);
  const handler = proxyTo(model), results = await Array.fromAsync([1, 2, 3], () => post(handler));
  assert.deepEqual(results.map(({ status }) => status), [402, 429, 400]);
  assert.doesNotMatch(JSON.stringify(results), /the-owners|org-42/);
  assert.match(results[2].text, /stream_options/);
});

Deno.test("a wrong setting is named, and a serverless host's variables are read", async () => {
  await using model = serveModel(["Hi."]);
  assert.throws(() => proxyTo(model, { origins: ["*"] }), /LAMBKIN_ORIGINS/);
  assert.throws(() => proxyTo(model, { perDay: NaN }), /LAMBKIN_PER_DAY/);
  const variables = {
    LAMBKIN_BASE_URL: model.baseUrl,
    LAMBKIN_API_KEY: KEY,
    LAMBKIN_MODEL: "pinned",
    LAMBKIN_ORIGINS: `https://example.org, ${ORIGIN}`,
    LAMBKIN_MAX_OUTPUT_TOKENS: "7",
    LAMBKIN_PARAMETERS: '{"reasoning_effort": "none"}',
  };
  assert.equal((await post((request) => proxy.fetch(request, variables))).status, 200);
  assert.deepEqual(model.requests, [{ ...HELLO, model: "pinned", max_tokens: 7, reasoning_effort: "none" }]);
});

Deno.test("the manual's two proxies answer under deno serve", async () => {
  await using model = serveModel(() => "Hi.");
  using folder = tempFolder();
  const root = resolve(import.meta.dirname, "../..");
  const local = (code) => code.replace("https://api.openai.com/v1", model.baseUrl);
  const script = local(exampleUnder("embedding.md", "The proxy", "sh"))
    .replace("deno serve", `exec "${Deno.execPath()}" serve`).replace("8000", "0");
  const shared = local(exampleUnder("embedding.md", "The proxy", "js"))
    .replace("lambkin/proxy", import.meta.resolve("../../web/proxy.ts")).replace("openKv()", 'openKv(":memory:")');
  Deno.writeTextFileSync(`${folder.path}/shared.js`, shared);
  for (const command of [script, script.replace("web/proxy.ts", `--unstable-kv ${folder.path}/shared.js`)]) {
    const options = { args: ["-c", command], cwd: root, env: { NO_COLOR: "1" }, stderr: "piped" };
    await using child = new Deno.Command("sh", options).spawn();
    let said = "";
    for await (const text of child.stderr.pipeThrough(new TextDecoderStream()).values({ preventCancel: true })) {
      if (/http:\S+\/\s/.test(said += text)) break;
    }
    assert.match((await post(fetch, { url: /http:\S+\d/.exec(said)[0] })).text, /"Hi\."/);
  }
  assert.deepEqual(model.requests.map(({ model }) => model), ["gpt-5.4-mini", "gpt-5.4-mini"]);
});

Deno.test("a model that takes tools only through Responses is served under the same limits", async () => {
  await using model = serveModel([refusal(400, "Tools with reasoning_effort need /v1/responses."), sse([]), sse([])]);
  let counted = 0;
  const count = (key) => key.endsWith("/all") ? ++counted : 1;
  const handler = proxyTo(model, { count, parameters: { reasoning_effort: "low" } });
  for (const _page of [1, 2]) {
    assert.match((await post(handler, { body: { ...HELLO, tools: [{}] } })).text, /v1\/responses/);
  }
  const input = [{ role: "user", content: "Hello" }, { type: "function_call_output", call_id: "a", output: "2" }];
  const body = { input, stream: true, store: true, previous_response_id: "x", tools: [{ type: "web_search" }] };
  assert.equal((await post(handler, { path: "/responses", body })).status, 200);
  assert.deepEqual(model.paths, ["/v1/chat/completions", "/v1/responses"]);
  assert.deepEqual(model.requests[1], {
    input,
    stream: true,
    store: false,
    tools: [{ type: "function", ...EVAL_TOOL, strict: false }],
    max_output_tokens: 2000,
    reasoning: { effort: "low" },
    model: "pinned",
  });
  const picture = [{ type: "input_image", image_url: "a.png" }];
  for (
    const item of [{ type: "item_reference" }, { role: "user", content: picture }, { ...input[1], output: picture }]
  ) {
    assert.match((await post(handler, { path: "/responses", body: { input: [item] } })).text, /text only/);
  }
  assert.equal(counted, 2);
});

Deno.test("the proxy tries a failing provider twice itself, and then tells the client not to", async () => {
  await using model = serveModel((_, n) => n === 1 ? "Hi." : refusal(503, "Down"));
  const handler = proxyTo(model);
  assert.equal((await post(handler)).status, 200);
  const { status, headers } = await post(handler);
  assert.deepEqual([status, headers.get("retry-after"), model.requests.length], [502, "90", 4]);
});
