import assert from "node:assert/strict";
import { until, valueOf } from "../support/agent.ts";
import { chunk, refusal, sse } from "../support/model_server.ts";
import { assertAlternates, assertExtends, lastText, scriptedAgent } from "../support/scripted_agent.ts";

const warnedAt = (requests) => requests.findIndex((request) => /repeating/.test(lastText(request)));

Deno.test("at the step limit the user reads what was done and what is left, and the session goes on", async () => {
  await using agent = await scriptedAgent((body, n) => {
    if (lastText(body) === "continue") return "Finished.";
    if (/one step left/.test(lastText(body))) return { code: 'memory.checkpoint("Done: pages 1-3. Left: 4-9.")' };
    return { code: `var page = ${n + 1}; await save(page)` };
  }, { limits: { maxSteps: 4 }, functions: { save: (page) => `saved ${page}` } });
  const { error } = await agent.run("Save nine pages");
  assert.equal(error.code, "steps");
  assert.equal(agent.requests.length, 4);
  assert.match(error.message, /--max-steps.*\nDone: 4 evals; 3 outside actions \(save\(1\); save\(2\); save\(3\)\)/);
  assert.match(error.message, /Done: pages 1-3\. Left: 4-9\.\nLeft: "Save nine pages"/);
  assert.deepEqual(await agent.run("continue"), { ok: true, value: "Finished." });
  assert.equal(await valueOf(agent, "page"), 3);
  assertExtends(agent.requests[4], agent.requests[3]);
  assertAlternates(agent.requests[4]);
});

Deno.test("the token limit stops a turn, and each turn starts afresh", async () => {
  const usage = { prompt_tokens: 900, completion_tokens: 100 };
  await using agent = await scriptedAgent((_, n) => ({ code: `${n}`, usage }), { limits: { maxTokens: 3000 } });
  for (const requests of [3, 6]) {
    const { error } = await agent.run("Count");
    assert.deepEqual([error.code, agent.requests.length], ["tokens", requests]);
    assert.match(error.message, /--max-tokens/);
  }
});

const unknownTool = (n) =>
  sse([chunk({ tool_calls: [{ id: "x", function: { name: "bash", arguments: `{"code":"${n}"}` } }] }, "tool_calls")]);

for (
  const [what, script] of Object.entries({
    "the same code with the same result": () => ({ code: "1 + 1" }),
    "the same error": () => ({ code: "function f() { missing() }\nf()" }),
    "going back and forth between two steps": (_, n) => ({ code: n % 2 ? "'b'" : "'a'" }),
    "a circle of three steps": (_, n) => ({ code: `${n % 3}` }),
    "a run of empty replies": () => " ",
    "a run of cut-off replies": (_, n) => ({ text: `Try ${n}: the answer is`, finishReason: "length" }),
    "a run of calls that cannot run": (_, n) => unknownTool(n),
  })
) {
  Deno.test(`${what} draws a warning, then a stop within 8 steps`, async () => {
    await using agent = await scriptedAgent(script);
    assert.equal((await agent.run("Go")).error.code, "no_progress");
    assert.ok(agent.requests.length <= 8, `${agent.requests.length} steps`);
    assert.ok(warnedAt(agent.requests) > 1 && warnedAt(agent.requests) < agent.requests.length - 1);
    agent.requests.forEach(assertAlternates);
  });
}

Deno.test("the same code goes on while it gives new results or makes new calls", async () => {
  for (const code of ["++page", "await load(++page); 'ok'"]) {
    await using agent = await scriptedAgent((_, n) => n < 12 ? { code } : "Done.", { functions: { load: () => 1 } });
    await agent.eval("var page = 0");
    assert.ok((await agent.run("Read all pages")).ok);
    assert.equal(warnedAt(agent.requests), -1);
  }
});

Deno.test("a model that heeds the warning is not stopped", async () => {
  const codes = ["1", "1", "1", "2", "1", "1", "1", "3"];
  await using agent = await scriptedAgent((_, n) => codes[n] ? { code: codes[n] } : "Done.");
  assert.ok((await agent.run("Go")).ok);
});

Deno.test("an empty or cut-off reply is not the answer", async () => {
  await using agent = await scriptedAgent(["", { text: "It is forty", finishReason: "length" }, "42"]);
  assert.equal((await agent.run("What is it?")).value, "42");
  assert.match(lastText(agent.requests[1]), /empty/);
  assert.match(lastText(agent.requests[2]), /cut off/);
});

