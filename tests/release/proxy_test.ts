/** The routes, settings and statuses of the release's proxy. */
import assert from "node:assert/strict";
import proxy, { createProxy } from "../../web/proxy.ts";
import { serveModel } from "../support/model_server.ts";

const SITE = "https://example.com";
const CHAT = JSON.stringify({ model: "other", stream: true, messages: [{ role: "user", content: "Hello" }] });

function request(method, path, body, origin = SITE) {
  return new Request(`https://ask.example.com${path}`, { method, body, headers: { origin, "x-address": "192.0.2.1" } });
}

Deno.test("the proxy has the released routes and settings", async () => {
  await using model = serveModel(() => "Hi");
  const settings = {
    ...{ baseUrl: model.baseUrl, apiKey: "key", model: "pinned", origins: [SITE], addressHeader: "x-address" },
    ...{ maxBytes: 500, maxOutputTokens: 77, visitorPerMinute: 9, visitorPerDay: 20, perDay: 30 },
    parameters: { temperature: 0 },
  };
  const handler = createProxy(settings);
  for (const prefix of ["", "/v1"]) {
    assert.partialDeepStrictEqual(await (await handler(request("GET", `${prefix}/models`))).json(), {
      data: [{ id: "pinned" }],
    });
    const response = await handler(request("POST", `${prefix}/chat/completions`, CHAT));
    assert.equal(response.headers.get("access-control-allow-origin"), SITE);
    assert.match(await response.text(), /"content":"Hi"[^]*\[DONE\]/);
  }
  assert.partialDeepStrictEqual(model.requests[0], { model: "pinned", max_tokens: 77, temperature: 0 });
  assert.equal(model.headers[0].get("authorization"), "Bearer key");
  assert.equal((await handler(request("OPTIONS", "/chat/completions"))).status, 204);

  const chat = (body, origin) => request("POST", "/chat/completions", body, origin);
  const refusals = [
    [400, await handler(chat("{}"))],
    [403, await handler(chat(CHAT, "https://other.example"))],
    [404, await handler(request("POST", "/embeddings", CHAT))],
    [413, await handler(chat(CHAT.padEnd(501)))],
    [429, await createProxy({ ...settings, count: () => 10 })(chat(CHAT))],
    [402, await createProxy({ ...settings, perDay: 0 })(chat(CHAT))],
  ];
  for (const [status, response] of refusals) {
    assert.deepEqual([response.status, typeof (await response.json()).error.message], [status, "string"]);
  }
});

Deno.test("the proxy's default export reads the released variables", async () => {
  await using model = serveModel(["Hi"]);
  const response = await proxy.fetch(request("POST", "/chat/completions", CHAT), {
    LAMBKIN_BASE_URL: model.baseUrl,
    LAMBKIN_API_KEY: "key",
    LAMBKIN_MODEL: "pinned",
    LAMBKIN_ORIGINS: SITE,
    LAMBKIN_MAX_OUTPUT_TOKENS: "77",
    LAMBKIN_PARAMETERS: '{"temperature": 0}',
  });
  assert.match(await response.text(), /"content":"Hi"/);
  assert.partialDeepStrictEqual(model.requests[0], { model: "pinned", max_tokens: 77, temperature: 0 });
});
