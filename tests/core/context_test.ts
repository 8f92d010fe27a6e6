import assert from "node:assert/strict";
import { asBlocks, asToolCalls, CALL_EXAMPLE } from "../../core/model/tool_modes.ts";
import { primerFor } from "../../core/model/local/primer.ts";
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { Tiktoken } from "js-tiktoken/lite";
import o200k from "js-tiktoken/ranks/o200k_base";
import { nextRequest } from "../../core/context/request.ts";
import { viewOf } from "../../core/context/passages.ts";
import { EXAMPLE_TOKENS } from "../../core/model/local/constrained.ts";
import { ramStore } from "../../memory/ram_store.ts";
import { refusal } from "../support/model_server.ts";
import { assertAlternates, assertExtends, lastText, scriptedAgent } from "../support/scripted_agent.ts";

const remembered = (work, known = new Map()) => (text) => known.get(text) ?? known.set(text, work(text)).get(text);
const encoder = new Tiktoken(o200k), WORD = new RegExp(o200k.pat_str, "gu");
const countWord = remembered((word) => encoder.encode(word).length);
/** The encoder is slow, and takes a text word by word, so no word is given to it twice. */
const count = remembered((text) => (text.match(WORD) ?? []).reduce((sum, word) => sum + countWord(word), 0));
/** Counts the JSON, which is more than any chat template makes of it. */
const realTokens = ({ messages, tools = [] }) =>
  [...messages, ...tools].reduce((sum, part) => sum + count(JSON.stringify(part)), 0);

const bytesOf = (seed, length) => createHash("shake128", { outputLength: length }).update(`${seed}`).digest();
const NOISE = {
  digits: (seed, chars) => [...bytesOf(seed, chars >> 2)].join(" "),
  base64: (seed, chars) => Buffer.from(bytesOf(seed, chars)).toString("base64").slice(0, chars),
  cjk: (seed, chars) =>
    [...bytesOf(seed, chars)].map((byte, n) => n % 8 ? String.fromCharCode(0x4e00 + byte * 80 + n % 80) : "，").join(
      "",
    ),
};
const noise = (n, chars) => Object.values(NOISE)[n % 3](n, chars);
const steps = (agent) => agent.requests.filter(({ tools }) => tools);
const summaries = (agent) => agent.requests.filter(({ tools }) => !tools);

/** Every request fits, and every step extends the one before, but for one break at each compaction. */
function assertBounded(agent, budget) {
  for (const request of agent.requests) assert.ok(realTokens(request) <= budget, `${realTokens(request)} tokens`);
  let breaks = 0;
  steps(agent).forEach((request, n, all) => {
    assertAlternates(request);
    try {
      if (n) assertExtends(request, all[n - 1]);
    } catch {
      breaks++;
    }
  });
  assert.ok(breaks <= agent.eventsOf("compaction").length, `${breaks} breaks`);
}

/** The size of each request that came straight after a compaction. */
function sizesAfterCompaction(agent) {
  const marks = agent.runtime.session.path.filter(({ type }) => type === "reply" || type === "compaction");
  const fresh = marks.flatMap(({ type }, n) => type === "reply" ? [marks[n - 1]?.type === "compaction"] : []);
  return steps(agent).filter((_, n) => fresh[n]).map(realTokens);
}

Deno.test("the fixed prompt is at most 680 tokens with every default capability", async () => {
  await using agent = await scriptedAgent(["Hi."]);
  await agent.run("Hello");
  const [{ messages: [system], tools }] = agent.requests;
  const tokens = count(system.content) + count(JSON.stringify(tools));
  assert.ok(tokens <= 680, `${tokens} tokens`);
  for (const name of ["fs.read", "exec", "fetch", "llm", "agent", "memory.checkpoint", "help"]) {
    assert.ok(system.content.includes(`\nawait ${name}(`), name);
  }
});

