/** A session that has grown long, full or damaged. */
import assert from "node:assert/strict";
import { ramStore } from "../../../memory/ram_store.ts";
import { readText } from "../../../memory/store.ts";
import { errorOf, ramAgent, tempFolder, valueOf } from "../../support/agent.ts";
import { scriptedAgent } from "../../support/scripted_agent.ts";
import { notesOf } from "../../support/world.ts";

const LOG = "sessions/main/transcript.jsonl";
const bytesIn = async (store, folder) => (await store.list(folder)).reduce((sum, { bytes }) => sum + bytes, 0);
const reader = (run) => ({ risk: "read", run });
const note = reader((n) => `note ${n} `.padEnd(4000, "x"));
const READ_NOTES = "var chars = (await Promise.all(Array.from({ length: 1500 }, (_, n) => note(n)))).join('').length";

Deno.test("a value that is read again is stored once, and a start reads none of the sealed past", async () => {
  const store = ramStore();
  for (let day = 0; day < 3; day++) {
    await using agent = await ramAgent({ store, functions: { note } });
    await valueOf(agent, `var day${day} = ${day}; ${READ_NOTES}`);
  }
  assert.ok(await bytesIn(store, "sessions/main/packs") < 1500 * 4100);
  assert.ok(await bytesIn(store, LOG) < 10_000);

  const read = [];
  const watched = { ...store, read: (key) => (read.push(key), store.read(key)) };
  await using agent = await ramAgent({ store: watched });
  assert.deepEqual(await valueOf(agent, "[day0, day2, chars]"), [0, 2, 6e6]);
  assert.ok(read.filter((key) => /packs\/|segments\//.test(key)).length <= 1, "only the outline of the last step");

  await agent.rewind(3);
  assert.deepEqual(await valueOf(agent, "[day0, typeof day1, chars]"), [0, "undefined", 6e6]);
  await agent.fork("copy");
  await using copy = await ramAgent({ store, session: "copy" });
  await using imported = await ramAgent();
  await imported.import(await agent.export());
  for (const other of [copy, imported]) {
    assert.deepEqual(await valueOf(other, "[day0, typeof day1, chars]"), [0, "undefined", 6e6]);
  }
});

Deno.test("a runaway leaves its effects on record and little else, and gc frees what was aborted or rewound", async () => {
  let reads = 0;
  const functions = { next: reader(() => `${reads++}`.padEnd(reads % 100 ? 1000 : 20_000)), pay() {} };
  await using agent = await ramAgent({ functions });
  await valueOf(agent, "var kept = (await next()).length");
  const stop = new AbortController();
  agent.events.subscribe(() => reads > 3000 && stop.abort());
  await agent.eval("await pay(); for (;;) await Promise.all(Array.from({ length: 100 }, next))", {
    signal: stop.signal,
  });
  await valueOf(agent, "1");
  const { bytes, skipped } = await agent.gc();
  assert.ok(bytes > 3e6 && !skipped.length);
  assert.ok(await bytesIn(agent.store, "sessions") < 150_000);
  assert.match(JSON.stringify(await agent.export()), /already happened: pay\(\)/);
  await agent.close();
  await agent.store.remove("cache");
  await using again = await ramAgent({ store: agent.store });
  assert.equal(await valueOf(again, "kept"), 1000);
  assert.deepEqual(again.runtime.session.path.filter(({ about }) => about), []);
});

Deno.test("a heap that fills is warned of, names its largest variables, and can always be freed", async () => {
  await using agent = await ramAgent({ limits: { heapMb: 48 } });
  await valueOf(agent, "var small = [1], closure = ((held) => () => held)(new Uint8Array(2e7)); 0");
  await valueOf(agent, "var rows = Array.from({ length: 12 }, () => new Uint8Array(2 ** 20)); 0");
  assert.match(notesOf(agent), /The heap is \d+% full.*closure \(19 MB\), rows \(12 MB\)/);
  for (let size = 2 ** 23; size >= 2 ** 15; size /= 2) await agent.eval(`small.push(new Uint8Array(${size})); 0`);
  const { code, message } = await errorOf(agent, "var more = new Uint8Array(2 ** 20)");
  assert.equal(code, "out_of_memory");
  assert.match(message, /closure \(19 MB\).*`closure = null`/);
  await valueOf(agent, "closure = null; var more = new Uint8Array(2 ** 20); 0");
  assert.equal(await valueOf(agent, "rows.length"), 12);
});

Deno.test("once a large heap is freed, its image is small and fits the usual limit", async () => {
  const store = ramStore();
  const SPIN = "for (const end = Date.now() + 600; Date.now() < end;);";
  {
    await using agent = await ramAgent({ store, limits: { heapMb: 128 } });
    await valueOf(agent, `var big = new Uint8Array(8e7), after = Array(1e5).fill(7); ${SPIN} 0`);
  }
  {
    await using agent = await ramAgent({ store, limits: { heapMb: 32 } });
    await valueOf(agent, "big = null");
  }
  assert.ok(await bytesIn(store, "cache") < 5e6);
  await store.write(LOG, await readText(store, LOG));
  await using agent = await ramAgent({ store, limits: { heapMb: 32 } });
  assert.deepEqual(await valueOf(agent, "[big, after[99999], new Uint8Array(1e6).every((byte) => !byte)]"), [
    null,
    7,
    true,
  ]);
});

for (const kind of ["blobs", "packs", "segments"]) {
  Deno.test(`with one of its ${kind} gone, no value that hung on it is given, until it is back`, async () => {
    const store = ramStore();
    const functions = { note, rows: reader((month) => Array(kind === "blobs" ? 5000 : 100).fill(month)) };
    {
      await using agent = await ramAgent({ store, functions });
      await valueOf(agent, "var all = [], count = 0; function add(rows) { all.push(...rows); count++ }");
      await valueOf(agent, kind === "segments" ? `add(await rows(1)); ${READ_NOTES}` : "add(await rows(1))");
      await valueOf(
        agent,
        "var total = all.reduce((a, b) => a + b, 0); for (const end = Date.now() + 100; Date.now() < end;);",
      );
      await valueOf(agent, "var apart = 5");
    }
    await store.remove("cache");
    const files = await store.list(`sessions/main/${kind}`);
    assert.ok(files.length);
    for (const { key } of files) {
      const bytes = await store.read(key);
      await store.remove(key);
      for (const _ of ["replayed", "from an image"]) {
        await using agent = await ramAgent({ store });
        assert.equal(await valueOf(agent, "apart"), 5);
        for (const code of ["total", "all.length", "count"]) {
          const { message } = await errorOf(agent, code);
          assert.ok(message.includes(key) || kind === "segments" && /not defined/.test(message), message);
        }
        assert.ok(agent.runtime.session.path.some(({ type, text }) => type === "notice" && text.includes(key)));
        await agent.rewind(4);
        const warnings = [];
        agent.events.subscribe(({ type, text }) => type === "warning" && warnings.push(text));
        await using copy = await ramAgent();
        await copy.import(await agent.export());
        assert.match(warnings.join(), /not whole/);
        assert.equal((await copy.eval("[total, all.length]")).ok, false);
      }
      await store.write(key, bytes);
      await using agent = await ramAgent({ store });
      assert.deepEqual(await valueOf(agent, "[total, count]"), [kind === "blobs" ? 5000 : 100, 1]);
      await agent.rewind();
      await store.remove("cache");
    }
  });
}

Deno.test("the model still sees a conversation that has been sealed", async () => {
  const store = ramStore();
  {
    await using agent = await scriptedAgent([{ code: READ_NOTES }, "Noted."], { store, functions: { note } });
    await agent.run("The word is quince.");
    await valueOf(agent, "1");
  }
  assert.doesNotMatch(await readText(store, LOG), /quince/);
  await using agent = await scriptedAgent(["Yes."], { store, functions: { note } });
  await agent.run("Remember?");
  assert.match(JSON.stringify(agent.requests[0].messages), /quince/);
});

Deno.test("data that looks like the bridge's own tag stays data, in both directions", async () => {
  const data = { "$lambkin:bytes": "QUJD", "$$lambkin:bytes": [{ "$lambkin:bytes": "x" }] };
  let got;
  await using agent = await ramAgent({
    functions: { give: () => [data, new Uint8Array([1])], take: (value) => void (got = value) },
  });
  assert.deepEqual(await valueOf(agent, "const pair = await give(); await take(pair); pair"), [data, [1]]);
  assert.deepEqual(got, [data, new Uint8Array([1])]);
});

Deno.test("files that are read together and would not fit in the heap are refused, and one by one they are read", async () => {
  using folder = tempFolder();
  await Deno.writeTextFile(`${folder.path}/a.txt`, "x".repeat(2e6));
  await using agent = await ramAgent({ limits: { heapMb: 32 }, grants: { read: [folder.path] } });
  const read = `fs.read("${folder.path}/a.txt")`;
  const { code, message } = await errorOf(agent, `await Promise.all(Array.from({ length: 64 }, () => ${read}))`);
  assert.deepEqual([code, /one by one/.test(message)], ["limit", true]);
  assert.equal(await valueOf(agent, `let n = 0; for (let i = 0; i < 20; i++) n += (await ${read}).length; n`), 4e7);
});

Deno.test("a session that has lost its header is refused, and gc leaves its segments alone", async () => {
  const store = ramStore();
  {
    await using agent = await ramAgent({ store, functions: { note } });
    await valueOf(agent, READ_NOTES);
  }
  const before = await bytesIn(store, "sessions/main/segments");
  await store.write(LOG, (await readText(store, LOG)).slice(0, 20));
  await assert.rejects(ramAgent({ store }), { code: "transcript_damaged" });
  await using other = await ramAgent({ store, session: "other" });
  assert.equal((await other.gc()).skipped[0].session, "main");
  assert.ok(before > 0 && before === await bytesIn(store, "sessions/main/segments"));
});

Deno.test("what gc has freed of an aborted eval is not missed by an export", async () => {
  await using agent = await ramAgent({
    functions: { big: reader(() => "x".repeat(20_000)) },
    limits: { timeoutSeconds: 0.3 },
  });
  await agent.eval("await big(); while (true);");
  assert.ok((await agent.gc()).bytes >= 20_000);
  const warnings = [];
  agent.events.subscribe(({ type, text }) => type === "warning" && warnings.push(text));
  await agent.export();
  assert.deepEqual(warnings, []);
});

Deno.test("gc keeps the reads of a parked turn whose stop was never written", async () => {
  const functions = { big: reader(() => "x".repeat(20_000)) };
  await using agent = await scriptedAgent([{ code: 'const text = await big(); await ask("Go?"); text.length' }], {
    functions,
    askLater: true,
  });
  await agent.run("Read it");
  await agent.close();
  await agent.store.write(LOG, (await readText(agent.store, LOG)).replace(/\{"type":"stop".*\n$/, ""));
  await using other = await ramAgent({ store: agent.store, session: "other" });
  await other.gc();
  assert.ok(await bytesIn(agent.store, "sessions/main/blobs") >= 20_000);
});
