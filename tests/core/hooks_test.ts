import assert from "node:assert/strict";
import { ramStore } from "../../memory/ram_store.ts";
import { errorOf, ramAgent, tempFolder, valueOf } from "../support/agent.ts";
import { lastText, scriptedAgent } from "../support/scripted_agent.ts";

const NAMES = ["beforeModel", "afterModel", "beforeEval", "afterEval", "beforeCall", "afterCall"];

Deno.test("hooks see a turn in order, nested model calls included, and none runs during replay", async () => {
  const seen = [], hooks = Object.fromEntries(NAMES.map((name) => [name, () => void seen.push(name)]));
  const options = { store: ramStore(), hooks };
  await using first = await scriptedAgent([{ code: "var word = await llm('A word?')" }, "lamb", "Done."], options);
  await first.run("Go");
  const model = ["beforeModel", "afterModel"];
  assert.deepEqual(seen.splice(0), [
    ...model,
    "beforeEval",
    "beforeCall",
    ...model,
    "afterCall",
    "afterEval",
    ...model,
  ]);
  await first.close();
  await using second = await ramAgent(options);
  assert.equal(await valueOf(second, "word"), "lamb");
  assert.deepEqual(seen, ["beforeEval", "afterEval"]);
});

Deno.test("a hook refuses by false, by a reason or by throwing, and then nothing is sent", async () => {
  const refusals = [() => false, () => ({ refuse: "closed" }), () => Promise.reject(new Error("broken"))];
  await using agent = await scriptedAgent(["Hi."], { hooks: { beforeModel: () => refusals.shift()?.() } });
  for (const reason of [/no reason/, /closed/, /broken/]) {
    const { error } = await agent.run("Hello");
    assert.equal(error.code, "refused");
    assert.match(error.message, reason);
  }
  assert.equal(agent.requests.length, 0);
  assert.equal((await agent.run("Hello")).value, "Hi.");
});

Deno.test("a refused reply is neither kept nor run, but is paid for", async () => {
  await using agent = await scriptedAgent([{ code: "var ran = true" }], { hooks: { afterModel: () => false } });
  assert.equal((await agent.run("Go")).error.code, "refused");
  assert.equal(await valueOf(agent, "typeof ran"), "undefined");
  assert.deepEqual([agent.eventsOf("reply").length, agent.eventsOf("stop")[0].modelCalls], [0, 1]);
});

Deno.test("the model hears of a refused eval, and never sees a refused output", async () => {
  const hooks = {
    beforeEval: ({ code }) => !code.includes("banned"),
    afterEval: ({ text, logs }) => (text + logs).includes("1234") ? { refuse: "a PIN" } : undefined,
  };
  const script = [{ code: "var banned = 1" }, { code: "var pin = 617 * 2; console.log(pin); pin" }, "Sorry."];
  await using agent = await scriptedAgent(script, { hooks });
  await agent.run("Go");
  assert.match(lastText(agent.requests[1]), /Refused by the beforeEval hook/);
  assert.match(lastText(agent.requests[2]), /a PIN/);
  assert.doesNotMatch(JSON.stringify(agent.requests), /1234/);
  assert.equal(await valueOf(agent, "typeof pin"), "undefined");
});

Deno.test("a refused host call does not run, and a refused result is withheld", async () => {
  const paid = [];
  await using agent = await ramAgent({
    functions: { pay: (amount) => (paid.push(amount), amount) },
    hooks: { beforeCall: ({ args }) => args[0] < 100, afterCall: ({ value }) => value !== 13 },
  });
  assert.equal(await valueOf(agent, "pay(5)"), 5);
  for (const amount of [500, 13]) assert.equal((await errorOf(agent, `pay(${amount})`)).code, "refused");
  assert.deepEqual(paid, [5, 13]);
});

Deno.test("read-only mode refuses all that is not a read, whatever is granted, and in a child too", async () => {
  using folder = tempFolder();
  const file = JSON.stringify(`${folder.path}/a.txt`), write = `fs.write(${file}, "changed")`;
  Deno.writeTextFileSync(JSON.parse(file), "kept");
  await using agent = await scriptedAgent((body, n) => n ? lastText(body) : { code: write }, {
    readOnly: true,
    grants: { read: true, write: true, run: true },
    functions: { pay: () => assert.fail("paid"), price: { risk: "read", run: () => 3 } },
  });
  for (const code of [write, `fs.remove(${file})`, "exec('true', [])", "pay()", "memory.remember('I like tea')"]) {
    assert.equal((await errorOf(agent, code)).code, "read_only", code);
  }
  assert.match(await valueOf(agent, "agent('Change the file')"), /read-only/);
  assert.deepEqual(await valueOf(agent, `[await price(), await fs.read(${file})]`), [3, "kept"]);
});
