/**
 * `deno run -A tests/release/record.ts FOLDER`, in a checkout of a release, writes what that release stores. The model
 * is scripted. A release is recorded once: the tests beside this file hold every later version to the recording.
 */
import assert from "node:assert/strict";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { openAgent } from "../../repl/mod.ts";
import { tempFolder, until, valueOf } from "../support/basics.ts";
import { launchChromium, serveFiles } from "../support/browser.ts";
import { jsonLines, lambkin, spawnLambkin } from "../support/cli.ts";
import { said, serveParrot, serveSite } from "../support/embed.ts";
import { oddServer, serveHttp } from "../support/mcp.ts";
import { serveModel } from "../support/model_server.ts";
import * as playground from "../web/playground/support.ts";

const out = resolve(Deno.args[0]);
using scratch = tempFolder();
const home = join(scratch.path, "home");
const work = join(scratch.path, "work");
for (const folder of [out, work]) Deno.mkdirSync(folder, { recursive: true });
Deno.chdir(work);

const posts = [];
await using server = serveHttp(async (request) => {
  const { pathname } = new URL(request.url);
  if (request.method === "POST") posts.push(await request.text());
  if (pathname === "/silent") await new Promise((resolve) => request.signal.addEventListener("abort", resolve));
  if (pathname === "/module.js") return new Response("export const triple = (n) => n * 3;");
  const page = '<h1>Prices</h1><input aria-label="Name"><button>Go</button><table><tr><th>Item<tr><td>Tea</table>';
  return new Response(page, { headers: { "content-type": "text/html" } });
});
const origin = new URL(server.url).origin;

async function cli(args, options) {
  const { stdout } = await lambkin([...args, "--json"], { home, cwd: work, ...options });
  const result = jsonLines(stdout).at(-1);
  assert.ok(result.ok, stdout);
  return result.value;
}

/** For each session, an expression that changes nothing, and its value. */
const heaps = {};
async function recordHeap(agent, session, code) {
  heaps[session] = { code, value: await valueOf(agent, code) };
}

async function recordMain() {
  const script = [
    { text: "I will add them.", reasoning: "A sum.", code: "function total(list) { return list[0] + list[1] }" },
    { code: 'await memory.checkpoint("Summed"); const summed = total([2, 3]); summed' },
    "The total is 5.",
    "A poem.",
    "The child's answer.",
    { code: "const beforeLimit = 1" },
  ];
  await using model = serveModel((_, index) => {
    if (index === 0) agent.steer("Be brief.");
    return script[index];
  });
  await using agent = await openAgent({
    home,
    model: { name: "scripted", baseUrl: model.baseUrl },
    grants: { read: [work], net: true, run: true, page: true, mcp: true },
    secrets: { TOKEN: { value: "not-a-real-token", hosts: ["127.0.0.1"] } },
    mcpConfig: { mcpServers: { odd: oddServer() } },
    functions: { inStock: { risk: "read", run: () => 12 } },
    user: { approve: () => "session", ask: () => "tea" },
    limits: { timeoutSeconds: 10 },
  });
  assert.ok((await agent.run("Add 2 and 3")).ok);
  for (
    const code of [
      "const next = (() => { let n = 0; return () => ++n })(); next(); next()",
      "class Box { #v = 7; get v() { return this.#v } }; const box = new Box(), ids = (function* () { yield 1; yield 2 })(); ids.next()",
      `const got = { now: Date.now(), dice: Math.random(), uuid: crypto.randomUUID(), zone: new Date(0).toString() };
       got.price = new Intl.NumberFormat("de-DE", { style: "currency", currency: "EUR" }).format(1234.5);
       got.tick = await new Promise((resolve) => setTimeout(resolve, 1, "tick"))`,
      `await fs.write("a.csv", [{ item: "Tea", price: 2.5 }]); await fs.append("a.log", "one\\ntwo\\n");
       await fs.patch("a.log", "two", "2"); await fs.write("big.txt", "x".repeat(9000));
       Object.assign(got, { text: await fs.read("a.log"), lines: await fs.lines("a.log"), rows: await fs.table("a.csv"),
         bytes: [...await fs.bytes("a.log")], list: await fs.list("*"), big: (await fs.read("big.txt")).length,
         removed: await fs.remove("big.txt"), missing: await fs.read("none.txt").catch((e) => [e.code, e.message]) });
       got.streamed = []; for await (const line of fs.lines("a.log")) got.streamed.push(line)`,
      `got.post = (await fetch("${origin}/", { method: "POST", body: "b", headers: { key: secret("TOKEN") } })).status;
       got.web = await web.read("${origin}/"); const { triple } = await import("${origin}/module.js");
       got.exec = await exec("echo", ["hi"]); got.mcp = await mcp.odd.say({ words: "hello" }); got.own = await inStock()`,
      `await page.open("${origin}/"); await page.type("Name", "Ann"); await page.click("Go"); await page.wait("Tea");
       got.page = [await page.scan(), await page.table(), await page.eval("1 + 1")]`,
      `got.asked = await ask("Which?", ["tea"]); got.help = await help("fs.read"); console.log("printed");
       await show("text"); await show(got.rows); await show.chart({ type: "bar", data: got.rows, x: "item", y: "price" })`,
      'got.llm = await llm("Write a poem"); got.child = await agent("Answer", [1])',
      `await memory.remember("The shop closes at six"); await memory.remember("Rain is wet"); await memory.forget(2);
       got.found = await memory.search("total"); await skills.note("month-end", "Close the books.");
       await skills.note("spare", "Spare."); await skills.remove("spare"); await skills.save(total, "Adds a pair.");
       await job.set("k", 1); got.job = [await job.get("k"), await job.unseen([1, 2])]`,
      "const rewound = true",
    ]
  ) await valueOf(agent, code);
  await agent.rewind(1);
  assert.equal((await agent.eval('let stage = "before the throw"; throw new Error("boom")')).error.code, "threw");
  assert.equal((await agent.eval("1 +")).error.code, "syntax_error");
  const aborted = await agent.eval('stage = "aborted"; for (;;);', { signal: AbortSignal.timeout(1000) });
  assert.equal(aborted.error.code, "cancelled");
  // Replay must be slow enough for an image to be taken.
  await valueOf(agent, "let sum = 0; for (let i = 0; i < 4e6; i++) sum += i");
  const code = "({ got, summed, stage, sum, box: box.v, nine: triple(3), rewound: typeof rewound })";
  await recordHeap(agent, "main", code);
}

