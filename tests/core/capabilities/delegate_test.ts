import assert from "node:assert/strict";
import { Runtime } from "../../../core/runtime.ts";
import { ramStore } from "../../../memory/ram_store.ts";
import { denoPlatform } from "../../../repl/host/platform.ts";
import { errorOf, ramAgent, tempFolder, until, valueOf } from "../../support/agent.ts";
import { lastText, scriptedAgent } from "../../support/scripted_agent.ts";
import { scriptedUser } from "../../support/world.ts";

const many = (n, call = "llm('Item ' + i)") => `await Promise.all(Array.from({ length: ${n} }, (_, i) => ${call}))`;
const taskOf = ({ messages }) => messages[1].content.split("\n\n").at(-1);
/** A model that runs its task as code, and answers with the result. */
const obeying = (body) => body.messages.at(-1).role === "tool" ? lastText(body) : { code: taskOf(body) };
const PERSON = '{ type: "object", properties: { age: { type: "integer" } }, required: ["age"] }';

Deno.test("llm and agent are replayed without a model", async () => {
  const store = ramStore();
  await using first = await scriptedAgent(["positive", "Paris"], { store });
  await valueOf(first, "var answers = [await llm('Mood?'), await agent('Capital?')]");
  assert.deepEqual([first.requests[0].tools, first.requests[0].messages.length], [undefined, 2]);
  assert.deepEqual(first.eventsOf("call").map(({ risk }) => risk), ["read", "write"]);
  await first.close();
  await using second = await ramAgent({ store });
  assert.deepEqual(await valueOf(second, "answers"), ["positive", "Paris"]);
  assert.equal((await errorOf(second, "llm('Again?')")).code, "no_model");
});

