import assert from "node:assert/strict";
import { homedir } from "node:os";
import { parseCommandLine, parseSlash, wantsJson } from "../../repl/args.ts";

const parse = (...args) => parseCommandLine(args);
const refuses = (args, message) => assert.rejects(parseCommandLine(args), { code: "usage", message });

Deno.test("flags may stand before or after the subcommand, with or without an equals sign", async () => {
  const { name, words, options } = await parse("--session", "eval", "eval", "--timeout=2", "1 + 1", "--no-save");
  assert.deepEqual([name, words], ["eval", ["1 + 1"]]);
  assert.deepEqual([options.session, options.save, options.limits], ["eval", false, { timeoutSeconds: 2 }]);
});

Deno.test("code and prompts may begin with a dash", async () => {
  for (const code of ["-1", "-x", "-x + 1", "--count; count", "-", "-.5"]) {
    assert.deepEqual((await parse("eval", code)).words, [code]);
  }
  for (const prompt of ["- a list", "-5 degrees in Fahrenheit", "--json is what?", "---\ntitle: x"]) {
    assert.deepEqual((await parse(prompt)).words, [prompt]);
  }
  assert.deepEqual((await parse("eval", "--", "--count")).words, ["--count"]);
  const { name, words } = await parse("--", "eval", "this");
  assert.deepEqual([name, words], [undefined, ["eval", "this"]]);
  assert.equal(wantsJson(["eval", "--", "--json"]), false);
});

Deno.test("grants add up, expand a tilde, and mean everything when bare", async () => {
  const { options, words } = await parse("--allow-read=a,~/b", "--allow-read=c,,d", "--allow-net", "what is new");
  assert.deepEqual(options.grants, { read: ["a", `${homedir()}/b`, "c,d"], net: true });
  assert.deepEqual(words, ["what is new"]);
  assert.equal((await parse("eval", "--allow-net", "a.b")).options.grants.net, true);
});

Deno.test("a grant's value after a space is refused, since the bare flag would grant everything", async () => {
  await refuses(["--allow-read", "./data"], /--allow-read=\.\/data/);
  await refuses(["--allow-read", "data", "sum it up"], /--allow-read=data/);
  await refuses(["--allow-net", "example.com", "what", "is", "new"], /--allow-net=example\.com/);
  await refuses(["--allow-run", "git", "eval", "1"], /--allow-run=git/);
  await refuses(["eval", "--allow-read", "data", "1"], /--allow-read=data/);
  await refuses(["--allow-read=", "hi"], /needs a value/);
});

Deno.test("a mistake gets its remedy", async () => {
  await refuses(["--modle", "x"], /Did you mean --model\?/);
  await refuses(["-json", "hi"], /Unknown flag -json\. Did you mean --json\?/);
  await refuses(["export", "f", "--nodata"], /Did you mean --no-data\?/);
  await refuses(["--constructor"], /--help/);
  await refuses(["export", "f", "--pretty"], /lambkin export --help/);
  await refuses(["sesions"], /lambkin sessions/);
  await refuses(["--session", "--json"], /--session needs a value/);
  await refuses(["--session", "../x"], /cannot name a session/);
  await refuses(["--json=no"], /takes no value/);
  await refuses(["--max-steps", "many"], /--max-steps takes 1 to .* not "many"/);
  await refuses(["--wait", "-1"], /not "-1"/);
  await refuses(["--tool-mode", "x"], /calls or blocks/);
  await refuses([" "], /empty/);
});

Deno.test("a secret comes from the environment, and a key given by mistake is not repeated", async () => {
  const { options } = await parse("--secret", "PATH@a.example", "--secret=PATH@b.example,c.example");
  assert.deepEqual(options.secrets.PATH, {
    value: Deno.env.get("PATH"),
    hosts: ["a.example", "b.example", "c.example"],
  });
  await refuses(["--secret", "NO_SUCH_VARIABLE@a.example"], /NO_SUCH_VARIABLE, which is not set/);
  await refuses(["--secret", "sk-12345"], /^(?!.*12345)/);
});

Deno.test("a slash command's words may be quoted", () => {
  const command = { flags: { all: "boolean" } };
  assert.deepEqual(parseSlash(`"my file.json" it's '{"a": 1}' --all`, command, "export"), {
    words: ["my file.json", "it's", '{"a": 1}'],
    flags: { all: true },
  });
});

Deno.test("a bare grant before an argument of a command is refused", async () => {
  for (const word of ["./data", "data", "my data", "demo"]) {
    await refuses(["run", "count", "--allow-read", word], new RegExp(`--allow-read=${word}`));
  }
  await refuses(["run", "--allow-read", "./data", "--allow-net", "count"], /--allow-read=\.\/data/);
  await refuses(["mcp", "serve", "--allow-read", "data"], /--allow-read=data/);
  for (const line of ["--allow-read run n a", "run --allow-read n a", "run n a --allow-read", "run n --allow-read -"]) {
    assert.equal((await parse(...line.split(" "))).options.grants.read, true);
  }
});

Deno.test("a near miss of a subcommand is caught before other words, and a prompt is not", async () => {
  const misses = { "skill list": "skills", "evl 1+1": "eval", "rnu tag a": "run", "session rm a": "sessions" };
  for (const [line, meant] of Object.entries(misses)) await refuses(line.split(" "), new RegExp(`lambkin ${meant}\``));
  const prompts = "explain this,fact check the claim,remind me,for each file,content of a.md,imports in a.ts,form 1040";
  for (const line of [...prompts.split(","), "grant writing tips", "-- skill list"]) {
    assert.equal((await parse(...line.split(" "))).name, undefined);
  }
});

Deno.test("help and version are no prompts, wherever the flags stand", async () => {
  for (const line of ["help", "help --json", "--home x help"]) assert.ok((await parse(...line.split(" "))).flags.help);
  const { name, flags } = await parse("--json", "help", "export");
  assert.deepEqual([name, flags.help], ["export", true]);
  assert.ok((await parse("version")).flags.version);
  for (const line of ["help me", "version control", "-- help"]) {
    assert.deepEqual((await parse(...line.split(" "))).flags, {});
  }
});
