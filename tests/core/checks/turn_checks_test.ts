import assert from "node:assert/strict";
import { tempFolder } from "../../support/agent.ts";
import { jsonLines, lambkin } from "../../support/cli.ts";
import { serveModel } from "../../support/model_server.ts";
import { lastText, scriptedAgent } from "../../support/scripted_agent.ts";

const SALES = "region,amount\nNorth,1200.5\nSouth,310\nNorth,45\nSouth,7\n";

Deno.test("the model reads the note with its result, and the eval's own outcome is untouched", async () => {
  using folder = tempFolder();
  const path = `${folder.path}/sales.csv`;
  Deno.writeTextFileSync(path, SALES);
  const count = (region) => ({
    code: `(await fs.table("${path}")).filter((row) => row.region === "${region}").length`,
  });
  await using agent = await scriptedAgent([count("north"), count("North"), "There are 2."], {
    grants: { read: [path] },
  });
  assert.equal((await agent.run(`count north in ${path}`)).value, "There are 2.");
  assert.match(lastText(agent.requests[1]), /^0\n[^]*Its values are "North", "South"\.$/);
  assert.doesNotMatch(lastText(agent.requests[2]) + JSON.stringify(agent.eventsOf("outcome")), /Its values/);
});

Deno.test("an answer from code that read a missing field goes back, and then carries a warning", async () => {
  using folder = tempFolder();
  const path = `${folder.path}/sales.csv`;
  Deno.writeTextFileSync(path, SALES);
  const code = `(await fs.table("${path}")).filter((row) => row.area === "North").length`;
  await using agent = await scriptedAgent([{ code }, "None.", "None."], { grants: { read: [path] } });
  await agent.run("count north");
  assert.match(lastText(agent.requests[2]), /may be wrong, as the code read a field "area"/);
  assert.match(agent.eventsOf("stop")[0].unsupported, /"area", which .* does not have/);
});

Deno.test("an answer that passes over a file that could not be read goes back, and one that admits it does not", async () => {
  using folder = tempFolder();
  const path = `${folder.path}/sales.csv`, steps = [`fs.table("${path}")`, `fs.list("${folder.path}")`];
  const admissions = ["I can't find it.", "That file is unavailable."].map((answer) => [answer, /^$/]);
  for (const [answer, warning] of [["The folder is empty.", /sales\.csv could not be read/], ...admissions]) {
    const script = [...steps.map((code) => ({ code })), answer, answer];
    await using agent = await scriptedAgent(script, { grants: { read: [folder.path] } });
    await agent.run(`total of ${path}`);
    assert.match(agent.eventsOf("stop")[0].unsupported ?? "", warning);
  }
});

Deno.test("a figure that no output held goes back once, and a mended answer has no warning", async () => {
  await using agent = await scriptedAgent([{ code: "1200.5 + 362" }, "It is 1,652.50.", "It is 1,562.50."]);
  assert.equal((await agent.run("add them")).value, "It is 1,562.50.");
  assert.match(lastText(agent.requests[2]), /^No output holds 1,652\.50\./);
  assert.equal(agent.eventsOf("stop")[0].unsupported, undefined);
});

Deno.test("an answer that stays unsupported stands, with a warning on stderr and in --json", async () => {
  using home = tempFolder();
  await using model = serveModel(({ messages }) => {
    const isComputed = messages[1].content.endsWith("compute");
    return isComputed && messages.length === 2 ? { code: "missing" } : "The total is 4,321.";
  });
  const run = (...args) =>
    lambkin([...args, "--no-save"], { home: home.path, env: { LAMBKIN_BASE_URL: model.baseUrl } });
  const [plain, json] = await Promise.all([run("total of sales.csv?"), run("--json", "compute")]);
  assert.deepEqual([plain.code, plain.stdout], [0, "The total is 4,321.\n"]);
  assert.match(plain.stderr, /^Unchecked: no code read sales.csv for this answer\.$/m);
  assert.equal(jsonLines(json.stdout).at(-1).unsupported, "Unchecked: no output of the code holds 4,321.");
  assert.equal(model.requests.length, 2 + 3);
});

Deno.test("general questions, and answers that ask back or show code, are left alone", async () => {
  const turns = {
    "How high is Everest?": "8,849 m.",
    "total of sales.csv": "Which column do you mean?",
    "what goes in tsconfig.json": 'This:\n```json\n{"target": 2022}\n```',
  };
  await using agent = await scriptedAgent(Object.values(turns));
  for (const [prompt, answer] of Object.entries(turns)) assert.equal((await agent.run(prompt)).value, answer);
  assert.deepEqual(agent.eventsOf("notice"), []);
});

Deno.test("at the step limit an unsupported answer is kept, with its warning", async () => {
  await using agent = await scriptedAgent([{ code: "1" }, "It is 77."], { limits: { maxSteps: 2 } });
  assert.equal((await agent.run("go")).value, "It is 77.");
  assert.match(agent.eventsOf("stop")[0].unsupported, /77/);
});
