import assert from "node:assert/strict";
import { tempFolder } from "../../support/agent.ts";
import { lambkin } from "../../support/cli.ts";
import { OCTOBER, SEPTEMBER } from "../../support/office.ts";
import { serveModel } from "../../support/model_server.ts";

Deno.test("a job is asked for, kept, run as printed, stopped on changed input and repaired", async () => {
  using home = tempFolder();
  using folder = tempFolder();
  const files = { "sep.csv": SEPTEMBER, "nov.csv": OCTOBER.replace("amount", "net") };
  for (const [name, text] of Object.entries(files)) Deno.writeTextFileSync(`${folder.path}/${name}`, text);
  const body = (file, cell) =>
    `await fs.write("total.txt", String((await fs.table(${file})).reduce((sum, r) => sum + ${cell}, 0)))`;
  const define = (cell, file) => ({
    code: `/** Totals. */ async function monthly(file) { ${body("file", cell)} }; await monthly("${file}")`,
  });
  await using server = serveModel([
    { code: body('"sep.csv"', "r.amount") },
    "Written.",
    define("r.amount", "sep.csv"),
    "Done.",
    define("(r.amount ?? r.net)", "nov.csv"),
    "Repaired.",
  ]);
  const run = (...args) => lambkin(args, { home: home.path, cwd: folder.path });
  const model = ["--model", "scripted", "--base-url", server.baseUrl];
  const grants = ["--allow-read=.", "--allow-write=."];
  const total = () => Deno.readTextFileSync(`${folder.path}/total.txt`);
  const runs = () => [...Deno.readDirSync(`${home.path}/sessions`)].filter(({ name }) => name.startsWith("run-"));

  await run(...model, ...grants, "Write down the total of sep.csv");
  assert.match((await run("skills", "drafts")).stdout, /^main:\d+ .* total of sep\.csv +\[has effects\]/);
  Deno.writeTextFileSync(`${folder.path}/total.txt`, "untouched");
  const { stdout } = await run("skills", "keep", "monthly", "--yes", ...model);
  assert.equal(total(), "untouched");
  assert.match(stdout, /lambkin schedule add monthly '0 9 \* \* 1' monthly sep\.csv --allow/);

  const stopped = await run("run", "monthly", "nov.csv", ...grants);
  assert.match(stopped.stderr, /"amount" is missing[^]*--repair/);
  assert.deepEqual([stopped.code, total(), runs().length], [1, "untouched", 0]);
  const printed = await run(.../lambkin (run .*)/.exec(stdout)[1].split(" "));
  assert.deepEqual([printed.code, total(), runs().length], [0, "337.5", 1]);

  await run("run", "monthly", "nov.csv", "--repair", ...model, ...grants);
  Deno.removeSync(`${folder.path}/total.txt`);
  await run("run", "monthly", "nov.csv", ...grants);
  assert.equal(total(), "1027.25");
});

Deno.test("keeping has the grants of the turn, for a function that reads its input in another way", async () => {
  using home = tempFolder(), folder = tempFolder();
  Deno.writeTextFileSync(`${folder.path}/sep.csv`, SEPTEMBER);
  const body = "return (await fs.table(file)).reduce((sum, r) => sum + r.amount, 0)";
  await using server = serveModel([
    { code: 'await sql("SELECT sum(amount) AS total FROM t", { t: "sep.csv" })' },
    "337.5",
    { code: `/** Totals. */ async function monthly(file) { ${body} }; await monthly("sep.csv")` },
    "Done.",
  ]);
  const run = (...args) => lambkin([...args, "--base-url", server.baseUrl], { home: home.path, cwd: folder.path });
  await run("Total sep.csv", "--allow-read=.");
  assert.match((await run("skills", "keep", "monthly")).stdout, /^Kept monthly/);
});
