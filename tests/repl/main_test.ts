import assert from "node:assert/strict";
import { tempFolder, until } from "../support/agent.ts";
import { DENO_ARGS, environment, jsonLines, lambkin, ROOT, spawnLambkin } from "../support/cli.ts";
import { refusal, serveModel } from "../support/model_server.ts";

const FIB = "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2) }";
const via = ({ baseUrl }) => ({ LAMBKIN_BASE_URL: baseUrl, LAMBKIN_MODEL: "scripted" });

Deno.test("a prompt puts its answer on stdout and its steps on stderr, and its function outlives the process", async () => {
  using home = tempFolder();
  await using model = serveModel([{ text: "Let me see.", code: `${FIB}; fib(10)` }, "It is **55**."]);
  const { code, stdout, stderr } = await lambkin(["What is fib 10?"], { home: home.path, env: via(model) });
  assert.deepEqual([code, stdout], [0, "It is **55**.\n"]);
  const lines = stderr.trimEnd().split("\n");
  assert.deepEqual(lines.slice(0, 2), ["Model: scripted", "Let me see."]);
  assert.match(stderr, /⤷ function fib.*\s+=> 55\n/);
  assert.match(lines.at(-1), /^2 model calls · [\d,]+ tokens in, \d+ out · [\d.]+ s$/);
  assert.deepEqual(await lambkin(["eval", "fib(20)"], { home: home.path }), { code: 0, stdout: "6765\n", stderr: "" });
});

Deno.test("stdout is the result: strings raw, other values whole as JSON, and logs only if there is no other", async () => {
  using home = tempFolder();
  const run = async (code) => {
    const { stdout, stderr } = await lambkin(["eval", "-"], { home: home.path, stdin: code });
    return [stdout, stderr];
  };
  assert.deepEqual(await run(`\uFEFFconsole.log("working");\r\n"a,b\\r\\n1,\\x1b\\r\\n"`), [
    "a,b\r\n1,\x1b\r\n",
    "working\n",
  ]);
  assert.deepEqual(await run(`console.log("a"); console.error("oh"); console.log("b")`), ["a\nb\n", "oh\n"]);
  assert.equal(JSON.parse((await run("Array.from({ length: 5000 }, (_, n) => ({ n }))"))[0]).length, 5000);
  assert.deepEqual(await run("0 / 0"), ["NaN\n", ""]);
});

Deno.test("with --json every line is JSON and the last is the result, whatever happens", async () => {
  using home = tempFolder();
  await using model = serveModel([{ code: "console.log(1)" }, "Done."]);
  const run = async (...args) => {
    const { code, stdout } = await lambkin([...args, "--json"], { home: home.path, env: via(model) });
    const lines = jsonLines(stdout);
    return { code, types: lines.map(({ type }) => type), last: lines.at(-1) };
  };
  const turn = await run("go");
  assert.deepEqual(turn.last, { type: "result", ok: true, value: "Done." });
  for (const type of ["prompt", "eval", "log", "outcome", "stop"]) assert.ok(turn.types.includes(type), type);
  assert.deepEqual((await run("eval", "undefined")).last, { type: "result", ok: true, value: null });
  assert.equal((await run("--help")).last.ok, true);
  assert.equal((await run()).last.type, "result");
  for (const [args, status, error] of [[["eval", "1 +"], 1, "syntax_error"], [["--nope"], 2, "usage"]]) {
    const { code, last } = await run(...args);
    assert.deepEqual([code, last.type, last.ok, last.error.code], [status, "result", false, error]);
  }
});

Deno.test("bad input gets one line and its exit status", async () => {
  using home = tempFolder();
  Deno.writeTextFileSync(`${home.path}/file`, "");
  const cases = [
    [["eval", "1 +"], 1, /SyntaxError/],
    [["eval"], 2, /eval needs code/],
    [["--jsno"], 2, /Did you mean --json/],
    [["--model", "nonsense", "hi"], 1, /provider:name/],
    [["--home", `${home.path}/file/below`, "eval", "1"], 1, /another --home/],
    [["--timeout", "0.2", "eval", "for (;;);"], 3, /--timeout/],
    [["eval", "await fs.read('x.txt')"], 1, /--allow-read=/],
    [["--read-only", "--allow-write", "eval", "await fs.write('x.txt', '')"], 1, /read-only/],
  ];
  for (const [args, status, remedy] of cases) {
    const { code, stdout, stderr } = await lambkin(args, { home: `${home.path}/home`, cwd: home.path });
    assert.deepEqual([code, stdout], [status, ""], stderr);
    assert.match(stderr, remedy);
    assert.doesNotMatch(stderr, /file:\/\/|\.ts:\d/);
    assert.ok(stderr.trimEnd().split("\n").length <= (args.at(-1).startsWith("await") ? 2 : 1), stderr);
  }
});

