import assert from "node:assert/strict";
import { errorOf, ramAgent, tempFolder, until, valueOf } from "../support/agent.ts";
import { spawnLambkin } from "../support/cli.ts";
import { scriptedUser } from "../support/world.ts";

function isRunning(pid) {
  const { stdout } = new Deno.Command("ps", { args: ["-o", "stat=", "-p", String(pid)] }).outputSync();
  return /^\s*[^Z\s]/.test(new TextDecoder().decode(stdout));
}

const pidIn = (path) => until(() => Deno.readTextFile(path).then(Number, () => 0));

Deno.test("exec passes arguments, input and folder as they are, and none of our keys", async () => {
  using folder = tempFolder();
  Deno.env.set("EXEC_TEST_KEY", "hidden");
  await using agent = await ramAgent({ grants: { run: ["echo", "sh", "true"] } });
  assert.deepEqual(await valueOf(agent, 'exec("echo", ["$HOME; *", 1])'), {
    code: 0,
    stdout: "$HOME; * 1\n",
    stderr: "",
  });
  assert.deepEqual(
    await valueOf(
      agent,
      `exec("sh", ["-c", "cat; pwd >&2; echo $EXEC_TEST_KEY; exit 3"], { cwd: "${folder.path}", stdin: "é" })`,
    ),
    { code: 3, stdout: "é\n", stderr: `${folder.path}\n` },
  );
  assert.equal((await valueOf(agent, 'exec("true", [], { stdin: "x".repeat(1e6) })')).code, 0);
  const isPiped = async (options) =>
    (await valueOf(agent, `exec("sh", ["-c", "test -p /dev/stdin"], ${options})`)).code === 0;
  assert.deepEqual([await isPiped("{}"), await isPiped('{ stdin: "" }')], [false, true]);
  assert.match((await errorOf(agent, 'exec("echo a b")')).message, /exec\("echo", \["a","b"\]\)/);
  const homeless = await errorOf(agent, `exec("true", [], { cwd: "${folder.path}/gone" })`);
  assert.match(homeless.message, /Cannot run true: No such cwd '.*gone'/);
  assert.match((await errorOf(agent, 'exec("ls")')).message, /--allow-run=ls/);

  Deno.writeTextFileSync(`${folder.path}/echo`, "#!/bin/sh\necho impostor", { mode: 0o755 });
  assert.equal((await errorOf(agent, `exec("${folder.path}/echo")`)).code, "not_granted");
  assert.equal((await valueOf(agent, `exec("echo", [], { cwd: "${folder.path}" })`)).stdout, "\n");
});

Deno.test("an approval shows the program, its arguments and its input", async () => {
  const user = scriptedUser("no");
  await using agent = await ramAgent({ user });
  await errorOf(agent, 'exec("grep", ["-c", "a b"], { stdin: "text" })');
  assert.deepEqual(user.asked, [
    {
      name: "exec",
      risk: "dangerous",
      access: [{ kind: "run", resource: "grep", only: ["-c", "a b"] }],
      wider: [{ kind: "run", resource: "grep" }],
      summary: 'run grep -c "a b"',
      preview: "Input:\ntext",
    },
  ]);
});

Deno.test("a program gets the variables that are asked for and granted, and no others", async () => {
  Deno.env.set("LAMBKIN_TEST_STAGE", "blue");
  await using agent = await ramAgent({ grants: { run: true, env: ["LAMBKIN_TEST_STAGE", "LAMBKIN_TEST_UNSET"] } });
  const printed = async (options) => (await valueOf(agent, `exec("printenv", [], ${options})`)).stdout;
  assert.doesNotMatch(await printed("{}"), /LAMBKIN_TEST/);
  const given = await printed('{ env: ["LAMBKIN_TEST_STAGE", "LAMBKIN_TEST_UNSET"] }');
  assert.deepEqual(given.match(/LAMBKIN_TEST.*/g), ["LAMBKIN_TEST_STAGE=blue"]);
  assert.match((await errorOf(agent, 'exec("printenv", [], { env: ["EDITOR"] })')).message, /--allow-env=EDITOR/);
  assert.deepEqual(
    await valueOf(agent, '[await getEnv("LAMBKIN_TEST_STAGE"), typeof await getEnv("LAMBKIN_TEST_UNSET")]'),
    ["blue", "undefined"],
  );
  assert.equal((await errorOf(agent, 'getEnv("EDITOR")')).code, "not_granted");
  assert.match((await errorOf(agent, 'exec("printenv", [], { env: ["A=1"] })')).message, /not the name of/);
});

Deno.test("a program's children end with it, at its limits, and when its eval is cancelled", async () => {
  using folder = tempFolder();
  await using agent = await ramAgent({ grants: { run: true }, limits: { resultMb: 1 } });
  const { stdout } = await valueOf(agent, 'exec("sh", ["-c", "sleep 100 & echo $!"])');
  await until(() => !isRunning(Number(stdout)));
  assert.equal((await errorOf(agent, 'exec("sleep", [100], { timeoutSeconds: 0.1 })')).code, "exec_timeout");
  assert.match((await errorOf(agent, 'exec("yes")')).message, /--result-mb/);
  assert.equal((await errorOf(agent, 'exec("no-such-program")')).code, "not_found");

  const running = agent.eval(`exec("sh", ["-c", "sleep 100 & echo $! > ${folder.path}/pid; wait"])`);
  const pid = await pidIn(`${folder.path}/pid`);
  assert.ok(isRunning(pid));
  agent.runtime.cancel();
  await running;
  await until(() => !isRunning(pid));
});

Deno.test("a program's children end when Lambkin is killed", async () => {
  using folder = tempFolder();
  const code = `exec("sh", ["-c", "sleep 100 & echo $! > ${folder.path}/pid; wait"])`;
  await using running = spawnLambkin(["eval", code, "--allow-run=sh"], { home: `${folder.path}/home` });
  const pid = await pidIn(`${folder.path}/pid`);
  running.kill();
  await until(() => !isRunning(pid));
});

Deno.test("a program ends with Lambkin, even if Lambkin dies in the moment that it starts", async () => {
  using folder = tempFolder();
  const code = `exec("sh", ["-c", "echo $$ > ${folder.path}/pid; kill -9 $PPID; exec sleep 100"])`;
  await using running = spawnLambkin(["eval", code, "--allow-run=sh"], { home: `${folder.path}/home` });
  assert.equal((await running.done).code, 137);
  const pid = await pidIn(`${folder.path}/pid`);
  await until(() => !isRunning(pid));
});
