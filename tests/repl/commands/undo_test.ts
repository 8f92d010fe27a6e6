import assert from "node:assert/strict";
import { diskFiles } from "../../../repl/host/files.ts";
import { openAgent } from "../../../repl/mod.ts";
import { treeOf } from "../../core/undo/tree.ts";
import { tempFolder, until } from "../../support/basics.ts";
import { lambkin, spawnLambkin } from "../../support/cli.ts";
import { serveModel } from "../../support/model_server.ts";
import { serve } from "../../support/world.ts";

/** Forty source files as people save them: with marks, CRLF, Latin-1 and modes of their own. */
function project() {
  const folder = tempFolder();
  const cwd = `${folder.path}/work`;
  const home = `${folder.path}/home`;
  for (let i = 0; i < 40; i++) {
    const text = `// café ${i}\nconst oldName = ${i};\n`;
    const forms = [text, `\ufeff${text}`, text.replaceAll("\n", "\r\n"), text.trimEnd()].map((one) => Buffer.from(one));
    Deno.mkdirSync(`${cwd}/src/${i % 4}`, { recursive: true });
    const mode = [0o644, 0o755, 0o600][i % 3];
    Deno.writeFileSync(`${cwd}/src/${i % 4}/${i}.js`, forms[i % 5] ?? Buffer.from(text, "latin1"), { mode });
  }
  Deno.symlinkSync("0/0.js", `${cwd}/src/first`);
  return {
    cwd,
    home,
    run: (...args) => lambkin(args, { home, cwd }),
    tree: () => treeOf(diskFiles(home), cwd),
    [Symbol.dispose]: () => folder[Symbol.dispose](),
  };
}

const GRANTS = ["--allow-read=.", "--allow-write=.", "--allow-run=true"];
const RENAME = `for (const file of await fs.list("src/**/*.js")) {
  await fs.patch(file, "oldName", "newName");
  await fs.move(file, file.replace(/js$/, "ts"));
}`;

Deno.test("a rename across 40 files is shown, refused after an edit, and then undone exactly", async () => {
  using here = project();
  const before = await here.tree();
  assert.equal((await here.run(...GRANTS, "eval", `var done = 1; ${RENAME}; await exec("true")`)).code, 0);
  assert.equal((await here.run(...GRANTS, "eval", 'await fs.move("src", "lib/src")')).code, 0);
  assert.equal((await here.run("diff")).stdout.match(/^moved src\/\d\/\d+\.ts to lib\/src/gm).length, 40);
  const { stdout } = await here.run("diff", "2");
  assert.equal(stdout.match(/^\+const newName/gm).length, 40);
  assert.match(stdout, /cannot take back:\n {2}run true\n$/);

  const edited = `${here.cwd}/lib/src/1/1.ts`;
  const bytes = Deno.readFileSync(edited);
  Deno.writeTextFileSync(edited, "mine");
  const during = await here.tree();
  const refused = await here.run("undo", "2", "--json");
  assert.match(refused.stdout, /"code":"conflict".*lib\/src\/1\/1\.ts/);
  assert.deepEqual([refused.code, await here.tree()], [1, during]);

  Deno.writeFileSync(edited, bytes);
  assert.match((await here.run("undo", "2")).stdout, /^Undid 2 steps:[^]*Not taken back:\n {2}run true\n$/);
  assert.deepEqual(await here.tree(), before);
  assert.equal((await here.run("eval", "typeof done")).stdout, "undefined\n");
});

Deno.test("an eval that was killed is undone, and its request is named", async () => {
  using here = project();
  await using server = serve(() => new Promise(() => {}));
  const before = await here.tree();
  const code = `await fs.append("src/1/1.js", "more"); await fs.write("out/a.csv", [{ a: 1 }]);
    await fetch("${server.url}", { method: "POST" })`;
  {
    await using _ = spawnLambkin([...GRANTS, "--allow-net", "eval", code], here);
    await until(() => server.requests.length);
  }
  assert.match((await here.run("undo")).stdout, /Not taken back:\n {2}POST \S+ \(outcome unknown\)\n$/);
  assert.deepEqual(await here.tree(), before);
});

Deno.test("the library undoes what a sub-agent wrote, and a fork says what it cannot", async () => {
  using here = project();
  const write = `await fs.write("${here.cwd}/new.txt", "x")`;
  await using model = serveModel(({ messages }) => messages.at(-1).role === "tool" ? "Done." : { code: write });
  const options = { home: here.home, grants: { write: true }, model: { name: "test", baseUrl: model.baseUrl } };
  const before = await here.tree();
  await using agent = await openAgent(options);
  assert.equal((await agent.eval('await agent("Write it.")')).ok, true);
  assert.deepEqual((await agent.undo()).stays, []);
  assert.deepEqual(await here.tree(), before);

  await agent.eval(write);
  await using fork = await openAgent({ ...options, session: await agent.fork() });
  assert.deepEqual(await fork.diff(), { files: [], stays: [`write ${here.cwd}/new.txt`] });
});

Deno.test("words that are no count of steps stay a prompt", async () => {
  using here = project();
  await using model = serveModel(({ messages }) => messages.at(-1).content);
  for (const words of ["diff these two lists", "undo that"]) {
    assert.ok((await here.run("--base-url", model.baseUrl, ...words.split(" "))).stdout.includes(words));
  }
});

Deno.test("diff works beside an open session, and names a skill that undo would leave", async () => {
  using home = tempFolder();
  await using agent = await openAgent({ home: home.path });
  await agent.eval("/** Doubles. */ function twice(n) { return n * 2 } twice(2)");
  assert.match((await lambkin(["diff"], { home: home.path })).stdout, /cannot take back:\s+.*the saved skill twice/);
  assert.match((await lambkin(["skills", "keep", "other"], { home: home.path })).stderr, /busy|in use|open/);
});
