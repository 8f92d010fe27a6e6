import assert from "node:assert/strict";
import * as fc from "fast-check";
import { chunk, sse } from "../../support/model_server.ts";
import { after, call, DONE, scripted, stream } from "./asking.ts";

const A = '{"code":"a"}';
const B = '{"code":"b"}';

const TWO_CALLS: Record<string, object[]> = {
  "no index": [call({ id: "x" }, '{"co'), call({}, 'de":"a"}', null), call({ id: "y" }, B)],
  "empty ids": [call({ id: "", index: 0 }, A), call({ id: "", index: 1 }, B)],
  "empty ids and no index": [call({ id: "" }, A), call({ id: "" }, B)],
  "index 0 for all": [call({ id: "x", index: 0 }, A), call({ id: "y", index: 0 }, B)],
  "one id for all": [call({ id: "x", index: 0 }, A), call({ id: "x", index: 1 }, B)],
  "arguments as objects": [call({ id: "x", index: 0 }, { code: "a" }), call({ id: "y", index: 1 }, { code: "b" })],
  "arguments encoded twice": [call({ id: "x" }, JSON.stringify(A)), call({ id: "y" }, JSON.stringify(B))],
  "a call sent again whole": [call({ id: "x" }, A), call({ id: "x" }, A), call({ id: "y" }, B)],
  "a name in pieces": [call({ index: 0 }, "", "ev"), call({ index: 0 }, A, "al"), call({ index: 1 }, B)],
  "interleaved pieces": [
    call({ id: "x", index: 0 }, '{"code"'),
    call({ id: "y", index: 1 }, '{"code"'),
    call({ index: 0 }, ':"a"}', null),
    call({ index: 1 }, ':"b"}', null),
  ],
};

for (const [deviation, deltas] of Object.entries(TWO_CALLS)) {
  Deno.test(`two calls stay two calls with ${deviation}`, async () => {
    await using m = scripted([stream(deltas), "ok"]);
    const reply = await m.ask();
    assert.deepEqual(reply.calls.map(({ code, fault }) => [code, fault]), [["a", undefined], ["b", undefined]]);
    await m.ask(after(reply));
    assert.deepEqual(m.requests[1].messages[2].tool_calls?.map((call) => call.function.arguments), [A, B]);
  });
}

