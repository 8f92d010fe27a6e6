import assert from "node:assert/strict";
import { tempFolder } from "../support/agent.ts";
import { DENO_ARGS, environment, ROOT } from "../support/cli.ts";
import { serveModel } from "../support/model_server.ts";

Deno.test("with no model named, the first provider whose key is set is announced, and gets that key alone", async () => {
  using home = tempFolder();
  await using server = serveModel(["Hello."]);
  const keys = {
    OPENAI_API_KEY: " ",
    GROQ_API_KEY: "for-groq",
    MISTRAL_API_KEY: "later",
    LAMBKIN_API_KEY: "elsewhere",
  };
  const { code, stdout, stderr } = await new Deno.Command(Deno.execPath(), {
    args: [...DENO_ARGS.toSpliced(1, 0, `--preload=${ROOT}tests/support/loopback_providers.ts`), "Hi"],
    clearEnv: true,
    env: environment({ home: home.path, env: { ...keys, PROVIDERS_URL: server.baseUrl } }),
    stdin: "null",
  }).output();
  const [answer, steps] = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes));
  assert.deepEqual([code, answer], [0, "Hello.\n"], steps);
  assert.match(steps.split("\n")[0], /groq:openai\/gpt-oss-120b/);
  assert.equal(server.requests[0].model, "openai/gpt-oss-120b");
  assert.deepEqual(server.headers.map((headers) => headers.get("authorization")), ["Bearer for-groq"]);
});
