import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { Secrets } from "../../../core/grants/secrets.ts";
import { diskStore } from "../../../repl/host/disk_store.ts";
import { queueRun } from "../../../repl/notify/jobs.ts";
import { deliver, openNotices } from "../../../repl/notify/outbox.ts";
import { keepTargets, readAddresses } from "../../../repl/notify/targets.ts";
import { lambkin } from "../../support/cli.ts";
import { FAR_OFF, homeWith } from "../../support/jobs.ts";
import { serveModel } from "../../support/model_server.ts";
import { redirect, serve } from "../../support/world.ts";

/** `tell` takes a run's result, as if a job had just ended with it. */
async function notifying(home, ...texts) {
  const store = diskStore(home.path);
  const notify = await keepTargets(await Secrets.open(store), await readAddresses(store, texts));
  const said = [];
  let runs = 0;
  async function tell(result, fields) {
    await queueRun(store, "j", { notify }, { started: String(runs++), result, ...fields });
    await deliver(store, (text) => said.push(text));
  }
  return { store, said, tell };
}

const news = (value) => ({ ok: true, value });
const failure = (message) => ({ ok: false, error: { code: "threw", message } });

Deno.test("text stays text for each kind of target, and fits its limit", async () => {
  using home = homeWith();
  await using hook = serve(() => new Response("ok"));
  const out = `${home.path}/out`;
  const urls = [`${hook.url}/ntfy`, `slack:${hook.url}/slack`, `discord:${hook.url}/discord`];
  const { tell } = await notifying(home, ...urls, `command:(echo $LAMBKIN_NOTICE; cat) > ${out}`);
  const last = (path) => hook.requests.findLast(({ url }) => url.pathname === path).body;
  const text = "@everyone <!channel> & ``` [a](b) $(echo hi) '\"";
  await tell(news(text + "\x1b"));
  assert.equal(last("/ntfy"), `j:\n${text}␛`);
  assert.equal(Deno.readTextFileSync(out), `news\nj:\n${text}␛\n`);
  const slack = JSON.parse(last("/slack"));
  assert.deepEqual([slack.text.slice(0, 35), slack.mrkdwn], ["j:\n@everyone &lt;!channel&gt; &amp;", false]);
  const discord = JSON.parse(last("/discord"));
  assert.deepEqual([discord.content.split("```").length, discord.allowed_mentions], [3, { parse: [] }]);

  await tell(news("語`😀語語語".repeat(5000)));
  assert.ok(new TextEncoder().encode(last("/ntfy")).length <= 4096);
  assert.ok(JSON.parse(last("/discord")).content.length <= 2000);
  const hosts = ["https://hooks.slack.com/services/x", "https://discord.com/api/webhooks/1/x", "https://ntfy.sh/x"];
  assert.deepEqual((await readAddresses(undefined, hosts)).map(({ kind }) => kind), ["slack", "discord", "ntfy"]);
});

Deno.test("a quiet run sends nothing, and the same failure is sent again only after a while", async () => {
  using home = homeWith();
  await using hook = serve(() => new Response("ok"));
  const { tell, store } = await notifying(home, hook.url);
  const age = (hours) =>
    openNotices(store).update(({ told }) => {
      for (const muted of Object.values(told["job j"].muted)) muted.at -= hours * 3.6e6, muted.until -= hours * 3.6e6;
    });
  const sends = async (result, fields) => {
    const before = hook.requests.length;
    await tell(result, fields);
    return hook.requests.length > before;
  };
  assert.equal(await sends(news([])), false);
  assert.equal(await sends(failure("HTTP 500 at 10:01, id a1f3")), true);
  await age(2);
  assert.equal(await sends(failure("HTTP 500 at 10:02, id 77b0")), false);
  assert.equal(await sends(failure("HTTP 404 at 10:03, id 77b1")), true);
  assert.equal(await sends(news(undefined)), false);
  assert.equal(await sends(failure("HTTP 404")), true);
  assert.equal(await sends(failure("HTTP 404 at 10:04, id 1")), false);
  assert.equal(await sends(failure("HTTP 500 at 10:05, id 1")), true);
  await age(25);
  assert.equal(await sends(failure("HTTP 500 at 10:06, id 1")), true);
  assert.equal(await sends(news("It is 12."), { started: "twice", unsupported: "No output held 12." }), true);
  assert.equal(hook.requests.at(-1).body, "j:\nIt is 12.\n\nNo output held 12.");
  assert.equal(await sends(news("It is 12."), { started: "twice" }), false);
});

Deno.test("what cannot be delivered is kept, and goes later in order, while other targets get theirs", async () => {
  using home = homeWith();
  const answers = [redirect("/login"), new Response("", { status: 503 })];
  await using down = serve(() => answers.shift() ?? new Response("ok"));
  await using up = serve(() => new Response("ok"));
  const { tell, store, said } = await notifying(home, `${down.url}/hidden-topic`, up.url);
  await tell(news("one"));
  await tell(news("two"));
  await tell(news(undefined));
  assert.deepEqual([down.requests.length, up.requests.length], [2, 2]);
  assert.match(said.join("\n"), /is kept. It answered HTTP 302.\n.*HTTP 503.$/);
  await openNotices(store).update(({ outbox }) => outbox.forEach((notice) => notice.retryAt = Date.now()));
  assert.equal((await home.schedule(["run", "--due"])).code, 0);
  assert.deepEqual(down.requests.slice(2).map(({ body }) => body), ["j:\none", "j:\ntwo"]);
  assert.deepEqual((await openNotices(store).read()).outbox, []);
});

Deno.test("a job's address is in secrets.json alone and goes with the job, and a kill loses no notice", async () => {
  using home = homeWith({ price: "(n = 0) => `It costs ${n + 1}.`" });
  await using hook = serve(() => new Response("ok"));
  const holders = () =>
    globSync("**/*.json*", { cwd: home.path })
      .filter((file) => Deno.readTextFileSync(`${home.path}/${file}`).includes("hidden-topic"));
  await home.schedule(["add", "j", FAR_OFF, "price", "2.50", "--notify", `${hook.url}/hidden-topic`]);
  await home.schedule(["run", "j"]);
  assert.deepEqual(holders(), ["secrets.json"]);
  // This is the state that a kill leaves just after the run was recorded.
  Deno.removeSync(`${home.path}/notices.json`);
  await home.schedule(["run", "--due"]);
  assert.deepEqual(hook.requests.map(({ body }) => body), ["j:\nIt costs 3.5.", "j:\nIt costs 3.5."]);
  await home.schedule(["rm", "j"]);
  assert.deepEqual(holders(), []);
});

Deno.test("a single run tells its answer or its question, and a bad target is refused before it runs", async () => {
  using home = homeWith();
  await using hook = serve(() => new Response("ok"));
  await using model = serveModel(["Hello."]);
  const run = (...args) => lambkin(args, { home: home.path });
  const prompt = ["Greet me", "--model=scripted", `--base-url=${model.baseUrl}`];
  assert.equal((await run(...prompt, "--notify=telegram")).code, 2);
  assert.equal((await run(...prompt, `--notify=${hook.url}`)).stdout, "Hello.\n");
  assert.equal((await run("eval", 'ask("Go?", ["a", "b"])', "--ask-later", `--notify=${hook.url}`)).code, 4);
  const [answer, question] = hook.requests.map(({ body }) => body);
  assert.equal(answer, "Lambkin (Greet me):\nHello.");
  assert.match(question, /asks:\nGo\?\n\nlambkin answer q0\w+ a\|b$/);
  assert.ok(!Deno.readTextFileSync(`${home.path}/secrets.json`).includes(hook.host));
});