Deno.test("any mix of deviations, cut anywhere, gives the same reply", async () => {
  let bytes = new Uint8Array();
  let packet = 1;
  await using m = scripted(() => {
    const packets = Array.from({ length: Math.ceil(bytes.length / packet) }, (_, i) => i * packet);
    return new Response(ReadableStream.from(packets.map((at) => bytes.slice(at, at + packet))));
  });
  const mix = fc.record({
    codes: fc.array(fc.string({ unit: fc.constantFrom(...'a}{"\\\né😀') }), { minLength: 1, maxLength: 3 }),
    index: fc.constantFrom("own", "none", "zero"),
    id: fc.constantFrom("own", "empty", "repeated"),
    size: fc.integer({ min: 0, max: 9 }),
    packet: fc.integer({ min: 17, max: 400 }),
    finish: fc.constantFrom("stop", "tool_calls", null),
    noise: fc.constantFrom(
      "",
      ": PROCESSING\n\n",
      "data:\n\n",
      'data: {"choices":[]}\n\n',
      'data: {"choices":[{}]}\n\n',
    ),
    newline: fc.constantFrom("\n", "\r\n"),
    parts: fc.boolean(),
    repeatsName: fc.boolean(),
  });
  const property = fc.asyncProperty(mix, async (mix) => {
    const deltas = mix.codes.flatMap((code, n) => {
      const pieces = mix.size ? JSON.stringify({ code }).match(RegExp(`.{1,${mix.size}}`, "g"))! : [{ code }];
      return pieces.map((piece, i) => {
        const id = mix.id === "empty" ? "" : mix.id === "repeated" || i === 0 ? `c${n}` : undefined;
        const index = mix.index === "own" ? n : mix.index === "zero" ? 0 : undefined;
        return call({ id, index }, piece, i === 0 || mix.repeatsName ? "eval" : null);
      });
    });
    const words = { content: mix.parts ? [{ type: "text", text: "hé😀" }] : "hé😀" };
    const chunks = [...[words, ...deltas].map((delta) => chunk(delta)), chunk({}, mix.finish), chunk({})];
    const text = chunks.map((event) => `${mix.noise}data: ${JSON.stringify(event)}\n\n`).join("") + DONE;
    bytes = new TextEncoder().encode(text.replaceAll("\n", mix.newline));
    packet = mix.packet;
    m.progress.length = 0;
    const reply = await m.ask();
    assert.equal(reply.text, "hé😀");
    assert.deepEqual(reply.calls.map(({ code, fault }) => fault ?? code), mix.codes);
    assert.equal(new Set(reply.calls.map(({ id }) => id).filter(Boolean)).size, mix.codes.length);
    assert.equal(m.shown("code"), mix.codes.join(""));
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

Deno.test("an id that the session has used is replaced", async () => {
  await using m = scripted(() => stream([call({ id: "call_0" }, A)]));
  const [first, second] = [await m.ask(), await m.ask()];
  assert.equal(first.calls[0].id, "call_0");
  assert.match(second.calls[0].id, /^[a-z0-9]{9}$/);
});

Deno.test("calls that cannot run become faults, and valid JSON in the history", async () => {
  const deltas = [call({ id: "1" }, A, "bash"), call({ id: "2" }, '{"js":1}'), call({ id: "3" }, '{"code":"rm(\\"a')];
  await using m = scripted([stream(deltas, "tool_calls"), "ok"]);
  const reply = await m.ask();
  [/no tool "bash"/, /eval takes/, /cut off/].forEach((fault, i) => assert.match(reply.calls[i].fault!, fault));
  await m.ask(after(reply));
  assert.deepEqual(JSON.parse(m.requests[1].messages[2].tool_calls![2].function.arguments), { code: 'rm("a' });
});

Deno.test("the last real finish reason counts, whatever follows it", async () => {
  await using m = scripted([sse([chunk({ content: "The ans" }, "length"), chunk({}), { choices: [] }, DONE])]);
  assert.equal((await m.ask()).cutOff, true);
});

Deno.test("a plain JSON reply is read like a stream", async () => {
  const message = { content: "Hi", ...call({ id: "x" }, A) };
  await using m = scripted([new Response(`\n\n${JSON.stringify({ choices: [{ message }] }, null, 1)}`)]);
  assert.deepEqual(await m.ask(), { model: "m", text: "Hi", calls: [{ id: "x", code: "a" }] });
});

Deno.test("thinking is never the answer, wherever its tags are split", async () => {
  const content = "\n<think>2 < 3</think>\n\nUse <think> tags.";
  for (const size of [1, 3, 100]) {
    await using m = scripted([stream(content.match(RegExp(`.{1,${size}}`, "gs"))!.map((content) => ({ content })))]);
    assert.equal((await m.ask()).text, "Use <think> tags.");
    assert.deepEqual([m.shown("reasoning"), m.shown("text")], ["2 < 3", "Use <think> tags."]);
  }
  await using m = scripted(["Hmm.\n</think>\n\nYes.", "<think>Hmm, so", "<th"]);
  assert.equal((await m.ask()).text, "Yes.");
  assert.partialDeepStrictEqual(await m.ask(), { text: "", cutOff: true });
  assert.equal((await m.ask()).text, "<th");
});

Deno.test("thinking parts of array content are reasoning", async () => {
  const content = [{ type: "thinking", thinking: [{ type: "text", text: "hm" }] }, { type: "text", text: "Yes" }];
  await using m = scripted([stream([{ content }])]);
  assert.equal((await m.ask()).text, "Yes");
  assert.equal(m.shown("reasoning"), "hm");
});

Deno.test("a call written as text is asked for again and never returned as a call", async () => {
  const written = '<tool_call>{"name":"eval","arguments":{"code":"evil()"}}</tool_call>';
  const usage = { prompt_tokens: 10, completion_tokens: 1 };
  await using m = scripted([{ text: written, usage }, { code: "good()", usage }, "eval(12*34)", written, written]);
  const reply = await m.ask();
  assert.deepEqual(reply.calls.map(({ code }) => code), ["good()"]);
  assert.equal(reply.usage?.inputTokens, 20);
  assert.equal(m.shown("text"), "");
  assert.match(m.requests[1].messages.at(-1)!.content, /nothing ran/);
  await assert.rejects(m.ask(), { code: "no_tool_calls", message: /blocks/ });
});

Deno.test("an answer that keeps quoting a call is an answer", async () => {
  const text = 'The file holds {"name": "eval"} on line 2.';
  await using m = scripted(() => text);
  assert.partialDeepStrictEqual(await m.ask(), { text, calls: [] });
});

Deno.test("usage is read in each provider's shape", async () => {
  const counts = { prompt_tokens: 100, completion_tokens: 5 };
  await using m = scripted([
    { usage: { ...counts, prompt_tokens_details: { cached_tokens: 64 }, cost: 0.002 } },
    { usage: { ...counts, prompt_cache_hit_tokens: 32, total_tokens: 150 } },
    sse([{ ...chunk({}, "stop"), x_groq: { usage: counts } }]),
  ]);
  assert.deepEqual((await m.ask()).usage, { inputTokens: 100, cachedTokens: 64, outputTokens: 5, costUsd: 0.002 });
  assert.deepEqual((await m.ask()).usage, { inputTokens: 100, cachedTokens: 32, outputTokens: 50 });
  assert.deepEqual((await m.ask()).usage, { inputTokens: 100, cachedTokens: 0, outputTokens: 5 });
});

Deno.test("a prompt that was silently cut draws one warning", async () => {
  const steps = [9100, 4096, 4096].map((prompt_tokens) => ({ text: "ok", usage: { prompt_tokens } }));
  await using m = scripted(steps, { name: "ollama:qwen3:4b" });
  const warnings = [];
  for (const _ of steps) {
    await m.ask([{ role: "user", text: "word ".repeat(9000) }]);
    warnings.push(
      m.progress.filter(({ type, text }) => type === "warning" && /OLLAMA_CONTEXT_LENGTH/.test(text)).length,
    );
  }
  assert.deepEqual(warnings, [0, 1, 1]);
});

Deno.test("a reply that goes round in circles is cut after its first round, and its code does not run", async () => {
  const loop = "I will now check the file again.\n".repeat(100);
  const table = Array.from({ length: 300 }, (_, n) => `| row ${n} | 0 | 0 |\n`).join("");
  await using m = scripted([{ text: `Well. ${loop}`, hang: true }, { code: loop, hang: true }, table, loop]);
  assert.deepEqual(await m.ask(), {
    model: "m",
    text: "Well. I will now check the file again.\n",
    calls: [],
    cutOff: true,
  });
  assert.match((await m.ask()).calls[0].fault!, /repeating itself/);
  assert.equal((await m.ask()).text, table);
  assert.equal((await m.ask(undefined, { tool: false })).text, loop);
});
