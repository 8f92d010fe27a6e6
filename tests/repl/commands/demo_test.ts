import assert from "node:assert/strict";
import { tempFolder } from "../../support/agent.ts";
import { lambkin } from "../../support/cli.ts";

Deno.test("the demo says that it is a recording, and the command that it suggests works", async () => {
  using home = tempFolder();
  const { code, stdout, stderr } = await lambkin(["demo"], { home: home.path });
  assert.equal(code, 0, stderr);
  assert.match(stderr, /^This is a recording of local:SmolLM2.*\n› What is the 30th[^]*=> 832040/);
  const [, call] = /lambkin eval "(.*)"/.exec(stdout);
  assert.equal((await lambkin(["eval", call], { home: home.path })).stdout, "6765\n");
});

Deno.test("the demo leaves the user's own session and skill as they are", async () => {
  using home = tempFolder();
  const out = async (...args) => (await lambkin(args, { home: home.path })).stdout;
  await out("eval", "/** Mine. */\nfunction fibonacci(n) { return 'mine ' + n }\nfibonacci(1)");
  const before = await out("sessions", "show");
  assert.match(await out("demo"), /lambkin --session demo eval/);
  assert.equal(await out("sessions", "show"), before);
  assert.equal(await out("run", "fibonacci", "-5"), "mine -5\n");
  assert.equal(await out("--session=demo", "eval", "fibonacci(20)"), "6765\n");
});
