import assert from "node:assert/strict";
import { diskFiles } from "../../repl/host/files.ts";
import { errorOf, ramAgent, tempFolder, until, valueOf } from "../support/agent.ts";
import { DENO_ARGS, environment, jsonLines, lambkin, ROOT, spawnLambkin } from "../support/cli.ts";
import { serveModel } from "../support/model_server.ts";
import { scriptedUser } from "../support/world.ts";

function tree() {
  const folder = tempFolder(), { path } = folder;
  for (const name of ["data", "data-old", "data/home"]) Deno.mkdirSync(`${path}/${name}`);
  for (const name of ["data/a", "data-old/b", "data/home/c"]) Deno.writeTextFileSync(`${path}/${name}`, name);
  const links = {
    "data/out": "../data-old",
    "data/new": "../data-old/new",
    "data/in": "home",
    "data/loop": "loop",
    alias: "data",
  };
  for (const [link, target] of Object.entries(links)) Deno.symlinkSync(target, `${path}/${link}`);
  return folder;
}

Deno.test("a grant covers real paths in its folder, and never Lambkin's home", async () => {
  using folder = tree();
  const { path } = folder, granted = [`${path}/alias/`];
  await using agent = await ramAgent({ home: `${path}/data/home`, grants: { read: granted, write: granted } });
  await valueOf(agent, `var D = "${path}/data"`);
  assert.equal(await valueOf(agent, 'fs.read(D + "/../data/a")'), "data/a");
  for (
    const [code, expected] of [
      ['fs.read(D + "-old/b")', "not_granted"],
      ['fs.read(D + "/../data-old/b")', "not_granted"],
      ['fs.read(D + "/out/b")', "not_granted"],
      ['fs.list(D + "/out/*")', "not_granted"],
      ['fs.list(D + "/{a,../data-old/*}")', "not_granted"],
      ['fs.write(D + "/new", "x")', "not_granted"],
      ['fs.append(D + "/new", "x")', "not_granted"],
      ['fs.read(D + "/home/c")', "forbidden"],
      ['fs.read(D + "/in/c")', "forbidden"],
      ['fs.write(D + "/home/grants.json", "{}")', "forbidden"],
      ['fs.remove(D + "/home")', "forbidden"],
      ['fs.read(D + "/loop")', "file_failed"],
    ]
  ) assert.equal((await errorOf(agent, code)).code, expected, code);
  assert.deepEqual(await valueOf(agent, '(await fs.list(D + "/**")).map((p) => p.slice(D.length))'), [
    "/a",
    "/in",
    "/loop",
    "/new",
    "/out",
  ]);
  assert.ok(await valueOf(agent, 'fs.remove(D + "/out")'));
  assert.equal(Deno.readTextFileSync(`${path}/data-old/b`), "data-old/b");
});

Deno.test("a path that is relinked while the user thinks is not followed", async () => {
  using folder = tree();
  const { path } = folder;
  const user = scriptedUser(() => (Deno.symlinkSync(`${path}/data-old`, `${path}/later`), "once"));
  await using agent = await ramAgent({ user });
  assert.match((await errorOf(agent, `fs.write("${path}/later/b", "x")`)).message, /leads somewhere other/);
});

Deno.test("a write replaces the file in one step, and keeps its mode and links to it", async () => {
  using folder = tree();
  const file = `${folder.path}/data-old/new`;
  Deno.writeTextFileSync(file, "old", { mode: 0o751 });
  using before = Deno.openSync(file);
  await using agent = await ramAgent({ grants: { write: [folder.path] } });
  await valueOf(agent, `fs.write("${folder.path}/data/new", "fresh")`);
  assert.deepEqual([before.statSync().size, Deno.readTextFileSync(file), Deno.statSync(file).mode & 0o777], [
    3,
    "fresh",
    0o751,
  ]);
  assert.deepEqual([...Deno.readDirSync(`${folder.path}/data-old`)].map(({ name }) => name).sort(), ["b", "new"]);
});

