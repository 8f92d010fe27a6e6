import assert from "node:assert/strict";
import { estimateTokens } from "../../../core/model/tokens.ts";
import { removeSession } from "../../../memory/transcript/session.ts";
import { ramStore } from "../../../memory/ram_store.ts";
import { fillHome } from "../../bench/full_home.ts";
import { errorOf, ramAgent, valueOf } from "../../support/agent.ts";
import { serveModel } from "../../support/model_server.ts";

const modelOf = ({ baseUrl }) => ({ name: "scripted", baseUrl });
const textOf = ({ messages }) => messages.map(({ content }) => content).join("\n");

Deno.test("a new session is told the owner's rules, the skills and the facts, once, and never a skill's body", async () => {
  await using server = serveModel([
    {
      code: "await memory.remember('My name is Ada'); /** Squares a number. */ const square = (n) => n ** 2; square(2)",
    },
    "Done.",
    { code: "square(3)" },
    "9",
    "Ada.",
  ]);
  await using first = await ramAgent({ model: modelOf(server) });
  await first.store.write("instructions.md", "\uFEFFAnswer in French.\r\n");
  await first.run("I am Ada. Square 2.");
  await using second = await ramAgent({
    store: first.store,
    session: "b",
    model: modelOf(server),
    instructions: "Be brief.",
  });
  assert.deepEqual(await second.run("And 3?"), { ok: true, value: "9" });
  await second.run("Who am I?");
  assert.match(
    server.requests[2].messages[0].content,
    /\nAnswer in French\.\nBe brief\.[^]*square\(n\): number \/\/ Squares a number\./,
  );
  assert.match(textOf(server.requests[2]), /1\. My name is Ada/);
  assert.equal(textOf(server.requests[4]).match(/My name is Ada|Squares a/g).length, 2);
  assert.doesNotMatch(textOf(server.requests[4]), /\*\* 2/);
  assert.match(await valueOf(second, "help('square')"), /\*\* 2/);
});

Deno.test("with 1,000 skills and 1,000 facts the first request stays within 1,400 tokens", async () => {
  const store = ramStore();
  await fillHome(store, 1000);
  await using server = serveModel(["ok"]);
  await using agent = await ramAgent({ store, model: modelOf(server) });
  await agent.run("What is my name? And which errors come up most often in the orders report of the Berlin team?");
  const [request] = server.requests;
  assert.ok(estimateTokens(textOf(request) + JSON.stringify(request.tools)) <= 1400);
  assert.match(textOf(request), /topErrors\(file, n=5\)[^]*My name is Ada/);
});

Deno.test("facts are corrected and forgotten, never doubled, and never hold a secret", async () => {
  await using agent = await ramAgent({ secrets: { DB: { value: "correct horse", hosts: ["127.0.0.1"] } } });
  const { facts } = agent.runtime.recall,
    texts = async () => (await facts.list()).map(({ id, text }) => `${id} ${text}`);
  assert.deepEqual(
    await valueOf(agent, "[await memory.remember('I live in Oslo'), await memory.remember('i live in  oslo.')]"),
    [1, 1],
  );
  await valueOf(agent, "memory.remember('I live in Bergen')");
  assert.match(agent.runtime.session.path.findLast(({ notes }) => notes).notes[0], /memory\.forget\(1\)/);
  await valueOf(agent, "await memory.forget(2); await memory.remember('I live in Tromsø', 1)");
  for (
    const text of [
      "The key is sk-proj-" + "a1B2".repeat(10),
      "My password is hunter2",
      "We use correct horse",
      "PIN: 1234",
    ]
  ) {
    await assert.rejects(facts.remember(text), { code: "secret" });
  }
  await facts.remember("My password is kept in the safe");
  assert.equal((await errorOf(agent, "memory.forget(2)")).code, "not_found");
  assert.deepEqual(await texts(), ["1 I live in Tromsø", "3 My password is kept in the safe"]);
});

