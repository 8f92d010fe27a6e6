import assert from "node:assert/strict";
import { tempFolder } from "../../support/agent.ts";
import { lambkin } from "../../support/cli.ts";

Deno.test("listing the tools of a server that does not start fails, while a search goes on", async () => {
  using home = tempFolder();
  const config = `${home.path}/mcp.json`;
  Deno.writeTextFileSync(config, JSON.stringify({ mcpServers: { gone: { command: `${home.path}/missing` } } }));
  const run = (...args) => lambkin([...args, "--mcp-config", config], { home: home.path });
  assert.equal((await run("mcp")).stdout, "mcp.gone\n");
  const { code, stdout, stderr } = await run("mcp", "list", "gone");
  assert.deepEqual([code, stdout], [1, ""]);
  assert.match(stderr, /gone cannot be reached/);
  assert.match((await run("eval", 'help("read a file")', "--allow-mcp")).stdout, /cannot be reached[^]*fs\.read/);
});
