/** What the release's library and sandbox offered. Additions and reworded messages pass. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { openAgent } from "../../repl/mod.ts";
import { errorOf, tempFolder, valueOf } from "../support/basics.ts";
import { serveHttp } from "../support/mcp.ts";
import { refusal, serveModel } from "../support/model_server.ts";
import { readFixture } from "./fixtures.ts";

const words = (text) => text.trim().split(/\s+/);
const modelAt = ({ baseUrl }) => ({ name: "scripted", baseUrl });

const EVENT_FIELDS = {
  system: "id at text",
  prompt: "id at text source",
  steer: "id at text",
  reply: "id at model text calls usage",
  eval: "id at code callId seed zone locale limits",
  call: "id at n name hash summary risk",
  return: "id at n",
  tick: "id at n",
  grant: "id at access decision",
  show: "id at view value",
  checkpoint: "id at text",
  outcome: "id at status text logs ms digest",
  stop: "id at reason text modelCalls usage ms",
  rewind: "id at to",
  delta: "text part",
  retry: "text",
  log: "text",
};

const HOOK_FIELDS = {
  beforeModel: "model messages",
  afterModel: "reply",
  beforeEval: "code",
  afterEval: "code ok text logs",
  beforeCall: "name args risk summary",
  afterCall: "name args value",
};

function assertFields(subjects, fields) {
  for (const [kind, names] of Object.entries(fields)) {
    assert.deepEqual(words(names).filter((name) => subjects[kind]?.[name] === undefined), [], `Missing from ${kind}`);
  }
}

Deno.test("openAgent takes the released options, and has the released methods, hooks and events", async () => {
  using folder = tempFolder();
  const home = join(folder.path, "home");
  const file = JSON.stringify(join(folder.path, "a.txt"));
  const code = `await fs.write(${file}, await ask("Which?", ["tea"])); await new Promise((go) => setTimeout(go, 1));
    await show(1); await memory.checkpoint("Done"); console.log("printed");
    [await fs.read(${file}), await plain(1), await described(), (await import("package")).default, typeof secret("KEY")]`;
  await using server = serveModel([refusal(503, "Busy"), { code }, "Finished"]);
  await using cdn = serveHttp(() => new Response("export default 7"));
  const hooked = {};
  const asked = [];
  await using agent = await openAgent({
    home,
    session: "work",
    save: true,
    model: [{ ...modelAt(server), apiKey: "key", toolMode: "calls", idleTimeoutMs: 60_000 }],
    instructions: "Be kind.",
    functions: { plain: (n) => n + 1, described: { doc: "Three.", risk: "read", run: () => 3 } },
    grants: { read: [folder.path], write: [], net: [], get: true, run: [], mcp: [], page: [] },
    secrets: { KEY: { value: "not-a-real-key", hosts: ["example.com"] } },
    user: {
      approve: (approval, { signal }) => (asked.push({ ...approval, aborted: signal.aborted }), "once"),
      ask: (question, { choices }) => (asked.push({ question, steered: agent.steer("Be brief.") }), choices[0]),
    },
    readOnly: false,
    learn: true,
    hooks: Object.fromEntries(Object.keys(HOOK_FIELDS).map((name) => [name, (given) => void (hooked[name] ??= given)])),
    limits: {
      ...{ timeoutSeconds: 30, waitSeconds: 300, heapMb: 64, sourceMb: 1, resultMb: 1, logMb: 1 },
      ...{ maxCalls: 10, maxSteps: 10, maxTokens: 100_000, contextTokens: 10_000 },
    },
    mcpConfig: { mcpServers: {} },
    cdn: cdn.url,
  });
  const iterated = Array.fromAsync(agent.events);
  const events = [];
  const unsubscribe = agent.events.subscribe((event) => events.push(event));
  const { signal } = new AbortController();
  assert.deepEqual(await agent.run("Work", { signal, source: "test" }), { ok: true, value: "Finished" });
  assert.deepEqual(await agent.eval("$_", { signal }), { ok: true, value: ["tea", 2, 3, 7, "string"] });
  assert.equal(agent.steer("Too late"), false);
  await valueOf(agent, "/** Doubles. */ function double(n) { return 2 * n }; double(1)");
  assert.deepEqual(await agent.call("double", 4), { ok: true, value: 8 });
  await agent.rewind(1);
  assert.equal(await agent.fork("copy"), "copy");
  assert.partialDeepStrictEqual(await agent.export({ data: false }), { lambkin: "session" });
  await agent.close();
  unsubscribe();

  assert.deepEqual(await iterated, events);
  assertFields(Object.fromEntries(events.toReversed().map((event) => [event.type, event])), EVENT_FIELDS);
  assertFields(hooked, HOOK_FIELDS);
  assert.partialDeepStrictEqual(asked, [{ question: "Which?", steered: true }, { aborted: false }]);
  assert.ok(asked[1].summary.includes("a.txt"));
  assert.partialDeepStrictEqual(events.find(({ type }) => type === "stop"), { reason: "answered", modelCalls: 2 });
  assert.equal(server.headers[0].get("authorization"), "Bearer key");
  assert.match(hooked.beforeModel.messages[0].text, /Be kind\./);

  await using imported = await openAgent({ home, session: "imported" });
  await imported.import([{ role: "user", content: "Hi" }, { role: "assistant", content: "Hello" }]);
  assert.partialDeepStrictEqual((await imported.export()).events, [{ type: "prompt", text: "Hi" }]);
});

