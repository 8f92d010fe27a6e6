import assert from "node:assert/strict";
import { strFromU8, unzipSync } from "fflate";
import { button, downloaded, drop, evaluate, log, panel, pick, playgroundTest, say, see, useModel } from "./support.ts";

const sales = (scale, column = "amount") =>
  [`shop,${column}`, ...["Ewe", "Ram", "Lamb"].map((shop, i) => `${shop},${(i + 1) * scale}.25`)].join("\n");
const ROWS = "rows.filter((row) => row.amount > least).map(({ shop, amount }) => ({ shop, amount }))";
const SCRIPT = [
  { code: `const rows = await fs.table("sales-09.csv"); const least = 15; ${ROWS}` },
  "Ram and Lamb.",
  {
    code: `/** Lists the large sales.
      * @param {number} least */
      async function largeSales(file, least = 15) { const rows = await fs.table(file); return ${ROWS} }
      await largeSales("sales-09.csv")`,
  },
  "Done.",
];

playgroundTest("an answer becomes a report, and a job that runs on next month's file and as a site", async (page) => {
  await using model = await useModel(page, SCRIPT);
  await drop(page.locator("main"), "sales-09.csv", sales(10));
  await see(page, "3 rows, read in this tab");
  await say(page, "Which shops sold over 15?");
  const report = await downloaded(button(page, "Download report"));
  assert.match(strFromU8(report.bytes), /Which shops sold over 15.*Ram and Lamb/s);

  await button(page, "Keep").click();
  await page.getByRole("dialog").getByLabel("Name").fill("Large sales");
  await button(page, "Keep it").click();
  await see(page, "Kept as largeSales");
  const skills = await panel(page, "Skills");
  const form = skills.getByRole("form", { name: "Run largeSales" });
  await form.getByLabel("Least").fill("250,5");
  await drop(form, "sales-10.csv", sales(100));
  const run = page.locator("article.direct").last();
  await see(run, "0 model calls");
  await run.getByRole("cell").first().waitFor();
  assert.deepEqual(await run.getByRole("cell").allTextContents(), ["Lamb", "300.25"]);

  await drop(form, "sales-11.csv", sales(100, "total"));
  const changed = page.getByRole("region", { name: "Changed input" });
  await see(log(page), /the column "amount" is missing/);
  assert.doesNotMatch(await log(page).textContent(), /--[a-z]|acceptInput/);
  await button(changed, "Run anyway").click();
  await changed.waitFor({ state: "detached" });
  assert.equal(model.requests.length, SCRIPT.length);

  const site = unzipSync((await downloaded(button(skills, "Publish as a site"))).bytes);
  const published = Object.values(site).map((bytes) => strFromU8(bytes)).join("");
  assert.ok("index.html" in site && published.includes("Lists the large sales."));
  assert.ok(!published.includes("sales-09"));

  await page.reload();
  await button(page, `${SCRIPT.length} sent`).waitFor();
  await log(page).getByRole("cell", { name: "300.25" }).waitFor();
  assert.equal(await evaluate(page, "least"), "15");
});

playgroundTest("a picture on show goes with the message, and a turn that is stopped says what it did", async (page) => {
  await using model = await useModel(page, () => ({ text: "Still counting", code: "1" }));
  await pick(button(page, "File"), "flock.png", await page.screenshot({ clip: { x: 0, y: 0, width: 90, height: 40 } }));
  await see(page, /Picture.*read in this tab/);
  await say(page, "Count them");
  await see(log(page), /It changed and sent nothing.\s+The model's note: Still counting/);
  await see(log(page), "Shown to the model: flock.png");
  assert.match(JSON.stringify(model.requests[0]), /data:image\/png;base64/);
});

playgroundTest("a question that is asked again reuses its code, and the model can adapt a kept job", async (page) => {
  const define = (cell, file) => ({
    code: `/** Adds up sales. */
      async function total(file) { return (await fs.table(file)).reduce((sum, row) => sum + (${cell}), 0) }
      await total("${file}")`,
  });
  await using _model = await useModel(page, [
    { code: `(await fs.table("s10.csv")).reduce((sum, row) => sum + row.amount, 0)` },
    "60.75",
    "600.75",
    define("row.amount", "s100.csv"),
    "Done.",
    define("row.amount ?? row.sum", "s1000.csv"),
    "Adapted.",
  ]);
  for (const [scale, calls] of [[10, "2 model calls"], [100, "1 model call "]]) {
    await drop(page.locator("main"), `s${scale}.csv`, sales(scale));
    await see(page, "3 rows, read in this tab");
    await say(page, "Add up the amounts");
    await see(log(page), calls);
  }
  await see(log(page), "was run again on this input");
  await button(page, "Keep").click();
  await page.getByRole("dialog").getByLabel("Name").fill("total");
  await button(page, "Keep it").click();
  await see(page, "Kept as total");
  await drop(log(page).getByRole("form"), "s1000.csv", sales(1000, "sum"));
  await button(page, "Have the model adapt it").click();
  await see(page.locator("article.direct").nth(1), "6000.75");
});

playgroundTest("a skill of two files takes each on its own row, and runs only when asked", async (page) => {
  await evaluate(
    page,
    "/** Names both. */ function both(bankFile, bookFile) { return `${bankFile} to ${bookFile}` } both('a', 'b')",
  );
  const skills = await panel(page, "Skills");
  await button(skills, /both/).first().click();
  const form = skills.getByRole("form", { name: "Run both" });
  for (const [row, name] of [[1, "book.csv"], [0, "bank.csv"]]) {
    await drop(form.locator(".drop").nth(row), name, sales(1));
    await form.locator("select").nth(row).locator("option:checked", { hasText: name }).waitFor({ state: "attached" });
  }
  await button(form, "Run").click();
  await see(log(page), "bank.csv to book.csv");
  assert.equal(await page.locator("article.direct").count(), 2);
});
