/** The main flows of the playground, the element and a published site, in an ordinary Firefox. */
import assert from "node:assert/strict";
import { builtPlayground, button, findFirefox, launchFirefox, serveFiles, stored } from "../support/browser.ts";
import { ask, said, visitParrot } from "../support/embed.ts";
import { dropOn, publish, STATEMENT, TOTALS } from "../support/published.ts";
import { bankExport, drop, evaluate, open, runExample, say, see, useModel } from "./playground/support.ts";

let browser;
Deno.test.afterAll(async () => await (await browser)?.close());

/** Without Firefox it is skipped, except in CI, where it fails. So it does if the page throws. */
function firefoxTest(name, test) {
  const ignore = !findFirefox() && Deno.env.get("CI") !== "true";
  Deno.test(`in Firefox, ${name}`, { ignore, sanitizeOps: false, sanitizeResources: false }, async () => {
    await using context = await (await (browser ??= launchFirefox())).newContext();
    const faults = [];
    context.setDefaultTimeout(60_000);
    context.on("weberror", (error) => faults.push(error.error().message));
    await test(await context.newPage());
    assert.deepEqual(faults, []);
  });
}

firefoxTest("the playground reads a file, runs its example and a model's code, and restores the heap", async (page) => {
  await using site = serveFiles(await builtPlayground(), { path: "/some/where/" });
  await open(page, site.url);
  await runExample(page);
  await drop(page.locator("main"), "export.csv", bankExport(412));
  await see(page, /semicolons.*412 rows/);
  const code = `const [{ n }] = await sql("select count(*) as n from t", { t: "export.csv" }); n`;
  await using model = await useModel(page, [{ code }, "Counted."]);
  await say(page, "How many lines?");
  await see(page, "Counted.");
  assert.match(model.requests[1].messages.at(-1).content, /412$/m);
  await open(page, site.url);
  assert.match(await evaluate(page, "n + 1"), /413/);
});

firefoxTest("the element searches, keeps its conversation over a link, and erases it", async (page) => {
  await using _site = await visitParrot(page, "floating");
  assert.equal(await said(page, "const mine = 6 * 7; mine"), "42");
  await button(page, "Search").click();
  await page.getByRole("searchbox").fill("refnud");
  await page.locator("[part=hit]", { hasText: "Billing" }).click();
  await page.waitForURL("**/billing.html");
  await page.locator("[part=hit]").waitFor();
  assert.equal((await ask(page, "js:mine + 1")).value, "43");
  await button(page, "Erase my data").click();
  await button(page, "Erase it all?").click();
  await see(page, "Erased from this browser.");
  assert.doesNotMatch(await stored(page), /mine|refnud/);
});

firefoxTest("a published site runs from a disk", async (page) => {
  await page.goto((await publish([TOTALS])).url);
  const result = await dropOn(page, "july.csv", STATEMENT);
  assert.match(await result.innerText(), /Rail\s+6\.50/);
});
