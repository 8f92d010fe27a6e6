import assert from "node:assert/strict";
import { errorOf, ramAgent, valueOf } from "../../support/agent.ts";

const notices = (agent) => agent.runtime.session.path.filter(({ type }) => type === "notice").map(({ text }) => text);
const saved = async (agent) => (await agent.runtime.recall.library.list()).map(({ name }) => name).sort();
const codeOf = async (agent, name) => (await agent.runtime.recall.library.get(name)).code;

Deno.test("a documented function is saved once a call has returned, and works in another session", async () => {
  await using agent = await ramAgent();
  await valueOf(agent, "/** Doubles. */ function double(n, times = 2) { return n * times }");
  assert.deepEqual(await saved(agent), []);
  await valueOf(agent, "double(4)");
  assert.deepEqual(notices(agent), ["saved double: lambkin run double N [TIMES]"]);
  assert.deepEqual((await agent.runtime.recall.library.get("double")).examples, [{ args: [4], value: 8, calls: [] }]);
  await using other = await ramAgent({ store: agent.store, session: "other" });
  assert.equal(await valueOf(other, "double(21)"), 42);
  assert.deepEqual(await other.call("double", 1, undefined), { ok: true, value: 2 });
  assert.equal((await other.call("triple")).error.code, "not_found");
});

Deno.test("only a call that returned, or a callback in an eval that ended well, is evidence", async () => {
  await using agent = await ramAgent();
  await errorOf(agent, "/** A. */ function throws() { throw 1 }; throws()");
  await errorOf(agent, "/** B. */ async function rejects() { throw 1 }; await rejects()");
  await valueOf(agent, "/** C. */ function unreached() {}; if (false) unreached()");
  await valueOf(agent, "/** D. */ function printed() {}; console.log(printed); String(printed)");
  await valueOf(agent, "// E.\nfunction plain() {}; plain()");
  await errorOf(agent, "/** F. */ const inFailed = (x) => x; [1].map(inFailed); throw 1");
  await valueOf(agent, "/** G. */ function redefined() { return 1 }");
  await valueOf(agent, "const one = redefined; redefined = () => 2; one()");
  await valueOf(agent, "function late() { return 1 }; late()");
  await valueOf(agent, "/** H. */ function late() { return 2 }");
  assert.deepEqual(await saved(agent), []);
  await valueOf(agent, "/** I. */ const callback = (x) => x; [1].map(callback)");
  await errorOf(agent, "/** J. */ function before() { return 1 }; before(); throw 1");
  assert.deepEqual(await saved(agent), ["before", "callback"]);
});

Deno.test("it takes along helpers, classes, literals and other skills, which stay private", async () => {
  await using first = await ramAgent();
  await valueOf(first, "/** Adds one. */ const inc = (n) => n + 1; inc(1)");
  await using agent = await ramAgent({ store: first.store, session: "second" });
  await valueOf(agent, "const BASE = 10, RATES = new Map([['a', BASE * 2]]), unrelated = [1]; class Box { v = 1 }");
  await valueOf(agent, "function rate(key: string) { for (const [k, v] of RATES) if (k === key) return v }");
  await valueOf(agent, "/** Prices. */ function price(key) { return inc(rate(key) + new Box().v) }; price('a')");
  assert.doesNotMatch(await codeOf(agent, "price"), /unrelated/);
  await agent.runtime.recall.library.remove("inc");
  await using other = await ramAgent({ store: agent.store, session: "other" });
  assert.deepEqual(await valueOf(other, "const Map = 0, BASE = 0; [price('a'), typeof rate]"), [22, "undefined"]);
});

