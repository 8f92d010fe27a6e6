import assert from "node:assert/strict";
import { resultChanges } from "../../../core/skills/inputs/changes.ts";
import { repairSkill } from "../../../core/skills/use/repair.ts";
import { exportBundle } from "../../../memory/skills/share.ts";
import { OCTOBER, office, textOf } from "../../support/office.ts";

const SUM = "rows.reduce((sum, r) => sum + r.amount, 0)";
const define = (body, file) => ({
  code: `/** Adds up sales. */ async function monthly(file) { const rows = await fs.table(file); ${body} }
    await monthly("${file}")`,
});

async function asked({ open, ask, path }, { then = SUM, ...options } = {}) {
  const agent = await open(options);
  const file = path("sales-09.csv");
  await ask(
    agent,
    `Total the amounts in ${file}`,
    { code: `const rows = await fs.table("${file}"); ${then}` },
    "337.5",
  );
  return agent;
}

async function kept(world, body = `return ${SUM}`) {
  const agent = await asked(world);
  world.script.push(define(body, world.path("sales-09.csv")), "Done.");
  const result = await agent.keep("monthly");
  assert.ok(result.ok, result.error?.message);
  return result.value;
}

Deno.test("a job is kept offline, and then runs without a model", async () => {
  await using world = office();
  const file = world.path("sales-09.csv");
  await (await asked(world)).close();
  Deno.removeSync(file);
  const agent = await world.open({ session: "s0", grants: {} });
  world.script.push(define(`return ${SUM}`, file), "Done.");
  const { value } = await agent.keep("monthly");
  assert.deepEqual([value.signature, value.args, value.grants], ["monthly(file)", [file], [`read=${file}`]]);
  const later = await world.open({ model: undefined });
  assert.deepEqual(await later.call("monthly", world.path("sales-10.csv")), { ok: true, value: 1027.25 });
  assert.doesNotMatch(await exportBundle(later.runtime.recall.library), /north|EUR|sales-09/);
});

Deno.test("a turn that only reused a draft can be kept too", async () => {
  await using world = office();
  await asked(world);
  const agent = await world.open();
  const file = world.path("sales-10.csv");
  await world.ask(agent, `Add up the amounts of ${file}`, "1027.25");
  Deno.removeSync(file);
  world.script.push(define(`return ${SUM}`, file), "Done.");
  assert.deepEqual((await agent.keep("monthly")).value.args, [file]);
});

Deno.test("a function with another result, or with the answer written in it, is not kept", async () => {
  await using world = office();
  const file = world.path("sales-09.csv");
  const agent = await asked(world);
  const { library } = agent.runtime.recall;
  const faults = [
    ["return rows.length", /lacks 337\.5/],
    ["return 337.5", /337\.5 seems to be copied/],
    [`return (await fs.table("${file}")).reduce((sum, r) => sum + r.amount, 0)`, /must be a parameter/],
  ];
  for (const [body, reason] of faults) {
    world.script.push(define(body, file), "Done.", "It is fine.");
    const { error } = await agent.keep("monthly");
    assert.equal(error.code, "not_kept");
    assert.match(error.message, reason);
    assert.match(world.server.requests.at(-1).messages.at(-1).content, reason);
    assert.deepEqual(await library.list(), []);
  }
  world.script.push(define("return 337.5", file), "Done.", define(`return ${SUM}`, file), "Done.");
  assert.ok((await agent.keep("monthly")).ok);
  assert.equal((await agent.keep("fetch")).error.code, "name_taken");
  assert.equal((await (await world.open()).keep("other")).error.code, "nothing_to_keep");
});

