import assert from "node:assert/strict";
import { errorOf, ramAgent, valueOf } from "../../support/agent.ts";

const lastOutcome = (agent) => agent.runtime.session.path.findLast(({ type }) => type === "outcome");

Deno.test("a snippet's value is its last expression, as in a console", async () => {
  await using agent = await ramAgent();
  const cases = [
    ["1 + 1", 2],
    ["1;;", 1],
    ['"use strict"', "use strict"],
    ["{a: 1}", { a: 1 }],
    ["{a: 1, b: [2]};", { a: 1, b: [2] }],
    ["{}", {}],
    [` {\n rows: [\n${"  {a: 1},\n".repeat(9)} ].length,\n n: 9\n}`, { rows: 9, n: 9 }],
    [`0\n{\n rows: [\n${"  {a: 1},\n".repeat(9)} ].length,\n n: 9\n}`, { rows: 9, n: 9 }],
    ["const five = 5; if (true) { async function five() {} } five", 5],
    ["try { go(); function go() { return 'went' } } catch {}", "went"],
    ["const was = go(); if (false) { function go() {} } was", "went"],
    ["try { const text = 'var lib = 1; function own() { return 2 }'; eval(text) } finally {}", undefined],
    ["[lib, own(), (function (local) { return eval('local') })(3)]", [1, 2, 3]],
    ["const n = 2\n{n, twice: n * 2} // both", { n: 2, twice: 4 }],
    ["const m = 2; {m}", { m: 2 }],
    ["{ let inner = 3; inner + 1 }", 4],
    ["if (false)\n{ 1 }\nelse\n{ 2 }", 2],
    ["if (false) 1; else if (true) 2; else 3", 2],
    ["try { nope() } catch (e) { e.name } finally { 0 }", "ReferenceError"],
    ["await Promise.resolve(5)", 5],
    ["Promise.resolve(6)", 6],
    ["for (const x of [1, 2]) if (x > 1) return x * 10", 20],
    ["late(); function late() { return 'hoisted' }", "hoisted"],
    ["const nothing = 1", undefined],
    ["// only a comment", undefined],
    ["", undefined],
    ["this === globalThis", true],
    ["(function () { return this === globalThis })()", true],
    ["'use strict'; function strict() { return this } strict() === undefined", true],
    ["class A {}class B extends A {}new B() instanceof A", true],
    ["'\0\ud800' + '\ufeff'", "\0\ud800\ufeff"],
  ];
  for (const [code, value] of cases) assert.deepEqual(await valueOf(agent, code), value, code);
});

Deno.test("code as models write it runs: fences, TypeScript, export, a hashbang", async () => {
  await using agent = await ramAgent();
  const cases = [
    ["```js\n1 + 2\n```", 3],
    ["```\r\nconst crlf = 4;\r\ncrlf\r\n```\r\n", 4],
    ["7\n```", 7],
    ["#!/usr/bin/env node\n8", 8],
    ["interface P { x: number }\nfunction len<T>(a: T[]): number { return a.length }\nlen([1] as number[])", 1],
    ["new Set<string>(['a']).size", 1],
    ["enum Colour { Red, Green }\nColour.Green", 1],
    [
      "export function e1() { return 1 }\nexport const e2 = 2, e3 = 3\nexport class E4 {}\nexport { e1 as one }",
      undefined,
    ],
    ["[e1(), e2, e3, E4.name]", [1, 2, 3, "E4"]],
    ["export default function e5() { return 5 }\ne5()", 5],
    ["export default 6", 6],
  ];
  for (const [code, value] of cases) assert.deepEqual(await valueOf(agent, code), value, code);
  const { message } = await errorOf(agent, "```ts\ntype T = {\n  a: 1\n}\nconst t: T = nope\n```");
  assert.match(message, /line 5: const t: T = nope/);
});

Deno.test("any name can be declared again, and functions see the newest definition", async () => {
  await using agent = await ramAgent();
  await valueOf(agent, "const x = 1; function get() { return helper() + x } const helper = () => 10; class K {}");
  await valueOf(agent, "let x = 2; function helper() { return 20 } const K = 3");
  assert.deepEqual(await valueOf(agent, "[get(), K]"), [22, 3]);
  await valueOf(agent, "let x; var K; const { a, b: [c = 4, ...d] } = { a: 1, b: [] }");
  assert.deepEqual(await valueOf(agent, "[x === undefined, K, a, c, d]"), [true, 3, 1, 4, []]);
  await valueOf(agent, "for (var i = 0; i < 3; i++) { var j = i; let hidden = 1 } if (true) { function inBlock() {} }");
  assert.deepEqual(await valueOf(agent, "[i, j, typeof hidden, typeof inBlock]"), [3, 2, "undefined", "function"]);
  assert.equal(await valueOf(agent, "String(get)"), "function get() { return helper() + x }");
});

