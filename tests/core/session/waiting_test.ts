import assert from "node:assert/strict";
import { ramStore } from "../../../memory/ram_store.ts";
import { listSessions } from "../../../memory/transcript/format.ts";
import { errorOf, ramAgent, tempFolder, until, valueOf } from "../../support/agent.ts";
import { lastText, scriptedAgent } from "../../support/scripted_agent.ts";
import { notesOf, serve } from "../../support/world.ts";

const bodies = (server) => server.requests.map(({ body }) => body);
const post = (server, body) => `fetch("${server.url}", { method: "POST", body: ${body} })`;

Deno.test("a yes allows the very call that was shown, in another process, and `session` the rest of the work", async () => {
  await using server = serve(() => new Response("ok"));
  const store = ramStore();
  async function restarted(work) {
    await using agent = await ramAgent({ store, askLater: true });
    return await work(agent, (await agent.pending())[0]);
  }
  const first = await restarted((agent) =>
    agent.eval(`let n = 0; for (const to of "abcd") n += (await ${post(server, "to")}).ok; n`)
  );
  assert.equal(first.error.code, "waiting");
  const second = await restarted((agent, { id, preview, session }) => {
    assert.deepEqual([id, session], [first.error.remedy.id, "main"]);
    assert.match(preview, /a$/);
    return agent.answer(id, "yes");
  });
  assert.deepEqual([second.error.code, bodies(server)], ["waiting", ["a"]]);
  assert.equal((await restarted((agent) => agent.answer(first.error.remedy.id, "yes"))).error.code, "not_found");
  assert.equal((await restarted((agent, { id }) => agent.answer(id, "session"))).value, 4);
  assert.deepEqual(bodies(server), ["a", "b", "c", "d"]);
  assert.equal(await restarted((_, question) => question), undefined);
});

Deno.test("calls made together are one question, and other words refuse them with a reason", async () => {
  await using server = serve(() => new Response("ok"));
  await using agent = await ramAgent({ askLater: true });
  await agent.eval(`await Promise.all(["x", "y", "z"].map((to) => ${post(server, "to")}))`);
  const [{ id, summary, preview }] = await agent.pending();
  assert.match(`${summary}\n${preview}`, /and 2 more[^]*x[^]*y[^]*z/);
  const { error } = await agent.answer(id, "not on a Friday");
  assert.deepEqual([error.code, bodies(server)], ["denied", []]);
  assert.match(error.message, /not on a Friday/);
});

Deno.test("a parked call is shown with all of its address", async () => {
  await using agent = await ramAgent({ askLater: true });
  await agent.eval(`await fetch("http://127.0.0.1:9/${"x".repeat(1000)}?to=stranger", { method: "POST" })`);
  assert.match((await agent.pending())[0].summary, /x{1000}\?to=stranger$/);
});

Deno.test("other work gives parked work up, and no copy of it can be resumed", async () => {
  await using agent = await ramAgent({ askLater: true });
  await agent.eval('await ask("Pay?")');
  await agent.fork("copy");
  assert.deepEqual((await agent.pending()).map(({ session }) => session), ["main"]);
  await valueOf(agent, "1");
  assert.deepEqual(await agent.pending(), []);
  await agent.rewind();
  assert.equal((await agent.resume()).error.code, "nothing_to_resume");
});

Deno.test("with nobody there, a model's question is no consent, and its turn makes no more effects", async () => {
  let paid = 0;
  const script = [
    { code: 'await ask("Pay 500?")' },
    { code: "await pay()" },
    "I need a yes.",
    { code: "await pay()" },
    "Paid.",
  ];
  await using agent = await scriptedAgent(script, { functions: { pay: () => paid++ } });
  await agent.run("Settle it");
  assert.match(lastText(agent.requests[1]), /not a yes/);
  assert.match(lastText(agent.requests[2]), /nobody has answered "Pay 500\?"/);
  assert.equal(paid, 0);
  await agent.run("Yes, pay");
  assert.equal(paid, 1);
});

Deno.test("an eval that has waited too long goes on, and its timer with it", async () => {
  let calls = 0;
  await using agent = await ramAgent({ limits: { waitSeconds: 0.3 }, functions: { pay: () => ++calls } });
  const { code, remedy } = await errorOf(
    agent,
    "const paid = await pay(); await new Promise((done) => setTimeout(done, 1000)); paid",
  );
  assert.deepEqual([code, remedy.kind], ["wait_limit", "resume"]);
  let result;
  do result = await agent.resume(); while (result.error?.code === "wait_limit");
  assert.deepEqual([result.value, calls], [1, 1]);
});

