/** `page.*` through the element, on the page that holds it. */
import assert from "node:assert/strict";
import { until } from "../../support/agent.ts";
import { browserTest, button } from "../../support/browser.ts";
import { ask, element, listen, said, serveParrot, serveSite, visitParrot } from "../../support/embed.ts";
import { serveModel } from "../../support/model_server.ts";

const GRANTED = `grants='{"page": ["self"]}'`;
const ORDER =
  `<p><label>Name <input id="who"></label> <button onclick="out.textContent = 'Hello ' + who.value">Greet</button>
  <p id="out"></p><table><tr><th>Item<th>Price<tr><td>Tea<td>2</table><a href="billing.html">Billing</a>`;

for (const [screen, width] of [["desktop", 1280], ["phone, under the panel", 360]]) {
  browserTest(
    `the agent reads, fills in and clicks the page on a ${screen}, and never its own element`,
    async (page) => {
      await using _site = await visitParrot(page, `floating ${GRANTED}`, ORDER);
      const scan = await said(page, "await page.scan()");
      assert.match(scan, /textbox: Name.*button: Greet[^]*Tea[^]*link: Billing/);
      assert.doesNotMatch(scan, /Ask this site|page\.scan/);
      assert.match(await said(page, 'await page.type("Name", "Ann"); await page.click("Greet")'), /\+ Hello Ann/);
      assert.equal(await page.locator("#out").textContent(), "Hello Ann");
      assert.equal(await said(page, "(await page.table())[0].Item"), "Tea");
      assert.equal(await said(page, 'await page.click("Erase my data").catch(({ code }) => code)'), "no_target");
    },
    { viewport: { width, height: 640 } },
  );
}

browserTest("a visitor's next words go to the message box, not to the field that the agent typed in", async (page) => {
  await using _site = await visitParrot(page, GRANTED, ORDER);
  const answers = await listen(page, "lambkin-answer");
  await page.reload();
  await page.getByRole("textbox", { name: "Message" }).fill('js:await page.type("Name", "Ann"); "Typed"');
  await page.keyboard.press("Enter");
  await until(() => answers.length);
  await page.keyboard.type("Thanks");
  assert.equal(await page.getByLabel("Name").inputValue(), "Ann");
  assert.equal(await page.getByRole("textbox", { name: "Message" }).inputValue(), "Thanks");
});

browserTest(
  "a link that the agent clicks is followed after the turn, unless the page routes by itself",
  async (page) => {
    await using site = await visitParrot(page, GRANTED, ORDER);
    await page.evaluate(() => {
      addEventListener("lambkin-navigate", (event) => {
        event.preventDefault();
        document.title = event.detail.url;
      }, { once: true });
    });
    assert.match(await said(page, 'await page.click("Billing")'), /about to go to/);
    assert.deepEqual([await page.title(), page.url()], [`${site.url}billing.html`, site.url]);
    await page.getByRole("textbox", { name: "Message" }).fill('js:await page.click("Billing"); "On our way"');
    await page.keyboard.press("Enter");
    await page.waitForURL("**/billing.html");
    await page.locator(".markdown", { hasText: "On our way" }).waitFor();
  },
);

browserTest("stopping a turn forgets where it was going", async (page) => {
  await using model = serveModel([
    { code: 'await page.open("install.html")' },
    { text: "Off we", hang: true },
    "Here.",
  ]);
  await using site = await serveSite(element(model, GRANTED));
  await page.goto(site.url);
  await page.evaluate(() => addEventListener("lambkin-navigate", () => document.title = "Leaving"));
  const stopped = ask(page, "Take me there");
  await page.getByText("Off we").waitFor();
  await button(page, "Stop").click();
  assert.equal((await stopped).error.code, "cancelled");
  assert.equal((await ask(page, "Where are we?")).value, "Here.");
  assert.deepEqual([await page.title(), page.url()], ["A site", site.url]);
});

browserTest("navigation by the agent waits for the end of the turn", async (page) => {
  const places = [];
  await using model = serveModel((_, index) => {
    places.push(page.url());
    return [{ code: 'await page.open("install.html")' }, { code: "1 + 1" }, "On our way."][index];
  });
  await using site = await serveSite(element(model, GRANTED));
  await page.goto(site.url);
  await page.getByRole("textbox").fill("Take me there");
  await page.keyboard.press("Enter");
  await page.waitForURL("**/install.html");
  await page.getByText("On our way.").waitFor();
  assert.deepEqual(places, [site.url, site.url, site.url]);
});

browserTest("code runs in the page only if the owner turns that on as well", async (page) => {
  await using model = serveParrot();
  await using site = await serveSite(element(model, GRANTED) + element(model, `${GRANTED} page-eval`));
  await page.goto(site.url);
  assert.equal(await said(page, "typeof page.eval"), "undefined");
  assert.equal(await said(page, 'await page.eval("document.title")', 1), "A site");
});