Deno.test("keeping repeats no effect, and shows the code to the user first", async () => {
  await using world = office();
  const sent = [];
  const answers = ["no", "yes"];
  const user = { ask: (question) => (assert.match(question, /function monthly[^]*post\(337\.5\)/), answers.shift()) };
  const functions = { post: (total) => void sent.push(total) };
  const agent = await asked(world, { then: `const sum = ${SUM}; await post(sum); sum`, functions, user });
  const attempt = (
    body,
  ) => (world.script.push(define(body, world.path("sales-09.csv")), "Done."), agent.keep("monthly"));
  assert.equal((await attempt(`await post(${SUM})`)).error.code, "denied");
  assert.deepEqual(await agent.runtime.recall.library.list(), []);
  assert.ok((await attempt(`await post(${SUM})`)).ok);
  assert.deepEqual(sent, [337.5]);
  await agent.call("monthly", world.path("sales-10.csv"));
  const changed = await agent.call("monthly", world.write("usd.csv", OCTOBER + "north,USD,5\n"));
  assert.deepEqual([changed.error.code, sent], ["input_changed", [337.5, 1027.25]]);
});

Deno.test("a kept job fails loudly on changed input, even if its code catches, and the user can overrule", async () => {
  await using world = office();
  await kept(world, `return { total: ${SUM}, zeros: rows.filter((r) => r.amount === 0).length }`);
  const agent = await world.open({ model: undefined });
  const changes = [
    [OCTOBER.replace("amount", "value"), /"amount" is missing/],
    [OCTOBER + "north,USD,5\n", /"currency" has 1 new value \("USD"\)/],
    [OCTOBER + "north,EUR,pending\n", /"amount" had only numbers, and now has/],
    [OCTOBER + "north,EUR,\n", /now has blanks/],
    [OCTOBER + "north,EUR,-5\n", /negative numbers/],
    [OCTOBER + "north,EUR,0\n", /"zeros" was zero or empty/],
    ["region,currency,amount\n", /no rows/],
  ];
  for (const [text, change] of changes) {
    const { error } = await agent.call("monthly", world.write("next.csv", text));
    assert.equal(error?.code, "input_changed", text);
    assert.match(error.message, change);
    assert.match(error.remedy.changes.join("\n"), change);
  }
  const { library } = agent.runtime.recall;
  assert.deepEqual((await library.list())[0].flags, []);
  const file = world.write("next.csv", OCTOBER + "west,EUR,5\n");
  await library.edit("monthly", `export default (file) => host.fs.table(file).then((rows) => ${SUM}, () => 0)`);
  assert.equal((await agent.call("monthly", file)).error.code, "input_changed");
  assert.equal((await agent.runtime.call("monthly", [file], { acceptInput: true })).value, 1032.25);
  assert.equal((await agent.call("monthly", file)).value, 1032.25);
});

Deno.test("a repair goes on from what changed, and a mere look at the old code's result is none", async () => {
  await using world = office();
  await kept(world);
  const args = [world.write("next.csv", OCTOBER.replace("amount", "value"))];
  const agent = await world.open();
  const repair = async (...replies) => {
    const { error } = await agent.call("monthly", ...args);
    world.script.push(...replies);
    return await repairSkill(agent.runtime, { name: "monthly", args, error });
  };
  const looked = await repair({ code: `await monthly("${args[0]}")` }, "I cannot tell.");
  assert.equal(looked.error.code, "input_changed");
  assert.match(textOf(world.server.requests.at(-1)), /"amount" is missing[^]*made for other input/);
  const repaired = await repair(
    define("return rows.reduce((sum, r) => sum + (r.amount ?? r.value), 0)", args[0]),
    "Done.",
  );
  assert.deepEqual(repaired, { ok: true, value: 1027.25 });
  const later = await world.open({ model: undefined });
  for (const file of [args[0], world.path("sales-10.csv")]) {
    assert.equal((await later.call("monthly", file)).value, 1027.25);
  }
});