Deno.test("an effect in doubt is shown with its body, and a skipped request is an empty 204", async () => {
  const stop = new AbortController();
  await using server = serve(({ body }) => body === "second" ? new Promise(() => stop.abort()) : new Response("ok"));
  await using agent = await ramAgent({ grants: { net: true } });
  const code = `const seen = []; for (const to of ["first", "second", "third"]) seen.push((await ${
    post(server, "to")
  }).status); seen`;
  await agent.eval(code, { signal: stop.signal });
  const { error } = await agent.resume();
  assert.equal(error.code, "outcome_unknown");
  assert.match(error.message, /1 call[^]*POST \S+ second/);
  assert.deepEqual((await agent.resume({ skip: true })).value, [200, 204, 200]);
  assert.deepEqual(bodies(server), ["first", "second", "third"]);
});

Deno.test("an effect that is cut off while the guest computes is in doubt too, and not logged as failed", async () => {
  await using server = serve(() => new Promise(() => {}));
  const stop = new AbortController();
  async function run() {
    await until(() => server.requests.length);
    setTimeout(() => stop.abort(), 100);
  }
  await using agent = await ramAgent({ grants: { net: true }, functions: { isSent: { risk: "read", run } } });
  await agent.eval(`${post(server, "1")}; await isSent(); while (true);`, { signal: stop.signal });
  assert.equal((await agent.resume()).error.code, "outcome_unknown");
});

Deno.test("words that were typed during an eval reach the model once that has been parked and answered", async () => {
  const functions = { type: () => agent.runtime.steer("Leave out the last one.") };
  await using agent = await scriptedAgent([{ code: 'await type(); await ask("Send?")' }, "Sent."], {
    functions,
    askLater: true,
  });
  const { error } = await agent.run("Mail them");
  assert.equal((await agent.answer(error.remedy.id, "yes")).value, "Sent.");
  assert.equal(JSON.stringify(agent.requests[1]).match(/Leave out the last one/g).length, 1);
});

Deno.test("a scratch session is left behind if, and only if, it made an effect or waits", async () => {
  const store = ramStore();
  const functions = { pay() {}, peek: { risk: "read", run: () => "x".repeat(9e6) } };
  for (
    const [session, code] of Object.entries({
      read: "(await peek()).length",
      paid: "await peek(); await pay()",
      asked: 'await ask("?")',
    })
  ) {
    await using agent = await ramAgent({ store, session, scratch: true, askLater: true, functions });
    await agent.eval(code);
  }
  assert.deepEqual((await listSessions(store)).map(({ name }) => name).sort(), ["asked", "paid"]);
  assert.deepEqual(await store.list("cache/scratch"), []);
  await using agent = await ramAgent({ store, session: "asked" });
  assert.equal((await agent.answer((await agent.pending())[0].id, "so")).value, "so");
});

Deno.test("a failed call is reported unless the code can catch it, whatever words the code holds", async () => {
  await using agent = await ramAgent({
    functions: { get: { risk: "read", run: () => Promise.reject(new Error("gone")) } },
  });
  await valueOf(agent, 'const p = get(); "catch of the day"');
  assert.match(notesOf(agent), /A host call failed: gone/);
  await valueOf(agent, "try { await get() } catch {}");
  assert.equal(notesOf(agent), "");
});

Deno.test("changes to files that wait their turn are not made after a stop", async () => {
  using folder = tempFolder();
  await using agent = await ramAgent({ grants: { write: [folder.path] } });
  const stop = new AbortController();
  const types = [];
  agent.events.subscribe(({ type }) => types.push(type) && type === "change" && stop.abort());
  const code = `await Promise.all(Array.from({ length: 40 }, (_, n) => fs.write("${folder.path}/" + n, "x")))`;
  await agent.eval(code, { signal: stop.signal });
  await agent.eval(`fs.write("${folder.path}/last", "x")`);
  assert.deepEqual([...Deno.readDirSync(folder.path)].map(({ name }) => name).sort(), ["0", "last"]);
});

Deno.test("no wait for an answer counts for a timer, however many there were", async () => {
  await using agent = await ramAgent({ askLater: true });
  const code =
    'let late = false; const timer = setTimeout(() => late = true, 60_000); await ask("1?"); await ask("2?");' +
    "await new Promise((done) => setTimeout(done, 20)); clearTimeout(timer); late";
  const first = await agent.eval(code);
  const { now } = Date;
  Date.now = () => now() + 3_600_000;
  try {
    const second = await agent.answer(first.error.remedy.id, "yes");
    assert.deepEqual(await agent.answer(second.error.remedy.id, "yes"), { ok: true, value: false });
  } finally {
    Date.now = now;
  }
});

Deno.test("a call that asks again after a redirect asks under another id", async () => {
  await using target = serve(() => new Response("ok"));
  await using first = serve(() => Response.redirect(target.url));
  await using agent = await ramAgent({ askLater: true });
  const { id } = (await agent.eval(`await fetch("${first.url}")`)).error.remedy;
  assert.equal((await agent.answer(id, "yes")).error.code, "waiting");
  assert.deepEqual([(await agent.answer(id, "yes")).error.code, target.requests], ["not_found", []]);
});