Deno.test("the sandbox has the released globals", async () => {
  using home = tempFolder();
  await using agent = await openAgent({ home: home.path });
  const [, builtIns] = readFixture("heaps.json")["old-globals"].value.names;
  const absent = `${JSON.stringify(builtIns)}.filter((name) => !(name in self && name in host))`;
  assert.deepEqual(await valueOf(agent, absent), []);
  const functions = words(`fs.read fs.lines fs.table fs.bytes fs.list fs.write fs.append fs.patch fs.remove exec
    page.open page.scan page.click page.type page.table page.wait page.eval job.unseen job.get job.set fetch web.read
    secret ask show show.chart help llm agent memory.checkpoint memory.search memory.remember memory.forget
    skills.save skills.note skills.remove`);
  for (const name of functions) {
    assert.deepEqual(await valueOf(agent, `[typeof ${name}, typeof host.${name}]`), ["function", "function"], name);
  }
});

Deno.test("evals and host calls fail with the released codes", async () => {
  using folder = tempFolder();
  const at = (name) => JSON.stringify(join(folder.path, name));
  const home = join(folder.path, "home");
  await using server = serveHttp(() => new Response("Gone", { status: 404 }));
  await using agent = await openAgent({
    home,
    grants: { read: [folder.path], write: [folder.path], get: ["127.0.0.1"], run: ["sleep"] },
    secrets: { KEY: { value: "not-a-real-key", hosts: ["example.com"] } },
    hooks: { beforeEval: ({ code }) => code !== "unwanted" },
    limits: { heapMb: 32 },
  });
  await valueOf(agent, `await fs.write(${at("a.txt")}, "a a"); await fs.write(${at("a.bin")}, new Uint8Array(9))`);
  const results = {
    syntax_error: "1 +",
    threw: "throw new Error()",
    refused: "unwanted",
    not_granted: 'await exec("echo", [])',
    out_of_memory: "const all = []; for (;;) all.push(new Uint8Array(1e6))",
  };
  for (const [code, snippet] of Object.entries(results)) assert.equal((await errorOf(agent, snippet)).code, code);
  const thrown = {
    forbidden: `fs.read(${at("home/sessions/main/transcript.jsonl")})`,
    no_secret: `fetch("${server.url}", { headers: { key: secret("NONE") } })`,
    secret_host: `fetch("${server.url}", { headers: { key: secret("KEY") } })`,
    bad_argument: "fs.read(1)",
    not_found: `fs.read(${at("none")})`,
    binary_file: `fs.read(${at("a.bin")})`,
    bad_encoding: `fs.write(${at("b.txt")}, "語", { encoding: "windows-1252" })`,
    no_match: `fs.patch(${at("a.txt")}, "b", "c")`,
    many_matches: `fs.patch(${at("a.txt")}, "a", "c")`,
    bad_option: `fs.table(${at("a.txt")}, { nonsense: 1 })`,
    bad_chart: "show.chart({})",
    http_error: `web.read("${server.url}")`,
    exec_timeout: 'exec("sleep", ["60"], { timeoutSeconds: 0.05 })',
    no_user: 'ask("Who?")',
  };
  for (const [code, call] of Object.entries(thrown)) {
    assert.equal(await valueOf(agent, `try { await ${call} } catch (error) { error.code }`), code);
  }
  assert.equal((await agent.eval("1", { signal: AbortSignal.abort() })).error.code, "cancelled");
  assert.equal((await agent.call("none")).error.code, "not_found");
  assert.equal((await agent.run("Hello")).error.code, "no_model");
  await assert.rejects(openAgent({ home }), { code: "session_busy" });
  await assert.rejects(openAgent({ home, nonsense: 1 }), { code: "usage" });
  await agent.close();
  assert.equal((await errorOf(agent, "1")).code, "closed");

  const cases = [
    ["timeout", { limits: { timeoutSeconds: 0.05 } }, "for (;;);"],
    ["wait_limit", { limits: { waitSeconds: 0.05 } }, "await new Promise((go) => setTimeout(go, 60000))"],
    ["read_only", { readOnly: true }, `await fs.write(${at("a.txt")}, "")`],
    ["denied", { user: { approve: () => "no" } }, `await fs.read(${at("a.txt")})`],
  ];
  for (const [code, options, snippet] of cases) {
    await using limited = await openAgent({ home, session: code, ...options });
    assert.equal((await errorOf(limited, snippet)).code, code);
  }
  const transcript = join(home, "sessions/main/transcript.jsonl");
  Deno.writeTextFileSync(transcript, Deno.readTextFileSync(transcript).replace("\n", "\ndamage\n"));
  await assert.rejects(openAgent({ home }), { code: "transcript_damaged" });
});

Deno.test("turns fail with the released codes", async () => {
  using home = tempFolder();
  const cases = [
    ["wrong_key", () => refusal(401, "Incorrect API key")],
    ["no_credit", () => refusal(402, "Insufficient credits")],
    ["rate_limited", () => refusal(429, "Slow down")],
    ["model_failed", () => refusal(500, "Broken")],
    ["steps", (_, index) => ({ code: `${index}` }), { maxSteps: 1 }],
    ["tokens", (_, index) => ({ code: `${index}` }), { maxTokens: 1 }],
    ["no_progress", () => ({ code: "missing()" })],
  ];
  for (const [code, script, limits] of cases) {
    await using server = serveModel(script);
    const model = { ...modelAt(server), apiKey: "key" };
    await using agent = await openAgent({ home: home.path, session: code, model, limits });
    assert.equal((await agent.run("Work")).error.code, code);
  }
});
