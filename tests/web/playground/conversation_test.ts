import assert from "node:assert/strict";
import { until } from "../../support/agent.ts";
import {
  box,
  button,
  confirm,
  downloaded,
  enter,
  evaluate,
  log,
  panel,
  playgroundTest,
  say,
  see,
  useModel,
} from "./support.ts";

playgroundTest("a turn shows its Markdown, its eval with calls and result, and its usage", async (page) => {
  const usage = { prompt_tokens: 600, completion_tokens: 25 };
  await using _model = await useModel(page, [
    { code: "const files = await fs.list('*');\nconsole.log('looked');\n6 * 7", usage },
    { text: "It is **42**.", usage },
  ]);
  await say(page, "Work it out");
  await see(page, /2 model calls · 1,200 tokens in, 50 out/);
  assert.equal(await page.locator(".markdown strong").textContent(), "42");
  assert.equal(await page.locator(".eval .code").count(), 0);
  await page.locator(".eval summary").click();
  assert.equal(await page.locator(".eval .keyword").first().textContent(), "const");
  assert.match(await page.getByRole("list", { name: "1 host call" }).textContent(), /read/);
  assert.equal(await page.locator(".eval .output").textContent(), "looked\n42");
});

playgroundTest("a reply streams, takes words typed meanwhile, and can be stopped", async (page) => {
  const held = Promise.withResolvers();
  await using model = await useModel(page, (_, step) => step ? { text: "Half *way*", hang: true } : held.promise);
  await say(page, "Begin");
  await until(() => model.requests.length);
  await say(page, "In euros, please");
  await see(page, "Waiting for the next step: In euros, please");
  held.resolve({ code: "1" });
  await page.locator("[aria-busy] em", { hasText: "way" }).waitFor();
  assert.match(JSON.stringify(model.requests[1].messages.at(-1)), /In euros, please/);
  await button(page, "Stop").click();
  await see(log(page), "Stopped by the user.");
  await button(page, "Stop").waitFor({ state: "detached" });
});

playgroundTest("Enter does not send while an input method is composing, nor a key at the first try", async (page) => {
  await using model = await useModel(page, ["Hello", "Noted"]);
  await box(page).fill("にほん");
  await box(page).dispatchEvent("keydown", { key: "Enter", isComposing: true });
  await box(page).dispatchEvent("keydown", { key: "Enter", keyCode: 229 });
  await box(page).press("Shift+Enter");
  assert.equal(await box(page).inputValue(), "にほん\n");
  await box(page).press("Enter");
  await see(page, "1 model call");
  await say(page, "Use sk-" + "Ab1".repeat(12));
  await see(page, "That looks like a key");
  assert.equal(model.requests.length, 1);
});

playgroundTest("approvals and questions are answered in place", async (page) => {
  await enter(page, `await fs.write("a.txt", "one")`);
  await see(page.getByRole("form", { name: "Allow this?" }), "write a.txt");
  await button(page, "Deny").click();
  await see(page.locator(".console"), "The user said no");

  await enter(page, `await fs.write("a.txt", await ask("Which?", ["tea", "milk"]) + await ask("How many?"))`);
  await button(page, "milk").click();
  await page.locator("input[aria-label='How many?']:focus").fill("2");
  await page.keyboard.press("Enter");
  await button(page, "Always").click();
  const file = await downloaded(button(log(page), /a\.txt/));
  assert.equal(new TextDecoder().decode(file.bytes), "milk2");

  const privacy = await panel(page, "Privacy");
  await see(privacy, "always");
  await confirm(privacy, "Revoke", await privacy.locator(".words > span", { hasText: "write" }).textContent());
  await privacy.getByText("always").waitFor({ state: "detached" });
  await enter(page, `await fs.write("a.txt", "again")`);
  await see(page, "Allow this?");
});

playgroundTest("what a model or a file says stays text, and loads nothing", async (page, site) => {
  const html = `<img src="${site.url}leak" onerror="document.title='owned'">`;
  await using _model = await useModel(page, [
    {
      code: `const html = ${JSON.stringify(html)}; await show([{ [html]: html }]);
        await show.chart({ type: "bar", data: [{ x: html, y: 1 }], x: "x", y: "y", title: html }); html`,
    },
    `${html}\n\n![cat](${site.url}leak) [bad](javascript:alert(1)) [worse](java&#115;cript:alert(1)) ` +
    "[good](https://example.com/?a=1&amp;b=2) R&amp;D `&amp;`\n\n<script>alert(1)</script>",
  ]);
  await say(page, html);
  await see(page, "2 model calls");
  await page.locator(".chart svg").waitFor();
  assert.equal(await page.locator(".table td").textContent(), html);
  assert.equal(await log(page).locator("img, script").count(), 0);
  const links = await log(page).getByRole("link").evaluateAll((links) => links.map(({ href }) => href));
  assert.deepEqual(links, [`${site.url}leak`, "https://example.com/?a=1&b=2"]);
  await see(page, "R&D &amp;");
  assert.ok(!site.requests.some((path) => path.includes("leak")));
});

