import assert from "node:assert/strict";
import { ramAgent, tempFolder, valueOf } from "../support/agent.ts";
import { DENO_ARGS, environment } from "../support/cli.ts";

Deno.test("with a stack as small as Windows gives, endless recursion throws at the same depth", async () => {
  using home = tempFolder();
  const code = "let depth = 0; function f() { depth++; f() } try { f() } catch (error) { [depth, error.message] }";
  const { stdout, stderr } = await new Deno.Command("/bin/sh", {
    args: ["-c", 'ulimit -s 4096 && exec "$0" "$@"', Deno.execPath(), ...DENO_ARGS, "eval", code],
    clearEnv: true,
    env: environment({ home: home.path }),
  }).output();
  const text = (bytes) => new TextDecoder().decode(bytes);
  await using agent = await ramAgent();
  assert.equal(text(stdout).trim(), JSON.stringify(await valueOf(agent, code)), text(stderr));
});