async function recordCompacted() {
  await using model = serveModel(({ tools }) => tools ? "word ".repeat(400) : "They talked about words.");
  const settings = { name: "scripted", baseUrl: model.baseUrl };
  await using agent = await openAgent({ home, session: "compacted", model: settings, limits: { contextTokens: 2500 } });
  await valueOf(agent, "const early = 1");
  for (let n = 1; n <= 7; n++) assert.ok((await agent.run(`Question ${n}`)).ok);
  await recordHeap(agent, "compacted", "early");
}

async function recordPlayable() {
  await using model = serveModel([{ code: "6 * 7" }, "It is 42."]);
  await using agent = await openAgent({
    home,
    session: "playable",
    model: { name: "scripted", baseUrl: model.baseUrl },
  });
  assert.ok((await agent.run("What is 6 times 7?")).ok);
  Deno.writeTextFileSync(join(out, "recording.json"), JSON.stringify(await agent.export()) + "\n");
}

async function recordOldGlobals() {
  await using agent = await openAgent({ home, session: "old-globals", limits: { maxCalls: 2, logMb: 0.001 } });
  for (
    const code of [
      "const saw = [typeof sql, typeof look, typeof report, typeof job.once, typeof page.screenshot]",
      "const names = [globalThis, host, fs, job, page, skills, memory, show].map(Object.getOwnPropertyNames)",
      "const caught = []; try { sql('select 1') } catch (error) { caught.push(error.message) }",
      "try { await Promise.all([1, 2, 3].map(() => help('fs'))) } catch (error) { caught.push(error.message) }",
      "try { for (const n of [1, 2, 3]) setTimeout(() => {}, 1) } catch (error) { caught.push(error.message) }",
      "try { console.log('x'.repeat(2000)) } catch (error) { caught.push(error.message) }",
      "await fs.read('a.log').catch((error) => caught.push(error.message)); caught",
    ]
  ) await valueOf(agent, code);
  await recordHeap(agent, "old-globals", "({ saw, names, caught })");
}

async function recordOwnNames() {
  await using variables = await openAgent({ home, session: "own-variables" });
  await valueOf(variables, 'const sql = "select 1"; let report = { rows: 2 }; globalThis.look = "left"');
  await recordHeap(variables, "own-variables", "[sql, report, look]");
  await using functions = await openAgent({ home, session: "own-functions" });
  await valueOf(functions, 'function sql(q) { return "own " + q }; var report = () => sql("report"); job.once = 1');
  await recordHeap(functions, "own-functions", '[sql("query"), report(), job.once]');
}

async function recordSkills() {
  await using author = await openAgent({ home, session: "author", grants: { read: [work] } });
  for (const name of ["sql", "look", "report"]) {
    await valueOf(
      author,
      `/** My own ${name}. */ function ${name}(word) { return "my ${name} " + word }; ${name}("a")`,
    );
  }
  for (
    const body of ['(await fs.read(file)).trim().split("\\n").length', "(await fs.read(file)).match(/\\n/g).length"]
  ) {
    await valueOf(
      author,
      `/** Counts lines. */ async function countLines(file) { return ${body} }; await countLines("a.log")`,
    );
  }
  await valueOf(
    author,
    "/** What is new. */ async function news(items) { return await job.unseen(items) }; await news([0])",
  );
  await using caller = await openAgent({ home, session: "caller" });
  await valueOf(caller, 'const called = [sql("b"), look("b"), report("b")]');
  await recordHeap(caller, "caller", '[called, sql("c"), look("c"), report("c")]');
}

