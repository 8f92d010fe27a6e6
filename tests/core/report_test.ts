import assert from "node:assert/strict";
import { Parser } from "htmlparser2";
import { reportHtml } from "../../core/report/report.ts";
import { tempFolder, valueOf } from "../support/agent.ts";
import { scriptedAgent } from "../support/scripted_agent.ts";

const TRAP = "<script>x</script><img src=//a onerror=x>";

Deno.test("a report has the last turn's question, answer, tables, charts, code and files, all as text", async () => {
  using folder = tempFolder();
  Deno.writeTextFileSync(`${folder.path}/a.csv`, `payee,sum\n${TRAP},1200.5\nRent,7\n`);
  Deno.writeTextFileSync(`${folder.path}/late`, "");
  const code = `var rows = await fs.table("${folder.path}/a.csv"); await show(rows); await show(rows);
    for (let i = 0; i < 210; i++) fs.stat("${folder.path}"); await fs.bytes("${folder.path}/" + "late");
    await fs.read("${folder.path}/" + "abs" + "ent").catch(() => {});
    await show.chart({ type: "bar", data: rows, x: "payee", y: "sum", title: ${JSON.stringify(TRAP)} })`;
  const answer = `**Done** ${TRAP} [a](javascript:x) ![b](https://a/b.png) <code><img src=x </code> [c](https://a/"c)`;
  await using agent = await scriptedAgent(["First.", { code }, answer], { grants: { read: true } });
  const { session, recall } = agent.runtime;
  const report = () => reportHtml({ session, recall, secrets: { scrub: (text) => text.replaceAll("Rent", "hidden") } });
  await assert.rejects(report(), { code: "not_found" });
  await agent.run("Earlier question");
  await agent.run(`Sum up ${TRAP}`);
  await valueOf(agent, '"a later eval"');

  const html = await report(), tags = [], addresses = [];
  new Parser({
    onopentagname: (name) => tags.push(name),
    onattribute: (name, value) => /^(href|src|on.*)$/.test(name) && addresses.push(value),
  }).end(html);
  const times = (name) => tags.filter((tag) => tag === name).length;
  assert.deepEqual(["table", "svg", "script", "img"].map(times), [1, 1, 0, 0]);
  assert.deepEqual(addresses, ['https://a/"c']);
  assert.match(
    html,
    /<h1>Sum up .*<strong>Done<.*>1,200\.50<.*>7\.00<.*<details>.*var rows.*<li>read \S*a\.csv<.*\/late</s,
  );
  assert.doesNotMatch(html, /Earlier question|a later eval|absent|Rent/);
});

Deno.test("a fact that was forgotten is not in a report", async () => {
  const fact = "The wifi is in room 12";
  await using agent = await scriptedAgent([{ code: `memory.remember("${fact}")` }, `Noted: ${fact}.`]);
  await agent.run(`Remember: ${fact}`);
  assert.match(await reportHtml(agent.runtime), /room 12/);
  const { facts } = agent.runtime.recall;
  await facts.forget((await facts.list())[0].id);
  assert.doesNotMatch(await reportHtml(agent.runtime), /room 12/);
});
