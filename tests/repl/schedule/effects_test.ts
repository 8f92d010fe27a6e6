import assert from "node:assert/strict";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { errorOf, ramAgent, until, valueOf } from "../../support/agent.ts";
import { lambkin, spawnLambkin } from "../../support/cli.ts";
import { addedJob, homeWith } from "../../support/jobs.ts";
import { serveModel } from "../../support/model_server.ts";

/** Keeps the bodies that it gets. `faults` says what to do with a body: "refuse", "drop", "hang", or a promise to await. */
async function serveInbox() {
  const inbox = { got: [], faults: {} };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    inbox.got.push(body);
    const fault = await inbox.faults[body];
    if (fault === "drop") request.socket.destroy();
    else if (fault !== "hang") response.writeHead(fault ? 500 : 200).end(`got ${body}`);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  return Object.assign(inbox, { url: `http://127.0.0.1:${server.address().port}/`, [Symbol.asyncDispose]: close });
}

const POST = `async (n) => {
  const response = await fetch(url, { method: "POST", body: String(n) });
  if (!response.ok) throw new Error("Refused");
  return response.text();
}`;
const skillOf = (body) => `async (url) => { const post = ${POST}, all = []; ${body}; return all; }`;
const SKILLS = {
  unseen: skillOf("for (const n of await job.unseen([1, 2, 3])) all.push(await post(n))"),
  once: skillOf("for (const n of [1, 2, 3]) all.push(await job.once(n, () => post(n)))"),
  cursor: skillOf('for (let n = await job.get("n") ?? 1; n < 4; await job.set("n", ++n)) await post(n)'),
};
const ALL = ["got 1", "got 2", "got 3"];
const sessionsIn = (home) => [...Deno.readDirSync(`${home.path}/sessions`)].length;

for (const skill of Object.keys(SKILLS)) {
  Deno.test(`a job that fails at its third item sends only that again, and all is on record: ${skill}`, async () => {
    using home = homeWith(SKILLS);
    await using inbox = await serveInbox();
    const job = await addedJob(home, { task: { skill, args: [inbox.url] } });
    inbox.faults[3] = "refuse";
    assert.deepEqual((await job.run()).effects.map(({ body }) => body), ["1", "2", "3"]);
    assert.deepEqual((await job.run()).effects.map(({ body }) => body), ["3"]);
    inbox.faults = {};
    assert.deepEqual((await job.run()).result.value, skill === "cursor" ? [] : ALL);
    const last = await job.run();
    assert.deepEqual(inbox.got, ["1", "2", "3", "3", "3"]);
    assert.deepEqual([last.result.ok, last.session, sessionsIn(home)], [true, undefined, 3]);
  });
}

for (const skill of ["unseen", "once"]) {
  Deno.test(`a request that got no answer is not sent again until the user decides: ${skill}`, async () => {
    using home = homeWith(SKILLS);
    await using inbox = await serveInbox();
    const job = await addedJob(home, { task: { skill, args: [inbox.url] } });
    inbox.faults = { 1: "drop", 2: "drop" };
    assert.equal((await job.run()).result.error.code, "network");
    const { code, message } = (await job.run()).result.error;
    assert.equal(code, "outcome_unknown");
    assert.match(message, /`lambkin schedule run j` with --retry/);
    assert.equal((await job.run({ skip: true })).result.error.code, "network");
    inbox.faults = {};
    assert.ok((await job.run({ retry: true })).result.ok);
    assert.deepEqual(inbox.got, ["1", "2", "2", "3"]);
  });
}

Deno.test("a killed job stops at the effect in doubt, then goes on where it was and keeps what it saw", async () => {
  using home = homeWith(SKILLS);
  await using inbox = await serveInbox();
  const job = await addedJob(home, { task: { skill: "unseen", args: [inbox.url] } });
  inbox.faults[2] = "hang";
  await using running = spawnLambkin(["schedule", "run", "--due"], { home: home.path });
  await until(() => inbox.got.includes("2"));
  running.kill();
  await running.done;

  const { result, session } = await job.run({ now: false });
  assert.match(result.error.message, /may or may not have happened:\n {2}POST \S+ 2\n.*--skip/s);
  const [killed] = home.runs("j");
  assert.deepEqual(killed.effects.map(({ body, status }) => [body, status]), [["1", "done"], ["2", "unknown"]]);
  const resumed = await lambkin(["resume", "--skip", "--session", session], { home: home.path });
  assert.deepEqual(JSON.parse(resumed.stdout), ["got 1", "", "got 3"]);
  assert.deepEqual((await job.run()).result.value, []);
  assert.deepEqual(inbox.got, ["1", "2", "3"]);
  assert.deepEqual(job.ended, ["failure", "failure", "quiet"]);
});

