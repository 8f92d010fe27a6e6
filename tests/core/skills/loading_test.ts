import assert from "node:assert/strict";
import { testSkills } from "../../../core/skills/save/run_examples.ts";
import { readArguments } from "../../../core/skills/use/arguments.ts";
import { describe } from "../../../memory/skills/doc_and_params.ts";
import { importSkills } from "../../../memory/skills/share.ts";
import { ramAgent, tempFolder, valueOf } from "../../support/agent.ts";

Deno.test("an edit or a revert takes effect in the session that wrote the function, until it defines it again", async () => {
  await using agent = await ramAgent();
  const { library } = agent.runtime.recall;
  await valueOf(agent, "const RATE = 2; /** Taxes. */ function tax(n) { return n * RATE }; tax(1)");
  await library.edit("tax", (await library.get("tax")).code.replace("= 2", "= 3"));
  assert.equal((await agent.call("tax", 1)).value, 3);
  await library.revert("tax");
  assert.equal(await valueOf(agent, "tax(1)"), 2);
  await valueOf(agent, "/** Taxes. */ function tax(n) { return n * 5 }; tax(1)");
  assert.equal(await valueOf(agent, "tax(1)"), 5);
  await library.edit("tax", "export default (n) => n * 7");
  assert.equal(await valueOf(agent, "tax(1)"), 7);
  await agent.close();
  await using again = await ramAgent({ store: agent.store });
  assert.equal(await valueOf(again, "tax(1)"), 7);

  await valueOf(again, "function other() { return 'mine' }");
  await library.edit("other", "export default () => 'saved'");
  assert.equal(await valueOf(again, "other()"), "mine");
});

Deno.test("a skill takes its imports along, and runs and is tested without the network", async () => {
  using folder = tempFolder();
  Deno.writeTextFileSync(`${folder.path}/half.js`, "export const half = (n) => n / 2;");
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    () =>
      new Response(`export default { parse: (text) => text.split(":") }; export const padding = "${"x".repeat(1e5)}";`),
  );
  const host = `127.0.0.1:${server.addr.port}`;
  await using agent = await ramAgent({ cdn: `http://${host}/`, grants: { get: [host], read: [folder.path] } });
  await valueOf(agent, `import YAML from "yaml"; const { half } = await import("${folder.path}/half.js")`);
  await valueOf(agent, "/** Halves. */ function halved(text) { return half(YAML.parse(text)[1]) }; halved('a:8')");
  await agent.store.write("skills/first.js", 'import YAML from "yaml";\nexport default (text) => YAML.parse(text)[0]');
  await agent.call("first", "a:b");
  await server.shutdown();
  Deno.removeSync(`${folder.path}/half.js`);
  await using offline = await ramAgent({ store: agent.store, session: "offline" });
  assert.deepEqual(await offline.call("halved", "b:6"), { ok: true, value: 3 });
  assert.equal((await offline.call("first", "b:6")).value, "b");
  const skill = await offline.runtime.recall.library.get("halved");
  assert.deepEqual([skill.examples.length, await testSkills(offline.runtime.recall, [skill])], [1, [[]]]);
});

Deno.test("a skill that is named like a newer built-in keeps its meaning", async () => {
  await using agent = await ramAgent();
  await agent.store.write("skills/sql.js", "/** Quotes. */ export default (text) => `'${text}'`");
  await agent.store.write("skills/quoted.js", "export default (text) => sql(text) + '!'");
  assert.equal((await agent.call("quoted", "a")).value, "'a'!");
  assert.deepEqual(await valueOf(agent, "[sql('a'), sql === host.sql]"), ["'a'", false]);
  await valueOf(
    agent,
    "/** Twice. */ const twice = (text) => sql(sql(text)); /** Mine. */ const look = () => 1; [twice('a'), look()]",
  );
  await using other = await ramAgent({ store: agent.store, session: "other" });
  assert.deepEqual([(await other.call("twice", "b")).value, (await other.call("look")).value], ["''b''", 1]);
  assert.match(await other.runtime.recall.skillIndexText(), /host\.sql is the built-in/);
});

Deno.test("an Agent Skill's references are read one at a time", async () => {
  await using agent = await ramAgent();
  await importSkills(agent.runtime.recall.library, {
    "forms/SKILL.md": "---\nname: forms\ndescription: Fills forms.\n---\nSee references/fields.md.",
    "forms/references/fields.md": "A field has a label.",
  });
  const text = await valueOf(agent, "help('forms')");
  assert.match(text, /help\("forms\/FILE"\): references\/fields\.md/);
  assert.doesNotMatch(text, /has a label/);
  assert.equal(await valueOf(agent, "help('forms/references/fields.md')"), "A field has a label.\n");
});

Deno.test("parameters have types, by which words are read", () => {
  const code = `/** @param {number} fee @param {"in"|"out"} side */
    export default function (file, fee, side, n = 5, since = "2026-01-01", zip = "007", loud = false, other) {}`;
  const { params } = describe({ name: "f", kind: "function", code, examples: [] });
  assert.deepEqual(params.map(({ type }) => type), [
    "file",
    "number",
    "choice",
    "number",
    "date",
    "text",
    "boolean",
    undefined,
  ]);
  assert.deepEqual(params[2].choices, ["in", "out"]);
  assert.deepEqual(readArguments(["2026", "2.50", "in", "all", "2026-02-01", "1.10"], params), [
    "2026",
    2.5,
    "in",
    "all",
    "2026-02-01",
    "1.10",
  ]);
  assert.throws(() => readArguments(["a", "4,50"], params), /fee takes a number/);
});

Deno.test("an agent that saves nothing does not say that it did", async () => {
  await using agent = await ramAgent({ save: false });
  await valueOf(
    agent,
    "/** A. */ const one = () => 1; one(); await memory.remember('I like tea'); await skills.note('p', 'Do it.')",
  );
  const notices = agent.runtime.session.path.filter(({ type }) => type === "notice").map(({ text }) => text);
  assert.equal(notices.length, 3);
  for (const text of notices) assert.match(text, /^(?!.*(saved|remembered)).*nothing is kept/);
});
