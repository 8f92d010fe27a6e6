import assert from "node:assert/strict";
import { LambkinError } from "../../../memory/errors.ts";
import { removeSession } from "../../../memory/transcript/session.ts";
import { ramStore } from "../../../memory/ram_store.ts";
import { readText } from "../../../memory/store.ts";
import { listSessions } from "../../../memory/transcript/format.ts";
import { errorOf, ramAgent, valueOf } from "../../support/agent.ts";
import { serveModel } from "../../support/model_server.ts";

const modelOf = ({ baseUrl }) => ({ name: "scripted", baseUrl });
const said = (server) => JSON.stringify(server.requests.at(-1).messages);

Deno.test("a model's function outlives the turn and the process", async () => {
  const code = "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2) }; fib(20)";
  await using server = await serveModel([{ code }, "It is 6765."]);
  await using first = await ramAgent({ model: modelOf(server) });
  const types = (async () => (await Array.fromAsync(first.events)).map(({ type }) => type))();
  assert.deepEqual(await first.run("What is fib(20)?"), { ok: true, value: "It is 6765." });
  assert.equal(server.requests[1].messages.at(-1).content, "6765");
  await first.close();
  assert.deepEqual(
    (await types).filter((type) => /prompt|reply|eval|outcome|stop/.test(type)),
    ["prompt", "reply", "eval", "outcome", "reply", "stop"],
  );
  assert.equal((await errorOf(first, "1")).code, "closed");
  await using second = await ramAgent({ store: first.store });
  assert.equal(await valueOf(second, "fib(10)"), 55);
  assert.equal((await second.run("again")).error.code, "no_model");
});