Deno.test("appending stays in the file that other programs have open, and needs no read grant", async () => {
  using folder = tempFolder();
  const path = `${folder.path}/log`;
  using other = Deno.openSync(path, { append: true, create: true });
  await using agent = await ramAgent({ grants: { write: [path] } });
  for (const line of ["a", "b"]) {
    await valueOf(agent, `fs.append("${path}", "${line}\\n")`);
    other.writeSync(new TextEncoder().encode("other\n"));
  }
  assert.equal(Deno.readTextFileSync(path), "a\nother\nb\nother\n");
});

Deno.test("piped input needs no grant, reads twice, and replays without the pipe", async () => {
  using folder = tempFolder();
  const home = folder.path, code = 'var seen = [(await fs.lines("-")).length, (await fs.table("-")).at(-1)]; seen';
  const { stdout, stderr } = await lambkin(["eval", code], { home, stdin: "a,b\n" + "1,2\n".repeat(50_000) });
  assert.deepEqual(JSON.parse(stdout || "0"), [50_001, { a: 1, b: 2 }], stderr);
  assert.equal((await lambkin(["eval", "seen[0]"], { home })).stdout, "50001\n");
});

Deno.test("an input that never closes hangs nothing", async () => {
  using folder = tempFolder();
  const options = { home: folder.path };
  await using unread = spawnLambkin(["eval", "1"], options);
  assert.equal((await unread.done).stdout, "1\n");
  await using model = serveModel([{ code: 'fs.read("-")' }, "None."]);
  await using guess = spawnLambkin(["go", "--wait=15", "--model=scripted", "--base-url", model.baseUrl], options);
  assert.match((await guess.done).stderr, /Nothing was piped in within 0.5 s/);
  await using named = spawnLambkin(["eval", 'fs.read("-")', "--wait=1", "--json"], options);
  assert.equal(jsonLines((await named.done).stdout).at(-1).error.code, "wait_limit");
  await using followed = spawnLambkin(
    ["eval", 'for await (const line of fs.lines("-")) if (line === "b") return line'],
    options,
  );
  await followed.write("a\nb\nc");
  assert.equal((await followed.done).stdout, "b\n");
});

Deno.test("/dev/stdin is piped input, and a shell's other pipes say how to become that", async () => {
  using folder = tempFolder();
  const code = '[await fs.read("/dev/stdin"), await fs.read("/dev/fd/63").catch((error) => error.message)]';
  const [text, refusal] = JSON.parse((await lambkin(["eval", code], { home: folder.path, stdin: "hi" })).stdout);
  assert.equal(text, "hi");
  assert.match(refusal, /Pipe it in and pass "-"/);
});

Deno.test("the user's message tells of piped input, and the system message is the same without it", async () => {
  using folder = tempFolder();
  await using model = serveModel(() => "Done.");
  const args = [...DENO_ARGS, "go", "--no-save", "--model=scripted", "--base-url", model.baseUrl];
  for (const script of ['echo a | "$@"', '"$@" </dev/null', ': >empty; "$@" <empty']) {
    const options = { cwd: folder.path, clearEnv: true, env: environment({ home: `${folder.path}/home` }) };
    await new Deno.Command("sh", { args: ["-c", script, "sh", Deno.execPath(), ...args], ...options }).output();
  }
  assert.deepEqual(model.requests.map(({ messages }) => /piped in/.test(messages.at(-1).content)), [
    true,
    false,
    false,
  ]);
  assert.equal(new Set(model.requests.map(({ messages }) => messages[0].content)).size, 1);
});

Deno.test("what a killed write leaves is gone at the next start, and a write under way is left alone", async () => {
  using folder = tempFolder();
  const home = `${folder.path}/home`, work = `${folder.path}/work`;
  for (const path of [home, work]) Deno.mkdirSync(path);
  const names = (path) => [...Deno.readDirSync(path)].map(({ name }) => name);
  const stalled = `import { replaceWith } from "${ROOT}repl/host/replace_file.ts";
    await replaceWith("${work}/a", "${home}", async (path) => {
      Deno.writeTextFileSync(path, "half");
      await new Promise((resolve) => setTimeout(resolve, 1e6));
    });`;
  await using writer = new Deno.Command(Deno.execPath(), { args: ["eval", "--no-config", stalled] }).spawn();
  await until(() => names(work).length);
  diskFiles(home);
  assert.match(names(work)[0], /\.tmp$/);
  writer.kill("SIGKILL");
  await writer.status;
  diskFiles(home);
  assert.deepEqual([names(work), names(home)], [[], []]);
});