Deno.test("a procedure is indexed by its first paragraph, and help gives the rest", async () => {
  await using agent = await ramAgent();
  await valueOf(agent, "skills.note('month-end', 'Close the books.\\n\\n1. Export the ledger.')");
  assert.match(await agent.runtime.recall.skillIndexText(), /help\("month-end"\) \/\/ Close the books\.$/);
  assert.match(await valueOf(agent, "help('month-end')"), /Export the ledger/);
  assert.equal((await agent.call("month-end")).error.code, "usage");
  assert.equal((await errorOf(agent, "skills.note('../config', 'x')")).code, "bad_argument");
});

Deno.test("search finds turns of any session, within its budget, but not rewound or removed ones", async () => {
  const filler = Array.from({ length: 200 }, (_, n) => `Filler ${n * n}.`).join(" ");
  await using server = serveModel((_, index) => `${filler} The walrus count is ${index}.`);
  await using old = await ramAgent({ session: "old", model: modelOf(server) });
  await using agent = await ramAgent({ store: old.store });
  const search = (words) => valueOf(agent, `memory.search(${JSON.stringify(words)})`);
  for (
    const prompt of ["Fix parseInvoiceDate", "Le café de Zürich", "東京の売上を集計して", "请统计北京的订单", "Zebra"]
  ) await old.run(prompt);
  assert.match(await search("zebra"), /session old: Zebra/);
  await old.rewind();
  assert.match(await search("zebra"), /^Nothing/);
  for (
    const [words, found] of [["invoice dates", "parseInv"], ["cafe zurich", "café"], ["売上", "東京"], [
      "北京订单",
      "请统计",
    ]]
  ) {
    assert.ok((await search(words)).split("\n")[0].includes(found), words);
  }
  for (let i = 0; i < 25; i++) await old.run(`海象${"很".repeat(300)} walrus`);
  const many = await search("walrus");
  assert.ok(many.includes("The walrus count is") && estimateTokens(many) <= 2000);
  await old.close();
  await removeSession(old.store, "old");
  assert.match(await search("walrus"), /^Nothing/);
});

Deno.test("only related skills are offered, in whole words and with their result's shape, and the model hears of a new one", async () => {
  await using server = serveModel(() => "ok");
  await using agent = await ramAgent({ model: modelOf(server) });
  await agent.run("Hello.");
  await agent.store.write("skills/readPdf.js", "/** Reads the text of a PDF file. */ export default (file) => 1");
  const doc = `Totals the invoices of each client ${"notwithstanding ".repeat(12)}`;
  await valueOf(
    agent,
    `/** ${doc} */ const owed = (name) => ({ sum: 1, late: [{ days: 2 }], by: { [name]: 1 } }); owed("Hopper")`,
  );
  await agent.run("Read the file with the invoices.");
  const text = textOf(server.requests.at(-1));
  assert.match(text, /saved owed/);
  assert.match(
    text,
    /may help:\nowed\(name\): \{sum, late: \[\{days\}\], by: \{…\}\} \/\/ Totals .* notwithstanding…\n/,
  );
  assert.doesNotMatch(text, /readPdf/);
});

Deno.test("a search hit says how to get all of its turn", async () => {
  const code = `${"void 0;\n".repeat(100)}const walruses = 3;\n${"void 1;\n".repeat(100)}`;
  await using server = serveModel([{ code }, "Done."]);
  await using old = await ramAgent({ session: "old", model: modelOf(server) });
  await old.run("Count the animals.");
  await using agent = await ramAgent({ store: old.store });
  const [call] = /memory\.search\(".*"\)/.exec(await valueOf(agent, "memory.search('walruses')"));
  assert.ok((await valueOf(agent, call)).includes(code));
});

Deno.test("a forgotten fact can be taken out of older texts, though its words are stored nowhere", async () => {
  await using agent = await ramAgent();
  const { facts } = agent.runtime.recall;
  const text = 'My doctor is "Dr. Ōta".';
  const { id } = await facts.remember(text);
  assert.equal(await facts.redactor(), undefined);
  await facts.forget(id);
  const redact = await facts.redactor();
  assert.equal(redact(`1. ${text}\nremember(${JSON.stringify(text)})`, 0), '1. [forgotten].\nremember("[forgotten].")');
  assert.equal(redact(text, Date.now() + 1), text);
  assert.doesNotMatch(new TextDecoder().decode(await agent.store.read("facts/facts.json")), /doctor/);
  await facts.remember(text);
  assert.equal(await facts.redactor(), undefined);
});