Deno.test("a reply outside the schema is asked for once more, and never handed on", async () => {
  await using agent = await scriptedAgent(['{"age": "nine"}', '{"age": 9}', "Nine!", "{}", "b", "12", "", "Hi"]);
  assert.deepEqual(await valueOf(agent, `llm("Age?", ${PERSON})`), { age: 9 });
  assert.match(lastText(agent.requests[1]), /refused: #\/age: .*integer/);
  assert.equal((await errorOf(agent, `llm("Age?", ${PERSON})`)).code, "bad_reply");
  assert.equal(await valueOf(agent, 'llm("Which?", { enum: ["a", "b"] })'), "b");
  assert.equal(await valueOf(agent, 'llm("Code?", { type: "string" })'), "12");
  assert.equal(await valueOf(agent, 'llm("Greet")'), "Hi");
});

Deno.test("what llm cannot take is refused before any request", async () => {
  await using agent = await scriptedAgent([]);
  const schemas = ['{ age: "number" }', '{ type: "str" }', '"string"', '{ $ref: "#/nowhere" }'];
  for (const code of ["llm()", "llm(Promise.resolve('a'))", "agent(1)", ...schemas.map((s) => `llm("Age?", ${s})`)]) {
    assert.equal((await errorOf(agent, code)).code, "bad_argument", code);
  }
  assert.match((await errorOf(agent, "llm('12 '.repeat(50000))")).message, /Split the data/);
  assert.equal((await errorOf(agent, "memory.checkpoint('x'.repeat(3000))")).code, "bad_argument");
  assert.equal(agent.requests.length, 0);
});

Deno.test("eight llm calls or four agents run at once, and answers keep their order", async () => {
  for (const [name, width, calls] of [["llm", 8, 20], ["agent", 4, 6]]) {
    let open = 0, most = 0;
    await using agent = await scriptedAgent(async (body) => {
      most = Math.max(most, ++open);
      await until(() => most >= width);
      await new Promise((resolve) => setTimeout(resolve, 20));
      open--;
      return taskOf(body);
    });
    assert.deepEqual(
      await valueOf(agent, many(calls, `${name}("" + i)`)),
      Array.from({ length: calls }, (_, i) => `${i}`),
    );
    assert.equal(most, width);
  }
});

Deno.test("nested calls share the turn's steps, and leave it one to answer with", async () => {
  const script = (body, n) => !n ? { code: many(10) } : body.tools ? lastText(body) : "x";
  await using agent = await scriptedAgent(script, { limits: { maxSteps: 6 } });
  assert.match((await agent.run("Go")).value, /limit of 6 steps/);
  assert.ok(agent.requests.length <= 6);
});

Deno.test("a child that never ends spends the turn's steps, and its parent can still answer", async () => {
  const script = (body, n) => taskOf(body) === "Count" ? { code: `${n}` } : obeying(body);
  await using agent = await scriptedAgent(script, { limits: { maxSteps: 6 } });
  assert.match((await agent.run("agent('Count')")).value, /sub-agent gave no answer.*limit of 6 steps/);
  assert.deepEqual([agent.requests.length, agent.eventsOf("stop")[0].modelCalls], [6, 6]);
});

Deno.test("each direct eval has a budget of its own", async () => {
  for (const [limits, code] of [[{ maxSteps: 3 }, "steps"], [{ maxTokens: 30 }, "tokens"]]) {
    await using agent = await scriptedAgent(() => ({ text: "x", usage: { prompt_tokens: 10 } }), { limits });
    for (const requests of [3, 6]) {
      assert.equal((await errorOf(agent, "while (true) await llm('More')")).code, code);
      assert.equal(agent.requests.length, requests);
      assert.match(agent.runtime.session.path.at(-1).text, /^This eval made 3 model calls: 30 tokens in/);
    }
  }
});

Deno.test("a large fan-out asks once, before any of it runs, and a yes lets it finish", async () => {
  for (const [answer, requests] of [["Yes", 100], ["No", 0]]) {
    const user = scriptedUser(answer);
    await using agent = await scriptedAgent(() => "x", { user });
    const { error } = await agent.eval(many(100));
    assert.deepEqual([error?.code, agent.requests.length], [requests ? undefined : "denied", requests]);
    assert.deepEqual(user.asked.map(({ question }) => question), [
      "The code wants to call scripted more than 20 times. Allow up to 200 calls?",
    ]);
    assert.equal(await valueOf(agent, "llm('One more')"), "x");
  }
});

Deno.test("a yes does not raise a step limit that the user chose", async () => {
  await using agent = await scriptedAgent(() => "x", { user: scriptedUser("Yes"), limits: { maxSteps: 30 } });
  assert.equal((await errorOf(agent, many(50))).code, "steps");
  assert.equal(agent.requests.length, 30);
});

Deno.test("with nobody to ask, a large fan-out names the flag that allows it", async () => {
  await using unasked = await scriptedAgent(() => "x");
  assert.match((await errorOf(unasked, many(30))).message, /nobody is there.*--max-steps/);
  assert.equal(unasked.requests.length, 0);
  await using allowed = await scriptedAgent(() => "x", { limits: { maxSteps: 30 } });
  assert.equal((await valueOf(allowed, many(30))).length, 30);
});

Deno.test("a child has its own heap, with the input as a variable and not in its prompt", async () => {
  await using agent = await scriptedAgent(obeying);
  const task = "var own = 1; [typeof mine, input.length, input.at(-1).n].join()";
  const code = `var mine = Array.from({ length: 200000 }, (_, n) => ({ n })); agent(${JSON.stringify(task)}, mine)`;
  assert.match(await valueOf(agent, code), /undefined,200000,199999/);
  assert.ok(JSON.stringify(agent.requests[0]).length < 10_000);
  assert.equal(await valueOf(agent, "typeof own"), "undefined");
  assert.deepEqual(
    new Set((await agent.store.list("sessions")).map(({ key }) => key.split("/")[1])),
    new Set(["main"]),
  );
});

Deno.test("a child has its parent's grants and no more, and the parent hears what it did", async () => {
  using folder = tempFolder();
  await using agent = await scriptedAgent(obeying, { grants: { write: [`${folder.path}/a.txt`] } });
  const writing = (name) => `agent('fs.write("${folder.path}/${name}", "hi")')`;
  await valueOf(agent, writing("a.txt"));
  assert.match(agent.eventsOf("outcome")[0].notes[0], /outside actions \(1\): write .*a\.txt/);
  assert.match(await valueOf(agent, writing("b.txt")), /Not granted/);
  assert.deepEqual([...Deno.readDirSync(folder.path)].map(({ name }) => name), ["a.txt"]);
});

Deno.test("the time that a model takes does not count against the wait limit", async () => {
  const slowly = () => new Promise((resolve) => setTimeout(resolve, 2500, "Late."));
  await using agent = await scriptedAgent(slowly, { limits: { waitSeconds: 2 } });
  assert.deepEqual(await valueOf(agent, "Promise.all([llm('Hi'), agent('Hi')])"), ["Late.", "Late."]);
});

Deno.test("agents nest two deep", async () => {
  await using agent = await scriptedAgent((body) =>
    body.messages.length < 3 ? { code: "agent('Go')" } : lastText(body)
  );
  assert.match((await agent.run("Go")).value, /nest only 2 deep/);
  assert.equal(agent.requests.length, 6);
});

Deno.test("children end with their parent, and close nothing of its own", async () => {
  const platform = denoPlatform({}), closed = [];
  let alive = 0, asked = 0;
  const spawn = () => {
    const isolate = platform.isolates.spawn();
    let killed;
    alive++;
    return { ...isolate, kill: () => killed ??= isolate.kill().then(() => void alive--) };
  };
  const ask = (_, { signal }) =>
    ++asked === 1
      ? Promise.resolve({ model: "local", text: "Done.", calls: [] })
      : new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
  const runtime = await Runtime.open({
    ...platform,
    store: ramStore(),
    isolates: { ...platform.isolates, spawn },
    localModel: () => ({ name: "local", ask, close: () => closed.push("model") }),
    close: () => closed.push("platform"),
  }, { model: "local" });
  try {
    assert.equal((await runtime.eval("agent('Finish')")).value, "Done.");
    const running = runtime.eval(many(6, "agent('Hang')"));
    await until(() => asked === 5);
    runtime.cancel();
    assert.equal((await running).error.code, "cancelled");
    await until(() => alive === 0);
    assert.deepEqual([closed, asked], [[], 5]);
  } finally {
    await runtime.close();
  }
});
