import assert from "node:assert/strict";
import { runInNewContext } from "node:vm";
import * as fc from "fast-check";
import { ramStore } from "../../../memory/ram_store.ts";
import { ramAgent, valueOf } from "../../support/agent.ts";

const statement = fc.oneof(
  fc.nat(8).map((ms) => `trail.push(await effect(++serial, ${ms}))`),
  fc.array(fc.nat(8), { minLength: 2, maxLength: 4 }).map((delays) =>
    `await Promise.all([${delays}].map(async (ms) => trail.push(await effect(++serial, ms), Math.random())))`
  ),
  fc.nat(8).map((ms) => `effect(++serial, ${ms}).then((value) => trail.push("late", value))`),
  fc.nat(8).map((ms) => `trail.push(await Promise.race([effect(++serial, 4), sleep(${ms})]))`),
  fc.nat(8).map((ms) => `setTimeout(() => trail.push("timer", Date.now()), ${ms})`),
  fc.constantFrom(
    "trail.push(Date.now(), Math.random())",
    "await failing().catch((error) => trail.push(error.message))",
    "{ const was = trail.length; closures.push(() => was) }",
    "if (Math.random() < 0.5) throw new Error('unlucky')",
  ),
);
const step = fc.record({
  statements: fc.array(statement, { minLength: 1, maxLength: 4 }),
  then: fc.constantFrom("go on", "go on", "go on", "abort", "restart", "image"),
});
const ENDINGS = { abort: "new ArrayBuffer(1e9)", image: "for (const end = Date.now() + 60; Date.now() < end;);" };

Deno.test("for random programs, the live heap, a full replay and an image with its tail agree", async () => {
  let withImages = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 4, maxLength: 8 }), async (steps) => {
      const ran = [];
      const functions = {
        effect: (_, ms) => new Promise((resolve) => setTimeout(resolve, ms, ran.push(ms))),
        failing: { risk: "read", run: () => Promise.reject(new Error(`failure ${ran.length}`)) },
      };
      const store = ramStore(), state = "[trail, serial, closures.map((f) => f())]";
      let agent = await ramAgent({ store, functions });
      await valueOf(
        agent,
        "let trail = [], serial = 0, closures = [], sleep = (ms) => new Promise((r) => setTimeout(r, ms))",
      );
      for (const { statements, then } of steps) {
        await agent.eval(`${statements.join(";\n")};\n${ENDINGS[then] ?? ""}`);
        if (then !== "restart" && then !== "image") continue;
        const before = await valueOf(agent, state);
        await agent.close();
        agent = await ramAgent({ store, functions });
        assert.deepEqual(await valueOf(agent, state), before);
      }
      const live = await valueOf(agent, state), { path } = agent.runtime.session;
      const crashed = ramStore();
      for (const { key } of [...await store.list("sessions"), ...await store.list("cache")]) {
        await crashed.write(key, await store.read(key));
      }
      await agent.close();
      withImages += Number((await crashed.list("cache")).length > 0);
      for (const _ of ["from the image", "by full replay"]) {
        await using again = await ramAgent({ store: crashed, functions, save: false });
        assert.deepEqual(await valueOf(again, state), live);
        assert.ok(!again.runtime.session.path.some(({ type }) => type === "notice"));
        await crashed.remove("cache");
      }
      const logged = path.filter(({ type, name }) => type === "call" && name === "effect").length;
      const returned = path.filter(({ type, value }) => type === "return" && typeof value === "number").length;
      assert.ok(returned <= ran.length && ran.length <= logged, "each effect was logged, and ran once");
    }),
    { seed: 20261225, numRuns: 8 },
  );
  assert.ok(withImages > 0);
});

/** Programs that are valid as one plain script. Each `#` becomes a fresh name, and each `@` an earlier one. */
const declaration = fc.constantFrom(
  ...["const", "let", "var"].flatMap((kind) => [
    `${kind} # = @`,
    `${kind} # = 1, # = [@]`,
    `${kind}{ a: #, b: [# = 2, ...#] } = { a: @, b: [] }`,
    `${kind}[#, , #] = [@, 0, "s"]`,
    `${kind} /* c */\n # = () => 1`,
    `${kind} # = class {}`,
  ]),
  "let #",
  "var #, # = 3",
  "function #() { var local = 1 }",
  "async function* #() {}",
  "class # { static field = 1 }",
  "for (var # = 0, # = 5; false;);",
  "for (var # of [1, @]) { let local }",
  "for (var [#, #] of [[1, 2]]);",
  "for (var # in { k: 1 }) var # = 1",
  "if (@) var # = 1; else var # = 2",
  "try { throw 1 } catch (local) { var # = local }",
  "switch (1) { case 1: var # = @ }",
  "{ function #() {} }",
  "label: { var # = 1; break label }",
  "void 0, String(1)",
  "String(2)",
);

Deno.test("for random declarations, the rewrite agrees with plain evaluation", async () => {
  await using agent = await ramAgent();
  const parts = fc.array(fc.tuple(declaration, fc.nat(), fc.constantFrom("\n", ";", ";\n", " // c\n")), {
    maxLength: 8,
  });
  let serial = 0;
  await fc.assert(
    fc.asyncProperty(parts, async (parts) => {
      const names = [];
      const code = parts.map(([text, pick, end]) =>
        text.replaceAll("@", names[pick % names.length] ?? "0")
          .replaceAll("#", () => names[names.push(`v${serial++}`) - 1]) + end
      ).join("");
      const probe =
        `JSON.stringify([[${names}], typeof local], (_, v) => typeof v === "function" ? v.name + v : v ?? "none")`;
      await valueOf(agent, code);
      assert.equal(await valueOf(agent, probe), runInNewContext(`${code};${probe}`), code);
    }),
    { seed: 20261225, numRuns: 200 },
  );
});
