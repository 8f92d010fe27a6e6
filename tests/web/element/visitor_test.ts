/** What a visitor gets when the endpoint fails, when links replace the page, and when there are several tabs. */
import assert from "node:assert/strict";
import { createProxy } from "../../../web/proxy.ts";
import { until } from "../../support/agent.ts";
import { browserTest, button, stored } from "../../support/browser.ts";
import { ask, element, listen, said, serveParrot, serveSite, visitParrot } from "../../support/embed.ts";
import { refusal, serveModel } from "../../support/model_server.ts";

const panelText = (page) => page.locator(".panel").innerText();
const messageBox = (page) => page.getByRole("textbox", { name: "Message" });
const hit = (page, name) => page.locator("[part=hit]", { hasText: name });
const OWNERS_WORDS = /credit|--[a-z]|API key|base URL|127\.0\.0\.1|context|\b[45]\d\d\b|org-42/i;

const FAULTS = {
  "wants a key": [() => refusal(401, "Incorrect API key"), "no_key"],
  "is not an API": [() => refusal(404, "Not here"), "bad_endpoint"],
  "is down": [() => refusal(503, "Overloaded, org-42"), "model_failed"],
  "never answers in words": [(_, n) => ({ code: `${n} + 1` }), "steps"],
};
for (const [fault, [script, code]] of Object.entries(FAULTS)) {
  browserTest(`when the endpoint ${fault}, the visitor gets search and the owner the error`, async (page) => {
    await using model = serveModel(script);
    await using site = await serveSite(element(model, `model="m" limits='{"maxSteps": 2}'`));
    const errors = await listen(page, "lambkin-error");
    await page.goto(site.url);
    await messageBox(page).fill("How are refunds paid?");
    await page.keyboard.press("Enter");
    await page.getByText("could not answer this").waitFor();
    await hit(page, "Billing").waitFor();
    assert.doesNotMatch(await panelText(page), OWNERS_WORDS);
    assert.equal((await until(() => errors[0])).code, code);
    assert.ok(model.requests.length <= 2, `${model.requests.length} requests`);
  });
}

browserTest("a visitor is told of an answer whose figure no output holds", async (page) => {
  await using model = serveModel([{ code: "1" }, "It is 4321.", "It is 4321."]);
  await using site = await serveSite(element(model));
  await page.goto(site.url);
  await ask(page, "How many?");
  await page.getByText("This answer could not be checked against its sources.").waitFor();
});

browserTest("while the endpoint is silent, the visitor gets search", async (page) => {
  await using model = serveModel([{ text: "", hang: true }]);
  await using site = await serveSite(element(model));
  await page.clock.install();
  await page.goto(site.url);
  await messageBox(page).fill("refunds");
  await page.keyboard.press("Enter");
  await until(() => model.requests.length);
  await until(async () => (await page.clock.fastForward(7000), hit(page, "Billing").count()));
  await button(page, "Stop").click();
  await page.getByText("Stopped.", { exact: true }).waitFor();
});

browserTest("an outage uses one request of the cap, and the cap leaves the earlier answers", async (page) => {
  await using model = serveModel((_, n) => n ? refusal(500, "Down") : "Within ten days.");
  let counted = 0;
  const count = (key) => key.endsWith("/all") ? ++counted : 1;
  await using proxy = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => handler(request));
  await using site = await serveSite(element({ baseUrl: `http://127.0.0.1:${proxy.addr.port}` }));
  const handler = createProxy({ baseUrl: model.baseUrl, model: "pinned", origins: [site.url], perDay: 2, count });
  await page.clock.setFixedTime("2030-01-01T12:00:00Z");
  await page.goto(site.url);
  await ask(page, "When are refunds paid?");
  assert.equal((await ask(page, "And by whom?")).error.code, "model_failed");
  assert.equal(counted, 2);
  assert.equal((await ask(page, "unpack")).error.code, "no_credit");
  await hit(page, "Installing").click();
  await page.waitForURL("**/install.html");
  await page.getByText("Within ten days.", { exact: true }).waitFor();
  assert.doesNotMatch(await panelText(page), OWNERS_WORDS);
});

browserTest("away from the owner's machine, a mistake in the setup is named in the console only", async (page) => {
  await using site = await serveSite(
    '<lambkin-agent content="none.json"></lambkin-agent><lambkin-agent api-key="abc" endpoint="/">',
  );
  // The test answers for this host, from its server on loopback.
  await page.route("https://site.test/**", async (route) => {
    await route.fulfill({
      response: await route.fetch({ url: route.request().url().replace("https://site.test/", site.url) }),
    });
  });
  const logged = [];
  page.on("console", (message) => logged.push(message.text()));
  await page.goto("https://site.test/");
  await ask(page, "refund");
  await page.getByRole("alert").nth(1).waitFor();
  const sorry = "This is not working right now. Please try again later.";
  assert.deepEqual(await page.getByRole("alert").allTextContents(), [sorry, sorry]);
  await until(() => [/none\.json did not load/, /holds a key/].every((cause) => cause.test(logged.join())));
});

browserTest("a second tab leaves the first its conversation, also while that panel is closed", async (page) => {
  await using site = await visitParrot(page, "floating");
  await said(page, "const mine = 1");
  await button(page, "Close").click();
  await page.goto(`${site.url}billing.html`);
  const tab = await page.context().newPage();
  await tab.goto(site.url);
  assert.equal(await said(tab, "typeof mine"), "undefined");
  assert.equal(await said(page, "typeof mine"), "number");
  await page.close();
  const later = await tab.context().newPage();
  await later.goto(site.url);
  assert.equal(await said(later, "typeof mine"), "number");
});

