import assert from "node:assert/strict";
import { readTable } from "../../../core/capabilities/table/read_table.ts";
import { until } from "../../support/agent.ts";
import {
  bankExport,
  button,
  confirm,
  downloaded,
  drop,
  evaluate,
  log,
  panel,
  pick,
  playgroundTest,
  runExample,
  say,
  see,
  useModel,
} from "./support.ts";

playgroundTest("a dropped bank export is a right table at once, and nothing is sent", async (page) => {
  await drop(page.locator("main"), "export.csv", bankExport(412));
  await see(page, /semicolons.*day-first dates.*412 rows, read in this tab/);
  const first = await page.locator("tbody tr").first().locator("td").allTextContents();
  assert.deepEqual(first, ["2026-03-01", "Shop 0", "-1.50"]);
  await button(page, "Nothing sent").waitFor();

  await drop(page.locator("main"), "export.csv", bankExport(412));
  await drop(page.locator("main"), "export.csv", bankExport(30));
  await see(page, "export (2).csv");
  await page.reload();
  const files = await panel(page, "Files");
  const kept = await downloaded(button(files, "Download export.csv"));
  assert.equal(new TextDecoder().decode(kept.bytes), bankExport(412));
  assert.equal(await files.getByRole("listitem").count(), 2);
  await confirm(files, "Delete", "export.csv");
  await until(async () => await files.getByRole("listitem").count() === 1);
});

playgroundTest(
  "a file with two readings asks which, and the model is told its name only",
  async (page) => {
    await using model = await useModel(page, ["Fine"]);
    await pick(button(page, "File"), "days.csv", "day,who\n01/02/2026,Zebedee\n03/04/2026,Quentin\n");
    await button(page, "It means 1 February 2026").click();
    await page.getByRole("cell", { name: "2026-04-03" }).waitFor();
    await say(page, "Look at it");
    await see(page, "1 model call");
    assert.match(model.requests[0].messages.at(-1).content, /Files: "days.csv"$/);
    assert.doesNotMatch(JSON.stringify(model.requests), /Zebedee/);
  },
);

playgroundTest("a guess can be overruled, and a doubt about a number is asked like one about a date", async (page) => {
  await drop(page.locator("main"), "guessed.csv", "day;who\n01/02/2026;Zebedee\n");
  await page.getByRole("cell", { name: "2026-02-01" }).waitFor();
  await button(page, "It means 2 January 2026").click();
  await page.getByRole("cell", { name: "2026-01-02" }).waitFor();
  await drop(page.locator("main"), "sums.tsv", "item\tamount\ntea\t1,234\n");
  await button(page, "It means 1234").click();
  await page.getByRole("cell", { name: "1234", exact: true }).waitFor();
});

playgroundTest(
  "the bundled skill gives a chart and a workbook, and runs on the next file with no model",
  async (page) => {
    await runExample(page);
    await see(page, "Bundled example skill, on a made-up statement");

    await drop(page.getByRole("form", { name: "Run spendingReport" }), "next.csv", bankExport(40));
    const again = page.locator("article").nth(1);
    await see(again, "0 model calls");
    await see(again, "840.00 went out in 40 payments");
    const { bytes, name } = await downloaded(button(again, /next.xlsx/));
    assert.deepEqual((await readTable(bytes, name)).rows[0], ["Shop 4", 6, 138]);

    const paidOut =
      "Date,Description,Paid out,Paid in\n2026-03-01,Shop,12.50,\n2026-03-02,Pay,,900.00\n2026-03-03,Shop,1.25,";
    await drop(again.locator(".chart"), "other-bank.csv", paidOut);
    await see(page, "13.75 went out in 2 payments");
    await button(page, "Nothing sent").waitFor();
  },
);