Deno.test("the prompt shows a tool call only to a model that makes them", async () => {
  await using agent = await scriptedAgent(["Hi."]);
  await agent.run("Hello");
  const text = agent.requests[0].messages[0].content;
  assert.match(text, /"name": "eval"/);
  for (const [system] of [asBlocks([{ role: "system", text }], true), asBlocks(primerFor(text, []), false)]) {
    assert.doesNotMatch(system.text, /"name": "eval"/);
    assert.match(system.text, /^await fs\.read\(/m);
  }
  assert.doesNotMatch(primerFor(text, [])[0].text, /eval tool/);
});

Deno.test("a small model's examples fit their share of its window, and those for data come only with data", async () => {
  await using agent = await scriptedAgent(["Hi."]);
  await agent.run("Hello");
  const [plain, full] = ["What is 2 + 3?", "Sum up a.csv"]
    .map((text) =>
      asBlocks(primerFor(agent.requests[0].messages[0].content, [{ role: "user", text }]), false).slice(1)
    );
  assert.doesNotMatch(JSON.stringify(plain), /sql/);
  assert.match(JSON.stringify(full), /sql/);
  assert.deepEqual(full.slice(0, plain.length), plain);
  assert.ok(full.reduce((sum, { text }) => sum + count(text) + 5, 0) <= EXAMPLE_TOKENS);
});

Deno.test("200 noisy steps stay within the budget, with the task, the checkpoint and the heap in view", async () => {
  let n = 0;
  const start = `const ledger = [{ amount: 5 }]; function total(rows) { return 0 }; memory.checkpoint("at row " + 77)`;
  await using agent = await scriptedAgent(
    ({ tools }) =>
      !tools ? "THE SUMMARY" : n++ >= 200 ? "Done." : { code: n > 1 ? `console.log(await read(${n}))` : start },
    { limits: { maxSteps: 300, maxTokens: 1e9 }, functions: { read: (n) => noise(n, 1500) } },
  );
  assert.equal((await agent.run("Audit the Zanzibar ledger")).value, "Done.");
  assertBounded(agent, 30_000);
  for (const tokens of sizesAfterCompaction(agent)) assert.ok(tokens <= 15_000, `${tokens} tokens`);
  assert.equal(agent.eventsOf("compaction")[0].summary, "", "outputs shrink before anything is summarised");
  for (const { messages } of steps(agent)) assert.match(messages[1].content, /Audit the Zanzibar ledger/);
  const seen = agent.requests.at(-1).messages[1].content;
  assert.match(seen, /THE SUMMARY[^]*at row 77[^]*ledger = \[ \{ amount: 5 \} \]/);
  assert.match(seen, /total = function total\(rows\)\n/);
  assert.match(lastText(summaries(agent).at(-1)), /THE SUMMARY/, "each summary builds on the last");
  assert.equal(agent.eventsOf("stop")[0].modelCalls, agent.requests.length);
});

Deno.test("1,000 turns stay within the budget, and a step reads only the end of the transcript", async () => {
  await using agent = await scriptedAgent(({ tools }, n) => tools ? noise(n, 40) : "So far, so good.", {
    limits: { contextTokens: 4000 },
  });
  for (let n = 0; n < 1000; n++) assert.ok((await agent.run(`Note ${noise(n, 40)}`)).ok);
  assertBounded(agent, 4000);
  let reads = 0;
  viewOf(new Proxy(agent.runtime.session.path, { get: (path, key) => (reads++, path[key]) }));
  assert.ok(reads < 500, `${reads} reads`);
});

for (const [kind, make] of Object.entries(NOISE)) {
  Deno.test(`a huge prompt, snippet, reply or batch of calls in ${kind} fits`, async () => {
    const huge = (n) => make(n, 40_000);
    const replies = [
      { code: `"${huge(1)}".length + 0.5` },
      { code: Array.from({ length: 30 }, (_, n) => `"${make(n, 400)}"`) },
      { text: huge(2), code: "'last' + 'ly'" },
      "```\n" + huge(3),
      "Done.",
    ];
    await using agent = await scriptedAgent(({ tools }) => tools ? replies.shift() : huge(4), {
      limits: { contextTokens: 6000 },
      learn: false,
    });
    assert.ok((await agent.run(`FIRST ${huge(0)} LAST`)).ok);
    assert.equal((await agent.run("Thanks")).value, "Done.");
    assertBounded(agent, 6000);
    for (const { messages } of steps(agent).slice(0, 4)) assert.match(messages[1].content, /FIRST[^]+left out[^]+LAST/);
    assert.match(lastText(steps(agent)[1]), /\d\.5$/);
    assert.match(lastText(steps(agent)[3]), /lastly/);
    assert.equal(agent.eventsOf("notice").filter(({ text }) => /message is too long/.test(text)).length, 1);
  });
}

Deno.test("a long prompt that can fit is never cut, though the past must go", async () => {
  const prompt = NOISE.digits(1, 3000);
  await using agent = await scriptedAgent(() => "Fine.", { limits: { contextTokens: 4000 } });
  for (const text of [NOISE.digits(2, 4000), prompt]) await agent.run(text);
  assert.equal(agent.eventsOf("compaction").length, 1);
  assert.ok(lastText(agent.requests.at(-1)).endsWith(prompt));
});

Deno.test("10,000 direct evals with no turn between fit, and the newest are seen", async () => {
  await using agent = await scriptedAgent(() => "Fine.");
  await agent.eval("var n = 0");
  const { session } = agent.runtime, [evaluated, outcome] = ["eval", "outcome"].map((type) => agent.eventsOf(type)[0]);
  for (let n = 1; n <= 10_000; n++) {
    for (const { id: _, ...entry } of [{ ...evaluated, code: `n = ${n}` }, { ...outcome, text: `${n}` }]) {
      session.add(entry);
    }
  }
  assert.ok((await agent.run("What is n?")).ok);
  assertBounded(agent, 30_000);
  assert.equal(agent.requests.length, 2);
  assert.match(lastText(agent.requests[1]), /=> 10000\n\nWhat is n\?$/);
});

Deno.test("when summarising fails, the past is trimmed to what was asked and answered", async () => {
  for (const failure of [() => refusal(400, "No."), () => ""]) {
    await using agent = await scriptedAgent(({ tools }, n) => tools ? `Answer ${n} ${noise(0, 600)}` : failure(), {
      limits: { contextTokens: 3000 },
    });
    for (let n = 0; n < 12; n++) assert.ok((await agent.run(`Question ${n}`)).ok);
    assertBounded(agent, 3000);
    assert.match(agent.requests.at(-1).messages[1].content, /User: Question 0/);
  }
});

Deno.test("a server that finds a request too long gets a shorter one, and its window is remembered", async () => {
  for (const [said, most] of [["Prompt is too long", 12], ["This model's maximum context length is 3000 tokens", 1]]) {
    let n = 0, refusals = 0;
    await using agent = await scriptedAgent((body) => {
      if (realTokens(body) > 3000) return refusals++, refusal(400, said);
      return body.tools && n++ < 20 ? { code: `"${noise(n, 400)}"` } : "Done.";
    }, { limits: { maxSteps: 21 } });
    assert.equal((await agent.run("Go")).value, "Done.");
    assert.ok(refusals >= 1 && refusals <= most, `${refusals} refusals`);
  }
});

Deno.test("a request that can never fit fails with its cause", async () => {
  await using refused = await scriptedAgent(() => refusal(413, "Too large"));
  assert.equal((await refused.run("Go")).error.code, "context_overflow");
  await using wordy = await scriptedAgent([], { instructions: noise(0, 9000), limits: { contextTokens: 3000 } });
  assert.match((await wordy.run("Go")).error.message, /system message takes.*--context-tokens/);
});

Deno.test("the system message stays through new skills and restarts, and follows the surface", async () => {
  const store = ramStore(), requests = [];
  const skill = { code: "/** Doubles a number. */\nfunction double(n) { return 2 * n }\ndouble(2)" };
  const functions = { cart: () => [] };
  for (const options of [{}, {}, { functions }, { functions, instructions: "Be terse." }, {}]) {
    await using agent = await scriptedAgent(requests.length ? ["Ok."] : [skill, "4"], { store, ...options });
    const { messages } = await nextRequest(agent.runtime);
    await agent.run("Go");
    requests.push(agent.requests.at(-1));
    assert.equal(messages[0].text + CALL_EXAMPLE, agent.requests[0].messages[0].content);
  }
  assertExtends(requests[1], requests[0]);
  assert.deepEqual(requests.map(({ messages }) => messages[0].content.match(/cart|terse/g)?.join()), [
    undefined,
    undefined,
    "cart",
    "cart,terse",
    undefined,
  ]);
});

Deno.test("a compacted session is sent the same after a restart, and a rewind undoes the compaction", async () => {
  const options = { store: ramStore(), limits: { contextTokens: 3000 } };
  await using first = await scriptedAgent(() => noise(0, 500), options);
  let before;
  while (!first.eventsOf("compaction").length) before = await nextRequest(first.runtime), await first.run("More");
  await first.close();
  await using second = await scriptedAgent(() => "Ok.", options);
  await second.run("Again");
  assertExtends(second.requests[0], first.requests.at(-1));
  await second.rewind(2);
  assert.deepEqual(await nextRequest(second.runtime), before);
});

Deno.test("the next request is what is then sent, its layers add up, and asking changes nothing", async () => {
  await using agent = await scriptedAgent([{ code: "6 * 7" }, "42", "Ok."]);
  await agent.run("Multiply");
  const events = agent.runtime.session.path.length, { messages, layers, tokens } = await nextRequest(agent.runtime);
  assert.equal(agent.runtime.session.path.length, events);
  assert.equal(layers.reduce((sum, layer) => sum + layer.tokens, 0), tokens);
  await agent.run("Thanks");
  const sent = agent.requests[2].messages.map(({ content }) => content ?? "");
  assert.deepEqual([...asToolCalls(messages, true).map(({ text }) => text), "Thanks"], sent);
});

Deno.test("no request holds a secret, even one that was said before it was declared", async () => {
  const value = "hunter2-hunter2", script = ({ tools }, n) => tools && n === 1 ? { code: "llm(key)" } : "Ok.";
  await using agent = await scriptedAgent(script, { instructions: `Use ${value}`, limits: { contextTokens: 3000 } });
  await agent.eval(`var key = "${value}"`);
  await agent.run(`My key is ${value}`);
  await agent.runtime.secrets.add("SHOP", { value, hosts: ["shop.example"] });
  for (let n = 0; n < 6; n++) await agent.run(`${value} ${noise(0, 1200)}`);
  assert.ok(agent.eventsOf("compaction").length);
  assert.match(lastText(agent.requests[1]), /secret\("SHOP"\) for shop.example/);
  assert.ok(!JSON.stringify(agent.requests.slice(1)).includes(value));
});

Deno.test("whatever the sizes of prompts, steering, code, outputs and replies, every request fits", async () => {
  for (const budget of [1500, 5000]) {
    let draws = 0;
    const draw = (below) => bytesOf(`${budget} ${draws++}`, 4).readUInt32LE() % below;
    const text = () => noise(draw(2), Math.ceil(budget * [0.02, 0.1, 0.4, 0.9, 3][draw(5)]));
    await using agent = await scriptedAgent(({ tools }) => {
      if (!draw(8)) agent.steer(text());
      if (!draw(12)) return refusal(400, "No.");
      if (!tools || !draw(3)) return text();
      const code = () => `var v${draw(40)} = "${text()}"; memory.checkpoint("${text().slice(0, 900)}"); "${text()}"`;
      return {
        text: draw(2) ? text() : "",
        reasoning: draw(2) ? text() : "",
        code: Array.from({ length: 1 + draw(3) }, code),
      };
    }, { limits: { contextTokens: budget }, learn: false });
    for (let n = 0; n < 15; n++) {
      const { error } = await agent.run(text());
      assert.ok(!error || error.code === "model_refused", error?.message);
    }
    assertBounded(agent, budget);
  }
});

Deno.test("a value that was just logged is sent to the model once", async () => {
  await using agent = await scriptedAgent([{ code: "console.log([1]); [1]" }, { code: "console.log(1); 2" }, "Done."]);
  await agent.run("Go");
  const results = agent.requests.at(-1).messages.filter(({ role }) => role === "tool");
  assert.deepEqual(results.map(({ content }) => content), ["[ 1 ]", "1\n2"]);
});

Deno.test("a fact that came with an earlier prompt is still in view when that prompt is summarised", async () => {
  await using agent = await scriptedAgent(({ tools }, n) => tools ? `Answer ${noise(n * 3, 600)}` : "They talked.", {
    limits: { contextTokens: 3000 },
  });
  await agent.runtime.recall.facts.remember("Amounts are in kroner");
  for (let n = 0; n < 12; n++) await agent.run(`Question ${n}`);
  assert.ok(summaries(agent).length);
  for (const request of steps(agent)) assert.equal(JSON.stringify(request).match(/in kroner/g)?.length, 1);
});

Deno.test("a skill that has been deleted leaves the system message at the next turn", async () => {
  await using agent = await scriptedAgent(() => "Hi.");
  const { library } = agent.runtime.recall;
  const code = "/** Squares. */\nexport default function square(n) { return n * n }";
  await library.write({ name: "square", kind: "function", code, grants: [], examples: [] }, { note: "" });
  await agent.run("One");
  await library.remove("square");
  await agent.run("Two");
  assert.deepEqual(agent.requests.map(({ messages }) => /square\(n\)/.test(messages[0].content)), [true, false]);
});

Deno.test("a prompt that is sent again after a failure keeps the picture of its first try", () => {
  const prompt = { type: "prompt", text: "Count them" };
  const path = [prompt, { type: "picture", blob: "b" }, { type: "stop", reason: "failed" }, prompt];
  const { passages } = viewOf(path.map((event, id) => ({ ...event, id })));
  assert.equal(passages.filter(({ pictures }) => pictures.size).length, 1);
});