Deno.test("a job with --ask-later waits, is not run meanwhile, and goes on with its answer", async () => {
  using home = homeWith({ pay: skillOf("for (const n of await job.unseen([500])) all.push(await post(n))") });
  await using inbox = await serveInbox();
  const task = { skill: "pay", args: [inbox.url] };
  const job = await addedJob(home, { task, grants: {}, askLater: true, cron: "* * * * * *" });
  const { question } = await job.run();
  await until(() => Date.now() > question.at + 2000);
  assert.equal(await job.run({ now: false }), undefined);
  assert.deepEqual([job.ended, inbox.got], [["question"], []]);
  assert.equal((await lambkin(["answer", question.id, "yes"], { home: home.path })).stdout, '["got 500"]\n');
  assert.deepEqual([(await job.run()).result.value, inbox.got], [[], ["500"]]);
});

Deno.test("a prompt that is refused a grant has failed, and its next run has the news and hears what was sent", async () => {
  using home = homeWith();
  await using inbox = await serveInbox();
  const code = `const news = await job.unseen(["a"]); await fetch("${inbox.url}", {method: "POST", body: "hi"}); news`;
  await using model = serveModel([{ code }, { code: 'exec("true", [])' }, "I could not.", { code }, "There is a."]);
  const job = await addedJob(home, { task: { prompt: "News?" }, model: { name: "scripted", baseUrl: model.baseUrl } });
  const { error } = (await job.run()).result;
  assert.equal(error.code, "not_granted");
  assert.match(error.message, /--allow-run.*I could not/s);
  assert.ok((await job.run()).result.ok);
  const [, prompt, , output] = model.requests.at(-1).messages;
  assert.match(prompt.content, /Do not make them again:\n- POST \S+ hi/);
  assert.match(output.content, /"a"/);
  assert.deepEqual(inbox.got, ["hi"]);
});

Deno.test("job.once runs a key once, also when asked twice at once, and again only if nothing can have happened", async () => {
  await using inbox = await serveInbox();
  await using agent = await ramAgent({ grants: { net: true } });
  await valueOf(agent, `let url = "${inbox.url}"; const post = ${POST}`);
  const twice = 'Promise.all([1, 2].map((n) => job.once("a", () => post(n))))';
  assert.deepEqual(await valueOf(agent, twice), ["got 1", "got 1"]);
  assert.deepEqual(await valueOf(agent, twice), ["got 1", "got 1"]);
  assert.equal((await errorOf(agent, "job.once(undefined, () => 1)")).code, "bad_argument");

  inbox.faults[3] = "hang";
  const cut = errorOf(agent, "job.once(3, () => post(3))");
  await until(() => inbox.got.includes("3"));
  agent.runtime.cancel();
  await cut;
  assert.equal((await errorOf(agent, "job.once(3, () => post(3))")).code, "outcome_unknown");
  assert.deepEqual(inbox.got, ["1", "3"]);

  await inbox[Symbol.asyncDispose]();
  assert.equal((await errorOf(agent, "job.once(4, () => post(4))")).code, "network");
  assert.equal(await valueOf(agent, 'job.once(4, () => "again")'), "again");
});

Deno.test("a key whose run was stopped before any effect is free again", async () => {
  using home = homeWith({ slow: '() => job.once("k", () => { for (;;); })' });
  const job = await addedJob(home, { task: { skill: "slow", args: [] }, limits: { timeoutSeconds: 1 } });
  assert.equal((await job.run()).result.error.code, "timeout");
  Deno.writeTextFileSync(`${home.path}/skills/slow.js`, 'export default () => job.once("k", () => 7)');
  assert.equal((await job.run()).result.value, 7);
});

Deno.test("a job is not run with its effects when --read-only is given", async () => {
  using home = homeWith(SKILLS);
  await using inbox = await serveInbox();
  await addedJob(home, { task: { skill: "once", args: [inbox.url] } });
  assert.deepEqual([(await home.schedule(["run", "j", "--read-only"])).code, inbox.got], [2, []]);
});

Deno.test("a job sends no column names when config.json says so", async () => {
  using home = homeWith();
  using folder = homeWith();
  await using server = serveModel(() => "I cannot.");
  Deno.writeTextFileSync(`${folder.path}/pay.csv`, "person,salary\nA,1\nB,2\n");
  const model = { name: "scripted", baseUrl: server.baseUrl };
  const job = await addedJob(home, {
    task: { prompt: "Total pay.csv" },
    cwd: folder.path,
    grants: { read: ["."] },
    model,
  });
  Deno.writeTextFileSync(`${home.path}/config.json`, '{"describeTables": false}');
  await job.run();
  assert.doesNotMatch(JSON.stringify(server.requests), /salary/);
  Deno.removeSync(`${home.path}/config.json`);
  await job.run();
  assert.match(JSON.stringify(server.requests), /salary/);
});

Deno.test("a position that was set ahead of the sending is taken back when that fails", async () => {
  using home = homeWith({
    ahead: skillOf('const n = await job.get("n") ?? 1; await job.set("n", n + 1); await post(n)'),
  });
  await using inbox = await serveInbox();
  const job = await addedJob(home, { task: { skill: "ahead", args: [inbox.url] } });
  inbox.faults[1] = "refuse";
  await job.run();
  inbox.faults = {};
  await job.run();
  await job.run();
  assert.deepEqual(inbox.got, ["1", "1", "2"]);
});

