import assert from "node:assert/strict";
import { draftLabel } from "../../../memory/drafts.ts";
import { removeSession } from "../../../memory/transcript/session.ts";
import { OCTOBER, office } from "../../support/office.ts";

const total = (file) => ({
  code: `const rows = await fs.table("${file}"); rows.reduce((sum, r) => sum + r.amount, 0)`,
});
const eventsOf = (agent, type) => agent.runtime.session.path.filter((event) => event.type === type);
const draftsOf = (agent) => agent.runtime.recall.drafts.list();

async function askFirst({ open, ask, path }, options) {
  const agent = await open(options);
  const file = path("sales-09.csv");
  await ask(agent, `What is the total amount in ${file}?`, total(file), "It came to 337.5 euros.");
  return agent;
}

Deno.test("the first request has a named table's columns, and no cell", async () => {
  await using world = office({
    "my sales.csv": "region,amount\nNarvik,17\nBergen,23\n",
    "bare.csv": "Lovelace,NO9386011117947,2026-01-05,17.5\nHopper,NO1186011117123,2026-01-06,23.5\n",
    "names.csv": "Lovelace,London\nHopper,Arlington\nNoether,Erlangen\n",
  });
  const first = async (name, options) =>
    world.ask(await world.open(options), `Add up ${world.path(name)}.`, "Shall I go on?");
  const described = await first("my sales.csv");
  assert.match(await first("my sales.csv", { grants: { read: true } }), /Columns: region/);
  assert.match(described, /2 rows\. Columns: region \(text\), amount \(number\)/);
  assert.doesNotMatch(described, /Narvik|Bergen/);
  for (const name of ["bare.csv", "names.csv"]) {
    const text = await first(name);
    assert.match(text, /\d rows/);
    assert.doesNotMatch(text, /Lovelace|NO93|London/i);
  }
  const user = { approve: () => assert.fail("It asked for a grant.") };
  const hooks = { beforeCall: () => false };
  for (const options of [{ describeTables: false }, { grants: {}, user }, { hooks }]) {
    assert.doesNotMatch(await first("my sales.csv", options), /region/);
  }
});

