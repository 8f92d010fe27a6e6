/** No button acts twice, no typed text is lost, and the record of what was sent is whole. */
import assert from "node:assert/strict";
import { until } from "../../support/agent.ts";
import { stored } from "../../support/browser.ts";
import {
  box,
  button,
  confirm,
  drop,
  enter,
  evaluate,
  log,
  open,
  panel,
  playgroundTest,
  say,
  see,
  useModel,
} from "./support.ts";

/** Presses where the control was, when the page has had time to put something else there. */
async function slowDoubleClick(control, between) {
  const { mouse } = control.page();
  await control.hover();
  await control.click();
  await between();
  await mouse.down({ clickCount: 2 });
  await mouse.up({ clickCount: 2 });
}

playgroundTest("a double click approves one request, forks once and confirms nothing", async (page) => {
  await enter(page, `await fs.write("a.txt", "1"); await fs.write("b.txt", "2")`);
  await slowDoubleClick(button(page, "Allow once"), async () => {
    await see(page.getByRole("form", { name: "Allow this?" }), "write b.txt");
    await button(page, "Allow once").click({ trial: true });
  });
  await page.getByRole("textbox", { name: "Or say why not" }).fill("Not that one");
  await button(page, "Deny").click();
  await see(page.locator(".console"), "Not that one");
  assert.equal(await evaluate(page, `(await fs.list("*")).join()`), '"a.txt"');

  await button(page, "Fork from here").last().dblclick();
  await see(page, "You are now in “main-fork”");
  const sessions = await panel(page, "Sessions");
  await button(sessions, "Delete main").dblclick();
  await button(sessions, "Really delete? main").waitFor();
  assert.equal(await sessions.getByRole("listitem").count(), 2);

  await enter(page, `await fs.write("out/a.txt", "1"); await fs.write("out/b.txt", "2"); "both"`);
  await page.getByRole("checkbox", { name: /Widen it to: write out/ }).check();
  await button(page, "This session").click();
  await see(page.locator(".console"), "both");
});

playgroundTest("what was sent is shown whole, after a reload too", async (page, site) => {
  await enter(page, `(await fetch("${site.url}orders", { method: "POST", body: "7 lambs" })).status`);
  await button(page, "Allow once").click();
  await see(page.locator(".console"), "404");
  await page.reload();
  await button(page, "1 sent").click();
  const privacy = page.getByRole("complementary", { name: "Privacy" });
  await privacy.locator("li summary").click();
  assert.equal(await privacy.locator("pre").textContent(), "7 lambs");
  await confirm(privacy, "Clear the list");
  await see(privacy, "1 sent, and none still listed.");
});

playgroundTest("review reaches a tab that is open, and words that were refused never go out", async (page, site) => {
  await using model = await useModel(page, ["Fine"]);
  const other = await page.context().newPage();
  await other.goto(site.url);
  await button(other, "Start a new session").click();
  await (await panel(other, "Privacy")).getByLabel("Review before sending").check();
  await until(async () => (await stored(other)).match(/"review": ?true/));

  await say(page, "My salary");
  await button(page, "Don't send").waitFor();
  await say(page, "And my bonus");
  await button(page, "Don't send").click();
  await until(async () => await box(page).inputValue() === "My salary\nAnd my bonus");
  await say(page, "The weather");
  await button(page, "Send it").click();
  await see(log(page), "Fine");
  assert.doesNotMatch(JSON.stringify(model.requests), /salary|bonus/);
});

playgroundTest("typed text outlasts a change of panel and a reload, but not its session", async (page, site) => {
  await evaluate(page, "/** Doubles. */ function twice(n) { return n * 2 }; twice(1)");
  await page.getByRole("textbox", { name: "Console" }).fill("half a line");
  const skills = await panel(page, "Skills");
  await button(skills, /twice/).click();
  await button(skills, "Edit").click();
  const source = skills.getByRole("textbox", { name: "Source" });
  await source.fill((await source.inputValue()).replace("* 2", "* 200"));
  await open(page, site.url);
  assert.equal(await (await panel(page, "Heap")).getByRole("textbox").inputValue(), "half a line");
  await button(await panel(page, "Skills"), /twice/).click();
  await button(skills, "Save").click();
  await see(page, "Saved a new version");
  await skills.getByRole("textbox", { name: "N" }).fill("3");
  await button(skills, "Run").click();
  await see(log(page), /^600$/);

  await box(page).fill("A draft");
  const sessions = await panel(page, "Sessions");
  await sessions.getByLabel("New session").fill("हिंदी");
  await button(sessions, "Start").click();
  await until(async () => await page.title() === "हिंदी · Lambkin");
  await confirm(sessions, "Delete", "main");
  await button(sessions, "Delete main").waitFor({ state: "detached" });
  await until(async () => !(await stored(page)).includes("A draft"));
});

playgroundTest("work is answered from the message box, stopped from anywhere, and never left unasked", async (page) => {
  await using model = await useModel(page, [{ code: `await ask("Whose?")` }, { text: "&euro;5 so far", hang: true }]);
  await say(page, "Go");
  await page.getByRole("form", { name: "Whose?" }).waitFor();
  await say(page, "Ours");
  await see(log(page), "€5 so far");
  assert.match(model.requests[1].messages.at(-1).content, /Ours/);
  await button(await panel(page, "Sessions"), "Start").click();
  await button(page.getByRole("dialog", { name: "Work is under way" }), "Cancel").click();
  await button(page, "Stop").waitFor();
  await page.getByRole("heading", { name: "Sessions" }).click();
  await page.keyboard.press("Escape");
  await see(log(page), "Stopped by the user.");
});

playgroundTest("undo shows the files' diff and puts them back, unless one has changed since", async (page) => {
  await drop(page.locator("main"), "notes.md", "one\n");
  await see(page, "4 bytes");
  await enter(page, `await fs.write("notes.md", "two\\n"); await fs.write("new.md", "x")`);
  await page.getByRole("checkbox", { name: /Widen it to/ }).check();
  await button(page, "This session").click();
  await button(page, "Undo").click();
  const dialog = page.getByRole("dialog");
  await see(dialog.locator(".removed"), "-one");
  await button(dialog, "Undo it").click();
  await see(page, "Undone, with 2 files put back.");
  assert.equal(await evaluate(page, `await fs.list("*") + await fs.read("notes.md")`), '"notes.mdone\\n"');

  await evaluate(page, `await fs.write("notes.md", "three")`);
  await confirm(await panel(page, "Files"), "Delete", "notes.md");
  await see(page, "No files yet.");
  await button(page, "Undo").click();
  await see(dialog, "changed again since");
  await button(dialog, "Undo, and leave the files").click();
  await until(async () => await page.locator("article").count() === 1);
});