browserTest("erasing reaches a tab whose panel is closed, and a returning visitor can erase at once", async (page) => {
  await using model = serveParrot();
  const inline = `<script type="module" src="/embed/lambkin.js"></script>${element(model, "name=one")}`;
  await using site = await serveSite(element(model, "floating name=one"), { files: { "inline.html": inline } });
  await page.goto(site.url);
  await said(page, "const personal = 1");
  await button(page, "Search").click();
  await page.getByRole("searchbox").fill("personal search");
  await button(page, "Close").click();
  await page.reload();
  assert.match(await stored(page), /personal search/);
  const tab = await page.context().newPage();
  await tab.goto(`${site.url}inline.html`);
  await button(tab, "Erase my data").dblclick();
  await button(tab, "Erase it all?").waitFor();
  assert.match(await stored(page), /const personal/);
  await button(tab, "Erase it all?").click();
  await tab.getByText("Erased from this browser.").waitFor();
  await until(async () => await stored(page) === "[{},{}]");
});

browserTest("after a link the unsent words and the focus are back, and old links lead where they did", async (page) => {
  await using model = serveParrot();
  const html = `<script type="module" src="/embed/lambkin.js"></script><a href="/">Home</a>
    <lambkin-agent floating content="/index.json" endpoint="${model.baseUrl}"></lambkin-agent>`;
  const index = JSON.stringify(["a/next.html", "b/next.html"].map((url) => ({ url, title: url })));
  const files = { "index.json": index, "a/index.html": html, "b/next.html": html };
  await using site = await serveSite("", { files });
  await page.goto(`${site.url}a/`);
  await ask(page, "[Next](next.html) [Away](../b/next.html#part)");
  await messageBox(page).fill("Half a thou");
  await page.getByRole("link", { name: "Away" }).click();
  await page.waitForURL("**/b/next.html#part");
  assert.equal(await page.getByRole("link", { name: "Next" }).getAttribute("href"), `${site.url}a/next.html`);
  await page.keyboard.type("ght");
  assert.equal(await messageBox(page).inputValue(), "Half a thought");
});

browserTest("an answer that a link cuts off goes on on the next page, once", async (page) => {
  await using model = serveModel([{ text: "Refunds are", hang: true }, "Within ten days."]);
  await using site = await serveSite(`<a href="billing.html">Away</a>${element(model)}`);
  await page.goto(site.url);
  await messageBox(page).fill("When are refunds paid?");
  await page.keyboard.press("Enter");
  await page.getByText("Refunds are", { exact: true }).waitFor();
  await page.getByRole("link", { name: "Away" }).click();
  await page.getByText("Within ten days.", { exact: true }).waitFor();
  await page.locator("[part=usage]").waitFor({ state: "attached" });
  assert.match(model.requests[1].messages.at(-1).content, /When are refunds paid\?$/);
  assert.doesNotMatch(await panelText(page), /could not answer|Stopped/);
  await page.reload();
  await ask(page, "Thanks");
  assert.equal(model.requests[2].messages.at(-1).content.split("\n\n").at(-1), "Thanks");
});

browserTest("keys never reach the page, while the panel loads or when Tab goes round on a phone", async (page) => {
  await using model = serveParrot();
  const shortcuts =
    '<a href="/">Home</a><script>keys = ""; onkeydown = onkeyup = ({ key }) => void (keys += key)</script>';
  await using site = await serveSite(shortcuts + element(model, "floating"));
  const loading = Promise.withResolvers();
  await page.route("**/panel-*.js", async (route) => (await loading.promise, route.continue()));
  await page.goto(site.url);
  await button(page, "Ask this site").click();
  await page.keyboard.type("now");
  loading.resolve();
  await button(page, "Close").waitFor();
  assert.equal(await messageBox(page).inputValue(), "now");
  for (const key of [...Array(9).fill("Tab"), ...Array(9).fill("Shift+Tab")]) {
    await page.keyboard.press(key);
    assert.equal(await page.evaluate(() => document.activeElement.localName), "lambkin-agent");
  }
  assert.equal(await page.evaluate("keys"), "");
}, { viewport: { width: 390, height: 700 } });

browserTest("a relative URL stays where it was when the site routes by itself", async (page) => {
  await using site = await serveSite('<lambkin-agent floating content="index.json"></lambkin-agent>');
  await page.goto(site.url);
  await button(page, "Search this site").waitFor();
  await page.evaluate(() => history.pushState(null, "", "/deep/down/"));
  await ask(page, "refund");
  assert.equal(await hit(page, "Billing").getAttribute("href"), `${site.url}billing.html`);
});

browserTest("a skill that reads a file gets the visitor's, and a skill's bug is not shown", async (page) => {
  const skill = (name, text) => ({ name, kind: "function", text });
  const skills = [
    skill(
      "sum",
      "export default async function sum(file) { return (await fs.table(file)).reduce((a, r) => a + r.n, 0) }",
    ),
    skill("buggy", "export default function buggy() { return null.x }"),
  ];
  const files = { "skills.json": JSON.stringify({ type: "lambkin-skills", format: 1, skills }) };
  await using site = await serveSite('<lambkin-agent skills="skills.json"></lambkin-agent>', { files });
  await page.goto(site.url);
  await button(page, "Sum").click();
  const csv = { name: "a.csv", mimeType: "text/csv", buffer: Buffer.from("n\n0.1\n0.2\n") };
  await page.locator("input[type=file]").first().setInputFiles(csv);
  await page.getByText("a.csv").first().waitFor({ state: "attached" });
  await button(page, "Run").click();
  assert.equal(await page.locator(".value").innerText(), "0.3");
  assert.doesNotMatch(await stored(page), /a\.csv/);
  await button(page, "Back").click();
  await button(page, "Buggy").click();
  assert.equal(await page.locator("[part=error]").innerText(), "This did not work with what it was given.");
});