/** Kills the process when the session's transcript shows `sign`. */
async function recordKilled(session, code, sign) {
  await cli(["eval", "const earlier = 1", "--session", session]);
  const grants = ["--allow-net", "--allow-read=.", "--allow-write=."];
  await using _running = spawnLambkin(["eval", code, "--session", session, ...grants], { home, cwd: work });
  await until(() => sign(Deno.readTextFileSync(join(home, "sessions", session, "transcript.jsonl"))));
  heaps[session] = { code: "earlier", value: 1 };
}

async function recordCommands() {
  await cli(["facts", "add", "My name is Ada"]);
  await cli(["grants", "allow", "get", "example.com"]);
  await cli(["secret", "add", "SHOP@example.com"], { stdin: "not-a-real-secret" });
  await cli(["skills", "pin", "countLines"]);
  // A job keeps its folder, which must exist wherever the tests run.
  await cli(["schedule", "add", "daily", "@daily", "news", "[1,2]"], { cwd: "/" });
  await cli(["schedule", "run", "daily"]);
  await cli(["export", join(out, "export.json")]);
  await cli(["export", join(out, "export-no-data.json"), "--no-data"]);
  await cli(["skills", "export", join(out, "skills.json"), "--examples"]);
}

/** All that an origin stores, with bytes as base64. */
function dumpStorage(page) {
  return page.evaluate(async () => {
    const done = (request) => new Promise((resolve) => request.onsuccess = () => resolve(request.result));
    const databases = [];
    for (const { name, version } of await indexedDB.databases()) {
      const store = (await done(indexedDB.open(name))).transaction("home").objectStore("home");
      const [keys, values] = await Promise.all([done(store.getAllKeys()), done(store.getAll())]);
      const records = values.map((value, at) => [keys[at], value.buffer ? value.toBase64() : value]);
      databases.push({ name, version, records });
    }
    return { databases, localStorage: { ...localStorage } };
  });
}

async function recordBrowser() {
  await using browser = await launchChromium();
  await using site = serveFiles(await playground.build());
  const page = await browser.newPage();
  await playground.open(page, site.url);
  await playground.runExample(page);
  await using _model = await playground.useModel(page, [{ code: "const made = 41" }, "I made it."]);
  await playground.say(page, "Make a number");
  await playground.see(page, "I made it.");
  await page.getByRole("button", { name: "Stop", exact: true }).waitFor({ state: "detached" });
  await playground.evaluate(page, "const next = (() => { let n = 0; return () => ++n })(); next()");
  await playground.enter(page, 'await memory.remember("My name is Ada"); await fs.write("note.txt", "Grüße")');
  await playground.button(page, "Allow once").click();
  await playground.see(await playground.panel(page, "Files"), "note.txt");
  await playground.enter(page, '/** My own sql. */ function sql(word) { return "my sql " + word }; sql("a")');
  await playground.see(await playground.panel(page, "Skills"), "My own sql.");
  Deno.writeFileSync(join(out, "playground.json.gz"), gzipSync(JSON.stringify(await dumpStorage(page))));

  await using parrot = serveParrot();
  await using shop = await serveSite(`<lambkin-agent name="shop" endpoint="${parrot.baseUrl}"></lambkin-agent>`);
  await page.goto(shop.url);
  await said(page, "const basket = [1, 2]; basket.length");
  Deno.writeFileSync(join(out, "element.json.gz"), gzipSync(JSON.stringify(await dumpStorage(page))));
}

await recordOldGlobals();
await recordOwnNames();
await recordMain();
await recordCompacted();
await recordPlayable();
await recordSkills();
// The second address comes from a file, so that whoever goes on with this eval can choose the port.
await recordKilled(
  "between-posts",
  `const first = await fetch("${origin}/", { method: "POST", body: "first" });
   await fs.append("effects.log", "first\\n");
   while (!(await fs.list("address.txt")).length) await new Promise((resolve) => setTimeout(resolve, 200));
   const second = await fetch(await fs.read("address.txt"), { method: "POST", body: "second" });
   await fs.append("effects.log", "second\\n");
   [first.status, second.status]`,
  (transcript) => /"type":"call".*"fs\.append"[^]*"type":"return"/.test(transcript),
);
await recordKilled(
  "during-post",
  `await fs.append("effects.log", "before\\n");
   const { status } = await fetch("${origin}/silent", { method: "POST", body: "in doubt" });
   await fs.append("effects.log", "after\\n");
   status`,
  () => posts.includes("in doubt"),
);
await recordCommands();
Deno.writeTextFileSync(join(out, "heaps.json"), JSON.stringify(heaps) + "\n");
// One heap image is enough, and each is a quarter of a megabyte.
const images = [...Deno.readDirSync(join(home, "cache/sessions/main/images"))].map(({ name }) => name);
const newest = images.sort((a, b) => parseInt(b) - parseInt(a))[0];
for (const { name: session } of Deno.readDirSync(join(home, "cache/sessions"))) {
  const folder = join(home, "cache/sessions", session, "images");
  for (const name of existsSync(folder) ? readdirSync(folder) : []) if (name !== newest) rmSync(join(folder, name));
}
const tar = ["-czf", join(out, "home.tar.gz"), "--owner=0", "--group=0", "-C", home, "."];
assert.ok(new Deno.Command("tar", { args: tar }).outputSync().success);
await recordBrowser();