Deno.test("a throw keeps what came before it, and a failed declaration poisons nothing", async () => {
  await using agent = await ramAgent();
  await errorOf(agent, "const before = 1; let z = nope(); const after = 2");
  assert.deepEqual(await valueOf(agent, "z = 5; [before, z, after === undefined]"), [1, 5, true]);
  await errorOf(agent, "const before = nope()");
  assert.equal(await valueOf(agent, "before"), 1);
  assert.equal((await errorOf(agent, "function never() {}\nconst y = ;")).code, "syntax_error");
  assert.equal(await valueOf(agent, "typeof never"), "undefined");
});

Deno.test("errors name the line, the thing that was not a function, and what to use instead", async () => {
  await using agent = await ramAgent({ functions: { load: () => "text" } });
  const cases = [
    ["const o = { rows: [{}] }\no.rows[0].sum(1)", /^TypeError: o\.rows\[0\]\.sum is not a function \(line 2: /],
    ["'é😀'.length; [1]\n  .map((x) => x)\n  .total()", /\.total is not a function/],
    ["const s = 'é😀😀😀', n = s.nope(1)", /^TypeError: s\.nope is not a function/],
    ["1\n2\nconst y = ;", /^SyntaxError: Unexpected token \(line 3: const y = ;\)$/],
    ["function open() {", /Unexpected end of input/],
    ["async function rates() { return { a: {} } }\nrates().a.b", /returns a promise/],
    ['await help().split("a")', /inside parentheses/],
    ["function f() {\n  return await help()\n}", /line 2.*must be `async`/],
    ['const fs = require("fs")', /fs\.read/],
    ["process.env.KEY", /secret\("NAME"\)/],
    [
      "class E extends Error { constructor() { super(); Error.captureStackTrace(this, E) } }\nthrow new E()",
      /line 2: throw/,
    ],
    ["const odd = new Error(); odd.message = Object.create(null); throw odd", /line 1: const odd/],
    ["throw 'plain'", /plain/],
    ["throw { why: 1 }", /why: 1/],
    ["await new Promise(() => {})", /nothing will ever settle/],
  ];
  for (const [code, pattern] of cases) assert.match((await errorOf(agent, code)).message, pattern, code);
  await valueOf(agent, "\n\nfunction early(o) {\n  return o.gone()\n}");
  assert.match(
    (await errorOf(agent, "1\nearly({})")).message,
    /o\.gone is not a function \(line 4 of the earlier eval that defined early: return o\.gone\(\); from line 2: early/,
  );
});

Deno.test("the whole value stays in $_ while the model sees its shape", async () => {
  await using agent = await ramAgent();
  const rows = await valueOf(agent, "Array.from({ length: 50000 }, (_, id) => ({ id }))");
  assert.equal(rows.length, 50000);
  assert.ok(lastOutcome(agent).text.length < 5000);
  assert.equal(await valueOf(agent, "$_.at(-1).id"), 49999);
});

Deno.test("values that JSON alone would lose come out whole", async () => {
  await using agent = await ramAgent({
    functions: { echo: (value) => value, kind: (value) => value.constructor.name },
  });
  assert.deepEqual(
    await valueOf(agent, "[new Map([['a', new Set([1])]]), 2n ** 70n, new Float64Array([0.5]), new Date(0), /a/g]"),
    [{ a: [1] }, "1180591620717411303424", [0.5], "1970-01-01T00:00:00.000Z", "/a/g"],
  );
  assert.deepEqual(await valueOf(agent, "const twice = {}, c = { p: twice, q: twice }; c.c = c; c"), {
    p: {},
    q: {},
    c: "[Circular]",
  });
  assert.equal(await valueOf(agent, "'toJSON' in Map.prototype"), false);
  assert.equal(await valueOf(agent, "await echo('\\ufeffa\\0b\\udc00')"), "\ufeffa\0b\udc00");
  assert.equal(await valueOf(agent, "await kind(new Uint8Array(3))"), "Uint8Array");
  assert.deepEqual(
    await valueOf(
      agent,
      "const { b } = await echo({ b: new Uint8Array([9, 0, 255]).subarray(1) }); [b.constructor.name, b]",
    ),
    ["Uint8Array", [0, 255]],
  );
});

Deno.test("a shadowed built-in stays on host, and the result says so", async () => {
  await using agent = await ramAgent({ functions: { page: () => "original" } });
  await valueOf(agent, "const page = 2");
  assert.match(lastOutcome(agent).notes.join(), /host\.page/);
  assert.deepEqual(await valueOf(agent, "[page, await host.page()]"), [2, "original"]);
  await valueOf(agent, "const host = 'example.com'");
  assert.match(lastOutcome(agent).notes.join(), /\$lambkin\.host/);
  assert.equal(await valueOf(agent, "await $lambkin.host.page()"), "original");
});

Deno.test("redefining the intrinsics breaks neither the bridge nor printing", async () => {
  await using agent = await ramAgent({ functions: { echo: (value) => value } });
  await valueOf(
    agent,
    "JSON.stringify = JSON.parse = null; const Promise = 1, Map = 2, Object = 3, Error = 4, host = 5",
  );
  assert.deepEqual(await valueOf(agent, "console.log({ a: 1 }); await echo({ b: new URL('http://x/').host })"), {
    b: "x",
  });
  assert.equal(lastOutcome(agent).logs, "{ a: 1 }");
});

Deno.test("an eval waits for its host calls, but not for its timers", async () => {
  let finished = false;
  const slow = () => new Promise((resolve) => setTimeout(() => resolve(finished = true), 30));
  await using agent = await ramAgent({ functions: { slow } });
  assert.equal(await valueOf(agent, "let fired = false; setTimeout(() => fired = true, 60000); slow(); 1"), 1);
  assert.ok(finished);
  assert.match(lastOutcome(agent).notes.join(), /1 timer still pending/);
  const order = `const seen = []; clearTimeout(setTimeout(() => seen.push("cleared")));
    await new Promise((done) => { const id = setInterval((x) => seen.push(x) === 3 && done(clearInterval(id)), 1, "i") });
    [seen, fired]`;
  assert.deepEqual(await valueOf(agent, order), [["i", "i", "i"], false]);
});

Deno.test("failures that nobody awaits are reported", async () => {
  await using agent = await ramAgent({ functions: { save: () => Promise.reject(new Error("the disk said no")) } });
  await valueOf(agent, "const saving = save(); 'done'");
  assert.match(lastOutcome(agent).notes.join(), /the disk said no/);
  await valueOf(agent, "async function main() { nope() }\nmain()\n'done'");
  assert.match(lastOutcome(agent).logs, /Uncaught ReferenceError/);
  for (const code of ["if (true) { main() } 'done'", "[1].forEach(async () => nope())", "[1].map(main); 0"]) {
    await valueOf(agent, code);
    assert.match(lastOutcome(agent).logs, /Uncaught ReferenceError/, code);
  }
  await valueOf(agent, "async function nap() { await new Promise((r) => setTimeout(r, 60000)) }\nnap(); 0");
  assert.match(lastOutcome(agent).notes.join(), /1 async call had no `await`/);
});

Deno.test("evals that are asked for together run one at a time", async () => {
  await using agent = await ramAgent();
  await valueOf(agent, "let n = 0");
  const step = "{ const was = n; await new Promise((r) => setTimeout(r, 5)); n = was + 1 }";
  assert.deepEqual(await Promise.all([1, 2, 3].map(() => valueOf(agent, step))), [1, 2, 3]);
});

Deno.test("traces say which calls of a current definition returned, with small examples", async () => {
  await using agent = await ramAgent();
  agent.runtime.recall.prepare = () => Promise.resolve({ trace: ["fib", "half", "broken", "old"] });
  await valueOf(
    agent,
    `function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2) }
     const half = (n) => n / 2, broken = async () => nope()
     function outer() { return fib(10) }
     let old = () => 1; old(); old = () => 2
     outer(); [2].map(half); await broken().catch(() => {})`,
  );
  assert.deepEqual(lastOutcome(agent).traces, {
    fib: { returned: 1, threw: 0, passed: false, examples: [{ args: [10], value: 55, calls: [0, 0] }] },
    half: { returned: 0, threw: 0, passed: true, examples: [] },
    broken: { returned: 0, threw: 1, passed: false, examples: [] },
  });
  const outer = (await agent.runtime.sandbox.list()).find(({ name }) => name === "outer");
  assert.equal(outer.text, "function outer() { return fib(10) }");
  assert.deepEqual(await valueOf(agent, "let reads = 0; half({ get x() { return ++reads } }); [reads, `${outer}`]"), [
    0,
    outer.text,
  ]);
});

Deno.test("an error inside a skill names the skill's own line", async () => {
  await using agent = await ramAgent();
  await agent.store.write(
    "skills/total.js",
    "/** Adds. */\nexport default function total(rows) {\n  return rows.sum();\n}\n",
  );
  assert.match(
    (await errorOf(agent, "1\ntotal([])")).message,
    /rows\.sum is not a function \(line 3 of the skill total: return rows\.sum\(\);; from line 2: total/,
  );
});

Deno.test("what libraries add to prototypes breaks neither this start nor the next", async () => {
  const echo = (value) => value;
  await using agent = await ramAgent({ functions: { echo } });
  await valueOf(
    agent,
    "for (const name of ['get', 'error', 'value']) Object.defineProperty(Object.prototype, name, { __proto__: null, value() {}, writable: true }); 0",
  );
  assert.deepEqual(await valueOf(agent, "await echo({ text: btoa('a') })"), { text: "YQ==" });
  assert.equal((await errorOf(agent, "await fs.read('/nowhere')")).code, "not_granted");
  await valueOf(agent, "Array.prototype.toJSON = function () { return 'altered' }; const n = 1");
  await agent.close();
  await using again = await ramAgent({ store: agent.store, functions: { echo, added: () => 2 } });
  assert.equal(await valueOf(again, "const m = n + 1; typeof added + m"), "function2");
});

Deno.test("a value that is a graph comes out, and an effect whose result cannot says that it ran", async () => {
  const save = () => {
    const reply = {};
    return Object.assign(reply, { reply });
  };
  await using agent = await ramAgent({ functions: { save } });
  const grid = `const cells = Array.from({ length: 36 }, (_, i) => ({ i, near: [] }));
    for (const cell of cells) for (const d of [-1, 1, -6, 6]) if (cells[cell.i + d]) cell.near.push(cells[cell.i + d]);
    cells[0]`;
  assert.equal((await valueOf(agent, grid)).near[0].i, 1);
  assert.match((await errorOf(agent, "await save()")).message, /save ran, so do not repeat it/);
});

Deno.test("listing the heap leaves no mark on it", async () => {
  await using agent = await ramAgent();
  await valueOf(
    agent,
    "var looks = 0, spy = new Proxy({ a: 1 }, { ownKeys: (t) => (looks++, Reflect.ownKeys(t)) }); 0",
  );
  assert.equal((await agent.runtime.sandbox.list()).find(({ name }) => name === "spy").text, "{ a: 1 }");
  assert.deepEqual(await agent.runtime.sandbox.members(["spy"]), ["a"]);
  assert.deepEqual(await valueOf(agent, "[looks, new URL('http://a/').host]"), [0, "a"]);
});

Deno.test("quotes around real line breaks mean those breaks, and other open strings get a hint", async () => {
  await using agent = await ramAgent();
  assert.deepEqual(await valueOf(agent, `["a\\nb".split('\n'), "\n\n"]`), [["a", "b"], "\n\n"]);
  assert.match((await errorOf(agent, `const a = '\n';\nnull.x`)).message, /\(line 3: null\.x\)/);
  assert.match((await errorOf(agent, `const b = "one\ntwo"`)).message, /^SyntaxError: Unterminated.*backticks/);
  assert.equal(await valueOf(agent, "`'\n'`"), "'\n'");
});

Deno.test("long text crosses both ways intact, whatever its characters", async () => {
  const texts = ["a", "é", "羊", "🐑", "\0", "\ud800", '\ufeff"\\'].map((unit) => unit.repeat(5000) + "!");
  await using agent = await ramAgent({ functions: { texts: () => texts } });
  assert.deepEqual(await valueOf(agent, "texts()"), texts);
  assert.equal(await valueOf(agent, `"${texts[3]}"`), texts[3]);
});