Deno.test("a cancel in a reply or in an eval leaves every call with a result, and the session usable", async () => {
  await using agent = await scriptedAgent([{ text: "Th", hang: true }, { code: ["while (true);", "2"] }, "Here."]);
  for (const [prompt, began] of [["One", () => agent.requests.length], ["Two", () => agent.eventsOf("eval").length]]) {
    const running = agent.run(prompt);
    await until(began);
    agent.runtime.cancel();
    assert.equal((await running).error.code, "cancelled");
  }
  assert.equal((await agent.run("Three")).value, "Here.");
  assert.deepEqual(agent.eventsOf("stop").map(({ reason }) => reason), ["cancelled", "cancelled", "answered"]);
  assert.match(JSON.stringify(agent.requests[2]), /user cancelled.*Not run/);
  assertAlternates(agent.requests[2]);
  assertExtends(agent.requests[2], agent.requests[1]);
});

Deno.test("words typed during a turn reach the model at its next step, even as it answers", async () => {
  await using agent = await scriptedAgent((_, n) => {
    if (n < 2) assert.ok(agent.steer(["in euros", "and round it"][n]));
    return [{ code: "1" }, "1.25 euros", "1 euro"][n];
  });
  assert.equal((await agent.run("The total?")).value, "1 euro");
  assert.deepEqual(agent.requests.map(lastText), ["The total?", "in euros", "and round it"]);
  assert.equal(agent.steer("too late"), false);
});

Deno.test("words typed as a turn stops are seen by the next one", async () => {
  await using agent = await scriptedAgent((_, n) => n ? "Done." : (agent.steer("skip March"), { code: "1" }), {
    limits: { maxSteps: 1 },
  });
  assert.equal((await agent.run("Go")).error.code, "steps");
  await agent.run("continue");
  assert.match(JSON.stringify(agent.requests[1]), /skip March/);
});

Deno.test("a server that refuses a user message after a result gets one in between", async () => {
  await using agent = await scriptedAgent(({ messages }, n) => {
    if (!n) return agent.steer("in euros"), { code: "1" };
    return messages.at(-2).role === "tool" ? refusal(500, "Conversation roles must alternate user/assistant") : "Done.";
  });
  assert.equal((await agent.run("Go")).value, "Done.");
  assert.equal(agent.requests.length, 3);
});

Deno.test("a prompt that got no reply is not doubled, and another prompt is told apart from it", async () => {
  const wrongKey = () => refusal(401, "Invalid API key");
  await using agent = await scriptedAgent([wrongKey(), wrongKey(), "Hi.", wrongKey(), "Noon."]);
  await agent.runtime.recall.facts.remember("The user likes tea");
  for (const prompt of ["Hello", "Hello", "Hello", "Delete it", "What time is it?"]) await agent.run(prompt);
  assert.deepEqual(agent.requests[2].messages, agent.requests[0].messages);
  assert.match(lastText(agent.requests[2]), /likes tea[^]*Hello$/);
  assert.deepEqual(agent.requests[4].messages.slice(2).map(({ content }) => content), [
    "Hi.",
    "Delete it",
    "(Stopped before an answer: there was a technical failure.)",
    "What time is it?",
  ]);
});

Deno.test("a turn's usage sums its steps and nested calls, with cached tokens and cost", async () => {
  const usage = { prompt_tokens: 100, completion_tokens: 10, prompt_tokens_details: { cached_tokens: 60 }, cost: 0.25 };
  await using agent = await scriptedAgent([{ code: "llm('Hi')", usage }, { text: "Hi", usage }, { text: "Ok", usage }]);
  await agent.run("Go");
  const [stop] = agent.eventsOf("stop");
  assert.equal(stop.modelCalls, 3);
  assert.deepEqual(stop.usage, { inputTokens: 300, cachedTokens: 180, outputTokens: 30, costUsd: 0.75 });
});

Deno.test("where a server reports no usage it is estimated, so that the token limit holds", async () => {
  await using agent = await scriptedAgent((_, n) => ({ code: `${n}`, usage: {} }), { limits: { maxTokens: 2000 } });
  assert.equal((await agent.run("Go")).error.code, "tokens");
  const [{ usage }] = agent.eventsOf("stop");
  assert.ok(usage.estimated && usage.inputTokens >= 2000 - usage.outputTokens && usage.outputTokens > 0);
});