Deno.test("any other free variable blocks saving, and the model is told once", async () => {
  await using agent = await ramAgent();
  const setups = {
    computed: "const computed = Array.from({ length: 3 })",
    large: `const large = ${JSON.stringify(Array(600).fill(1))}`,
    pushed: "const pushed = []; pushed.push(1)",
    assigned: "let assigned = [1]; assigned = [2]",
    nested: "const nested = [{ n: 1 }]; for (const row of nested) row.n++",
    visited: "const visited = [{ n: 1 }]; visited.forEach((row) => { row.n = 2 })",
    aliased: "const aliased = [1]; const alias = aliased; alias.pop()",
    handed: "const handed = []; const fill = (list) => list.push(1); fill(handed)",
    earlier: "function grow() { earlier.push(1) }; const earlier = []; grow()",
    implicit: "globalThis.implicit = [1]",
    $_: "[1]",
  };
  for (const [name, setup] of Object.entries(setups)) {
    await valueOf(agent, setup);
    await valueOf(agent, `/** Counts. */ function size() { return ${name}.length }; size()`);
    assert.ok(notices(agent).at(-1).includes(`make \`${name}\` a parameter`), name);
  }
  await valueOf(agent, "size()");
  assert.equal(notices(agent).length, Object.keys(setups).length);
  await valueOf(agent, "let calls = 0; /** Counts. */ function next() { return ++calls }; next()");
  await valueOf(agent, `/** Signs. */ const sign = () => "sk-proj-${"a1B2".repeat(10)}"; sign()`);
  assert.match(notices(agent).at(-1), /holds a key/);
  assert.deepEqual(await saved(agent), []);
  await valueOf(agent, "/** Counts. */ function size(pushed) { try {} catch (large) { large } return pushed.length }");
  await valueOf(agent, "size([1])");
  assert.deepEqual(await saved(agent), ["size"]);
});

Deno.test("a declaration that a throw skipped is not taken for the one that ran", async () => {
  await using agent = await ramAgent();
  await valueOf(agent, "const RATE = 2");
  await errorOf(agent, "missing(); const RATE = 3");
  await valueOf(agent, "/** Scales. */ const scale = (n) => n * RATE; scale(1)");
  assert.deepEqual(await saved(agent), []);
  assert.match(notices(agent).at(-1), /define `RATE` again/);
});

Deno.test("a function that would behave otherwise outside its session is not saved", async () => {
  await using agent = await ramAgent();
  await valueOf(agent, "Array.prototype.last = function () { return this.at(-1) }");
  await valueOf(agent, "/** Ends. */ const end = (list) => list.last(); end([1])");
  assert.match(notices(agent).at(-1), /In a fresh sandbox/);
  await valueOf(agent, "const DAY = 24, WEEK = DAY * 7");
  await valueOf(agent, "const DAY = 8; /** Hours. */ const hours = (weeks) => weeks * WEEK; hours(1)");
  assert.match(notices(agent).at(-1), /define `WEEK` again/);
  assert.deepEqual(await saved(agent), []);
});

