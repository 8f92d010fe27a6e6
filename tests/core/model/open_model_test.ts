import assert from "node:assert/strict";
import { resolveEndpoint, splitNames } from "../../../core/model/endpoint.ts";
import type { Model } from "../../../core/model/model.ts";
import { openModel, testConnection } from "../../../core/model/open_model.ts";
import { findModel } from "../../../core/model/providers.ts";
import { refusal, serveModel } from "../../support/model_server.ts";
import { asker, scripted } from "./asking.ts";

const envOf = (variables: Record<string, string>) => (name: string) => variables[name];
const ELSEWHERE = "http://gateway.test/v1";

Deno.test("a name is split at its provider, and only there", () => {
  const cases = [
    [{ name: "ollama:qwen3:4b" }, "qwen3:4b", "localhost:11434"],
    [{ name: "OpenRouter:a/b:free" }, "a/b:free", "openrouter.ai"],
    [{ name: "llama.cpp" }, undefined, "localhost:8080"],
    [{ name: "gemini" }, "gemini-flash-latest", "generativelanguage.googleapis.com"],
    [{ name: "qwen3:4b", baseUrl: ELSEWHERE }, "qwen3:4b", "gateway.test"],
    [{ name: "mistral:7b", baseUrl: ELSEWHERE }, "mistral:7b", "gateway.test"],
    [{ name: "openai:gpt-x", baseUrl: ELSEWHERE }, "gpt-x", "gateway.test"],
  ] as const;
  for (const [settings, model, host] of cases) {
    const endpoint = resolveEndpoint(settings, {});
    assert.deepEqual([endpoint.model, endpoint.url.host], [model, host]);
  }
});

Deno.test("a name or address that cannot be used is refused at once", () => {
  const bad = [{}, { name: "gpt-5" }, { name: "opnai:x" }, { baseUrl: "localhost:80" }, { name: "local" }, []];
  for (const settings of bad) assert.throws(() => openModel(settings), { code: "bad_model" });
});

Deno.test("a setting that is misspelt or of the wrong kind is refused, not ignored", () => {
  const wrong = [{ baseURL: ELSEWHERE }, { toolMode: "block" }, { idleTimeoutMs: Infinity }, { contextTokens: "8k" }];
  for (const setting of wrong) {
    const message = RegExp(Object.keys(setting)[0]);
    assert.throws(() => openModel({ name: "openai:x", ...setting } as never), { code: "bad_model", message });
  }
  assert.throws(() => openModel([null] as never), { code: "bad_model" });
});

Deno.test("a key comes from the settings, then LAMBKIN_API_KEY, then the provider's variable", () => {
  const name = "groq:x";
  const env = envOf({ LAMBKIN_API_KEY: "ours", GROQ_API_KEY: "theirs" });
  assert.equal(resolveEndpoint({ name, apiKey: ' "given"\r\n' }, { env }).key, "given");
  assert.equal(resolveEndpoint({ name, apiKey: " " }, { env }).key, "ours");
  assert.equal(resolveEndpoint({ name }, { env: envOf({ GROQ_API_KEY: "theirs\n" }) }).key, "theirs");
});

Deno.test("the provider whose key is in the environment is found, and gets that key", () => {
  const env = envOf({ OPENAI_API_KEY: " ", MISTRAL_API_KEY: "theirs", LAMBKIN_API_KEY: "for another host" });
  assert.partialDeepStrictEqual(resolveEndpoint(findModel(env)!, { env }), {
    key: "theirs",
    keyVariable: "MISTRAL_API_KEY",
  });
  assert.equal(findModel(envOf({})), undefined);
});

Deno.test("a key never goes to another host", async () => {
  await using first = serveModel(() => refusal(402, "No credit"));
  await using second = serveModel(() => "ok");
  const list = [first, second].map(({ baseUrl }) => ({ name: "openai:x", baseUrl }));
  await asker(openModel(list, { env: envOf({ LAMBKIN_API_KEY: "ours", OPENAI_API_KEY: "theirs" }) })).ask();
  assert.deepEqual([first, second].map(({ headers }) => headers[0].get("authorization")), ["Bearer ours", null]);

  const shared = { baseUrl: ELSEWHERE, apiKey: "given" };
  assert.deepEqual(splitNames({ name: "a, b,groq:c", ...shared }), [
    { name: "a", ...shared },
    { name: "b", ...shared },
    { name: "groq:c", baseUrl: undefined, apiKey: undefined },
  ]);
});

Deno.test("a key that cannot be a header is refused without being sent", async () => {
  await using m = scripted([], { apiKey: "sk-abc…xyz" });
  await assert.rejects(m.ask(), { code: "wrong_key" });
  assert.equal(m.requests.length, 0);
});

Deno.test("with no name, the server's first chat model is used, or none", async () => {
  for (const [models, chosen] of [[["nomic-embed-text", "qwen"], "qwen"], [[], undefined]] as const) {
    await using server = serveModel(["ok"], { models: [...models] });
    await asker(openModel({ baseUrl: server.baseUrl })).ask();
    assert.equal(server.requests[0].model, chosen);
  }
});

Deno.test("a base URL works as people paste it", async () => {
  await using server = serveModel(() => "ok");
  const { baseUrl } = server;
  for (const pasted of [` ${baseUrl}/ `, `${baseUrl}/chat/completions`, baseUrl.slice(0, -3), `${baseUrl}?v=1`]) {
    assert.equal(await testConnection({ baseUrl: pasted }, { signal: new AbortController().signal }), "scripted");
  }
});

Deno.test("a list moves on from a model that fails, and stays there", async () => {
  await using m = scripted(({ model }) => model === "a" ? refusal(503, "Down") : "ok", { name: "a,b" });
  assert.deepEqual([(await m.ask()).model, (await m.ask()).model], ["b", "b"]);
  assert.equal(m.requests.map(({ model }) => model).join(""), "aaaaabb");
  assert.ok(m.progress.some(({ type, text }) => type === "retry" && text.endsWith("Moving on to b.")));
});

Deno.test("a list reports every failure, but leaves an overflow to the caller", async () => {
  await using m = scripted([refusal(413, ""), refusal(402, ""), refusal(404, "no such model")], { name: "a,b" });
  await assert.rejects(m.ask(), { code: "context_overflow" });
  await assert.rejects(m.ask(), { code: "no_credit", message: /no credit.*no model "b"/ });
});

Deno.test("local names go to the local runner, also in a list", async () => {
  const closed: string[] = [];
  const local = (name: string): Model => ({
    name,
    contextTokens: name ? 2048 : 4096,
    ask: () => Promise.resolve({ model: name, text: "", calls: [] }),
    close: () => Promise.resolve(void closed.push(name)),
  });
  const model = openModel({ name: "local,local:C:/m.gguf" }, { local });
  assert.equal(model.contextTokens, 2048);
  await model.close?.();
  assert.deepEqual(closed, ["", "C:/m.gguf"]);
});

Deno.test("a provider without its key names the variable", { permissions: { read: true, net: false } }, async () => {
  await assert.rejects(asker(openModel({ name: "groq" })).ask(), { code: "no_key", message: /Set GROQ_API_KEY/ });
});