playgroundTest("a table of 100,000 rows mounts a few, scrolls to its last and sorts", async (page) => {
  await evaluate(page, `show(Array.from({ length: 1e5 }, (_, i) => ({ n: i, name: i % 9 ? "item " + i : null })))`);
  const cells = (row) => page.locator("tbody tr").nth(row).locator("td").allTextContents();
  await see(page, "100,000 rows");
  assert.equal(await page.locator("tbody tr").count(), 10);
  await page.getByRole("group", { name: "Table" }).press("End");
  await until(async () => (await cells(-1))[0] === "99999");
  await button(page, "name").click();
  await until(async () => (await cells(1))[1] === "item 2");
  await button(page, "name").click();
  await until(async () => (await cells(0))[1] === "item 99998");
  assert.equal(await page.locator("th[aria-sort=descending]").textContent(), "name");
});

playgroundTest("a chart has tooltips, saves as images and leads to its code", async (page) => {
  const data = `[{ m: "Jan", a: 3, b: 1 }, { m: "Feb", a: 5, b: 2 }]`;
  await evaluate(page, `show.chart({ type: "bar", data: ${data}, x: "m", y: ["a", "b"], title: "Two/months" })`);
  const tip = page.locator(".chart output");
  await page.locator(".chart [data-tip*=Feb]").first().hover();
  await tip.getByText(/Feb.*5/).waitFor();
  await page.mouse.move(0, 0);
  await page.getByRole("group", { name: /Chart/ }).press("ArrowRight");
  await tip.getByText(/Jan.*3/).waitFor();
  const png = await downloaded(button(page, "Save PNG")), svg = await downloaded(button(page, "Save SVG"));
  assert.deepEqual([png.name, String.fromCharCode(...png.bytes.subarray(1, 4))], ["Two-months.png", "PNG"]);
  assert.match(new TextDecoder().decode(svg.bytes), /^<svg.*Two\/months/);
  const fill = await page.locator(".chart [data-tip*=Feb]:not(text)").first().evaluate((bar) =>
    getComputedStyle(bar).fill
  );
  assert.ok(new TextDecoder().decode(svg.bytes).includes(`fill="${fill}"`), fill);
  await button(page, "Show code").click();
  await see(page.locator(".eval .code"), "Two/months");
});

playgroundTest("the page answers during a runaway eval, and stopping it keeps the heap", async (page) => {
  await evaluate(page, "const kept = 7");
  await enter(page, "while (true) {}");
  await see(log(page), "Running");
  await see(await panel(page, "Files"), "No files yet.");
  await button(page, "Stop").click();
  await see(log(page), "The heap is as it was");
  assert.equal(await evaluate(page, "kept"), "7");
});

playgroundTest("the heap lists what is defined, and follows a fork and a rewind", async (page) => {
  await evaluate(page, "function double(n) { return n * 2 }");
  await evaluate(page, "const later = double(4)");
  const heap = await panel(page, "Heap"), later = heap.locator("summary", { hasText: "later" });
  await later.waitFor();
  await heap.locator("summary", { hasText: "double" }).click();
  await see(heap, "function double(n) { return n * 2 }");
  await heap.getByRole("textbox").press("ArrowUp");
  assert.equal(await heap.getByRole("textbox").inputValue(), "const later = double(4)");

  await button(page, "Fork from here").first().click();
  await see(page, "You are now in “main-fork”");
  assert.equal(await evaluate(page, "[typeof later, double(1)].join()"), '"undefined,2"');

  await button(await panel(page, "Sessions"), /^main \d/).click();
  await until(async () => await page.title() === "main · Lambkin");
  await panel(page, "Heap");
  await later.waitFor();
  await confirm(page, "Rewind to here");
  await later.waitFor({ state: "detached" });
  await heap.locator("summary", { hasText: "double" }).waitFor();
  assert.equal(await page.locator("article").count(), 1);
});

playgroundTest("the view follows a long answer with a table and code, and a silent model is reported", async (page) => {
  const block = `| a | b |\n|-|-|\n${"| 1 | 2 |\n".repeat(20)}\n\`\`\`js\n${"let a = 1\n".repeat(40)}\`\`\`\n\n`;
  await using _model = await useModel(page, [{ text: `${block.repeat(3)}The last line`, hang: true }]);
  await page.clock.install();
  await say(page, "Go on at length");
  const isInView = (element) =>
    element.getBoundingClientRect().bottom < element.closest("[role=log]").offsetHeight + 60;
  await until(() => page.getByText("The last line").evaluate(isInView));
  await until(async () => {
    await page.clock.fastForward(15_000);
    return await page.getByText("has been silent for").isVisible();
  });
});
