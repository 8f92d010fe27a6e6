import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import assert from "node:assert/strict";
import { tempFolder, until } from "../../support/agent.ts";
import { DENO_ARGS, environment, lambkin, spawnLambkin } from "../../support/cli.ts";

async function connect(home, flags = [], mode = "legacy") {
  const changes = [], errors = [];
  const client = new Client({ name: "test", version: "1" }, {
    versionNegotiation: { mode },
    listChanged: { tools: { debounceMs: 0, onChanged: (_, tools) => changes.push(tools) } },
  });
  client.onerror = (error) => errors.push(error);
  const args = [...DENO_ARGS, "mcp", "serve", ...flags];
  await client.connect(
    new StdioClientTransport({ command: Deno.execPath(), args, env: environment({ home }), stderr: "ignore" }),
  );
  async function call(name, args, options) {
    const { content, isError } = await client.callTool({ name, arguments: args }, options);
    return (isError ? "ERROR " : "") + content.map(({ text }) => text).join("\n");
  }
  return { call, changes, errors, [Symbol.asyncDispose]: () => client.close() };
}

for (const mode of ["legacy", { pin: "2026-07-28" }]) {
  Deno.test(`the official client (${mode.pin ?? mode}) gains a durable sandbox, whose skills become tools`, async () => {
    using home = tempFolder();
    {
      await using client = await connect(home.path, [], mode);
      assert.equal(
        await client.call("eval", { code: "let n = 40; console.log('noise'); n + 1" }),
        "41\nLogged:\nnoise",
      );
      assert.match(await client.call("eval", { code: "nothing()" }), /^ERROR ReferenceError/);
      assert.match(await client.call("eval", {}), /^ERROR eval takes the code/);
      const skill =
        "/** Repeats a word. */ function repeat(word, times = 2) { return Array(times).fill(word); } repeat('a')";
      await client.call("eval", { code: skill });
      const { description, inputSchema } = (await until(() => client.changes.at(-1))).find(({ name }) =>
        name === "repeat"
      );
      assert.deepEqual([description, inputSchema.required, inputSchema.properties.times.type], ["Repeats a word.", [
        "word",
      ], "number"]);
      assert.equal(await client.call("repeat", { word: "baa" }), '["baa","baa"]');
      assert.match(await client.call("repeat", { wrod: "baa" }), /^ERROR repeat has no argument "wrod"/);
      await assert.rejects(client.call("unknown", {}), /no tool unknown/);
      assert.deepEqual(client.errors, []);
      await assert.rejects(client.call("eval", { code: "n = 0; while (true);" }, { timeout: 500 }));
      assert.equal(await client.call("eval", { code: "n" }), "40");
    }
    await using again = await connect(home.path, ["--session", "main"], mode);
    assert.equal(await again.call("eval", { code: "n + 2" }), "42");
  });
}

Deno.test("it has the grants of its command line and no others, and its stdin is not a file", async () => {
  using home = tempFolder(), folder = tempFolder();
  for (const name of ["given", "lasting", "configured"]) Deno.writeTextFileSync(`${folder.path}/${name}`, name);
  Deno.writeTextFileSync(
    `${home.path}/config.json`,
    JSON.stringify({ grants: { read: [`${folder.path}/configured`] } }),
  );
  Deno.writeTextFileSync(
    `${home.path}/grants.json`,
    JSON.stringify({ grants: [{ kind: "read", resource: `${folder.path}/lasting` }] }),
  );
  await using client = await connect(home.path, [`--allow-read=${folder.path}/given`]);
  const read = (path) => client.call("eval", { code: `fs.read(${JSON.stringify(path)})` });
  assert.equal(await read(`${folder.path}/given`), '"given"');
  assert.match(await read(`${folder.path}/lasting`), /^ERROR .*--allow-read/);
  assert.match(await read(`${folder.path}/configured`), /^ERROR .*--allow-read/);
  assert.match(await read("-"), /^ERROR /);
});

Deno.test("it ends with its input, having printed nothing of its own", async () => {
  using home = tempFolder();
  const { code, stdout } = await lambkin(["mcp", "serve"], { home: home.path });
  assert.deepEqual([code, stdout], [0, ""]);
  await using running = spawnLambkin(["mcp", "serve"], { home: home.path });
  await running.write('not json\n{"jsonrpc":"2.0","id":1,"method":"ping"}\n');
  await until(() => running.stdout.includes('"id":1'));
  running.kill("SIGTERM");
  assert.equal((await running.done).stdout.trim().split("\n").map(JSON.parse).at(-1).jsonrpc, "2.0");
});

Deno.test("a signal that comes while it starts ends it in good order", async () => {
  using home = tempFolder();
  const config = `${home.path}/mcp.json`, empty = '{"mcpServers": {}}';
  await new Deno.Command("mkfifo", { args: [config] }).output();
  await using running = spawnLambkin(["mcp", "serve", "--mcp-config", config], { home: home.path });
  // This opens when Lambkin reads its config, and holds it there.
  const pipe = await Deno.open(config, { write: true });
  running.kill("SIGTERM");
  Deno.removeSync(config);
  Deno.writeTextFileSync(config, empty);
  await new Response(empty).body.pipeTo(pipe.writable);
  const { code, stderr } = await running.done;
  assert.deepEqual([code, stderr], [0, ""]);
});
