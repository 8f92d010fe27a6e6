import assert from "node:assert/strict";
import { ramStore } from "../../../memory/ram_store.ts";
import { readText } from "../../../memory/store.ts";
import { errorOf, ramAgent, valueOf } from "../../support/agent.ts";

const LOG = "sessions/main/transcript.jsonl";
const notices = (agent) => agent.runtime.session.path.filter(({ type }) => type === "notice");

/** A home whose session has evaluated these snippets, without images. */
async function homeAfter(snippets, options = {}) {
  await using agent = await ramAgent(options);
  const values = [];
  for (const code of snippets) values.push((await agent.eval(code)).value);
  await agent.close();
  await agent.store.remove("cache");
  return { store: agent.store, values };
}

async function edit(store, change) {
  const before = await readText(store, LOG);
  assert.notEqual(change(before), before);
  await store.write(LOG, change(before));
}

Deno.test("closures, generators, the clock and randomness come back exactly, with no effect repeated", async () => {
  let posts = 0;
  const state = "[reply, total(), when, dice, id, spins, local]";
  const { store, values } = await homeAfter([
    "const reply = await post('order'); const total = () => reply.n * 10",
    "const when = [Date.now(), +new Date(), performance.now()], dice = Math.random(), id = crypto.randomUUID()",
    "let spins = 0; for (const end = Date.now() + 30; Date.now() < end;) spins++",
    "const local = new Date(when[0]).toLocaleString()",
    "const counter = (function* () { for (let i = 0;; i++) yield i })(); counter.next(); nope()",
    state,
  ], { functions: { post: () => ({ n: ++posts }) } });
  await using agent = await ramAgent({ store, hooks: { beforeCall: () => assert.fail("a hook ran in replay") } });
  assert.deepEqual(await valueOf(agent, state), values.at(-1));
  assert.equal(await valueOf(agent, "counter.next().value"), 1);
  assert.notEqual(await valueOf(agent, "Math.random()"), values.at(-1)[3]);
  assert.deepEqual([posts, notices(agent)], [1, []]);
  assert.equal((await errorOf(agent, "await post()")).code, "not_available");
  assert.ok((await readText(store, LOG)).length < 30_000, "a busy wait's clock reads are run-length encoded");
});

Deno.test("results arrive in replay in the order in which they first did", async () => {
  const wait = (ms) => new Promise((resolve) => setTimeout(() => resolve(ms), ms));
  const { store, values } = await homeAfter([
    `const order = []; setTimeout(() => order.push("timer"), 20)
     await Promise.all([60, 1, 40].map(async (ms) => { order.push(await wait(ms)); await null; order.push(-ms) })); order`,
  ], { functions: { wait } });
  await using agent = await ramAgent({ store });
  assert.deepEqual(await valueOf(agent, "order"), values[0]);
});

Deno.test("an eval replays in the time zone and with the Intl answers that it had", async () => {
  const { store } = await homeAfter(["const d = new Date(2026, 6, 1), price = (1234.5).toLocaleString('en'); 0"]);
  await edit(
    store,
    (log) => log.replace(/"zone":"[^"]+"/, '"zone":"America/St_Johns"').replace("1,234.5", "other ICU"),
  );
  await using agent = await ramAgent({ store });
  assert.deepEqual(await valueOf(agent, "[d, price]"), ["2026-07-01T02:30:00.000Z", "other ICU"]);
});

const DEPARTURES = {
  "another argument": (log) => log.replace("post('a')", "post('b')"),
  "one more call": (log) => log.replace("post('a')", "post('a'), more = await post('c')"),
  "no call": (log) => log.replace("await post('a')", "'reply'"),
  "another value": (log) => log.replace("; 'end'", "; 'END'"),
  "a look at the clock": (log) => log.replace("; 'end'", "; Date.now(); 'end'"),
  "a throw": (log) => log.replace("; 'end'", "; nope()"),
  "running out of memory": (log) => log.replace("; 'end'", "; new ArrayBuffer(1e9)"),
};

for (const [name, change] of Object.entries(DEPARTURES)) {
  Deno.test(`an eval that departs by ${name} keeps its functions, names what is lost and runs no effect`, async () => {
    let posts = 0;
    const functions = { post: () => (posts++, "reply") };
    const { store } = await homeAfter([
      "const safe = 1",
      "const reply = await post('a'); function f() { return 1 } const g = () => 2; class C {}; 'end'",
      "const later = 3",
    ], { functions });
    await edit(store, change);
    for (const _start of [1, 2]) {
      await using agent = await ramAgent({ store, functions });
      assert.deepEqual(await valueOf(agent, "[safe, f(), g(), C.name, later, typeof reply]"), [
        1,
        1,
        2,
        "C",
        3,
        "undefined",
      ]);
      assert.equal(notices(agent).length, 1);
      assert.match(notices(agent)[0].text, /Lost: reply/);
      assert.equal(notices(agent)[0].to, "both");
    }
    assert.equal(posts, 1);
  });
}

