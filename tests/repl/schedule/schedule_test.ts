import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { dueAt } from "../../../repl/schedule/timing.ts";
import { errorOf, ramAgent, tempFolder, until, valueOf } from "../../support/agent.ts";
import { jsonLines, lambkin, ROOT, spawnLambkin } from "../../support/cli.ts";
import { FAR_OFF, homeWith } from "../../support/jobs.ts";
import { serveModel } from "../../support/model_server.ts";
import { serveSite } from "../../support/shop.ts";

Deno.test("a job is due at its first time after its last run, in its own time zone", () => {
  const job = { cron: "30 9 * * MON-FRI", zone: "America/New_York", added: "2027-03-12T15:00:00Z" };
  const now = Date.parse("2027-03-16T15:00:00Z");
  assert.equal(dueAt(job, undefined, now).toISOString(), "2027-03-15T13:30:00.000Z");
  assert.equal(
    dueAt(job, { started: "2027-03-15T13:30:00Z", ended: "2027-03-16T14:00:00Z" }, now).toISOString(),
    "2027-03-17T13:30:00.000Z",
  );
  assert.ok(dueAt(job, { started: "2028-03-16T13:30:00Z" }, now) < now, "a run under a wrong clock does not count");
  assert.ok(dueAt({ ...job, added: "2028-03-16T13:30:00Z" }, undefined, now) < now);
  for (const cron of ["@daily", "@yearly", "*/5 * * * *", "0/15 * * * 7"]) assert.ok(dueAt({ ...job, cron }));
  for (const cron of ["", "daily", "61 * * * *", "0 0 30 2 *", "2030-01-01T00:00:00"]) {
    assert.throws(() => dueAt({ ...job, cron }), { code: "usage" });
  }
});

Deno.test("a saved skill tells what is new since last time; a trial run and a failed run take no news", async () => {
  using home = homeWith(), folder = tempFolder(), elsewhere = tempFolder();
  const feed = (...ids) =>
    Deno.writeTextFileSync(`${folder.path}/feed.json`, JSON.stringify(ids.map((id) => ({ id, at: Math.random() }))));
  const skill = `/** New items of a feed. */ async function news(path) {
    const ids = (await job.unseen(JSON.parse(await fs.read(path)), "id")).map(({id}) => id);
    if (ids.includes("bad")) throw new Error("A bad item");
    return ids; }`;
  feed(1, 2);
  const tried = await lambkin(["eval", `${skill} news("feed.json")`, "--allow-read=."], {
    home: home.path,
    cwd: folder.path,
  });
  assert.equal(tried.stdout, "[1,2]\n", tried.stderr);
  assert.equal(
    (await home.schedule(["add", "feed", FAR_OFF, "news", "feed.json", "--allow-read=."], { cwd: folder.path }))
      .code,
    0,
  );
  assert.match((await home.schedule(["add", "bare", FAR_OFF, "news"])).stderr, /has used --allow-read=.*feed.json/);
  await home.schedule(["rm", "bare"]);
  const run = (...args) => home.schedule(["run", ...args], { cwd: elsewhere.path });

  assert.deepEqual(await run("--due"), { code: 0, stdout: "", stderr: "" });
  home.backdate("feed");
  assert.match((await run("--due")).stdout, /^\S+ \S+ feed: \[1,2\]\n$/);
  assert.equal((await run("--due")).stdout, "", "years of missed runs come to one");
  feed(2, 3, "bad");
  assert.equal((await run("feed")).code, 1);
  feed(2, 3);
  assert.equal((await run("feed")).stdout, "[3]\n");
  assert.deepEqual(home.runs("feed").map(({ result }) => result.value), [[1, 2], undefined, [3]]);
  assert.equal((await home.schedule(["rm", "feed"])).code, 0);
  assert.match((await home.schedule([])).stdout, /no jobs/);
});

