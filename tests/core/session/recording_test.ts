import assert from "node:assert/strict";
import { play, recordedModels } from "../../../core/demo/recording.ts";
import { ramAgent, valueOf } from "../../support/agent.ts";
import { serveModel } from "../../support/model_server.ts";

async function record() {
  await using model = serveModel([{ code: "var drawn = Math.random()" }, "Drawn.", { code: "drawn < 1" }, "Yes."]);
  await using agent = await ramAgent({ model: { name: "scripted", baseUrl: model.baseUrl } });
  await agent.run("Draw a number.");
  await agent.run("Is it small?");
  return { exported: await agent.export(), drawn: await valueOf(agent, "drawn") };
}

Deno.test("a recording plays with no model, is labelled, and really evaluates its snippets", async () => {
  const { exported, drawn } = await record();
  await using agent = await ramAgent();
  assert.equal(recordedModels(exported), "scripted");
  assert.deepEqual(await play(agent.runtime, exported), { ok: true, value: "Yes." });
  const labels = agent.runtime.session.path.flatMap(({ source, model }) => source ?? model ?? []);
  assert.deepEqual(new Set(labels), new Set(["recording", "recording of scripted"]));
  assert.notEqual(await valueOf(agent, "drawn"), drawn);
  assert.equal(agent.runtime.model, undefined);
});

Deno.test("a recording can be stopped", async () => {
  const { exported } = await record(), stop = new AbortController();
  await using agent = await ramAgent();
  agent.events.subscribe(({ type }) => type === "delta" && stop.abort());
  assert.equal((await play(agent.runtime, exported, { signal: stop.signal, paceMs: 40 })).error.code, "cancelled");
  assert.equal(await valueOf(agent, "typeof drawn"), "undefined");
});