Deno.test("searching, copying and moving keep to the grant, out of the home, and away from secrets", async () => {
  using folder = tree();
  const { path } = folder, granted = [`${path}/data`];
  const secrets = { KEY: { value: "sk-0123456789abcdef", hosts: ["example.com"] } };
  await using agent = await ramAgent({
    home: `${path}/data/d/home`,
    grants: { read: granted, write: granted },
    secrets,
  });
  Deno.mkdirSync(`${path}/data/d/home`, { recursive: true });
  Deno.writeTextFileSync(`${path}/data/d/home/secrets.json`, "data");
  Deno.writeTextFileSync(`${path}/data/env`, `KEY=sk-0123456789abcdef\n${"a".repeat(60)}!`);
  await valueOf(agent, `var D = "${path}/data"`);
  assert.deepEqual(await valueOf(agent, '(await fs.search("data|sk-0", D)).map(({ text }) => text)'), [
    "data/a",
    "data/home/c",
  ]);
  assert.equal((await valueOf(agent, 'fs.copy(D + "/d", D + "/e")')).files, 0);
  for (
    const [code, expected] of [
      ['fs.search("x", D + "/out")', "not_granted"],
      ['fs.stat(D + "/out/b")', "not_granted"],
      ['fs.copy(D + "/out", D + "/mine")', "not_granted"],
      ['fs.copy(D + "/a", D + "/new")', "not_granted"],
      ['fs.move(D + "/a", D + "/out/")', "not_granted"],
      ['fs.move(D + "/d", D + "/f")', "forbidden"],
      ['fs.search("(a+)+$", { path: D, timeoutSeconds: 1 })', "limit"],
    ]
  ) assert.equal((await errorOf(agent, code)).code, expected, code);
});

Deno.test("piped input that is too long to keep in memory still reads twice", async () => {
  using folder = tempFolder();
  const stdin = Array.from({ length: 24 }, (_, i) => `${i}`.padEnd(2 ** 20)).join("\n");
  const code =
    'var pass = async () => (await fs.lines("-")).map((line) => parseInt(line)); [await pass(), await pass()]';
  const { stdout, stderr } = await lambkin(["eval", code, "--no-save"], { home: folder.path, stdin });
  assert.deepEqual(JSON.parse(stdout || "0"), Array(2).fill([...Array(24).keys()]), stderr);
});

Deno.test("reads at once that could not fit the heap are refused, and the same reads in turn are not", async () => {
  using folder = tempFolder();
  Deno.writeTextFileSync(`${folder.path}/a`, "x".repeat(3e6));
  await using agent = await ramAgent({ grants: { read: true }, limits: { heapMb: 32 } });
  const read = `fs.read("${folder.path}/a").then((text) => text.length)`;
  assert.match(
    (await errorOf(agent, `Promise.all(Array.from({ length: 64 }, () => ${read}))`)).message,
    /32 MB of heap/,
  );
  assert.equal(await valueOf(agent, `var n = 0; for (let i = 0; i < 12; i++) n += await ${read}; n`), 36e6);
});

Deno.test("the flag that a refusal suggests grants a name with a comma in it", async () => {
  using folder = tempFolder();
  const where = { home: `${folder.path}/home`, cwd: folder.path }, read = ["eval", 'fs.read("Sales, 2024.txt")'];
  Deno.writeTextFileSync(`${folder.path}/Sales, 2024.txt`, "high");
  const flag = /--allow-read='.*?'/.exec((await lambkin(read, where)).stderr)[0].replaceAll("'", "");
  assert.equal((await lambkin([...read, flag], where)).stdout.trim(), "high");
});