Deno.test("a job has its own grants and no others, and one that fails or is damaged stops no other", async () => {
  using home = homeWith({ peek: "(path) => host.fs.read(path)" }), folder = tempFolder();
  const path = `${folder.path}/note`;
  Deno.writeTextFileSync(path, "baa");
  Deno.writeTextFileSync(`${home.path}/config.json`, JSON.stringify({ grants: { read: true } }));
  Deno.writeTextFileSync(`${home.path}/grants.json`, JSON.stringify({ grants: [{ kind: "read", resource: "*" }] }));
  for (const [name, ...flags] of [["bare"], ["granted", `--allow-read=${path}`]]) {
    await home.schedule(["add", name, FAR_OFF, "peek", path, ...flags]);
    home.backdate(name);
  }
  Deno.mkdirSync(`${home.path}/schedules/damaged`);
  Deno.writeTextFileSync(`${home.path}/schedules/damaged/job.json`, '{"cron": 5}');
  assert.equal((await home.schedule(["run", "--due", "--allow-read"])).code, 2);
  const { code, stdout, stderr } = await home.schedule(["run", "--due"]);
  assert.equal(code, 1);
  assert.match(stdout, /granted: baa/);
  assert.match(stderr, /bare: failed: .*--allow-read.*damaged: .*does not describe a job/s);
  assert.equal((await home.schedule(["add", "granted", "@daily", "peek"])).code, 1);
  assert.equal((await home.schedule(["add", "../up", "@daily", "peek"])).code, 2);
  assert.match((await home.schedule(["add", "other", "@daily", "unknown"])).stderr, /no skill/);
});

Deno.test("a job that names piped input is added, with a warning that it gets none", async () => {
  using home = homeWith({ size: "async (file) => (await host.fs.read(file)).length" });
  const { code, stderr } = await home.schedule(["add", "size", "@daily", "size", "-"]);
  assert.deepEqual([code, /name each file/.test(stderr)], [0, true]);
});

Deno.test("runs never overlap, and one that was killed is recorded and not repeated", async () => {
  using home = homeWith({
    slow: "async (url) => { await host.fetch(url); await new Promise((r) => host.setTimeout(r, 1e5)); }",
  });
  await using site = serveSite(() => new Response());
  await home.schedule(["add", "slow", FAR_OFF, "slow", site.url, `--allow-get=${site.host}`]);
  home.backdate("slow");
  await using running = spawnLambkin(["schedule", "run", "--due"], { home: home.path });
  await until(() => site.requests.length);
  const second = await home.schedule(["run", "--due"]);
  assert.deepEqual([second.code, second.stderr], [0, ""]);
  assert.match((await home.schedule(["run", "slow"])).stderr, /running/);
  running.kill();
  await running.done;
  await home.schedule(["run", "--due"]);
  assert.deepEqual(home.runs("slow").map(({ result }) => result.error.code), ["crashed"]);
  assert.equal(site.requests.length, 1);
});

Deno.test("a prompt enters as a schedule's, with its own model and budget", async () => {
  using home = homeWith();
  await using model = serveModel((_, n) => n === 1 ? "All quiet." : { code: `await job.set("n", ${n}); ${n}` });
  const flags = ["--model=scripted", `--base-url=${model.baseUrl}`, "--max-steps=2"];
  await home.schedule(["add", "digest", "@daily", "--prompt", "What is new?", ...flags]);
  assert.equal((await home.schedule(["run", "digest"])).stdout, "All quiet.\n");
  assert.match(model.requests[0].messages[0].content, /job\.unseen\(items/);
  assert.equal((await home.schedule(["run", "digest"])).code, 3);
  const [{ session }] = home.runs("digest");
  assert.match(Deno.readTextFileSync(`${home.path}/sessions/${session}/transcript.jsonl`), /"source":"schedule"/);
});

Deno.test("in the foreground it picks up a new job, runs it each time, and stops at Ctrl-C", async () => {
  using home = homeWith({
    tick: 'async () => { const n = await host.job.get("n") ?? 0; await host.job.set("n", n + 1); return `n=${n}`; }',
  });
  await using running = spawnLambkin(["schedule", "run"], { home: home.path });
  await until(() => running.stderr.includes("Watching"));
  await home.schedule(["add", "tick", "* * * * * *", "tick"]);
  await until(() => /n=0.*n=1/s.test(running.stdout));
  running.kill("SIGINT");
  assert.equal((await running.done).code, 130);
});

Deno.test("a schedule of format 1 still runs, with its state and its results", async () => {
  using home = homeWith();
  cpSync(`${ROOT}tests/fixtures/schedules_v1`, home.path, { recursive: true });
  assert.deepEqual(JSON.parse((await home.schedule(["run", "news"])).stdout), { run: 2, fresh: ["c"] });
  assert.equal(jsonLines((await home.schedule(["list", "news", "--json"])).stdout).at(-1).value.length, 2);
});

Deno.test("job.unseen tells items apart whatever the order of their keys, and refuses a field that they lack", async () => {
  await using agent = await ramAgent();
  assert.deepEqual(
    await valueOf(agent, "await job.unseen([{a: 1, b: 2}]); job.unseen([{b: 2, a: 1}, {a: 2}, {a: 2}])"),
    [{ a: 2 }],
  );
  assert.equal((await errorOf(agent, 'job.unseen([{id: 1}], "ID")')).code, "bad_argument");
});
