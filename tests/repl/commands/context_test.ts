import assert from "node:assert/strict";
import { asToolCalls } from "../../../core/model/tool_modes.ts";
import { tempFolder } from "../../support/agent.ts";
import { jsonLines, lambkin } from "../../support/cli.ts";
import { serveModel } from "../../support/model_server.ts";

Deno.test("in the REPL, context --last gives the body that the server got", async () => {
  using home = tempFolder();
  await using model = serveModel(["Hello."]);
  const { stdout } = await lambkin(["--base-url", model.baseUrl], { home: home.path, stdin: "hi\n/context --last" });
  assert.deepEqual(JSON.parse(stdout.trimEnd().split("\n").at(-1)), model.requests[0]);
});

Deno.test("context shows the messages that the next request starts with, and their tokens by layer", async () => {
  using home = tempFolder();
  await using model = serveModel([{ code: "6 * 7" }, "42.", "Again."]);
  const out = async (...args) => (await lambkin([...args, "--base-url", model.baseUrl], { home: home.path })).stdout;
  await out("What is it?");
  assert.match(
    await out("context"),
    /── user\n[^─]*What is it\?\n\n── assistant\n── eval \S+\n6 \* 7\n[^]*\nsystem +\d+\n/,
  );
  const { messages, layers, tokens } = jsonLines(await out("context", "--json")).at(-1).value;
  assert.equal(layers.reduce((sum, layer) => sum + layer.tokens, 0), tokens);
  await out("Once more");
  assert.deepEqual(
    asToolCalls(messages, true).map(({ text }) => text),
    model.requests[2].messages.slice(0, -1).map((m) => m.content ?? ""),
  );
});
