/** The release's commands, flags, exit statuses and `--json` results. Additions and reworded messages pass. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { until } from "../support/basics.ts";
import { jsonLines, lambkin, spawnLambkin } from "../support/cli.ts";
import { serveModel } from "../support/model_server.ts";
import { fixture, releasedHome } from "./fixtures.ts";

/** Runs each command in turn. Its value must hold what is listed beside it, and may hold more. */
async function assertOutputs(released, commands) {
  for (const [command, expected] of commands) {
    const value = await released.output(Array.isArray(command) ? command : command.split(" "));
    if (expected) assert.partialDeepStrictEqual({ command, value }, { command, value: expected });
  }
}

Deno.test("the released commands on sessions work on a released home", async () => {
  using released = releasedHome();
  await assertOutputs(released, [
    ["sessions", [{ name: "caller", steps: 2 }]],
    ["sessions show caller", [{ type: "eval" }, { type: "outcome", status: "ok" }]],
    ["context --tokens", { messages: [{ role: "system" }, { role: "user" }] }],
    ["svg chart.svg", { file: "chart.svg" }],
    ["fork copy", { session: "copy" }],
    ["rewind 1 --session copy", { steps: 1, effects: [] }],
    ["export bare.json --no-data", { file: "bare.json" }],
    [["import", fixture("export.json"), "--session", "imported"]],
    ["eval next() --session imported", 3],
    ["sessions rm copy"],
  ]);
  assert.match(Deno.readTextFileSync(join(released.cwd, "chart.svg")), /<svg[^]*Tea/);
});

Deno.test("the released commands on skills find their examples and history", async () => {
  using released = releasedHome();
  await assertOutputs(released, [
    ["skills list", [{ name: "countLines", kind: "function", doc: "Counts lines.", examples: 1, pinned: true }]],
    ["skills show month-end", { name: "month-end" }],
    ["skills show sql", { kind: "function", grants: [], examples: [{ args: ["a"], value: "my sql a" }] }],
    ["skills test countLines", [{ name: "countLines", examples: 1, failures: [] }]],
    ["skills diff countLines", { from: 1, to: 2 }],
    ["skills unpin countLines"],
    ["skills revert countLines 1"],
    ["skills log countLines", [{ number: 1 }, { number: 2, current: false }]],
    ["skills export all.json --examples"],
    ["skills rm look"],
    ["skills import all.json --replace"],
    ["run look x --repair", "my look x"],
  ]);
});

Deno.test("released facts, grants, secrets and jobs are listed, used and changed", async () => {
  using released = releasedHome();
  await assertOutputs(released, [
    ["facts", [{ id: 1, text: "The shop closes at six" }, { id: 3, text: "My name is Ada" }]],
    [["facts", "correct", "3", "My name is Ada King"]],
    ["facts forget 1"],
    ["grants", [{ kind: "get", resource: "example.com", lasting: true }]],
    ["grants revoke --all"],
    ["secret", [{ name: "SHOP", hosts: ["example.com"], kept: true }]],
    ["schedule list", [{
      name: "daily",
      cron: "@daily",
      task: { skill: "news" },
      last: { result: { value: [1, 2] } },
    }]],
    ["schedule run --due"],
    ["schedule list daily", [{ result: { ok: true, value: [1, 2] } }]],
    ["schedule add digest @daily --prompt Summarize"],
    ["schedule rm digest"],
    ["mcp list"],
  ]);
  assert.deepEqual(await released.output(["schedule", "run", "daily"]), [], "The job remembers what it has seen");
  assert.deepEqual(await released.output(["eval", '[await job.get("k"), await job.unseen([2, 3])]']), [1, [3]]);
});

Deno.test("a prompt takes every released flag, and words that are no released command stay a prompt", async () => {
  using released = releasedHome();
  const { home, cwd } = released;
  await using model = serveModel(({ messages }) => messages.at(-1).content.split("\n").at(-1));
  Deno.writeTextFileSync(join(cwd, "mcp.json"), '{"mcpServers": {}}');
  const flags = `--home ${home} --session new --no-save --model scripted --base-url ${model.baseUrl} --tool-mode calls
    --idle-timeout 60 --allow-read=. --allow-write=. --allow-net=example.com --allow-get=example.com --allow-run=echo
    --allow-page=example.com --allow-mcp=none --mcp-config mcp.json --secret KEY@example.com --read-only --timeout 30
    --wait 30 --heap-mb 64 --source-mb 1 --result-mb 1 --log-mb 1 --max-calls 9 --max-steps 9 --max-tokens 99999
    --context-tokens 9999`.split(/\s+/);
  const { events, value } = await released.cli(["Hello", ...flags], { env: { KEY: "not-a-real-key" } });
  assert.equal(value, "Hello");
  assert.partialDeepStrictEqual(events, [{ type: "prompt" }, { type: "reply" }, { type: "stop" }, { type: "result" }]);

  const env = { LAMBKIN_MODEL: "scripted", LAMBKIN_BASE_URL: model.baseUrl };
  const prompts = [
    "report on sales",
    "diff these two lists",
    "undo my last change",
    "resume the story",
    "answer in French",
  ];
  for (const prompt of prompts) {
    const { code, stdout } = await lambkin([...prompt.split(" "), "--session", "new"], { home, cwd, env });
    assert.deepEqual({ code, stdout }, { code: 0, stdout: `${prompt}\n` });
  }
});

Deno.test("the released exit statuses and plain outputs hold", async () => {
  using released = releasedHome();
  const home = join(released.path, "empty");
  const failures = [
    [1, "threw", ["eval", "throw 1"]],
    [1, "not_granted", ["eval", 'await fs.read("a.txt")']],
    [2, "usage", ["eval", "1", "--nonsense"]],
    [3, "timeout", ["eval", "for (;;);", "--timeout", "0.05"]],
  ];
  for (const [status, code, args] of failures) {
    assert.partialDeepStrictEqual(await released.cli(args, { home }), { status, ok: false, error: { code } });
  }
  await using running = spawnLambkin(["eval", "console.log(1); for (;;);", "--json"], { home });
  await until(() => running.stdout.includes('"type":"eval"'));
  running.kill("SIGINT");
  const { code, stdout } = await running.done;
  assert.deepEqual([code, jsonLines(stdout).at(-1).error.code], [130, "cancelled"]);

  const piped = await lambkin(["eval", '[await fs.read("-")]'], { home, stdin: "text" });
  assert.partialDeepStrictEqual(piped, { code: 0, stdout: '["text"]\n' });
  assert.partialDeepStrictEqual(await lambkin(["eval", "-"], { home, stdin: '"a"' }), { code: 0, stdout: "a\n" });
  assert.match((await lambkin(["--version"], { home })).stdout, /^lambkin \d+\.\d+\.\d+\n$/);
  const { stdout: help } = await lambkin(["--help"], { home });
  const commands =
    "eval run export import rewind fork sessions skills facts grants secret schedule mcp context svg demo";
  for (const command of commands.split(" ")) assert.match(help, new RegExp(`\\b${command}\\b`));
});
