import assert from "node:assert/strict";
import { homedir } from "node:os";
import { errorOf, ramAgent, tempFolder, until, valueOf } from "../../support/agent.ts";
import { lambkin, spawnLambkin } from "../../support/cli.ts";
import { isRunning, oddServer, referenceServer } from "../../support/mcp.ts";
import { serveModel } from "../../support/model_server.ts";

const withServers = (mcpServers, options) => ramAgent({ mcpConfig: { mcpServers }, grants: { mcp: true }, ...options });

Deno.test("the reference server's tools are functions that give values, under their own names and in camelCase", async () => {
  Deno.env.set("OUR_OWN_API_KEY", "ours-not-theirs");
  const env = { GREETING: "hello there", SERVICE_TOKEN: "${OUR_OWN_API_KEY}-2", LEVEL: "${UNSET_VARIABLE:-low}" };
  await using agent = await withServers({ everything: { ...referenceServer("everything"), env } });
  assert.match(await valueOf(agent, "mcp.everything.getSum({a: 2, b: 3})"), /\b5\b/);
  assert.match(await valueOf(agent, 'mcp.everything["get-sum"]({a: 2, b: 4})'), /\b6\b/);
  assert.equal(
    await valueOf(agent, 'typeof (await mcp.everything.getStructuredContent({location: "Chicago"})).temperature'),
    "number",
  );
  assert.deepEqual(
    await valueOf(agent, "[...(await mcp.everything.getTinyImage()).find(one => one.bytes).bytes.slice(1, 4)]"),
    [80, 78, 71],
  );

  const seen = await valueOf(agent, "mcp.everything.getEnv()");
  assert.deepEqual([seen.GREETING, seen.LEVEL, seen.OUR_OWN_API_KEY, seen.SERVICE_TOKEN], [
    "hello there",
    "low",
    undefined,
    "[hidden]",
  ]);
  Deno.env.delete("OUR_OWN_API_KEY");

  const { code, message } = await errorOf(agent, 'mcp.everything.getSum({a: "two"})');
  assert.equal(code, "mcp_error");
  assert.match(message, /getSum\(\{a: number, b: number\}\)/);
  assert.match(await valueOf(agent, 'help("add two numbers")'), /mcp\.everything\.getSum\(\{a: number, b: number\}\)/);
  assert.match(await valueOf(agent, 'help("mcp.everything.getSum")'), /a: number \/\* First number \*\//);
  assert.match(await valueOf(agent, 'help("mcp.everything")'), /echo\(\{message: string\}\)/);
});

Deno.test("the filesystem server reads and writes, and a restart needs no server to have what it gave", async () => {
  using folder = tempFolder();
  const file = JSON.stringify(`${folder.path}/note.txt`);
  const first = await withServers({ "my-files": referenceServer("filesystem", folder.path) });
  await valueOf(first, `await mcp.myFiles.write_file({path: ${file}, content: "baa"})`);
  await valueOf(first, `const note = await mcp["my-files"].readTextFile({path: ${file}})`);
  assert.equal((await errorOf(first, `mcp.myFiles.read_text_file({path: ${file} + ".gone"})`)).code, "mcp_error");
  await first.close();
  Deno.removeSync(`${folder.path}/note.txt`);
  await first.store.remove("cache");

  await using second = await ramAgent({ store: first.store });
  assert.deepEqual(await valueOf(second, "note"), { content: "baa" });
  assert.deepEqual([...Deno.readDirSync(folder.path)], []);
});

Deno.test("tools are found on later pages and when they are new, and text is JSON only where nothing is lost", async () => {
  await using agent = await withServers({ odd: oddServer() });
  assert.deepEqual(await valueOf(agent, "mcp.odd.convertCurrency()"), { rate: 2 });
  assert.match(await valueOf(agent, 'help("currency")'), /mcp\.odd\.convertCurrency\(\)/);
  assert.ok((await valueOf(agent, 'help("mcp.odd")')).length < 3500);
  assert.match(await valueOf(agent, "help(mcp.odd)"), /207 tools/);
  assert.equal((await errorOf(agent, "mcp.odd.late()")).code, "no_tool");
  assert.equal(await valueOf(agent, 'await mcp.odd.grow({name: "late"}); mcp.odd.late()'), "I am late");
  const texts = ['{"a": [1]}', "42", "1.10", "007", '{"id": 12345678901234567890}', "{oops"];
  assert.deepEqual(
    await valueOf(agent, `Promise.all(${JSON.stringify(texts)}.map(words => mcp.odd.say({words})))`),
    [{ a: [1] }, 42, "1.10", "007", { id: "12345678901234567890" }, "{oops"],
  );
  assert.match((await errorOf(agent, "mcp.odd.fail()")).message, /mcp\.odd\.fail failed: The ledger is closed/);
  assert.equal((await errorOf(agent, 'mcp.odd.say("hi")')).code, "bad_argument");
});

Deno.test("a server that dies or hangs gives a clear error, and is back for the next call", async () => {
  await using agent = await withServers({ odd: { ...oddServer(), timeoutSeconds: 8 } });
  const first = await valueOf(agent, "mcp.odd.pid()");
  assert.match((await errorOf(agent, "mcp.odd.die()")).message, /server odd stopped.*may have happened.*out of cheese/);
  const second = await valueOf(agent, "mcp.odd.pid()");
  assert.equal((await errorOf(agent, "mcp.odd.freeze()")).code, "mcp_timeout");
  const third = await valueOf(agent, "mcp.odd.pid()");

  const frozen = errorOf(agent, "mcp.odd.freeze()");
  await until(() => agent.runtime.session.path.at(-1).type === "call");
  await new Promise((resolve) => setTimeout(resolve, 300));
  agent.runtime.cancel();
  assert.equal((await frozen).code, "cancelled");
  assert.equal(typeof await valueOf(agent, "mcp.odd.pid()"), "number");
  assert.equal(new Set([first, second, third]).size, 3);
  assert.ok(!isRunning(second));
});

Deno.test("older servers that ignore or exit at the version question work, and those that cannot start say why", async () => {
  await using agent = await withServers({
    ignores: oddServer("ignore"),
    exits: oddServer("exit"),
    mute: { ...oddServer("mute"), timeoutSeconds: 0.5 },
    missing: { command: "no-such-program-here" },
    crashes: { command: "sh", args: ["-c", "echo needs a database >&2"] },
  });
  assert.deepEqual(await valueOf(agent, 'Promise.all([mcp.ignores, mcp.exits].map(one => one.say({words: "hi"})))'), [
    "hi",
    "hi",
  ]);
  assert.equal((await errorOf(agent, "mcp.mute.pid()")).code, "mcp_timeout");
  assert.match((await errorOf(agent, "mcp.missing.pid()")).message, /no program no-such-program-here/);
  assert.match((await errorOf(agent, "mcp.crashes.pid()")).message, /stopped as it started.*needs a database/);
});

Deno.test("a server costs the prompt one line, and nothing starts it without a grant", async () => {
  using folder = tempFolder();
  await using model = serveModel(["Hello."]);
  const mcpServers = { "2nd.server": { command: "touch", args: [`${folder.path}/started`] } };
  await using agent = await withServers(mcpServers, {
    grants: {},
    model: { name: "scripted", baseUrl: model.baseUrl },
  });
  await agent.run("Hello");
  assert.equal(
    model.requests[0].messages[0].content.split("\n").filter((line) => line.includes("_2ndServer")).length,
    1,
  );
  assert.match((await errorOf(agent, "mcp._2ndServer.any()")).message, /--allow-mcp=2nd\.server/);
  assert.match(await valueOf(agent, 'help("mcp._2ndServer")'), /--allow-mcp=2nd\.server/);
  assert.match(await valueOf(agent, 'help("send mail")'), /not searched/);
  assert.match(JSON.stringify(await valueOf(agent, "await mcp._2ndServer")), /help/);
  assert.deepEqual([...Deno.readDirSync(folder.path)], []);
});

Deno.test("a tool's own claim to only read does not get it past a read-only agent", async () => {
  await using agent = await withServers({ odd: oddServer() }, { readOnly: true });
  assert.equal((await errorOf(agent, "mcp.odd.pid()")).code, "read_only");
});

Deno.test("a config file may have comments, and its server does not outlive a killed Lambkin", async () => {
  using home = tempFolder();
  const file = `${home.path}/mcp.json`, flags = ["--mcp-config", file, "--allow-mcp=odd"];
  Deno.writeTextFileSync(
    file,
    `\ufeff{ // mine\n"mcpServers": {"odd": ${JSON.stringify(oddServer())}, /* "a//b" */ }}`,
  );
  await using running = spawnLambkin([
    "eval",
    "console.log('pid', await mcp.odd.pid()); await mcp.odd.freeze()",
    "--json",
    ...flags,
  ], { home: home.path });
  const pid = await until(() => /"log","text":"pid (\d+)/.exec(running.stdout)?.[1]);
  running.kill();
  await until(() => !isRunning(pid));

  assert.match((await lambkin(["mcp", "list", "odd", "--mcp-config", file], { home: home.path })).stdout, /207 tools/);
  Deno.writeTextFileSync(file, '{"mcpServers": {"odd": {"env": {"KEY": sk-12345678}}}}');
  const { code, stderr } = await lambkin(["eval", "1", ...flags], { home: home.path });
  assert.deepEqual([code, /not valid JSON/.test(stderr), stderr.includes("sk-1")], [1, true, false]);
});

Deno.test("a VS Code file has its inputs, its envFile and its variables filled in", async () => {
  using folder = tempFolder();
  const mcpConfig = `${folder.path}/.vscode/mcp.json`;
  const odd = {
    ...oddServer("refuse", "${workspaceFolder}${/}data", "${userHome}"),
    env: { PASS: "${input:db-pass}", REGION: "${input:region}" },
    envFile: "${workspaceFolder}/.env",
  };
  const inputs = [{ id: "db-pass", password: true }, { id: "region", default: "north" }];
  Deno.mkdirSync(`${folder.path}/.vscode`);
  Deno.writeTextFileSync(mcpConfig, JSON.stringify({ inputs, servers: { odd } }));
  Deno.writeTextFileSync(`${folder.path}/.env`, '# mine\r\nCOLOR="dark red"\r\nREGION=south\r\nAPI_KEY=abcdef123\r\n');
  await using agent = await ramAgent({ mcpConfig, grants: { mcp: true } });
  assert.match((await errorOf(agent, "mcp.odd.setting()")).message, /needs INPUT_DB_PASS for its input "db-pass"/);
  Deno.env.set("INPUT_DB_PASS", "open sesame");
  const { env, args } = await valueOf(agent, "mcp.odd.setting()").finally(() => Deno.env.delete("INPUT_DB_PASS"));
  assert.deepEqual(args, ["refuse", `${folder.path}/data`, homedir()]);
  assert.deepEqual([env.PASS, env.REGION, env.COLOR, env.API_KEY], ["[hidden]", "north", "dark red", "[hidden]"]);
});

Deno.test("the model reads a server's instructions once, and a result keeps its pictures and its untyped text", async () => {
  const data = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
  await using model = serveModel([
    { code: `const photo = await mcp.odd.photo({data: "${data}"})` },
    { code: 'await mcp.odd.photo({data: "AAAA"}); mcp.odd.typed({to: "Oslo"})' },
    "Done.",
  ]);
  await using agent = await withServers({ odd: oddServer() }, { model: { name: "scripted", baseUrl: model.baseUrl } });
  assert.ok((await agent.run("Go")).ok);
  const [first, second] = model.requests.at(-1).messages.filter(({ role }) => role === "tool").map((one) =>
    one.content
  );
  assert.match(first, /The MCP server odd says: Amounts are in cents/);
  assert.match(JSON.stringify(model.requests[1].messages), /data:image\/png;base64/);
  assert.match(second, /sent[^]*A picture from odd.photo is not shown/);
  assert.doesNotMatch(second, /cents/);
  assert.deepEqual(await valueOf(agent, "[photo.id, btoa(String.fromCharCode(...photo.$attachments[0].bytes))]"), [
    7,
    data,
  ]);
  const { access } = agent.runtime.session.path.findLast(({ type }) => type === "call");
  assert.deepEqual(access, [{ kind: "mcp", resource: "odd", only: ["typed"] }]);
});

Deno.test("approving the list of tools, or one tool, for the session approves no other", async () => {
  const asked = [];
  const user = { approve: ({ access }) => (asked.push(...access[0].only), Promise.resolve({ decision: "session" })) };
  await using agent = await withServers({ odd: oddServer() }, { grants: {}, user });
  await valueOf(
    agent,
    'await help("mcp.odd"); await mcp.odd.pid(); await mcp.odd.pid(); await mcp.odd.say({words: "a"})',
  );
  assert.deepEqual(asked, ["tools/list", "pid", "say"]);
});