Deno.test("a kept query, log count or API total is checked too", async () => {
  await using world = office();
  const { open, ask, write, script, folder } = world;
  const rows = "region,currency,amount\n" + Array.from({ length: 500 }, (_, n) => `north,EUR,${n}.5\n`).join("");
  const log = Array.from({ length: 50 }, (_, n) => `2026-09-01 ${n % 2 ? "INFO" : "ERROR"} took ${n}ms\n`).join("");
  const item = (n) => ({ status: "paid", amount: n + 0.25 });
  let items = [1, 2, 3].map(item);
  await using api = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, () => Response.json({ items }));
  const host = `127.0.0.1:${api.addr.port}`;
  const jobs = [{
    input: write("rows.csv", rows),
    expression: `(await sql("SELECT sum(amount) AS s FROM t", { t: { path: INPUT } }))[0].s`,
    changes: [[() => write("rows.csv", rows + "north,USD,1\n"), /USD/], [
      () => write("rows.csv", rows + "north,EUR,-1\n"),
      /negative/,
    ]],
  }, {
    input: write("app.log", log),
    expression: `(await fs.lines(INPUT)).filter((line) => line.includes("ERROR")).length`,
    changes: [[() => write("app.log", log + "2026-09-02 FATAL took 3ms\n"), /FATAL/]],
  }, {
    input: `http://${host}/charges`,
    expression: `(await (await fetch(INPUT)).json()).items.reduce((sum, one) => sum + one.amount, 0)`,
    changes: [[() => items = [...items, { ...item(4), status: "refunded" }], /refunded/]],
  }];
  for (const [index, { input, expression, changes }] of jobs.entries()) {
    const agent = await open({ grants: { read: [folder], get: [host] } });
    const name = `job${index}`;
    await ask(agent, `Work on ${input}`, { code: expression.replace("INPUT", JSON.stringify(input)) }, "Done.");
    script.push(
      { code: `/** Job. */ const ${name} = async (INPUT) => ${expression}; await ${name}("${input}")` },
      "Done.",
    );
    assert.equal((await agent.keep(name)).error, undefined);
    assert.equal(typeof (await agent.call(name, input)).value, "number");
    for (const [change, said] of changes) {
      change();
      assert.match((await agent.call(name, input)).error.remedy.changes.join(), said);
    }
  }
});

Deno.test("a function that gives the result with the wrong sign is not kept", async () => {
  await using world = office();
  const agent = await asked(world, { then: `-${SUM}` });
  world.script.push(define(`return ${SUM}`, world.path("sales-09.csv")), "Done.", "It is fine.");
  assert.match((await agent.keep("monthly")).error.message, /lacks -337\.5/);
});

Deno.test("a repair makes no effect of the failed call again, and is refused if that changed its own input", async () => {
  await using world = office();
  const sent = [];
  const agent = await world.open({ functions: { post: (to) => sent.push(to) }, grants: { read: true, write: true } });
  async function repaired(name, body, ...replies) {
    await agent.runtime.recall.library.edit(name, `export default async () => { ${body} }`);
    const { error } = await agent.call(name);
    world.script.push(...replies);
    return await repairSkill(agent.runtime, { name, args: [], error });
  }
  const code = '/** Mails. */ async function mailAll() { await post("a"); await post("b"); } await mailAll()';
  assert.ok((await repaired("mailAll", 'await host.post("a"); null.x', { code }, "Mended.")).ok);
  assert.deepEqual(sent, ["a", "b"]);
  const file = JSON.stringify(world.path("sales-09.csv"));
  const { error } = await repaired("addRow", `await host.fs.write(${file}, await host.fs.read(${file}) + "x"); null.x`);
  assert.match(error.message, /changed its input, .*sales-09/);
});

Deno.test("Infinity is an invalid result as a number, and not in a name", () => {
  const outputs = ["{ mean: Infinity }", '"Mean: Infinity EUR"', '{ best: "Infinity Pool" }'];
  assert.deepEqual(outputs.map((output) => resultChanges([], output).length), [1, 1, 0]);
});

Deno.test("the parts of a date in the answer are not asked of the function", async () => {
  await using world = office();
  const agent = await world.open(), file = world.path("sales-09.csv");
  const code = `const rows = await fs.table("${file}"); ["2031-04-17 08:30", ${SUM}]`;
  await world.ask(agent, `Total the amounts in ${file}`, { code }, "337.5, as of 17 April 2031, 08:30");
  world.script.push(define(`return ${SUM}`, file), "Done.");
  assert.equal((await agent.keep("monthly")).error, undefined);
});