Deno.test("a large result is stored once, and its loss costs only the names that needed it", async () => {
  const functions = { big: () => "x".repeat(100_000) };
  const { store } = await homeAfter(["const a = await big(), b = await big(); 0", "const c = 1"], { functions });
  const blobs = await store.list("sessions/main/blobs");
  assert.equal(blobs.length, 1);
  await store.write(blobs[0].key, '"damaged"');
  await using agent = await ramAgent({ store });
  assert.equal(await valueOf(agent, "c"), 1);
  assert.equal((await agent.eval("a")).error.code, "data_lost");
  assert.match(notices(agent)[0].text, /missing or damaged.*Lost: a, b/);
});

Deno.test("a session that needed a larger heap gets it again", async () => {
  const { store } = await homeAfter(["const big = new Uint8Array(5e7); 0"], { limits: { heapMb: 128 } });
  await using agent = await ramAgent({ store, limits: { heapMb: 32 } });
  assert.equal(await valueOf(agent, "big.length"), 5e7);
});

Deno.test("half a megabyte of real UMD libraries loads and replays", async () => {
  const folder = new URL("../../../node_modules/", import.meta.url);
  const files = ["acorn/dist/acorn.js", "diff/dist/diff.js", "fflate/umd/index.js", "minisearch/dist/umd/index.js"];
  const paths = [...files, "papaparse/papaparse.js", "marked/lib/marked.umd.js"].map((file) => new URL(file, folder));
  const libraries = paths.map((path) => Deno.readTextFileSync(path)).join("\n;");
  assert.ok(libraries.length > 500_000);
  const { store } = await homeAfter([`${libraries}\n;const tree = acorn.parse("a + b", { ecmaVersion: 2020 })`]);
  await using agent = await ramAgent({ store });
  assert.deepEqual(await valueOf(agent, "[tree.body[0].expression.operator, marked.parseInline('*a*')]"), [
    "+",
    "<em>a</em>",
  ]);
  assert.deepEqual(notices(agent), []);
});

/** Work that is slow enough to be worth an image. */
const SLOW = "for (const end = Date.now() + 80; Date.now() < end;);";

/** Opens a home and says how many evals it replayed before it could answer. */
async function replayed(store, code, expected) {
  let starts = 0;
  await using agent = await ramAgent({ store: ramStore(store) });
  const { isolates } = agent.runtime.platform, { spawn } = isolates;
  isolates.spawn = () => {
    const isolate = spawn(), send = isolate.request;
    return Object.assign(isolate, { request: (request) => (starts += Number(request.op === "start"), send(request)) });
  };
  try {
    assert.deepEqual(await valueOf(agent, code), expected);
  } finally {
    isolates.spawn = spawn;
  }
  return starts - 1;
}

Deno.test("an image stands in for replay, and one that is missing, damaged or stale costs time only", async () => {
  const store = ramStore();
  for (const n of [1, 2, 3, 4]) {
    await using agent = await ramAgent({ store, functions: { two: () => 2 } });
    await valueOf(agent, `var n = ${n}, next = (function* () { yield await2 })(), await2 = await two(); ${SLOW}`);
  }
  const images = await store.list("cache/sessions/main/images");
  assert.equal(images.length, 2, "old images are pruned");
  const probe = ["[n, next.next().value, new URL('http://a/b').pathname]", [4, 2, "/b"]];
  assert.equal(await replayed(store, ...probe), 0);

  const newest = images.at(-1).key;
  const damaged = ramStore(store), bytes = await store.read(newest);
  bytes[bytes.length >> 1] ^= 1;
  await damaged.write(newest, bytes);
  assert.equal(await replayed(damaged, ...probe), 1);

  const otherEngine = ramStore(store);
  await otherEngine.remove("cache");
  await otherEngine.write(newest.replace(/-\w{16}-/, "-0000000000000000-"), await store.read(newest));
  assert.equal(await replayed(otherEngine, ...probe), 4);

  await edit(store, (log) => log.replace("var n = 1,", "var edited = true, n = 1,"));
  assert.equal(await replayed(store, "edited", true), 4);
});

Deno.test("a stack trace or a host's error text in a value is no departure in another build", async () => {
  const { store } = await homeAfter([
    "let said; try { new URL('x') } catch (e) { said = e.message } ({ stack: new Error().stack })",
  ]);
  // One more line above the snippet moves its frames, as another prelude moves its own.
  await edit(
    store,
    (log) =>
      log.replace('"code":"let said', '"code":"\\n\\nlet said').replace(/(TypeError\\",\\")[^\\]*/, "$1other host"),
  );
  await using agent = await ramAgent({ store });
  assert.match(await valueOf(agent, "said"), /^other host/);
  assert.deepEqual(notices(agent), []);
});
