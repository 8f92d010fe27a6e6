/** Values are planted, and everything that leaves is searched for them. */
import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { valueOf } from "../../support/agent.ts";
import { scriptedAgent } from "../../support/scripted_agent.ts";

const KEY = "sk-planted-0123456789abcdef";

Deno.test("an export without data holds no result, even where a stop or an error quotes one", async () => {
  const functions = { read: () => "planted content" };
  const script = [{ code: "await read()" }, { code: "throw new Error(await read())" }];
  await using agent = await scriptedAgent(script, { functions, limits: { maxSteps: 2 } });
  assert.match((await agent.run("Read it")).error.message, /planted/);
  assert.doesNotMatch(JSON.stringify(await agent.export({ data: false })), /planted/);
});

Deno.test("a key reaches no outcome and no export, though it was read before it was a secret or pieced together", async () => {
  const functions = { read: (pad) => KEY + " ".repeat(pad) };
  await using agent = await scriptedAgent([], { functions });
  await valueOf(agent, "const early = [await read(0), await read(500), await read(9000)]; early");
  await agent.runtime.secrets.add("API", { value: KEY, hosts: ["example.com"] });
  const from = agent.runtime.session.lastId;
  const value = await valueOf(agent, "console.log(early[0]); await show(early[0]); early[0]");
  await agent.eval("throw new Error(early[0])");
  for (const left of [value, agent.runtime.session.since(from), await agent.export()]) {
    assert.ok(!JSON.stringify(left).includes(KEY));
    assert.match(JSON.stringify(left), /lambkin-secret-API-placeholder/);
  }
});

Deno.test("a forgotten fact is neither sent nor exported by a session that had recalled it", async () => {
  await using agent = await scriptedAgent([{ code: 'await memory.search("landlord")' }, "So.", "Fine."]);
  await valueOf(agent, 'await memory.remember("The landlord lives at 12 Planted Road")');
  await agent.run("Where does the landlord live?");
  assert.match(JSON.stringify(agent.requests[1]), /Planted Road/);
  await valueOf(agent, "await memory.forget(1); 0");
  await agent.run("And now?");
  assert.doesNotMatch(JSON.stringify([agent.requests[2], await agent.export()]), /Planted Road/);
});

Deno.test("the turn that forgets a fact may quote it afterwards, and only the user can say it again", async () => {
  const fact = "The landlord lives at 12 Planted Road";
  const code = 'const was = await memory.search("landlord"); await memory.forget(1); await pause(); was';
  const functions = { pause: () => delay(5) };
  await using agent = await scriptedAgent([{ code }, `I forgot this: ${fact}.`, "Fine.", "Noted."], { functions });
  await valueOf(agent, `await memory.remember("${fact}")`);
  await agent.run("Forget where the landlord lives");
  await agent.run("And now?");
  assert.doesNotMatch(JSON.stringify([agent.requests.slice(1), await agent.export()]), /Planted Road/);
  await agent.run(fact);
  assert.equal(JSON.stringify(agent.requests[3]).match(/Planted Road/g).length, 1);
});

Deno.test("a key of Lambkin's own, such as a bot's token, is taken out of an export too", async () => {
  await using agent = await scriptedAgent([], { functions: { read: () => KEY } });
  await valueOf(agent, "await read()");
  await agent.runtime.secrets.setPrivate("telegram", KEY);
  assert.ok(!JSON.stringify(await agent.export()).includes(KEY));
});