Deno.test("rewind takes back turns and direct evals, in the heap and the conversation, by appending", async () => {
  await using server = await serveModel([{ code: "x = 'turn'" }, "Done.", "Fine."]);
  await using agent = await ramAgent({ model: modelOf(server) });
  await valueOf(agent, "let x = 'first'");
  await agent.run("forgettable");
  await valueOf(agent, "x = 'last'");
  const before = await readText(agent.store, "sessions/main/transcript.jsonl");
  await agent.rewind(2);
  assert.ok((await readText(agent.store, "sessions/main/transcript.jsonl")).startsWith(before));
  await agent.run("next");
  assert.doesNotMatch(said(server), /forgettable|last'/);
  await assert.rejects(agent.rewind(3), { code: "nothing_to_rewind" });
  await assert.rejects(agent.rewind(0), { code: "usage" });
  await agent.close();
  await using again = await ramAgent({ store: agent.store });
  assert.equal(await valueOf(again, "x"), "first");
  await again.rewind(3);
  assert.equal(await valueOf(again, "typeof x"), "undefined");
});

Deno.test("a fork has the live path and its blobs, and goes its own way", async () => {
  await using agent = await ramAgent({ functions: { big: () => "x".repeat(50_000) } });
  await valueOf(agent, "const text = await big(); let n = 1");
  await valueOf(agent, "n = 2");
  await agent.rewind();
  await agent.fork("copy");
  await assert.rejects(agent.fork("copy"), { code: "session_not_empty" });
  await assert.rejects(agent.fork("../out"), { code: "usage" });
  await assert.rejects(removeSession(agent.store, "main"), { code: "session_busy" });
  await valueOf(agent, "n = 3");
  await agent.close();
  await removeSession(agent.store, "main");
  assert.deepEqual((await listSessions(agent.store)).map(({ name }) => name), ["copy"]);
  await using copy = await ramAgent({ store: agent.store, session: "copy" });
  assert.deepEqual(await valueOf(copy, "[n, text.length]"), [1, 50_000]);
});

Deno.test("an export goes on elsewhere, and can leave the data out", async () => {
  const code = "const rows = await load(); const size = () => rows.length; console.log(rows); size()";
  await using server = await serveModel([{ code }, "Plenty."]);
  await using agent = await ramAgent({ model: modelOf(server), functions: { load: () => "PRIVATE".repeat(2000) } });
  await agent.run("Count them");
  await valueOf(agent, "const typed = 'PRIVATE'; function own() { return 1 } typed");

  await using whole = await ramAgent();
  await whole.import("\uFEFF" + JSON.stringify(await agent.export()));
  assert.deepEqual(await valueOf(whole, "[size(), typed]"), [14000, "PRIVATE"]);
  await assert.rejects(whole.import(await agent.export()), { code: "session_not_empty" });

  const bare = JSON.stringify(await agent.export({ data: false }));
  assert.doesNotMatch(bare, /PRIVATE/);
  assert.match(bare, /Count them.*Plenty/);
  await using shared = await ramAgent();
  await shared.import(bare);
  assert.deepEqual(await valueOf(shared, "const had = typeof rows; rows = [1]; [had, size(), own()]"), [
    "undefined",
    1,
    1,
  ]);
});

Deno.test("OpenAI messages import as a conversation whose calls never run", async () => {
  await using server = await serveModel(["Ada."]);
  await using agent = await ramAgent({ model: modelOf(server) });
  const call = { id: "c", type: "function", function: { name: "eval", arguments: '{"code":"var ran = 1"}' } };
  await agent.import([
    { role: "system", content: "Be brief." },
    { role: "user", content: [{ type: "text", text: "I am Ada." }] },
    { role: "assistant", content: null, tool_calls: [call] },
    { role: "tool", tool_call_id: "c", content: "1" },
    { role: "assistant", content: "Hello." },
  ]);
  assert.equal((await agent.run("Who am I?")).value, "Ada.");
  assert.match(said(server), /I am Ada.*Hello.*Who am I/);
  assert.equal(await valueOf(agent, "typeof ran"), "undefined");
});

Deno.test("a bad import is refused whole", async () => {
  await using agent = await ramAgent();
  const document = (events, format = 1) => ({ lambkin: "session", format, events, blobs: {} });
  const cases = [
    ["{oops", "bad_import", /not JSON/],
    [{ a: 1 }, "bad_import", /neither/],
    [[{ content: "x" }], "bad_import", /message 1/],
    [document([], 99), "format_too_new", /Upgrade/],
    [document([{ type: "steer", id: 1, text: "a" }, { type: "eval", id: 2 }]), "bad_import", /event 2.*eval\.code/],
  ];
  for (const [data, code, message] of cases) await assert.rejects(agent.import(data), { code, message });
  assert.deepEqual(await agent.store.list("sessions"), []);
});

Deno.test("with save: false an agent starts from the home and leaves it alone, even while it is open elsewhere", async () => {
  await using owner = await ramAgent();
  await valueOf(owner, "let n = 1");
  const before = await readText(owner.store, "sessions/main/transcript.jsonl");
  await assert.rejects(ramAgent({ store: owner.store }), { code: "session_busy" });
  await using guest = await ramAgent({ store: owner.store, save: false });
  assert.equal(await valueOf(guest, "++n"), 2);
  assert.equal(await readText(owner.store, "sessions/main/transcript.jsonl"), before);
});

Deno.test("whichever write is refused, the heap matches the log, no effect is unlogged and the history is valid", async () => {
  for (let refuseAt = 1, refused = true; refused; refuseAt++) {
    const real = ramStore();
    let writes = -Infinity, paid = 0;
    const guard = (write) => (key, data) =>
      /^sessions\/main\/(?!drafts)/.test(key) && ++writes === refuseAt
        ? Promise.reject(new LambkinError("storage_failed", "The disk is full."))
        : write(key, data);
    const store = { ...real, write: guard(real.write), append: guard(real.append) };
    await using server = await serveModel((body) =>
      /^pay/m.test(body.messages.at(-1).content) ? { code: "n += (await pay()).length" } : "Done."
    );
    const options = { model: modelOf(server), functions: { pay: () => (paid++, "x".repeat(10_000)) } };
    await using agent = await ramAgent({ store, ...options });
    await valueOf(agent, "let n = 0");
    writes = 0;
    const result = await agent.run("pay");
    refused = writes >= refuseAt;
    writes = -Infinity;
    assert.equal(result.error?.code, refused ? "storage_failed" : undefined);

    assert.equal((await agent.run("go on")).value, "Done.");
    const n = await valueOf(agent, "n");
    if (paid && !n) assert.match(said(server), /happened.*pay\(\)/);
    await agent.close();
    await using again = await ramAgent({ store: real, ...options });
    assert.equal(await valueOf(again, "n"), n);
    assert.ok(paid <= 1 && n <= paid * 10_000);
  }
});

Deno.test("a model that guessed a key is shown those that exist, and no values", async () => {
  const code = "const data = await rates(); const rate = data.NOK; rate";
  await using server = await serveModel([{ code }, "Sorry."]);
  const rates = () => ({ base: "EUR", rates: { NOK: 11.25 }, days: [{ date: "x" }] });
  await using agent = await ramAgent({ model: modelOf(server), functions: { rates } });
  await agent.run("NOK?");
  assert.equal(
    server.requests[1].messages.at(-1).content,
    "undefined\ndata is {base, rates: {NOK}, days: [1 × {date}]}",
  );
});

Deno.test("it is also told of strings and promises, but of nothing once it has logged its result", async () => {
  const steps = [
    'const s = "a", list = [s], p = (async () => 1)(); s.filter(Boolean)',
    "const o = { a: 1 }; console.log(o.a)",
  ];
  await using server = await serveModel([...steps.map((code) => ({ code })), "Done."]);
  await using agent = await ramAgent({ model: modelOf(server) });
  await agent.run("Go");
  const [failed, logged] = server.requests.slice(1).map(({ messages }) => messages.at(-1).content);
  assert.match(failed, /\ns is a string\nlist is \[1 × a string\]\np is a promise$/);
  assert.equal(logged, "1");
});