const sandbox = Promise.withResolvers();
playgroundTest(
  "a file that is dropped while a message waits for the sandbox stays on show for the next",
  async (page) => {
    await using model = await useModel(page, ["Fine"]);
    await drop(page.locator("main"), "first.csv", bankExport(20));
    await see(page, "20 rows, read in this tab");
    await say(page, "Look at it");
    await drop(page.locator("main"), "second.csv", bankExport(30));
    await see(page, "30 rows, read in this tab");
    sandbox.resolve();
    await see(page, "1 model call");
    assert.match(model.requests[0].messages.at(-1).content, /Files: "first.csv"$/);
    await page.getByRole("region", { name: "first.csv" }).waitFor({ state: "detached" });
    await page.getByRole("region", { name: "second.csv" }).waitFor();
  },
  { before: (page) => page.route("**/*.wasm", (route) => sandbox.promise.then(() => route.continue())) },
);

playgroundTest("a recording plays with no model, says what it is, and leaves its functions live", async (page) => {
  await button(page, /Watch a model at work/).click();
  await see(page, /That was a recording of .*SmolLM2/);
  await see(page.locator("article footer"), "recording of");
  await (await panel(page, "Heap")).locator("summary", { hasText: "function" }).first().waitFor();
  await button(page, "Nothing sent").waitFor();
});

playgroundTest("a skill is run from its form, edited, taken back, exported and imported", async (page) => {
  await evaluate(
    page,
    `/** Greets. */ function greet(name, times = 1, loud = false) {
    return (loud ? name.toUpperCase() : name).repeat(times) }; greet("a")`,
  );
  const skills = await panel(page, "Skills");
  await button(skills, /greet/).click();
  await skills.getByRole("textbox", { name: "name" }).fill("ewe");
  await skills.getByRole("checkbox", { name: "loud" }).check();
  await button(skills, "Run").click();
  await see(log(page), '"EWE"');

  await button(skills, "Edit").click();
  const source = skills.getByRole("textbox", { name: "Source" }), code = await source.inputValue();
  await source.fill(code + "}");
  await button(skills, "Save").click();
  await see(skills, "would not load");
  await source.fill(code.replace("Greets.", "Hails."));
  await button(skills, "Save").click();
  await skills.getByText("Hails.", { exact: true }).waitFor();
  await skills.getByText("Version 1").click();
  await button(skills, "Go back to this version").click();
  await skills.getByText("Greets.", { exact: true }).waitFor();

  const { bytes, name } = await downloaded(button(skills, "Export"));
  await confirm(skills, "Delete", "greet");
  await see(skills, "None yet.");
  await pick(button(skills, "Import"), name, bytes);
  await see(page, "Imported 1 skill.");
  await see(skills, "greet");
});

playgroundTest(
  "facts are kept and forgotten; a secret is used, never shown, and kept only on request",
  async (page, site) => {
    const facts = await panel(page, "Facts");
    await facts.getByLabel("New fact").fill("Our year ends in March");
    await button(facts, "Remember").click();
    await confirm(facts, "Forget", "Our year ends in March");
    await see(facts, "No facts yet.");

    const privacy = await panel(page, "Privacy");
    await privacy.getByText("Add a secret").click();
    await privacy.getByLabel("Name").fill("TOKEN");
    await privacy.getByLabel("Hosts").fill(new URL(site.url).host);
    await privacy.getByLabel("Value").fill("hush-hush-42");
    await button(privacy, "Add").click();
    await see(privacy, "until the page closes");
    const fetched = evaluate(page, `(await fetch("${site.url}" + secret("TOKEN"))).status`);
    await button(page, "Allow once").click();
    assert.equal(await fetched, "404");
    assert.ok(site.requests.includes("/some/where/hush-hush-42"));
    await (await panel(page, "Privacy")).locator("li summary").click();
    await see(privacy, "lambkin-secret-TOKEN-placeholder");
    assert.doesNotMatch(await page.content(), /hush-hush/);
    await page.reload();
    await see(await panel(page, "Privacy"), "Keys that code can use");
  },
);
