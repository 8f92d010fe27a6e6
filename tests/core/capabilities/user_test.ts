import assert from "node:assert/strict";
import { errorOf, ramAgent, valueOf } from "../../support/agent.ts";
import { eventsOf, notesOf, scriptedUser } from "../../support/world.ts";

Deno.test("ask gives the user's answer, which replays with nobody there", async () => {
  const user = scriptedUser("2"), first = await ramAgent({ user });
  assert.equal(await valueOf(first, 'var answer = await ask("How many?", [1, 2]); answer'), "2");
  assert.deepEqual(user.asked, [{ question: "How many?", choices: ["1", "2"] }]);
  await first.close();
  await using agent = await ramAgent({ store: first.store });
  assert.equal(await valueOf(agent, "answer"), "2");
  assert.equal((await errorOf(agent, 'ask("Again?")')).code, "no_user");
});

Deno.test("show makes events in order, whole, with the view that fits", async () => {
  await using agent = await ramAgent();
  await valueOf(
    agent,
    `const rows = Array.from({ length: 1000 }, (_, x) => ({ x, y: 1, z: 2 }));
    show(rows); show("hi"); show.chart({ type: "bar", data: rows.slice(0, 1), x: "x", y: "y" }); await show(Promise.resolve([]))`,
  );
  const shown = eventsOf(agent, "show");
  assert.deepEqual(shown.map(({ view }) => view), ["table", "value", "chart", "value"]);
  assert.equal(JSON.parse(await agent.runtime.session.blobs.get(shown[0])).length, 1000);
  assert.deepEqual(shown[2].value, { type: "bar", data: [{ x: 0, y: 1 }], x: "x", y: ["y"] });
  assert.match((await errorOf(agent, 'show.chart({ type: "radar" })')).message, /use "bar", "line"/);
});

Deno.test("help lists what exists, and gives the signature, doc and source of a name", async () => {
  await using agent = await ramAgent();
  await valueOf(
    agent,
    "/** Doubles. */\nfunction twice(n) { return n && 2 + twice(n - 1) }\nglobalThis.made = (a) => a",
  );
  const help = (topic) => valueOf(agent, `help(${topic})`);
  assert.match(await help(""), /^fs\.remove\(path\)[^]*^import\([^]*this session: twice, made/m);
  for (const topic of ['"fs.table"', "fs.table", '"table"', '"read an xlsx sheet"']) {
    assert.match(await help(topic), /^fs\.table\(.*\n .*sheet/m);
  }
  for (const topic of ['"fs"', "fs"]) assert.match(await help(topic), /^fs\.read[^]*^fs\.patch/m);
  assert.match(await help("fetch"), /^fetch\(url/);
  for (const topic of ['"twice"', "twice"]) {
    assert.match(await help(topic), /Doubles\. \*\/\nfunction twice\(n\) { return n && 2 \+ twice/);
  }
  assert.equal(await help('"made"'), "(a) => a");
  assert.match(await help('"zzzz"'), /^Nothing matches/);
});

Deno.test("a secret that does not exist is reported where it is named", async () => {
  await using agent = await ramAgent();
  await valueOf(agent, 'secret("NOPE")');
  assert.match(notesOf(agent), /There is no secret NOPE/);
});
