import assert from "node:assert/strict";
import { testSkills } from "../../../core/skills/save/run_examples.ts";
import { ramAgent, tempFolder, valueOf } from "../../support/agent.ts";

const testSkill = async (runtime, skill) => (await testSkills(runtime.recall, [skill]))[0];
const lastNotice = (agent) => agent.runtime.session.path.findLast(({ type }) => type === "notice");

Deno.test("a new version must pass the kept examples, offline, and the user can overrule", async () => {
  let asked = 0;
  await using agent = await ramAgent({ functions: { stock: () => ++asked * 10 } });
  const { library } = agent.runtime.recall;
  const define = (body, call) => valueOf(agent, `/** Doubles. */ async function twice(id) { ${body} }; await ${call}`);
  await define("return 2 * await stock(id)", "twice('a')");
  await define("return 3 * await stock(id)", "twice('b')");
  assert.equal(lastNotice(agent).to, "both");
  assert.match(lastNotice(agent).text, /twice\("a"\) gave 30 instead of 20/);
  await define("return 2 * await stock(id + '!')", "twice('c')");
  assert.match(lastNotice(agent).text, /a call that the example did not, stock\("a!"\)/);
  await define("return 20", "twice('d')");
  assert.match(lastNotice(agent).text, /left out stock/);
  assert.match((await library.get("twice")).code, /2 \* await stock\(id\)/);
  await define("const n = await stock(id); return n + n", "twice('e')");
  assert.match(lastNotice(agent).text, /^saved twice/);
  assert.deepEqual((await library.get("twice")).examples.map(({ args }) => args), [["a"], ["e"]]);
  await library.revert("twice", 2);
  assert.match((await library.get("twice")).code, /3 \*/);
  assert.deepEqual(await testSkill(agent.runtime, await library.get("twice")), []);
  assert.equal(asked, 4);
});

Deno.test("files, bytes, fetch and failures are answered from the record, and no effect is repeated", async () => {
  using folder = tempFolder();
  let hits = 0;
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, () => Response.json(++hits));
  const host = `127.0.0.1:${server.addr.port}`, file = `${folder.path}/in.txt`;
  Deno.writeTextFileSync(file, "x".repeat(20_000));
  await using agent = await ramAgent({ grants: { read: [folder.path], write: [folder.path], net: [host] } });
  await valueOf(
    agent,
    `/** Reports. */ async function report(file, url) {
      const gone = await fs.read(file + ".gone").catch((error) => error.code);
      await fs.write(file + ".out", new Uint8Array([1]));
      return [gone, (await fs.bytes(file)).length, await (await fetch(url, { method: "POST" })).json()];
    }
    await report(${JSON.stringify(file)}, "http://${host}/")`,
  );
  const skill = await agent.runtime.recall.library.get("report");
  assert.equal(skill.examples.length, 1);
  assert.ok(skill.grants.includes(`net=${host}`) && skill.grants.includes(`read=${file}`), String(skill.grants));
  for (const name of [file, `${file}.out`]) Deno.removeSync(name);
  assert.deepEqual(await testSkill(agent.runtime, skill), []);
  const greedy = { ...skill, code: `export default (file) => host.fs.write(file, "new")` };
  assert.match((await testSkill(agent.runtime, greedy))[0], /did not, fs\.write/);
  assert.deepEqual([hits, [...Deno.readDirSync(folder.path)]], [1, []]);
  await using stranger = await ramAgent({ store: agent.store, session: "stranger" });
  assert.equal((await stranger.call("report", file, "")).error.code, "not_granted");
});

Deno.test("calls that depend on chance or on much data are not kept as examples", async () => {
  await using agent = await ramAgent({ functions: { big: () => "x".repeat(100_000) } });
  await valueOf(
    agent,
    `/** B. */ const coin = () => Math.random() < 2;
    /** C. */ const size = async () => (await big()).length; [coin(), await size()]`,
  );
  assert.deepEqual((await agent.runtime.recall.library.list()).map(({ examples }) => examples), [0, 0]);
});

Deno.test("an example that a hand edit outdated blocks nothing, and a pin blocks everything", async () => {
  await using agent = await ramAgent();
  const { library } = agent.runtime.recall;
  await valueOf(agent, "/** A. */ const tax = (n) => n * 2; tax(1)");
  await library.edit("tax", "export default (n) => n * 3");
  assert.equal((await testSkill(agent.runtime, await library.get("tax"))).length, 1);
  await valueOf(agent, "/** A. */ const tax = (n) => 3 * n; tax(2)");
  assert.match(lastNotice(agent).text, /^saved tax/);
  await library.pin("tax", true);
  await valueOf(agent, "/** A. */ const tax = (n) => n + n + n; tax(2)");
  assert.match(lastNotice(agent).text, /pinned/);
  assert.equal((await agent.eval("skills.remove(tax)")).error.code, "pinned");
  assert.match((await library.get("tax")).code, /3 \* n/);
});

Deno.test("a skill that reads the clock has an example at a fixed time, which a broken version fails", async () => {
  await using agent = await ramAgent();
  const define = (days) =>
    valueOf(
      agent,
      `/** Due. */ const due = (n) => [new Date(Date.now() + ${days} * 864e5), new Date()].map(String); due(1)`,
    );
  await define("n");
  const skill = await agent.runtime.recall.library.get("due");
  assert.equal(skill.examples.length, 1);
  const yearAgo = { ...skill.examples[0], at: skill.examples[0].at - 365 * 864e5 };
  assert.deepEqual(await testSkill(agent.runtime, skill), []);
  assert.equal((await testSkill(agent.runtime, { ...skill, examples: [yearAgo] })).length, 1);
  await define("-n");
  assert.match(lastNotice(agent).text, /was not saved/);
  await define("1 * n");
  assert.match(lastNotice(agent).text, /^saved due/);
});

Deno.test("no token from a response, and no cookie, is stored with a skill", async () => {
  const token = "opaquevalue";
  const bodies = {
    "/json": JSON.stringify({ access_token: token }),
    "/text": token,
    "/data": '{"next_page_token":"abcdefgh"}',
  };
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    ({ url }) => new Response(bodies[new URL(url).pathname], { headers: { "set-cookie": `sid=${token}` } }),
  );
  const host = `127.0.0.1:${server.addr.port}`;
  await using agent = await ramAgent({ grants: { net: [host] } });
  await valueOf(
    agent,
    `/** A. */ const login = async (site) => Object.keys(await (await fetch(site + "/json")).json());
    /** B. */ async function use(site) {
      const headers = { Authorization: "Bearer " + await (await fetch(site + "/text")).text() };
      return (await fetch(site + "/data", { headers })).status;
    }
    /** C. */ const plain = async (site) => (await fetch(site + "/data")).json();
    const site = "http://${host}"; [await login(site), await use(site), await plain(site)]`,
  );
  const examples = (await agent.runtime.recall.library.list()).map(({ name, examples }) => `${name} ${examples}`);
  assert.deepEqual(examples.sort(), ["login 0", "plain 1", "use 0"]);
  for (const { key } of [...await agent.store.list("skills"), ...await agent.store.list("skill-history")]) {
    assert.ok(!new TextDecoder().decode(await agent.store.read(key)).includes(token), key);
  }
});
