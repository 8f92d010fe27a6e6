/** Whole jobs through the command line, with a scripted model. */
import assert from "node:assert/strict";
import { encodeText } from "../../core/capabilities/fs/encoding.ts";
import { readTable } from "../../core/capabilities/table/read_table.ts";
import { diskStore } from "../../repl/host/disk_store.ts";
import { tempFolder } from "../support/agent.ts";
import { lambkin } from "../support/cli.ts";
import { serveModel } from "../support/model_server.ts";
import { serve } from "../support/world.ts";

/** A model that runs one snippet, and answers with what it was told of the result. */
const modelOf = (code) =>
  serveModel(({ messages }) => messages.at(-1).role === "tool" ? messages.at(-1).content : { code });
const flagsOf = (model) => ["--model", "scripted", "--base-url", model.baseUrl];

Deno.test("a piped log is summed through fs.lines", async () => {
  using folder = tempFolder();
  await using model = modelOf(`const counts = {};
    for await (const line of fs.lines("-")) { const [path, status] = line.split(" "); if (status >= 500) counts[path] = (counts[path] ?? 0) + 1 }
    counts`);
  const stdin = "/a 200\n/b 503\n/c 500\n/b 502\n".repeat(1000);
  const { stdout, stderr } = await lambkin(["top 5xx paths", ...flagsOf(model)], { home: folder.path, stdin });
  assert.match(stdout, /"\/b": 2000, "\/c": 1000/, stderr);
  assert.match(JSON.stringify(model.requests[0].messages), /piped/i);
});

Deno.test("a client pages through an API with a key that is in no request to the model, session or export", async () => {
  using folder = tempFolder();
  const home = `${folder.path}/home`, key = "tok_5f2c9d7e1b";
  await using api = serve(({ url, headers }) => {
    if (headers.authorization !== `Bearer ${key}`) return new Response("", { status: 401 });
    const page = Number(url.searchParams.get("page") ?? 1),
      link = page < 3 ? `<${url.origin}/issues?page=${page + 1}&t=${key}>; rel="next"` : "";
    return Response.json([{ page, seen: headers.authorization }], { headers: { link } });
  });
  await using model = modelOf(`/** All issues. */ async function issues(url) {
      const response = await fetch(url, { headers: { authorization: \`Bearer \${secret("TRACKER")}\` } });
      const next = /<(.*)>; rel="next"/.exec(response.headers.get("link"))?.[1];
      return [...await response.json(), ...next ? await issues(next) : []];
    }
    await issues("${api.url}/issues")`);
  const flags = [...flagsOf(model), `--allow-get=${api.host}`, "--secret", `TRACKER@${api.host}`];
  const { stdout, stderr } = await lambkin([`list issues; my key is ${key}`, ...flags], {
    home,
    env: { TRACKER: key },
  });
  assert.match(stdout, /page: 3, seen: "Bearer lambkin-secret-TRACKER/, stderr);
  assert.equal(api.requests[2].url.searchParams.get("t"), key);
  assert.match(JSON.stringify(model.requests[0].messages), /secret\(\\"TRACKER\\"\) for 127/);
  assert.equal((await lambkin(["export", `${folder.path}/out.json`], { home })).code, 0);
  const store = diskStore(folder.path),
    stored = await Promise.all((await store.list(".")).map(({ key }) => store.read(key)));
  for (
    const text of [
      stdout,
      stderr,
      JSON.stringify(model.requests),
      ...stored.map((bytes) => new TextDecoder().decode(bytes)),
    ]
  ) {
    assert.ok(!text.includes(key));
  }
});

Deno.test("a German bank export gives right totals and a workbook", async () => {
  using folder = tempFolder();
  const statement =
    "Kontoauszug;\r\nIBAN;DE02 1203\r\n\r\nDatum;Empfänger;Betrag\r\n03.04.2026;Müller;-1.234,56\r\n15.04.2026;=Chef;2.000,00\r\n16.04.2026;Müller;-0,44\r\n";
  Deno.writeFileSync(`${folder.path}/bank.csv`, encodeText(statement, { encoding: "windows-1252" }));
  await using model = modelOf(`const groups = Object.groupBy(await fs.table("bank.csv"), (row) => row.Empfänger);
    fs.write("totals.xlsx", Object.entries(groups).map(([who, rows]) => ({ who, total: rows.reduce((sum, row) => sum + row.Betrag, 0) })))`);
  const flags = [...flagsOf(model), "--allow-read=bank.csv", "--allow-write=."];
  const { stdout, stderr } = await lambkin(["totals by payee", ...flags], {
    home: `${folder.path}/home`,
    cwd: folder.path,
  });
  for (const told of [stdout, stderr]) assert.match(told, /bank.csv: .*decimal comma/);
  const { rows } = await readTable(Deno.readFileSync(`${folder.path}/totals.xlsx`), "totals.xlsx");
  assert.deepEqual(rows, [["Müller", -1235], ["=Chef", 2000]]);
});

Deno.test("lambkin secret keeps a key for its owner alone, and never shows it", async () => {
  using folder = tempFolder();
  const home = `${folder.path}/home`, run = (args, stdin) => lambkin(["secret", ...args], { home, stdin });
  assert.equal((await run(["add", "KEY@example.com,*.example.org"], "abc123xyz\r\n")).code, 0);
  assert.equal(Deno.statSync(`${home}/secrets.json`).mode & 0o777, 0o600);
  assert.equal((await run([])).stdout, "KEY  example.com, *.example.org\n");
  const misused = await run(["add", "KEY@example.com", "abc123xyz"]);
  assert.deepEqual([misused.code, misused.stderr.includes("abc123xyz")], [2, false]);
  assert.equal((await run(["rm", "KEY"])).code, 0);
  assert.doesNotMatch(Deno.readTextFileSync(`${home}/secrets.json`), /abc123xyz/);
});

Deno.test("lambkin grants lists lasting grants and defaults, and revokes by any name of a path", async () => {
  using folder = tempFolder();
  const home = `${folder.path}/home`,
    store = diskStore(home),
    run = (...args) => lambkin(["grants", ...args], { home, cwd: folder.path });
  assert.equal((await run("allow", "read", "data")).code, 0);
  await store.write("config.json", '{"grants": {"get": ["example.com"]}}');
  assert.match((await run()).stdout, /^get +example.com +flag or config.json\nread +\/.*data +always\n$/);
  assert.equal((await run("revoke", "read", "./data")).code, 0);
  assert.match((await run("revoke", "get", "example.com")).stderr, /config.json/);
  assert.doesNotMatch((await run()).stdout, /always/);
});
