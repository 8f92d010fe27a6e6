import assert from "node:assert/strict";
import { readArgument, readArguments } from "../../../core/skills/use/arguments.ts";
import { Library } from "../../../memory/skills/library.ts";
import { diskStore } from "../../../repl/host/disk_store.ts";
import { tempFolder } from "../../support/agent.ts";
import { jsonLines, lambkin } from "../../support/cli.ts";
import { serveModel } from "../../support/model_server.ts";

function inHome() {
  const folder = tempFolder(), home = `${folder.path}/home`;
  const run = (args, stdin) => lambkin(args, { home, cwd: folder.path, stdin });
  async function ok(...args) {
    const { code, stdout, stderr } = await run(args);
    assert.equal(code, 0, stderr);
    return stdout;
  }
  return { ...folder, run, ok, library: new Library(diskStore(home)) };
}

Deno.test("an argument is JSON only if it reads back the same", () => {
  const words = [
    "50",
    "true",
    "null",
    "[1, 2]",
    '{"a": 1.50}',
    '"7"',
    "1.10",
    "007",
    "1e3",
    "12345678901234567890",
    "[12345678901234567890]",
    "",
  ];
  assert.deepEqual(words.map(readArgument), [50, true, null, [1, 2], { a: 1.5 }, "7", ...words.slice(6)]);
});

Deno.test("a parameter that takes text gets digits as text", () => {
  const params = [{ name: "zip", type: "text" }, { name: "n", type: "number" }];
  assert.deepEqual(readArguments(["90210", "90210"], params), ["90210", 90210]);
  for (const id of ["007", "A-1003"]) assert.deepEqual(readArguments(["", id], params), ["", id]);
});

Deno.test("with --no-save, a removal is refused, and not reported as done", async () => {
  using home = inHome();
  for (const words of [["secret", "rm", "KEY"], ["grants", "revoke", "--all"]]) {
    assert.match((await home.run([...words, "--no-save"])).stderr, /--no-save forbids/);
  }
});

Deno.test("run takes arguments and pipes, prints strings raw, and has only its caller's grants", async () => {
  using home = inHome();
  Deno.writeTextFileSync(`${home.path}/a.txt`, "a b");
  const code =
    "/** Shouts. */ async function shout(file, n = 1) { return (await fs.read(file)).toUpperCase().repeat(n) }";
  const { stderr } = await home.run(["eval", "--allow-read=.", `${code}; await shout("a.txt")`]);
  assert.match(stderr, /saved shout: lambkin run shout FILE/);
  assert.deepEqual(await home.run(["run", "shout", "-", "2"], '"x"\n'), { code: 0, stdout: '"X"\n"X"\n', stderr: "" });
  const refused = await home.run(["run", "shout", "a.txt", "--json"]);
  assert.deepEqual([refused.code, jsonLines(refused.stdout).at(-1).error.code], [1, "not_granted"]);
  assert.equal((await home.run(["run", "shout"])).code, 2);
  assert.match((await home.run(["run", "Shouts"])).stderr, /Did you mean shout/);
  assert.deepEqual([...Deno.readDirSync(`${home.path}/home/sessions`)].map(({ name }) => name), ["main"]);
});

Deno.test("run --repair hands a failure to the model, and prints what the mended skill gives", async () => {
  using home = inHome();
  await home.ok("eval", "/** Digits. */ const digits = (text) => String(text).match(/\\d/g).length; digits(12)");
  const mended =
    "const { String } = host;\n/** Digits. */ const digits = (text) => String(text).match(/\\d/g)?.length ?? 0;";
  await using server = serveModel(["I cannot.", { code: `${mended} digits("none")` }, "Mended."]);
  const args = ["run", "digits", "none", "--repair", "--model", "scripted", "--base-url", server.baseUrl];
  assert.equal((await home.run(args)).code, 1);
  assert.match(server.requests[0].messages.at(-1).content, /digits\("none"\)[^]*TypeError[^]*const digits/);
  assert.equal(await home.ok(...args), "0\n");
  assert.equal(await home.ok("run", "digits", "none"), "0\n");
});