Deno.test("a wrong key fails with 1, and a turn at its step limit with 3", async () => {
  using home = tempFolder();
  await using model = serveModel((_, n) => n ? { code: `${n}` } : refusal(401, "Incorrect API key"));
  const options = { home: home.path, env: { ...via(model), LAMBKIN_API_KEY: "wrong-key-1234" } };
  const refused = await lambkin(["hi"], options);
  assert.equal(refused.code, 1);
  assert.match(refused.stderr, /^Model: scripted\n.*LAMBKIN_API_KEY.*\n$/);
  const stopped = await lambkin(["--max-steps=2", "hi"], options);
  assert.deepEqual([stopped.code, stopped.stdout], [3, ""]);
  assert.match(stopped.stderr, /--max-steps/);
});

Deno.test("the model is chosen by flag, then environment, then config.json, and eval starts none", async () => {
  using home = tempFolder();
  await using model = serveModel(({ model }) => model);
  const config = { model: "configured", baseUrl: model.baseUrl, limits: { timeoutSeconds: 7 } };
  Deno.writeTextFileSync(`${home.path}/config.json`, JSON.stringify(config));
  const answer = async (args, env) => (await lambkin([...args, "hi"], { home: home.path, env })).stdout.trim();
  assert.equal(await answer([]), "configured");
  assert.equal(await answer([], via(model)), "scripted");
  assert.equal(await answer(["--model", "flagged", "--tool-mode", "blocks"], via(model)), "flagged");
  assert.deepEqual(model.requests.map(({ tools }) => Boolean(tools)), [true, true, false]);
  assert.match((await lambkin(["--json", "eval", "1"], { home: home.path })).stdout, /"timeoutSeconds":7/);
  assert.equal(model.requests.length, 3);
});

Deno.test("control characters from the model, its code and its results reach neither stream", async () => {
  using home = tempFolder();
  const nasty = "\x1b[2J\x1b]0;title\x07\x9b31m\rover\u202e", literal = JSON.stringify(nasty);
  const code = `// ${nasty.replace("\r", "")}\nconsole.log(${literal}); await show([{ [${literal}]: ${literal} }]);
    await show(${literal}); throw new Error(${literal})`;
  await using model = serveModel((_, n) => n % 2 ? nasty : { text: nasty, code });
  for (const args of [["go"], ["go", "--json"], ["sessions", "show"]]) {
    const { code, stdout, stderr } = await lambkin(args, { home: home.path, env: via(model) });
    assert.equal(code, 0, stderr);
    assert.match(stdout, /title/);
    assert.doesNotMatch(stdout + stderr, /[^\P{Cc}\n]|\u202e/u);
  }
});

for (const signal of ["SIGINT", "SIGTERM"]) {
  Deno.test(`${signal} stops the turn with status 130 and keeps the session`, async () => {
    using home = tempFolder();
    await using model = serveModel([{ code: "const kept = 7" }, { hang: true }]);
    await using running = spawnLambkin(["go", "--json"], { home: home.path, env: via(model) });
    await until(() => model.requests.length === 2);
    running.kill(signal);
    const { code, stdout } = await running.done;
    assert.deepEqual([code, jsonLines(stdout).at(-1).error.code], [130, "cancelled"]);
    assert.equal((await lambkin(["eval", "kept"], { home: home.path })).stdout, "7\n");
  });
}

