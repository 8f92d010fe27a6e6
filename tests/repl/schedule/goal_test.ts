import assert from "node:assert/strict";
import { checkJobs } from "../../../repl/schedule/health.ts";
import { readJob } from "../../../repl/schedule/jobs.ts";
import { dueAt } from "../../../repl/schedule/timing.ts";
import { until } from "../../support/basics.ts";
import { addedJob, homeWith } from "../../support/jobs.ts";
import { serveModel } from "../../support/model_server.ts";
import { serve } from "../../support/world.ts";

const goalWith = (home, { baseUrl }, dailyTokens) =>
  addedJob(home, {
    task: { prompt: "Order it when it is under 50, but ask me.", goal: { dailyTokens } },
    model: { name: "scripted", baseUrl },
    askLater: true,
    cron: "* * * * *",
  });

Deno.test("a goal keeps its heap through quiet runs, proposes a skill, asks, orders once and stops", async () => {
  using home = homeWith();
  const prices = ["70", "60", "55", "52", "45"];
  await using shop = serve(({ method }) => new Response(method === "GET" ? prices.shift() : "ordered"));
  const look = { code: `globalThis.prices ??= []; prices.push(await (await fetch("${shop.url}")).text()); prices` };
  const order = `if (await ask("Order?") === "yes") await fetch("${shop.url}", {method: "POST", body: prices.join()})`;
  const quiet = [look, "NOTHING_NEW."];
  await using model = serveModel([
    ...quiet,
    ...quiet,
    ...quiet,
    ...quiet,
    look,
    { code: order },
    { code: "job.done()" },
    "Ordered.",
  ]);
  const job = await goalWith(home, model, 1e6);
  for (let run = 0; run < 4; run++) await job.run();
  assert.match(home.runs("j")[2].proposal, /skills keep NAME --session schedule-j-/);
  const { question, session } = await job.run();
  const { done, result } = await job.run({ session, answer: { id: question.id, text: "yes" } });
  assert.deepEqual([done, result.value], [true, "Ordered."]);
  assert.deepEqual(job.ended, ["quiet", "quiet", "news", "quiet", "question", "news"]);
  assert.deepEqual(shop.requests.filter(({ method }) => method === "POST").map(({ body }) => body), ["70,60,55,52,45"]);
  await assert.rejects(job.run(), { code: "goal_done" });
  assert.deepEqual(await checkJobs(job.store), { status: "ok", text: "1 job, done." });
});

Deno.test("a goal that has spent its tokens says so, and is next due tomorrow", async () => {
  await until(() => Date.now() % 86_400_000 < 86_370_000, "midnight, when the count starts anew");
  using home = homeWith();
  await using model = serveModel(() => ({ text: "NOTHING_NEW", usage: { prompt_tokens: 600, completion_tokens: 1 } }));
  const job = await goalWith(home, model, 1000);
  await job.run();
  await job.run();
  const run = await job.run();
  assert.match(run.result.error.message, /has used 1,202 tokens today/);
  assert.equal(model.requests.length, 2);
  const midnight = new Date(run.ended).setUTCHours(24, 0, 0, 0);
  assert.equal(dueAt(await readJob(job.store, "j"), run).getTime(), midnight);
});
