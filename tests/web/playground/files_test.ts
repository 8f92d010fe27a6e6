import assert from "node:assert/strict";
import { writeTable } from "../../../core/capabilities/table/write_table.ts";
import { until } from "../../support/agent.ts";
import { tempFolder } from "../../support/basics.ts";
import { pdfOf, pdfText, zipOf } from "../../support/files.ts";
import {
  box,
  button,
  confirm,
  drop,
  enter,
  evaluate,
  log,
  panel,
  paste,
  pick,
  playgroundTest,
  see,
} from "./support.ts";

const card = (page, name) => page.getByRole("region", { name, exact: true });
const cell = (scope, name) => scope.getByRole("cell", { name, exact: true });

playgroundTest("how a file is read can be changed, reaches every reader, and goes with the file", async (page) => {
  const sheets = {
    Notes: [["note"], ["Ask Ram"]],
    Sales: [["Sales of March"], ["day", "code", "amount"], ["01/02/2026", 7, 10], ["03/04/2026", 8, 20], [
      "Total",
      "",
      30,
    ]],
  };
  await pick(button(page, "File"), "book.xlsx", await writeTable(sheets, "book.xlsx"));
  const book = card(page, "book.xlsx");
  await book.getByText("Change how it is read").click();
  await book.getByLabel("Sheet").selectOption("Sales");
  await button(book, "Convert them").click();
  await button(book, "It means 1 February 2026").click();
  await cell(book, "2026-04-03").waitFor();
  await book.getByLabel("Dates").selectOption("mdy");
  await cell(book, "2026-03-04").waitFor();
  await see(book, /Row 5, a total\s*Total · 30/);
  await book.getByLabel("code", { exact: true }).selectOption("text");
  await book.locator("td:not(.right)", { hasText: /^8$/ }).waitFor();
  assert.doesNotMatch(await book.textContent(), /pass \{/);

  await page.reload();
  const second = `JSON.stringify((await fs.table("book.xlsx"))[1])`;
  assert.deepEqual(JSON.parse(JSON.parse(await evaluate(page, second))), { day: "2026-03-04", code: "8", amount: 20 });
  assert.match(await evaluate(page, `sql("select max(day) d from t", { t: "book.xlsx" })`), /2026-03-04/);

  await button(await panel(page, "Files"), /^book.xlsx/).click();
  await book.getByText("Change how it is read").click();
  await book.getByLabel("Keep totals and notes as rows").click();
  await cell(book, "30").waitFor();
  await book.getByLabel("Header row").selectOption("false");
  await cell(book, "amount").waitFor();
  await confirm(await panel(page, "Files"), "Delete", "book.xlsx");
  await book.waitFor({ state: "detached" });
  await pick(button(page, "File"), "book.xlsx", await writeTable(sheets, "book.xlsx"));
  await see(book, "Change how it is read");
  assert.doesNotMatch(await book.textContent(), /changed by you/);
});

playgroundTest("a card follows its file, and shows each kind of file as what it is", async (page) => {
  await drop(page.locator("main"), "list.csv", "name,n\nold,1\n");
  await cell(page, "old").waitFor();
  await enter(page, `await fs.write("list.csv", [{ name: "new", n: 2 }])`);
  await button(page, "Allow once").click();
  await cell(page, "new").waitFor();

  const letter = "Dear Ms Ewe,\nThank you, and sorry.\nAs agreed, the sum follows.\nYours, the farm\n";
  await drop(page.locator("main"), "letter.txt", letter);
  assert.equal(await card(page, "letter.txt").locator("pre").textContent(), letter);

  await pick(button(page, "File"), "bill.pdf", pdfOf(pdfText(20, 100, "Due 12.50")));
  await page.waitForFunction(() => document.querySelector("canvas[aria-label='bill.pdf']")?.width === 1200);
  await pick(button(page, "File"), "photo.png", await page.screenshot());
  await page.waitForFunction(() => document.querySelector("canvas[aria-label='photo.png']")?.width === 1280);
  await pick(button(page, "File"), "year.zip", zipOf({ "q1/a.csv": "n\n5\n", "b.txt": "b" }));
  await cell(card(page, "year.zip"), "q1/a.csv").waitFor();

  await paste(box(page), 'item\tprice\r\n"two\nlines"\t2.5\r\n');
  await cell(card(page, "pasted.tsv"), "2.50").waitFor();
  assert.equal(await box(page).inputValue(), "");

  const reads = `[(await fs.read("bill.pdf")).trim(), (await fs.table("year.zip/q1/a.csv"))[0].n].join()`;
  assert.equal(await evaluate(page, reads), '"Due 12.50,5"');

  const skills = [{ name: "twice", kind: "function", text: "/** Doubles. */\nexport default (n) => n * 2;\n" }];
  await drop(page.locator("main"), "skills.json", JSON.stringify({ type: "lambkin-skills", format: 1, skills }));
  await button(card(page, "skills.json"), "Import").click();
  await see(await panel(page, "Skills"), "Doubles.");
  await button(page, "Nothing sent").waitFor();
});

playgroundTest("a dropped folder keeps its shape, without its hidden files", async (page) => {
  using above = tempFolder();
  const folder = `${above.path}/bills`;
  await Deno.mkdir(`${folder}/march`, { recursive: true });
  for (const name of ["a.txt", "march/b.txt", ".DS_Store"]) await Deno.writeTextFile(`${folder}/${name}`, name);
  const devtools = await page.context().newCDPSession(page);
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    const data = { items: [], files: [folder], dragOperationsMask: 1 };
    await devtools.send("Input.dispatchDragEvent", { type, x: 600, y: 100, data });
  }
  await see(card(page, "bills/"), "Folder, 2 files");
  await cell(page, "march/b.txt").waitFor();
  assert.equal(await evaluate(page, `fs.read("bills/march/b.txt")`), '"march/b.txt"');
});

playgroundTest("a form reads numbers as people type them, and offers only files that are inputs", async (page) => {
  await drop(page.locator("main"), "in.csv", "n\n100\n");
  await cell(page, "100").waitFor();
  await enter(
    page,
    `/** Adds a fee. */ async function addFee(path, fee = 1) {
      const sum = (await fs.table(path))[0].n + fee; await fs.write("out.csv", [{ sum }]); return sum }
    await addFee("in.csv")`,
  );
  await button(page, "This session").click();
  const form = log(page).getByRole("form", { name: "Run addFee" });
  await until(async () => await form.getByRole("option").count() === 2);
  assert.equal(await form.getByRole("combobox", { name: "File" }).inputValue(), "in.csv");
  await form.getByLabel("Fee").fill("plenty");
  await button(form, "Run").click();
  await see(form, "Fee takes a number");
  await form.getByLabel("Fee").fill("€2,50");
  await button(form, "Run").dblclick();
  await see(log(page), "102.5");
  await confirm(await panel(page, "Files"), "Delete", "in.csv");
  await form.getByRole("option", { name: "in.csv" }).waitFor({ state: "detached" });
  assert.equal(await page.locator("article").count(), 2);
});