Deno.test("while main is busy a second writer gets a fresh session, unless it named main", async () => {
  using home = tempFolder();
  await using first = spawnLambkin([], { home: home.path });
  await first.write("/js const mine = 41; mine\n");
  await until(() => first.stdout === "41\n");
  const second = await lambkin(["eval", "typeof mine"], { home: home.path });
  assert.deepEqual([second.code, second.stdout], [0, "undefined\n"]);
  assert.match(second.stderr, /"main" is busy.*main-\d+/);
  await using model = serveModel(["Hi."]);
  const asked = await lambkin(["hi", "--model=scripted", "--base-url", model.baseUrl], { home: home.path });
  assert.match(asked.stderr, /^Model: .*\nSession "main" is busy/);
  for (const args of [["--session=main", "eval", "1"], ["rewind"], ["sessions", "rm", "main"]]) {
    const { code, stdout } = await lambkin([...args, "--json"], { home: home.path });
    assert.deepEqual([code, jsonLines(stdout).at(-1).error.code], [1, "session_busy"]);
  }
  assert.match((await lambkin(["export", "-"], { home: home.path })).stdout, /const mine/);
  assert.equal((await lambkin(["--no-save", "eval", "mine + 1"], { home: home.path })).stdout, "42\n");
});

Deno.test("piped lines with no prompt are run as if typed", async () => {
  using home = tempFolder();
  await using model = serveModel(({ model, messages }) => `${model}: ${messages.at(-1).content.split("\n").at(-1)}`);
  const stdin = "/js\r\nfunction twice(n) {\n  return 2 * n\n}\ntwice(4)\n/js\n\n/etc/hosts?\n/modle\n/model other\nhi";
  const { code, stdout, stderr } = await lambkin([], { home: home.path, env: via(model), stdin });
  assert.deepEqual([code, stdout], [2, "8\nscripted: /etc/hosts?\nModel: other\nother: hi\n"]);
  assert.match(stderr, /Did you mean \/model\?/);
});

Deno.test("a word or a flag that a command has no use for is refused, and every list is also ls", async () => {
  using home = tempFolder();
  const refused = {
    "/new work": /the command is \/new$/,
    "/model a b c": /the command is \/model \[NAME/,
    "/rewind --json": /\/help rewind/,
    "/schedule list --due": /--due goes only with/,
    "/schedule rm a --prompt b": /--prompt goes only with/,
    "/schedule stop": /schedule takes add/,
    "/grants revoke read . --all": /--all goes only with/,
  };
  const lists = ["sessions", "schedule", "mcp", "grants", "secret"].map((name) => `/${name} ls`);
  const stdin = [...Object.keys(refused), ...lists, "/export --help", "/new -h"].join("\n");
  const { code, stdout, stderr } = await lambkin([], { home: home.path, stdin });
  const errors = stderr.trimEnd().split("\n"), expected = Object.values(refused);
  assert.deepEqual([code, errors.length], [2, expected.length], stderr);
  expected.forEach((pattern, index) => assert.match(errors[index], pattern));
  assert.match(stdout, /\/export FILE --no-data[^]*\/new +go to a fresh session/);
});

Deno.test("an input that never closes holds nothing up, and a reader that leaves is no failure", async () => {
  using home = tempFolder();
  await using open = spawnLambkin(["eval", "1"], { home: home.path });
  assert.equal((await open.done).stdout, "1\n");
  const { stdout, stderr } = await new Deno.Command("sh", {
    args: ["-c", `{ "$@"; echo $? >&2; } | head -1`, "sh", Deno.execPath(), ...DENO_ARGS, "eval", `"x\\n".repeat(1e6)`],
    clearEnv: true,
    env: environment({ home: home.path }),
  }).output();
  assert.deepEqual([stdout, stderr].map((bytes) => new TextDecoder().decode(bytes)), ["x\n", "0\n"]);
});

Deno.test("under deno task, relative paths mean the user's folder and the exit status comes through", async () => {
  using folder = tempFolder();
  Deno.writeTextFileSync(`${folder.path}/note.txt`, "here");
  const start = (...args) =>
    new Deno.Command(Deno.execPath(), {
      args: ["task", "--quiet", `--config=${ROOT}deno.json`, "start", "--home=home", ...args],
      cwd: folder.path,
      clearEnv: true,
      env: environment({ home: `${folder.path}/unused` }),
    }).output();
  const { stdout } = await start("--allow-read=note.txt", "eval", `await fs.read("note.txt") + " $HOME 'x'"`);
  assert.equal(new TextDecoder().decode(stdout), "here $HOME 'x'\n");
  assert.ok(Deno.statSync(`${folder.path}/home/sessions/main/transcript.jsonl`).isFile);
  assert.equal((await start("--nope")).code, 2);
});