Deno.test("a reworded prompt in another session gets the new outputs, and keeping is suggested once", async () => {
  await using world = office();
  const { open, ask, path } = world;
  const first = await askFirst(world);
  const second = await open();
  const request = await ask(second, `Add up the sales of ${path("sales-10.csv")} for me`, "1027.25");
  assert.match(request, /sales-10\.csv"\); rows\.reduce[^]*=> 1027\.25/);
  assert.doesNotMatch(request, /337\.5|euros|Check:/);
  const [{ session, from, ran }] = eventsOf(second, "reuse");
  assert.deepEqual([session, from, ran], ["s0", eventsOf(first, "prompt")[0].at, true]);
  assert.equal((await second.eval("typeof rows")).value, "undefined");
  assert.match(eventsOf(second, "notice")[0].text, /asked for this before/);

  const third = await open();
  assert.match(await ask(third, `Sum of the amounts, ${path("sales-09.csv")}`, "337.5"), /=> 337\.5/);
  assert.deepEqual(eventsOf(third, "notice"), []);
});

Deno.test("an unrelated prompt, or a file of another shape, gets nothing", async () => {
  await using world = office();
  const prompts = [
    "What is the capital of Peru?",
    "What is the total of 3 and 4?",
    `What is the total amount in ${world.write("loans.csv", "lender,due,amount,rate,term\na,2026-01-01,3,4,5\n")}?`,
    `Translate the header of ${world.path("sales-10.csv")} into German.`,
  ];
  const before = [];
  for (const prompt of prompts) before.push(await world.ask(await world.open(), prompt, "Shall I go on?"));
  await askFirst(world);
  for (const [index, prompt] of prompts.entries()) {
    assert.equal(await world.ask(await world.open(), prompt, "Shall I go on?"), before[index]);
  }
});

Deno.test("a draft never asks for a grant and never makes an effect", async () => {
  await using world = office();
  const { open, ask, path, folder } = world;
  let sent = 0;
  const options = { functions: { alert: () => ++sent }, grants: { read: [folder], write: [folder] } };
  const code = (limit) => ({ code: `${total(path("sales-09.csv")).code} > ${limit} && await alert().catch(() => {})` });
  await ask(await open(options), `Alert me if the total of ${path("sales-09.csv")} is over 1000`, code(1000), "No.");
  const again = `If the total of ${path("sales-10.csv")} is over 1000, alert me`;
  assert.match(await ask(await open(options), again, "Shall I go on?"), /It has not been run/);

  await ask(await open(options), `Send the sum for ${path("sales-09.csv")} to the boss`, code(0), "Sent.");
  assert.match(
    await ask(await open(options), `Send the boss the sum for ${path("sales-10.csv")}`, "Shall I go on?"),
    /not been run/,
  );
  assert.equal(sent, 1);

  await askFirst(world);
  const stranger = await open({ grants: {}, user: { approve: () => assert.fail("It asked for a grant.") } });
  const request = await ask(stranger, `What is the total amount in ${path("sales-10.csv")}?`, "Shall I go on?");
  assert.match(request, /not been run/);
  assert.doesNotMatch(request, /1027/);
  assert.equal(eventsOf(stranger, "reuse")[0].ran, false);
});

Deno.test("the model is told what looks off in the input, the result and the code", async () => {
  await using world = office();
  const { open, ask, path, write } = world;
  const file = path("sales-09.csv");
  await ask(
    await open(),
    `Which share of the total is the largest amount in ${file}?`,
    {
      code:
        `const rows = await fs.table("${file}"); ({ sum: rows.reduce((s, r) => s + r.amount, 0), odd: rows.filter((r) => r.amount < 0) })`,
    },
    { code: `[Math.max(...rows.map((r) => r.amount)) / 337.5, "report-09.md", "2026-09"]` },
    "59%",
  );
  const changed = write("sales-11.csv", OCTOBER + "north,USD,-5\n");
  const request = await ask(await open(), `The largest amount's share of the total in ${changed}`, "Shall I go on?");
  for (
    const doubt of [/"currency" has 1 new value/, /now has negative numbers/, /"odd" was zero or empty/, /337\.5 seems/]
  ) {
    assert.match(request, doubt);
  }
  assert.match(request, /"report-09\.md" holds "09"/);
  const renamed = write("sales-12.csv", OCTOBER.replace("amount", "value"));
  assert.match(
    await ask(await open(), `Share of the largest in the total of ${renamed}`, "Shall I go on?"),
    /"amount" is missing/,
  );
});

Deno.test("a query for one category or threshold is not passed off as the answer for another", async () => {
  await using world = office();
  const { open, ask, path } = world;
  const file = path("sales-09.csv");
  const query = "SELECT sum(amount) AS total FROM t WHERE region = 'north' AND amount > 30";
  const code = `await sql("${query}", { t: "${file}" })`;
  await ask(await open(), `Total the amounts over 30 for north in ${file}`, { code }, "131.5");
  const request = await ask(await open(), `Total the amounts over 50 for south in ${file}`, "Shall I go on?");
  for (const doubt of ['"north" is in the earlier', '"30" is in the earlier', '"south" is in this']) {
    assert.ok(request.includes(doubt), request);
  }
});

Deno.test("a draft takes along what earlier turns defined, and leaves out what threw", async () => {
  await using world = office();
  const { open, ask, path } = world;
  const agent = await open();
  await ask(agent, `Load ${path("sales-09.csv")}`, {
    code: `const rows = await fs.table("${path("sales-09.csv")}"); 0`,
  }, "Shall I go on?");
  await ask(agent, "Now the average amount", { code: "rows.mean()" }, {
    code: "rows.reduce((sum, r) => sum + r.amount, 0) / rows.length",
  }, "84.375");
  const request = await ask(await open(), `The mean amount in ${path("sales-10.csv")}`, "Shall I go on?");
  assert.match(request, /=> 256\.8125/);
  assert.doesNotMatch(request, /rows\.mean/);
});

Deno.test("drafts can be deleted, go with a rewound or deleted session, and are not made unasked", async () => {
  await using world = office();
  const isOffered = async () =>
    /earlier question/.test(
      await world.ask(await world.open({ learn: false }), `Total of ${world.path("sales-10.csv")}`, "Shall I go on?"),
    );
  for (const options of [{ learn: false }, { save: false }]) {
    assert.deepEqual(await draftsOf(await askFirst(world, options)), []);
  }
  const removals = [
    (agent) => agent.rewind(),
    async (agent) => agent.runtime.recall.drafts.remove((await draftsOf(agent)).map(draftLabel)),
    (agent) => agent.close().then(() => removeSession(world.store, agent.runtime.session.name)),
  ];
  for (const remove of removals) {
    const agent = await askFirst(world);
    assert.ok(await isOffered());
    await world.store.remove("cache");
    assert.ok(await isOffered());
    await remove(agent);
    assert.deepEqual([await draftsOf(agent), await isOffered()], [[], false]);
  }
});
