import assert from "node:assert/strict";
import { tempFolder, until } from "../../support/basics.ts";
import { jsonLines, lambkin, spawnLambkin } from "../../support/cli.ts";
import { killBatch, KINDS } from "../../support/kill_batches.ts";
import { serveModel } from "../../support/model_server.ts";
import { serve } from "../../support/world.ts";

Deno.test("a mail merge of 200 rows, parked once and killed five times, sends nothing twice and names its doubts", async () => {
  using home = tempFolder(), folder = tempFolder();
  const people = Array.from({ length: 200 }, (_, n) => `p${n}@example.com`);
  await Deno.writeTextFile(
    `${folder.path}/people.csv`,
    ["email,owed", ...people.map((email, n) => `${email},${n}`)].join("\n"),
  );
  const dying = [20, 21, 90, 150, 200];
  let running;
  await using server = serve(() =>
    dying.includes(server.requests.length)
      ? (running.kill(), running.done.then(() => new Response()))
      : new Response("ok")
  );
  async function run(args, cwd = home.path) {
    running = spawnLambkin([...args, "--json"], { home: home.path, cwd });
    running.end();
    const { code, stdout } = await running.done;
    return { status: code, ...code !== 137 && jsonLines(stdout).at(-1) };
  }

  const code = `let sent = 0;
    for (const { email } of await fs.table("people.csv")) sent += (await fetch("${server.url}", { method: "POST", body: email })).ok;
    await fs.write("done.txt", String(sent)); sent`;
  const parked = await run(["eval", code, "--ask-later", "--allow-read=.", "--allow-write=."], folder.path);
  assert.deepEqual([parked.status, parked.error.code, server.requests.length], [4, "waiting", 0]);
  const [{ id, session, summary }] = (await run(["pending"])).value;
  assert.deepEqual([id, session, summary], [parked.error.id, "main", `POST ${server.url}/`]);

  let result = await run(["answer", id, "session"]);
  for (const nth of dying) {
    assert.equal(result.status, 137);
    const { error } = await run(["resume"]);
    assert.equal(error.code, "outcome_unknown");
    assert.deepEqual(error.message.match(/p\d+@example.com/g), [people[nth - 1]]);
    result = await run(["resume", "--skip"]);
  }
  assert.equal(result.value, 200);
  assert.deepEqual(server.requests.map(({ body }) => body), people);
  assert.equal(await Deno.readTextFile(`${folder.path}/done.txt`), "200", "it went on in the folder where it began");
});

for (const kind of KINDS) {
  Deno.test(`a batch in a ${kind} that is killed at random finishes, with nothing lost or sent twice`, async () => {
    const { kills, inDoubt: _, ...faults } = await killBatch(kind, { size: 24, kills: 2, seed: 3 });
    assert.ok(kills > 0);
    assert.deepEqual(faults, { lost: [], repeated: [], failures: [] });
  });
}

Deno.test("words that do not fit a new command's form are a prompt", async () => {
  using home = tempFolder();
  await using model = serveModel(() => "Heard.");
  for (const prompt of ["answer in French", "resume the story", "pending invoices please", "gc in Go, how?"]) {
    await lambkin([...prompt.split(" "), "--base-url", model.baseUrl], { home: home.path });
    assert.ok(model.requests.at(-1).messages.at(-1).content.endsWith(prompt));
  }
});

Deno.test("gc leaves a session alone while it is in use, and an export streams through a pipe into an import", async () => {
  using home = tempFolder();
  const options = { home: home.path };
  await using server = serve(() => new Response("y".repeat(50_000)));
  await lambkin(["eval", "const kept = 7"], options);
  await lambkin(["eval", `(await (await fetch("${server.url}")).text()).length`, "--allow-net"], options);
  await lambkin(["rewind"], options);
  {
    await using busy = spawnLambkin([
      "eval",
      "console.log('in'); await new Promise((done) => setTimeout(done, 6e4))",
      "--json",
    ], options);
    await until(() => busy.stdout.includes('"log"'));
    assert.match((await lambkin(["gc"], options)).stdout, /Freed 0 B.*\nLeft "main" alone/);
  }
  assert.match((await lambkin(["gc"], options)).stdout, /Freed \d+(\.\d)? kB in 1 file/i);
  const { stdout: stdin } = await lambkin(["export", "-"], options);
  await lambkin(["import", "-", "--session", "copy"], { ...options, stdin });
  assert.equal((await lambkin(["eval", "kept", "--session", "copy"], options)).stdout, "7\n");
});

Deno.test("parked work goes on with the limits and the model that it had, whatever config.json says", async () => {
  using home = tempFolder();
  await using first = serveModel([]), second = serveModel([{ code: 'await ask("Go?")' }, { code: "1" }, "Done."]);
  const config = { model: "scripted", baseUrl: first.baseUrl, limits: { maxSteps: 2 } };
  Deno.writeTextFileSync(`${home.path}/config.json`, JSON.stringify(config));
  const run = async (args, stdin) =>
    jsonLines((await lambkin([...args, "--json"], { home: home.path, stdin })).stdout).at(-1);
  const lines = `/model scripted ${second.baseUrl}\n/js 1\nAsk me\n`;
  const { error } = await run(["--ask-later", "--max-steps=5"], lines);
  assert.equal((await run(["answer", error.id, "yes"])).value, "Done.");
  assert.equal(first.requests.length, 0);
});

Deno.test("parked work keeps its attachment and its model, whatever the environment names", async () => {
  using home = tempFolder(), folder = tempFolder();
  Deno.writeTextFileSync(`${folder.path}/a.txt`, "attached words");
  await using other = serveModel([]), own = serveModel([{ code: 'await ask("Go?"); await fs.read("a.txt")' }, "Done."]);
  const where = { home: home.path, cwd: folder.path, env: { LAMBKIN_BASE_URL: other.baseUrl } };
  const parked = await lambkin(
    ["Read it", "--attach=a.txt", "--ask-later", "--json", "--base-url", own.baseUrl],
    where,
  );
  assert.equal((await lambkin(["answer", jsonLines(parked.stdout).at(-1).error.id, "yes"], where)).stdout, "Done.\n");
  assert.match(own.requests[1].messages.at(-1).content, /attached words/);
});
