import assert from "node:assert/strict";
import { errorOf, ramAgent, valueOf } from "../../support/agent.ts";
import { limitsFor, RUNAWAYS } from "../../support/runaways.ts";

for (const [name, code, limit] of RUNAWAYS) {
  Deno.test(`${name} is stopped, rolled back and never run again`, async () => {
    await using agent = await ramAgent({ limits: limitsFor(limit) });
    await valueOf(agent, "let kept = 1");
    const error = await errorOf(agent, `kept = 2; function added() {}\n${code}`);
    assert.equal(error.code, limit);
    assert.match(error.message, /--(timeout|wait|heap-mb)/);
    assert.deepEqual(await valueOf(agent, "[kept, typeof added]"), [1, "undefined"]);
  });
}

Deno.test("an abort says which effects happened and which may have", async () => {
  const functions = { pay: () => "paid", hang: () => new Promise(() => {}), look: { risk: "read", run: () => 1 } };
  await using agent = await ramAgent({ functions, limits: { timeoutSeconds: 0.5 } });
  const { message } = await errorOf(agent, "console.log('so far'); hang(2); await look(); await pay(1); for (;;);");
  assert.match(message, /already happened: pay\(1\)\. These may have happened.*: hang\(2\)\.$/);
  assert.equal(agent.runtime.session.path.at(-1).logs, "so far");
});

Deno.test("cancelling stops a busy eval and a waiting one, and keeps the session", async () => {
  let cancel;
  const functions = { started: () => void setTimeout(() => cancel.abort(), 20) };
  await using agent = await ramAgent({ functions });
  await valueOf(agent, "let kept = 1");
  for (const rest of ["for (;;);", "await new Promise((r) => setTimeout(r, 1e12))"]) {
    cancel = new AbortController();
    const { error } = await agent.eval(`kept++; await started(); ${rest}`, { signal: cancel.signal });
    assert.equal(error.code, "cancelled");
    assert.equal(await valueOf(agent, "kept"), 1);
  }
});

Deno.test("endless recursion is an ordinary error, and 5,000 frames work", async () => {
  await using agent = await ramAgent();
  assert.equal(await valueOf(agent, "const depth = (n) => n ? 1 + depth(n - 1) : 0; depth(5000)"), 5000);
  assert.match((await errorOf(agent, "let before = 1; depth(-1)")).message, /stack overflow/);
  assert.equal(await valueOf(agent, "try { depth(-1) } catch { before }"), 1);
});

Deno.test("nesting that is too deep for the engine or the parser costs that eval only", async () => {
  await using agent = await ramAgent();
  await valueOf(agent, "let deep = []; for (let i = 0; i < 1e5; i++) deep = [deep]; 0");
  for (const code of ["String(deep)", "JSON.parse('['.repeat(1e6))", "[".repeat(1e5)]) {
    await errorOf(agent, code);
    assert.equal(await valueOf(agent, "deep.length"), 1);
  }
});

Deno.test("cyclic garbage is collected between evals, in replay too", async () => {
  const limits = { heapMb: 48 };
  await using first = await ramAgent({ limits });
  await valueOf(
    first,
    "let calls = 0; function leak() { const b = new Uint8Array(1e6), f = () => f(b); return ++calls }",
  );
  for (let i = 0; i < 150; i++) await valueOf(first, "leak()");
  await first.close();
  await first.store.remove("cache");
  await using second = await ramAgent({ store: first.store, limits });
  assert.equal(await valueOf(second, "calls"), 150);
});

Deno.test("past a limit on source, result, logs or calls comes an error that names its setting", async () => {
  const limits = { sourceMb: 0.01, resultMb: 0.01, logMb: 0.01, maxCalls: 5 };
  await using agent = await ramAgent({ limits, functions: { text: (n) => "x".repeat(n) } });
  const cases = [
    [`"${"x".repeat(20000)}"`, /--source-mb/],
    ["await text(20000)", /--result-mb/],
    ["for (;;) console.log('x')", /--log-mb/],
    ["await Promise.all(Array.from({ length: 6 }, () => text(1)))", /--max-calls/],
    ["for (;;) setTimeout(() => {}, 1000)", /--max-calls/],
  ];
  for (const [code, setting] of cases) {
    const error = await errorOf(agent, code);
    assert.match(error.message, setting);
    assert.equal(error.code, "limit", code);
  }
  assert.equal(await valueOf(agent, "(await Promise.all([1, 2, 3, 4, 5].map((n) => text(n)))).join('').length"), 15);
});

Deno.test("a host result that does not fit the heap is rolled back", async () => {
  await using agent = await ramAgent({ limits: { heapMb: 24 }, functions: { text: () => "x".repeat(3e7) } });
  assert.equal((await errorOf(agent, "const big = await text()")).code, "out_of_memory");
  assert.equal(await valueOf(agent, "typeof big"), "undefined");
});

Deno.test("a limit that is unknown or out of range is refused", async () => {
  await assert.rejects(ramAgent({ limits: { timeout: 1 } }), { code: "usage", message: /timeoutSeconds/ });
  await assert.rejects(ramAgent({ limits: { heapMb: NaN } }), { code: "usage", message: /--heap-mb/ });
});

Deno.test("dropping a large cycle makes room for the next eval", async () => {
  await using agent = await ramAgent({ limits: { heapMb: 64 } });
  await valueOf(agent, "let tree = { data: new Uint8Array(35e6) }; tree.root = tree; 0");
  await valueOf(agent, "tree = null");
  assert.equal(await valueOf(agent, "new Uint8Array(35e6).length"), 35e6);
});

Deno.test("a hook that never answers does not keep an eval from being cancelled", async () => {
  for (const name of ["beforeEval", "afterEval"]) {
    const cancel = new AbortController();
    await using agent = await ramAgent({ hooks: { [name]: () => new Promise(() => cancel.abort()) } });
    assert.equal((await agent.eval("1", { signal: cancel.signal })).error.code, "cancelled");
  }
});

Deno.test("time in which the host was blocked does not count against an eval", async () => {
  await using agent = await ramAgent({ limits: { timeoutSeconds: 1 } });
  await valueOf(agent, "0");
  const { isolate } = await agent.runtime.sandbox.use((instance) => instance), send = isolate.request;
  isolate.request = (request) => {
    setTimeout(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1500), 5);
    return send(request);
  };
  assert.equal(await valueOf(agent, "for (const end = Date.now() + 30; Date.now() < end;); 7"), 7);
});
