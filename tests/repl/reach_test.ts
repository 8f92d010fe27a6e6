import assert from "node:assert/strict";
import { ROOT } from "../support/cli.ts";

Deno.test("an ordinary start imports neither the MCP libraries, nor playwright, nor croner, nor the page's code", async () => {
  const { stdout } = await new Deno.Command(Deno.execPath(), { args: ["info", "--json", "repl/main.ts"], cwd: ROOT })
    .output();
  const { roots, modules } = JSON.parse(new TextDecoder().decode(stdout)), reached = new Set(roots);
  for (const specifier of reached) {
    const { dependencies = [] } = modules.find((one) => one.specifier === specifier) ?? {};
    for (const { code, isDynamic } of dependencies) if (code && !isDynamic) reached.add(code.specifier);
  }
  assert.ok([...reached].some((name) => name.endsWith("/repl/host/reach.ts")));
  assert.deepEqual([...reached].filter((name) => /modelcontextprotocol|playwright|croner|in_page/.test(name)), []);
});