Deno.test("a skill that catches a refusal has succeeded", async () => {
  using home = homeWith({ either: '() => ask("Which?").catch(() => "all")' });
  const job = await addedJob(home, { task: { skill: "either", args: [] } });
  assert.deepEqual((await job.run()).result, { ok: true, value: "all" });
});

Deno.test("--retry makes anew the calls whose recorded results keep a job failing", async () => {
  using home = homeWith(SKILLS);
  await using inbox = await serveInbox();
  const job = await addedJob(home, { task: { skill: "unseen", args: [inbox.url] } });
  inbox.faults[2] = "refuse";
  await job.run();
  await job.run({ retry: true });
  assert.deepEqual(inbox.got, ["1", "2", "1", "2"]);
});

Deno.test("a model whose snippet failed after job.unseen gets the same news from the next", async () => {
  using home = homeWith();
  const news = 'await job.unseen(["a"])';
  await using model = serveModel([{ code: `${news}; null.x` }, { code: `[${news}, ${news}]` }, "There is a."]);
  const job = await addedJob(home, { task: { prompt: "News?" }, model: { name: "scripted", baseUrl: model.baseUrl } });
  await job.run();
  assert.match(model.requests.at(-1).messages.at(-1).content, /^\[ \[ "a" \], \[\] \]/);
});

Deno.test("a file that a run starts anew gets its appends again, and one that it does not keeps them once", async () => {
  using home = homeWith({
    digest: skillOf(`const news = await job.unseen([1, 2]); await fs.write("./new.txt", "#");
      for (const n of news) for (const file of ["new.txt", "all.txt"]) await fs.append(file, String(n));
      await post(await fs.read("new.txt"))`),
    trim: skillOf(`const news = await job.unseen([1]); await fs.write("log.txt", await fs.read("log.txt"));
      await fs.write("a.xlsx", [{ n: 0 }], { sheet: "Sum" }); await fs.append("a.xlsx", [{ n: 1 }], { sheet: "Log" });
      await fs.append("log.txt", "1"); await post("end");
      all.push(await fs.read("log.txt"), await fs.table("a.xlsx", { sheet: "Log" }))`),
  });
  using folder = homeWith();
  await using inbox = await serveInbox();
  const grants = { read: ["."], write: ["."], net: true };
  const job = await addedJob(home, { task: { skill: "digest", args: [inbox.url] }, cwd: folder.path, grants });
  inbox.faults["#12"] = "refuse";
  await job.run();
  inbox.faults = {};
  await job.run();
  assert.deepEqual([inbox.got, Deno.readTextFileSync(`${folder.path}/all.txt`)], [["#12", "#12"], "12"]);

  Deno.writeTextFileSync(`${folder.path}/log.txt`, "0");
  await home.schedule(["rm", "j"]);
  const trim = await addedJob(home, { task: { skill: "trim", args: [inbox.url] }, cwd: folder.path, grants });
  inbox.faults.end = "refuse";
  await trim.run();
  inbox.faults = {};
  assert.deepEqual((await trim.run()).result.value, ["01", [{ n: 1 }]]);
});

for (const [skill, how, got] of [["once", "skip", "123"], ["unseen", "skip", "12"], ["unseen", "retry", "12123"]]) {
  Deno.test(`a killed job whose session the user has worked in repeats nothing unasked: ${skill}, ${how}`, async () => {
    using home = homeWith(SKILLS);
    await using inbox = await serveInbox();
    const job = await addedJob(home, { task: { skill, args: [inbox.url] } });
    inbox.faults[2] = "hang";
    await using running = spawnLambkin(["schedule", "run", "--due"], { home: home.path });
    await until(() => inbox.got.includes("2"));
    running.kill();
    await running.done;
    inbox.faults = {};
    const [{ name }] = Deno.readDirSync(`${home.path}/sessions`);
    assert.equal((await lambkin(["eval", "1", "--session", name], { home: home.path })).code, 0);
    for (const _ of [1, 2]) assert.equal((await job.run()).result.error.code, "outcome_unknown");
    assert.ok((await job.run({ [how]: true })).result.ok);
    assert.ok((await job.run()).result.ok);
    assert.equal(inbox.got.join(""), got);
  });
}

Deno.test("a key whose request has no answer is in doubt, though an earlier request is answered meanwhile", async () => {
  await using inbox = await serveInbox();
  await using agent = await ramAgent({ grants: { net: true } });
  await valueOf(agent, `let url = "${inbox.url}"; const post = ${POST}`);
  inbox.faults = { early: until(() => inbox.got.includes("own")).then(() => undefined), own: "hang" };
  const failed = errorOf(
    agent,
    `const early = post("early"); await post("between"); const stop = new AbortController();
    await job.once("own", async () => {
      fetch(url, { method: "POST", body: "own", signal: stop.signal }).catch(() => {});
      await early;
      throw new Error("Too slow");
    }).finally(() => stop.abort())`,
  );
  assert.match((await failed).message, /Too slow/);
  assert.equal((await errorOf(agent, 'job.once("own", () => 1)')).code, "outcome_unknown");
});