Deno.test("skills.save applies the same rule, with or without a doc comment", async () => {
  await using agent = await ramAgent();
  assert.match((await errorOf(agent, "function idle() {}; await skills.save(idle)")).message, /Call it first/);
  assert.match((await errorOf(agent, "await skills.save(() => 1)")).message, /top-level function/);
  await valueOf(agent, "function bad() { throw 1 }; try { bad() } catch {}; await skills.save(bad)");
  assert.match(notices(agent).at(-1), /^bad was not saved/);
  const captures = "const rows = Array(2); const size = () => rows.length; size(); await skills.save(size)";
  assert.match((await errorOf(agent, captures)).message, /make `rows` a parameter/);
  await valueOf(agent, "const addOne = (n) => n + 1; addOne(1); await skills.save(addOne)");
  await valueOf(agent, "function half(n) { return n / 2 }");
  await valueOf(agent, "half(2)");
  assert.match(await valueOf(agent, "skills.save(half, 'Halves.')"), /^saved half/);
  assert.deepEqual(await saved(agent), ["addOne", "half"]);
  assert.match(await codeOf(agent, "half"), /^\/\*\* Halves\. \*\//);
});

Deno.test("a hand edit takes effect in an open session, and replay keeps the version that it ran", async () => {
  await using agent = await ramAgent();
  const { store } = agent;
  await errorOf(agent, "greet()");
  await store.write("skills/greet.js", "\uFEFF/** Greets. */\r\nexport default () => `a\r\nb`;\r\n");
  await valueOf(agent, "const first = greet()");
  await valueOf(agent, "greet(); ({ greet: 'greet' })");
  assert.equal(agent.runtime.session.path.filter(({ skills }) => skills).length, 1);
  await store.write("skills/shout.js", "export function shout(text) { return text.toUpperCase() }");
  await store.write("skills/greet.js", "export default () => shout('hi')");
  assert.equal(await valueOf(agent, "greet()"), "HI");
  await store.write("skills/shout.js", "export default (text) => text + '!'");
  assert.equal(await valueOf(agent, "greet()"), "hi!");
  await agent.rewind(2);
  assert.equal(await valueOf(agent, "greet()"), "hi!");
  await agent.close();
  await store.remove("skills");
  await using again = await ramAgent({ store });
  assert.equal(await valueOf(again, "first"), "a\nb");
});

Deno.test("a session's own definition never comes back over a hand edit", async () => {
  await using agent = await ramAgent();
  await valueOf(agent, "/** One. */ function one() { return 1 }; one()");
  await agent.store.write("skills/one.js", "export default () => 'edited'\n");
  assert.equal(await valueOf(agent, "one()"), "edited");
  assert.equal(await codeOf(agent, "one"), "export default () => 'edited'\n");
});

Deno.test("a broken file is reported and breaks nothing else", async () => {
  await using agent = await ramAgent();
  await agent.store.write("skills/torn.js", "export default function torn( {");
  await agent.store.write("skills/future.js", "export default () => 1\n// @lambkin 99\n");
  await agent.store.write("skills/fine.js", "export default () => 1");
  assert.equal(await valueOf(agent, "typeof torn === 'function' && fine()"), 1);
  assert.match((await errorOf(agent, "torn()")).message, /does not load/);
  assert.match((await errorOf(agent, "future()")).message, /Upgrade Lambkin/);
  assert.match((await agent.call("torn")).error.message, /skills\/torn\.js does not load/);
  assert.equal(await agent.runtime.recall.skillIndexText(), "Saved skills, ready to call:\nfine()");
  assert.equal(notices(agent).length, 2);
});

Deno.test("a skill that keeps failing leaves the index until it is mended, and is not deleted", async () => {
  await using agent = await ramAgent();
  const { recall } = agent.runtime;
  await agent.store.write("skills/reads.js", "export default () => host.fs.read('/no/grant')");
  await agent.store.write("skills/flaky.js", "export default (ok) => ok.length");
  await agent.call("flaky", "yes");
  for (let i = 0; i < 3; i++) await agent.call("flaky"), await agent.call("reads");
  const [{ calls, failures, flags }, reads] = await recall.library.list();
  assert.deepEqual([calls, failures, flags, reads.flags], [4, 3, ["failing"], []]);
  assert.doesNotMatch(await recall.skillIndexText(), /flaky/);
  await agent.store.write("skills/flaky.js", "export default (ok) => ok?.length");
  assert.match(await recall.skillIndexText(), /flaky/);
});

Deno.test("with learn off, skills can be used but nothing lasts", async () => {
  await using agent = await ramAgent({ learn: false });
  await agent.runtime.recall.library.edit("given", "export default () => 7");
  assert.equal(await valueOf(agent, "/** Mine. */ const mine = () => given(); mine()"), 7);
  assert.deepEqual(await valueOf(agent, "[typeof skills, typeof memory.remember]"), ["undefined", "undefined"]);
  assert.deepEqual(await saved(agent), ["given"]);
  assert.deepEqual([...await agent.store.list("skills"), ...await agent.store.list("skill-history")], []);
});

Deno.test("a caller's mistakes do not count against a skill, and its own do", async () => {
  const started = Promise.withResolvers();
  const hang = { risk: "read", run: () => (started.resolve(), new Promise(() => {})) };
  await using agent = await ramAgent({ grants: { read: true }, functions: { hang } });
  const { library } = agent.runtime.recall;
  await valueOf(agent, "/** Tags. */ function tag(v) { return v.match(/\\w/)[0] }; tag('a')");
  await library.edit("reads", "export default (file) => host.fs.read(file)");
  await library.edit("waits", "export default () => host.hang()");
  for (const args of [[123], [-1], [null], [["a"]], []]) assert.ok(!(await agent.call("tag", ...args)).ok);
  for (const file of ["/no/such/file", "/dev/fd/63", ".", 5]) assert.ok(!(await agent.call("reads", file)).ok);
  await valueOf(agent, "await reads('/no/such/file').catch(() => 0)");
  const waiting = agent.call("waits");
  await started.promise;
  agent.runtime.cancel();
  assert.equal((await waiting).error.code, "cancelled");
  const failures = async () => (await library.list()).map(({ failures }) => failures);
  assert.deepEqual(await failures(), [0, 0, 0]);
  await agent.call("tag", "!");
  assert.deepEqual(await failures(), [1, 0, 0]);
});

Deno.test("defining a function again spares a hand edit, and new code says that it replaced one", async () => {
  await using agent = await ramAgent();
  const original = "/** One. */ function one() { return 1 }; one()", edited = "export default () => 2 - 1\n";
  await valueOf(agent, original);
  await agent.store.write("skills/one.js", edited);
  await valueOf(agent, original);
  assert.equal(await codeOf(agent, "one"), edited);
  assert.match(notices(agent).at(-1), /the edit stays/);
  await valueOf(agent, "/** One. */ function one() { return 3 - 2 }; one()");
  assert.match(notices(agent).at(-1), /^saved one.*replaced your hand edit.*skills revert one 2/);
  await agent.runtime.recall.library.revert("one", 2);
  await valueOf(agent, original);
  assert.equal(await codeOf(agent, "one"), edited);

  await valueOf(agent, "skills.note('close', 'Add it up.')");
  await agent.store.write("skills/close.md", "Add it up twice.\n");
  assert.equal((await errorOf(agent, "skills.note('close', 'Add it up.')")).code, "not_saved");
  await valueOf(agent, "skills.note('close', 'Count it')");
  assert.match(notices(agent).at(-1), /replaced your hand edit/);
});

Deno.test("a skill that is only read from stays undefined", async () => {
  await using agent = await ramAgent();
  await agent.runtime.recall.library.edit("rows", "export default (n) => [n]");
  const reads = [
    "rows.length",
    "rows?.[0]",
    "rows.map(String)",
    "for (const r of rows);",
    "[...rows]",
    "var [a] = rows",
  ];
  for (const code of reads) assert.match((await errorOf(agent, code)).message, /rows.* is not defined/, code);
  for (const [n, code] of ["rows(1)", "[1].flatMap(rows)", "rows.call(null, 1)", "globalThis.rows(1)"].entries()) {
    await using other = await ramAgent({ store: agent.store, session: `s${n}` });
    assert.deepEqual(await valueOf(other, code), [1]);
  }
});

Deno.test("a wrong argument to memory or skills is a bad argument", async () => {
  await using agent = await ramAgent();
  const calls = [
    "memory.remember({})",
    "memory.remember('locker', '7319')",
    "memory.remember('name', 'Ada')",
    "memory.remember('x'.repeat(2000))",
    "memory.forget('Ada')",
    "skills.note('x')",
  ];
  for (const code of calls) assert.equal((await errorOf(agent, code)).code, "bad_argument", code);
});

Deno.test("a call fails if a write that it did not await fails, but not if it catches that", async () => {
  await using agent = await ramAgent({ functions: { send: () => Promise.reject(new Error("The line is down.")) } });
  async function call(body) {
    await agent.runtime.recall.library.edit("chore", `export default async function chore() { ${body}; return 1 }`);
    return await agent.call("chore");
  }
  await agent.runtime.recall.library.edit("careful", "export default () => send().catch(() => {})");
  const catching = [
    "await careful()",
    "careful()",
    "try { await send() } catch {}",
    "try { for await (const _ of [send()]); } catch {}",
    "send().then(String, String)",
    "await Promise.allSettled([send()])",
  ];
  for (const body of catching) assert.deepEqual(await call(body), { ok: true, value: 1 }, body);
  const unawaited = [
    "send()",
    "send().then(String)",
    "try { send() } catch {}",
    "try { [1, 2].forEach(async () => { await send() }) } catch {}",
  ];
  for (const body of unawaited) {
    assert.match((await call(body)).error.message, /^chore returned, but did not await .*The line is down/, body);
  }
});
