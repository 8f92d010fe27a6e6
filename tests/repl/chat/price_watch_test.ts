import assert from "node:assert/strict";
import { until } from "../../support/basics.ts";
import { chatWorld } from "../../support/chat.ts";
import { jsonLines, spawnLambkin } from "../../support/cli.ts";
import { serve } from "../../support/world.ts";

Deno.test("a price watch is quiet three times, asks in the chat, survives a restart, orders once and stops", async () => {
  await using world = chatWorld();
  const { telegram, script, home, where } = world;
  const prices = ["70", "60", "55", "45"];
  await using shop = serve(({ method }) => new Response(method === "GET" ? prices.shift() : "order 17"));
  const orders = () => shop.requests.filter(({ method }) => method === "POST").map(({ body }) => body);
  const look = `prices.push(await (await fetch("${shop.url}/lamp")).text()); prices`;
  const order = `await (await fetch("${shop.url}/order", {method: "POST", body: "lamp at " + prices.at(-1)})).text()`;
  script.push({ code: `globalThis.prices = []; ${look}` }, "NOTHING_NEW");
  script.push({ code: look }, "NOTHING_NEW", { code: look }, "NOTHING_NEW");
  script.push({ code: look }, { code: order }, { code: "await job.done()" }, "Ordered the lamp at 45.");
  await world.pair();
  const goal = `Watch ${shop.url}/lamp, and when the price is under 50, ask me before ordering.`;
  const flags = ["--goal", goal, `--allow-get=${shop.host}`, "--notify", "telegram"];
  assert.equal((await home.schedule(["add", "lamp", "* * * * * *", ...flags], where)).code, 0);

  const first = spawnLambkin(["schedule", "run"], where);
  const question = await telegram.next().finally(async () => {
    await until(() => !JSON.parse(Deno.readTextFileSync(`${home.path}/notices.json`)).outbox.length);
    await first[Symbol.asyncDispose]();
  });
  assert.match(question.text, /^lamp asks:[^]*POST http:.*\/order\n[^]*lamp at 45/);
  assert.deepEqual(home.runs("lamp").map(({ result }) => result.ok), [true, true, true, false]);
  assert.deepEqual(orders(), []);
  await world.kill();

  world.start();
  await using second = spawnLambkin(["schedule", "run"], where);
  await until(() => second.stderr.includes("Watching"));
  telegram.press(question, "Allow");
  assert.equal((await telegram.next()).text, "lamp:\nOrdered the lamp at 45.");
  telegram.press(question, "Allow");
  assert.match((await telegram.next()).text, /no longer waiting/);
  const [job] = jsonLines((await home.schedule(["list", "--json"])).stdout).at(-1).value;
  assert.deepEqual([job.last.done, job.next, home.runs("lamp").length], [true, undefined, 5]);
  assert.deepEqual(orders(), ["lamp at 45"]);
  assert.equal(telegram.sent.length, 4);
});