Deno.test("the user tests, compares, overrules, reverts, pins and shares a skill", async () => {
  using home = inHome();
  for (const rate of [2, 3]) await home.ok("eval", `/** Taxes. */ const addTax = (n) => n * ${rate}; addTax(1)`);
  assert.match(await home.ok("skills", "diff", "addTax"), /^-const addTax.* 2;\n\+const addTax.* 3;/m);
  await home.ok("skills", "accept", "addTax");
  assert.match(await home.ok("skills", "log", "addTax"), /saved\n.*refused.*\n.*accepted version 2 \(current\)/);
  await home.library.edit("addTax", "export default () => 0");
  const tested = await home.run(["skills", "test"]);
  assert.deepEqual([tested.code, /gave 0 instead of 3/.test(tested.stderr)], [1, true]);
  await home.ok("skills", "revert", "addTax");
  await home.ok("skills", "pin", "addTax");
  assert.equal((await home.run(["skills", "rm", "addTax"])).code, 1);
  await home.ok("skills", "export", "out");
  await home.ok("skills", "import", "out/add-tax", "--home", "other");
  assert.match(await home.ok("skills", "--home", "other"), /addTax\(n\).*untried/);
  assert.equal(await home.ok("run", "addTax", "2", "--home", "other"), "6\n");
  assert.doesNotMatch(await home.ok("skills", "--home", "other"), /untried/);
});

Deno.test("the user adds, corrects and forgets facts", async () => {
  using home = inHome();
  await home.ok("facts", "add", "My", "name", "is", "Ida");
  await home.ok("facts", "correct", "1", "My name is Ada");
  assert.equal((await home.run(["facts", "forget", "1", "2"])).code, 1);
  assert.equal(await home.ok("facts"), "1. My name is Ada\n");
  await home.ok("facts", "forget", "1");
  assert.doesNotMatch(Deno.readTextFileSync(`${home.path}/home/facts/facts.json`), /Ada/);
});

Deno.test("several processes save to one library at once and lose nothing", async () => {
  using home = inHome();
  await home.library.edit("shared", "export default () => 1");
  await Promise.all([1, 2, 3, 4].map((n) =>
    home.ok(
      "eval",
      `--session=s${n}`,
      `/** Own. */ const own${n} = () => ${n}; /** Same. */ const same = () => ${n} - ${n}; own${n}(); same(); shared();
      await Promise.all([..."abcde"].map((letter) => memory.remember(letter + ${n})))`,
    )
  ));
  const skills = await home.library.list();
  assert.deepEqual([skills.length, skills[0].name, skills[0].calls], [6, "shared", 4]);
  assert.equal((await home.library.versions("same")).length, 4);
  assert.equal(jsonLines(await home.ok("facts", "--json")).at(-1).value.length, 20);
});

Deno.test("a repeated fact, an unknown skill and a snippet's mistake are each told as such", async () => {
  using home = inHome();
  assert.match(await home.ok("facts", "add", "I like tea"), /^Remembered 1/);
  assert.match(await home.ok("facts", "add", "I like tea."), /^Already known: 1/);
  assert.match((await home.run(["run", "nope"])).stderr, /`lambkin skills`/);
  for (const code of ["await memory.forget('Ada')", "throw Object.assign(new Error('x'), { code: 'usage' })"]) {
    assert.equal((await home.run(["eval", code])).code, 1);
  }
});

Deno.test("run fails when writes that the skill did not await fail", async () => {
  using home = inHome();
  await home.library.edit("save", "export default () => ['a', 'b'].forEach((name) => host.fs.write(name, 'x'))");
  const { code, stderr } = await home.run(["run", "save"]);
  assert.equal(code, 1);
  assert.match(stderr, /did not await 2 failed calls.*--allow-write/);
  await home.ok("run", "save", "--allow-write=.");
});
