/** Whatever the release stored in a home or exported opens whole. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { openAgent } from "../../repl/mod.ts";
import { tempFolder, valueOf } from "../support/basics.ts";
import { serveModel } from "../support/model_server.ts";
import { fixture, readFixture, releasedHome } from "./fixtures.ts";

const HEAPS = readFixture("heaps.json");

/** Collects the notices about evals that did not replay as they were recorded. */
function watchReplay(agent) {
  const notices = [];
  agent.events.subscribe((event) => event.type === "notice" && event.about && notices.push(event.text));
  return notices;
}

async function assertHeap(agent, session) {
  const notices = watchReplay(agent);
  assert.deepEqual(await valueOf(agent, HEAPS[session].code), HEAPS[session].value);
  assert.deepEqual(notices, []);
}

for (const cache of ["with", "without"]) {
  Deno.test(`every released session opens whole ${cache} its cache, and again after more work`, async (test) => {
    using released = releasedHome();
    const { home } = released;
    assert.ok([...Deno.readDirSync(join(home, "cache/sessions/main/images"))].length);
    if (cache === "without") Deno.removeSync(join(home, "cache"), { recursive: true });
    for (const session of Object.keys(HEAPS).filter((name) => !name.includes("post"))) {
      await test.step(session, async () => {
        for (const count of [3, 4]) {
          await using agent = await openAgent({ home, session });
          await assertHeap(agent, session);
          if (session === "main") assert.equal(await valueOf(agent, "next()"), count);
        }
      });
    }
  });
}

Deno.test("the released transcript holds every kind of event, and keeps them all", async () => {
  using released = releasedHome();
  const seen = new Set();
  for (const session of ["main", "compacted"]) {
    const path = join(released.home, "sessions", session, "transcript.jsonl");
    const stored = Deno.readTextFileSync(path).trim().split("\n").map((line) => JSON.parse(line));
    for (const { type } of stored) seen.add(type);
    await using agent = await openAgent({ home: released.home, session });
    await valueOf(agent, "1");
    const rewind = stored.find(({ type }) => type === "rewind");
    const live = stored.filter(({ id }) => id > 0 && !(id > rewind?.to && id <= rewind?.id));
    const essence = ({ type, text, code, name, summary }) => ({ type, text, code, name, summary });
    assert.partialDeepStrictEqual((await agent.export()).events.map(essence), live.map(essence));
  }
  const kinds = "call checkpoint compaction eval grant notice outcome prompt reply return rewind session show steer " +
    "stop stubs system tick";
  assert.deepEqual([...seen].sort(), kinds.split(" "));
});

Deno.test("a released conversation goes on, and can be rewound and forked", async () => {
  using released = releasedHome();
  const { home } = released;
  await using server = serveModel(() => "Hello again.");
  const model = { name: "scripted", baseUrl: server.baseUrl };
  for (const [session, remembered] of [["main", /The total is 5\./], ["compacted", /They talked about words\./]]) {
    await using agent = await openAgent({ home, session, model });
    assert.deepEqual(await agent.run("Go on"), { ok: true, value: "Hello again." });
    assert.match(JSON.stringify(server.requests.at(-1).messages), remembered);
    assert.match(JSON.stringify(server.requests.at(-1).messages), /My name is Ada/);
  }
  await using agent = await openAgent({ home });
  await agent.rewind(3);
  await using copy = await openAgent({ home, session: await agent.fork() });
  assert.deepEqual(await valueOf(copy, "[typeof sum, next(), ids.next().value]"), ["undefined", 3, 2]);
});

for (const session of ["between-posts", "during-post"]) {
  Deno.test(`new work gives up the released eval that was cut off ${session}, and repeats no effect`, async () => {
    using released = releasedHome();
    const grants = ["--allow-read=.", "--allow-write=."];
    const { value, events } = await released.cli(["eval", "[earlier, typeof first]", "--session", session, ...grants]);
    assert.deepEqual(value, [1, "undefined"]);
    assert.deepEqual(events.filter(({ type }) => type === "call"), []);
    assert.deepEqual([...Deno.readDirSync(released.cwd)], []);
  });
}

Deno.test("released skills named like later built-ins are still the ones that run", async () => {
  using released = releasedHome();
  for (const name of ["sql", "look", "report"]) {
    assert.equal(await released.output(["run", name, "x"]), `my ${name} x`);
    await using agent = await openAgent({ home: released.home, session: `new-${name}` });
    assert.equal(await valueOf(agent, `await ${name}("y")`), `my ${name} y`);
    assert.deepEqual(await agent.call(name, "z"), { ok: true, value: `my ${name} z` });
  }
});

Deno.test("new snippets may still declare their own sql, look and report, and save them as skills", async () => {
  using home = tempFolder();
  await using agent = await openAgent({ home: home.path });
  assert.deepEqual(await valueOf(agent, "const sql = 1; let look = 2; var report = 3; [sql, look, report]"), [1, 2, 3]);
  await using author = await openAgent({ home: home.path, session: "author" });
  await valueOf(author, "/** Mine. */ function sql(n) { return n + 1 }; sql(1)");
  await using caller = await openAgent({ home: home.path, session: "caller" });
  assert.deepEqual(await caller.call("sql", 2), { ok: true, value: 3 });
});

Deno.test("both kinds of released export import, and so does the file of skills", async () => {
  using released = releasedHome();
  const home = join(released.path, "empty");
  await using whole = await openAgent({ home, session: "whole" });
  await whole.import(readFixture("export.json"));
  await assertHeap(whole, "main");
  await using bare = await openAgent({ home, session: "bare" });
  await bare.import(readFixture("export-no-data.json"));
  assert.deepEqual(await valueOf(bare, "[total([1, 2]), new Box().v, typeof got]"), [3, 7, "undefined"]);
  await released.output(["skills", "import", fixture("skills.json")], { home });
  await released.output(["skills", "test"], { home });
  assert.deepEqual(await bare.call("report", "x"), { ok: true, value: "my report x" });
});
