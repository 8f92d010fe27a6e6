/** Generated programs are stopped at every point, resumed, and compared with a run that nothing stopped. */
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { LambkinError } from "../../../memory/errors.ts";
import { ramStore } from "../../../memory/ram_store.ts";
import { readText } from "../../../memory/store.ts";
import { unfinishedOf } from "../../../memory/transcript/unfinished.ts";
import { ramAgent, valueOf } from "../../support/agent.ts";
import { inProcess } from "../../support/in_process.ts";
import { serveModel } from "../../support/model_server.ts";

const LOG = "sessions/main/transcript.jsonl";
/** Each gives a value that no timing can change. What `post` sends holds the clock and a random number. */
const STATEMENTS = {
  loop: (id) => `for (let i = 0; i < 2; i++) await post("${id}." + i + "." + (sum += await read(i)));`,
  parallel: (id) => `sum += (await Promise.all([read(3), post("${id}a"), read(4), post("${id}b")]))[2];`,
  race: () => `sum += await Promise.race([read(5), new Promise((done) => setTimeout(done, 60_000, -1))]);`,
  timer: (id) => `await new Promise((done) => setTimeout(() => done(post("${id}")), 2));`,
  interval: () =>
    `await new Promise((done) => { let n = 0; const t = setInterval(() => ++n > 1 && done(clearInterval(t)), 1) });`,
  question: (id) => `await post("${id}" + await ask("Which ${id}?"));`,
  failure: () => `try { await read(-1) } catch (error) { sum += error.message.length }`,
  unawaited: (id) => `read(6).then((value) => post("${id}" + value));`,
};
const programs = await fc.sample(
  fc.array(fc.constantFrom(...Object.keys(STATEMENTS)), { minLength: 3, maxLength: 4 }),
  {
    seed: 14,
    numRuns: Number(Deno.env.get("LAMBKIN_PROGRAMS") ?? 4),
  },
);
// Whatever the seed gives, each kind of statement is met in an eval or a turn.
programs.push(Object.keys(STATEMENTS).slice(0, 4), Object.keys(STATEMENTS).slice(4));

const codeOf = (kinds) =>
  `var kept = []; var total = await (async () => {
    let sum = 0;
    const post = (id) => { const stamp = Date.now() + Math.random(); kept.push([id, stamp]); return send(id, stamp) };
    ${kinds.map((kind, index) => STATEMENTS[kind](`s${index}`)).join("\n")}
    return sum;
  })(); total`;

function open(store, received, server) {
  const read = (n) => n < 0 ? Promise.reject(new Error("no such thing")) : n * 10;
  return ramAgent({
    store,
    isolates: inProcess,
    askLater: true,
    limits: { heapMb: 16 },
    model: { name: "scripted", baseUrl: server.baseUrl },
    functions: { read: { risk: "read", run: read }, send: (id, stamp) => void received.push([id, stamp]) },
  });
}

/** Answers every question, and decides on calls in doubt by looking at what the server has. */
async function finish(agent, result, received) {
  while (!result.ok) {
    const { code, message, remedy } = result.error;
    assert.match(code, /^(waiting|outcome_unknown)$/, message);
    const hasArrived = received.some(([id]) => message.includes(`send("${id}"`));
    result = await (code === "waiting"
      ? agent.answer(remedy.id, "this")
      : agent.resume({ skip: hasArrived, retry: !hasArrived }));
  }
  return result.value;
}

async function check(agent, value, received, expected, where) {
  const kept = await valueOf(agent, "kept");
  assert.deepEqual([value, await valueOf(agent, "total")], [expected.value, expected.total], where);
  assert.deepEqual(received.map(([id]) => id).sort(), expected.ids, where);
  assert.deepEqual(kept.toSorted(), received.toSorted(), where);
  assert.deepEqual(agent.runtime.session.path.filter(({ about }) => about), [], where);
}

const modelFor = (code) =>
  serveModel(({ messages }) =>
    messages.at(-1).role === "tool" ? `It is ${parseInt(messages.at(-1).content)}.` : { code }
  );

programs.forEach((kinds, index) => {
  const code = codeOf(kinds);
  const isTurn = index % 2 === 1;
  const start = (agent) => isTurn ? agent.run("Go") : agent.eval(code);

  async function unbroken(store, server) {
    const received = [];
    await using agent = await open(store, received, server);
    const value = await finish(agent, await start(agent), received);
    const lines = (await readText(store, LOG)).trimEnd().split("\n");
    return { value, received, lines, total: await valueOf(agent, "total"), ids: received.map(([id]) => id).sort() };
  }

  Deno.test(`${isTurn ? "a turn" : "an eval"} of ${kinds.join(", ")} can be stopped after any event`, async () => {
    await using server = modelFor(code);
    const whole = ramStore();
    const expected = await unbroken(whole, server);
    const events = expected.lines.map((line) => JSON.parse(line));
    for (
      let length = events.findIndex(({ type }) => /^(prompt|eval)$/.test(type)) + 1;
      length < events.length;
      length++
    ) {
      const store = ramStore(whole);
      await store.write(LOG, expected.lines.slice(0, length).join("\n") + "\n");
      // The calls that have no result yet have either all arrived, or none has.
      const before = events.slice(0, length);
      const sent = before.filter(({ name, n }) =>
        name === "send" && (length % 2 || before.some((one) => one.type === "return" && one.n === n))
      );
      const received = expected.received.filter(([id]) => sent.some(({ summary }) => summary.includes(`"${id}"`)));
      const inDoubt = sent.filter(({ n }) => !before.some((one) => one.type === "return" && one.n === n));
      await using agent = await open(store, received, server);
      let result = await agent.resume();
      if (result.error?.code === "outcome_unknown") {
        result = await agent.resume({ skip: inDoubt.length > 0, retry: !inDoubt.length });
      }
      await check(
        agent,
        await finish(agent, result, received),
        received,
        expected,
        `after ${expected.lines[length - 1]}`,
      );
    }
  });

  if (index < programs.length - 2) return;
  Deno.test(`${isTurn ? "a turn" : "an eval"} of ${kinds.join(", ")} goes on whichever write is refused`, async () => {
    await using server = modelFor(code);
    const expected = await unbroken(ramStore(), server);
    for (let refuseAt = 1, writes = Infinity; writes >= refuseAt; refuseAt++) {
      const real = ramStore();
      const guard = (write) => (key, data) =>
        key.startsWith("sessions/") && ++writes === refuseAt
          ? Promise.reject(new LambkinError("storage_failed", "The disk is full."))
          : write(key, data);
      const received = [];
      writes = 0;
      await using agent = await open(
        { ...real, write: guard(real.write), append: guard(real.append) },
        received,
        server,
      );
      let value;
      for (let result = await start(agent); value === undefined;) {
        const { code, remedy } = result.error ?? {};
        if (code === "storage_failed") result = await agent.resume();
        else if (code === "nothing_to_resume") result = await start(agent);
        else if (code === "waiting") result = await agent.answer(remedy.id, "this");
        else if (code === "outcome_unknown") {
          const doubts = unfinishedOf(agent.runtime.session).doubts;
          const arrived = doubts.filter(({ summary }) => received.some(([id]) => summary.includes(`"${id}"`)));
          assert.ok(!arrived.length || arrived.length === doubts.length);
          result = await agent.resume({ skip: arrived.length > 0, retry: !arrived.length });
        } else value = result.value ?? assert.fail(result.error.message);
      }
      const made = writes;
      writes = -Infinity;
      await check(agent, value, received, expected, `write ${refuseAt}`);
      writes = made;
    }
  });
});
