import assert from "node:assert/strict";
import { openAgent } from "../../repl/mod.ts";
import { errorOf, tempFolder, valueOf } from "../support/agent.ts";
import { serveModel } from "../support/model_server.ts";

Deno.test("an option, hook or risk that does not exist is refused, since it would guard nothing", async () => {
  using home = tempFolder();
  const cases = [
    [{ readonly: true }, /readOnly/],
    [{ hooks: { beforeHostCall: () => false } }, /beforeCall/],
    [{ functions: { f: { risk: "readonly", run() {} } } }, /read, write, dangerous/],
  ];
  for (const [options, message] of cases) {
    await assert.rejects(openAgent({ home: home.path, ...options }), { code: "usage", message });
  }
});

Deno.test("the environment names the model when the options do not, and a fork needs no name", async () => {
  using home = tempFolder();
  await using server = serveModel([{ code: "let n = 5" }, "Hello."]);
  Deno.env.set("LAMBKIN_BASE_URL", server.baseUrl);
  await using agent = await openAgent({ home: home.path, model: "scripted" }).finally(() =>
    Deno.env.delete("LAMBKIN_BASE_URL")
  );
  assert.equal((await agent.run("Hi")).value, "Hello.");
  await using fork = await openAgent({ home: home.path, session: await agent.fork() });
  assert.equal(await valueOf(fork, "n"), 5);
});

Deno.test("a warning is not crowded out, promises are not written as nothing, and a caught miss is quiet", async () => {
  using home = tempFolder(), folder = tempFolder();
  for (let month = 10; month < 30; month++) {
    await Deno.writeTextFile(
      `${folder.path}/${month}.csv`,
      `name,amount\na,1\nb,2\nc,${month < 29 ? 3 : "1,234.50"}\n`,
    );
  }
  await using agent = await openAgent({ home: home.path, grants: { read: [folder.path], write: [folder.path] } });
  let notes;
  agent.events.subscribe((event) => event.type === "outcome" && (notes = event.notes));
  await valueOf(
    agent,
    `const here = "${folder.path}"; for (const path of await fs.list(here + "/*.csv")) await fs.table(path)`,
  );
  assert.match(notes.join("\n"), /And 14 more.*\n.*29\.csv.*Line 4/);

  assert.match(
    (await errorOf(agent, "await fs.write(here + '/10.csv', [1].map(async (x) => ({ x })))")).message,
    /Promise\.all/,
  );
  assert.match(await Deno.readTextFile(`${folder.path}/10.csv`), /^name,amount/);
  assert.deepEqual(await valueOf(agent, "[1].map(async (x) => x)"), ["[Promise: await it]"]);

  assert.equal(await valueOf(agent, "await fs.read(here + '/state.json').catch(() => 'none')"), "none");
  assert.equal(notes, undefined);
});
