import assert from "node:assert/strict";
import { diskStore } from "../../../repl/host/disk_store.ts";
import { tempFolder } from "../../support/agent.ts";
import { jsonLines, lambkin } from "../../support/cli.ts";
import { serveModel } from "../../support/model_server.ts";

function inFolder() {
  const folder = tempFolder(), home = `${folder.path}/home`;
  const run = (...args) => lambkin(args, { home, cwd: folder.path });
  async function out(...args) {
    const { code, stdout, stderr } = await run(...args);
    assert.equal(code, 0, stderr);
    return stdout.trimEnd();
  }
  const failure = async (...args) => jsonLines((await run(...args, "--json")).stdout).at(-1).error?.code;
  return { ...folder, home, run, out, failure };
}

Deno.test("rewind restores the heap and names the effects that stay, and a fork goes its own way", async () => {
  using here = inFolder();
  await here.out("eval", "let n = 1");
  await here.out("--allow-write=.", "eval", "n = 2; await fs.write('a.txt', 'x')");
  await here.out("fork", "copy");
  assert.match(await here.out("rewind"), /^Undid 1 step:\n {2}n = 2.*\n.*not undone:\n {2}write .*a\.txt$/);
  assert.equal(await here.out("eval", "n"), "1");
  assert.equal(await here.out("eval", "n", "--session", "copy"), "2");
  assert.equal(await here.failure("fork", "copy"), "session_not_empty");
  assert.match((await here.run("fork", "copy")).stderr, /Give the copy another name/);
  assert.equal(await here.failure("rewind", "9"), "nothing_to_rewind");
  assert.equal(await here.failure("rewind", "-1"), "usage");
  assert.equal(await here.failure("fork", "lost", "--no-save"), "usage");
});

Deno.test("an export goes on in another session, with or without its data", async () => {
  using here = inFolder();
  await here.out("eval", "const salary = 98765; function twice(n) { return 2 * n }");
  await here.out("export", "all.json");
  await here.out("export", "--no-data", "bare.json");
  assert.doesNotMatch(Deno.readTextFileSync(`${here.path}/bare.json`), /salary/);
  assert.equal(await here.out("import", "all.json", "--session=all"), "");
  assert.equal(await here.out("eval", "twice(salary)", "--session=all"), "197530");
  await here.out("import", "bare.json", "--session=bare");
  assert.equal(await here.out("eval", "twice(2)", "--session=bare"), "4");
  assert.equal(await here.failure("import", "all.json"), "session_not_empty");
  assert.equal(await here.failure("import", "none.json", "--session=new"), "file_failed");
  assert.equal(await here.failure("export", "all.json", "--session=mistyped"), "not_found");
  assert.equal(await here.failure("export", "no/folder.json"), "file_failed");
});

Deno.test("OpenAI messages are imported quietly, and the model hears them", async () => {
  using here = inFolder();
  await using model = serveModel(["Ada."]);
  const stdin = JSON.stringify([{ role: "user", content: "I am Ada." }, { role: "assistant", content: "Hello." }]);
  const imported = await lambkin(["import", "-"], { home: here.home, stdin });
  assert.deepEqual(imported, { code: 0, stdout: "", stderr: 'Imported 1 step into session "main".\n' });
  await here.out("--base-url", model.baseUrl, "Who am I?");
  assert.match(JSON.stringify(model.requests[0].messages), /I am Ada.*Hello.*Who am I/);
});

Deno.test("sessions lists, shows and really deletes, and --no-save leaves the home as it was", async () => {
  using here = inFolder();
  const keys = async () => (await diskStore(here.path).list("home")).map(({ key, bytes }) => `${key} ${bytes}`);
  await here.out("eval", "await show('private '.repeat(2000)); 6 * 7", "--session=notes");
  Deno.mkdirSync(`${here.home}/sessions/broken`);
  Deno.writeTextFileSync(`${here.home}/sessions/broken/transcript.jsonl`, "no\nlog\n");
  const list = await here.out("sessions");
  assert.match(list, /^notes +1 .*6 \* 7$/m);
  assert.match(list, /^broken .*unreadable/m);
  assert.match(await here.out("sessions", "show", "notes"), /6 \* 7 {2}=> 42$/);

  const before = await keys();
  assert.equal(await here.out("--no-save", "--session=notes", "eval", "$_ + 1"), "43");
  assert.equal(await here.failure("sessions", "rm", "notes", "mistyped"), "not_found");
  assert.equal(await here.failure("--no-save", "sessions", "rm", "notes"), "usage");
  assert.deepEqual(await keys(), before);
  await here.out("sessions", "rm", "notes", "broken");
  assert.deepEqual((await keys()).filter((key) => /notes|broken/.test(key)), []);
});

Deno.test("a chart is drawn as text and saved as SVG", async () => {
  using here = inFolder();
  const code = `show.chart({ type: "bar", data: [{ fruit: "pear", n: 3 }], x: "fruit", y: "n" })`;
  assert.match(await here.out("eval", code), /pear +3 .*█/);
  await here.out("svg", "chart.svg");
  assert.match(Deno.readTextFileSync(`${here.path}/chart.svg`), /^<svg.*pear/s);
});

Deno.test("an export replaces an empty file or an earlier export, and no other", async () => {
  using here = inFolder();
  await here.out(
    "eval",
    "/** One. */ const one = () => 1; show.chart({ type: 'bar', data: [{ a: 'x', n: one() }], x: 'a', y: 'n' })",
  );
  Deno.mkdirSync(`${here.path}/out/one`, { recursive: true });
  const targets = {
    "a.json": "export a.json",
    "a.svg": "svg a.svg",
    "b.json": "skills export b.json",
    "out/one/SKILL.md": "skills export out",
  };
  await Promise.all(
    Object.entries(targets).map(async ([name, line]) => {
      const file = `${here.path}/${name}`, args = line.split(" ");
      Deno.writeTextFileSync(file, "mine");
      assert.deepEqual([await here.failure(...args), Deno.readTextFileSync(file)], ["file_exists", "mine"]);
      Deno.writeTextFileSync(file, "");
      await here.out(...args);
      await here.out(...args);
    }),
  );
});
