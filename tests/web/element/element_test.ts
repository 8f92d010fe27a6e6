/** The element's modes, its life from page to page, and what it keeps from visitors. */
import assert from "node:assert/strict";
import axe from "axe-core";
import { createProxy } from "../../../web/proxy.ts";
import { ramAgent, until } from "../../support/agent.ts";
import { browserTest, button, stored } from "../../support/browser.ts";
import { ask, element, listen, said, serveParrot, serveSite, visitParrot } from "../../support/embed.ts";
import { serveModel } from "../../support/model_server.ts";

browserTest("what is typed while the panel loads is kept, and the answer comes with a DOM event", async (page) => {
  await using model = serveParrot();
  await using site = await serveSite(element(model, 'instructions="Be kind."'));
  const answers = await listen(page, "lambkin-answer"), loading = Promise.withResolvers();
  await page.route("**/panel-*.js", async (route) => (await loading.promise, route.continue()));
  await page.goto(site.url);
  await page.getByRole("textbox").pressSequentially("Hello ");
  loading.resolve();
  await page.getByRole("log").waitFor({ state: "attached" });
  await page.keyboard.type("there");
  await page.keyboard.press("Enter");
  await page.getByText("You said: Hello there").waitFor();
  assert.deepEqual(await until(() => answers[0]), { prompt: "Hello there", text: "You said: Hello there" });
  assert.match(model.requests[0].messages[0].content, /Be kind\./);
});

browserTest("a floating panel comes back after a link, with its heap, and the model is told the URL", async (page) => {
  await using site = await visitParrot(page, "floating");
  await button(page, "Ask this site").click();
  await said(page, "const kept = 41");
  await ask(page, "[Billing](billing.html)");
  await page.getByRole("link", { name: "Billing" }).click();
  await page.waitForURL("**/billing.html");
  await page.getByRole("dialog").getByText("You said:").waitFor();
  assert.equal(await said(page, "kept + 1"), "42");
  assert.ok(site.model.requests.at(-2).messages.at(-1).content.includes(`${site.url}billing.html`));
  await page.goBack();
  assert.equal(await said(page, "kept + 2"), "43");

  await page.getByRole("textbox").press("Escape");
  assert.ok(await button(page, "Ask this site").evaluate((launcher) => launcher.matches(":focus")));
  await page.reload();
  await button(page, "Ask this site").waitFor();
  assert.equal(await page.getByRole("dialog").count(), 0);
});

browserTest("Escape closes the panel from the moment that a turn has ended", async (page) => {
  await using _site = await visitParrot(page, "floating");
  const open = await page.locator("lambkin-agent").evaluate(async (agent) => {
    await agent.ask("Hello");
    const escape = new KeyboardEvent("keydown", { key: "Escape", bubbles: true });
    agent.shadowRoot.querySelector("textarea").dispatchEvent(escape);
    return agent.open;
  });
  assert.equal(open, false);
});

browserTest("on a phone the panel fills the screen, and makes way for the page that a hit leads to", async (page) => {
  await using site = await serveSite('<lambkin-agent floating content="index.json"></lambkin-agent>');
  await page.goto(site.url);
  await ask(page, "refund");
  assert.deepEqual(await page.getByRole("dialog").boundingBox(), { x: 0, y: 0, width: 360, height: 640 });
  await page.getByRole("link", { name: "Billing" }).click();
  await page.waitForURL("**/billing.html");
  await button(page, "Search this site").click();
  await page.getByRole("link", { name: "Billing" }).waitFor();
}, { viewport: { width: 360, height: 640 } });

browserTest("an answer links only to pages of the site that exist", async (page) => {
  await using model = serveModel([
    { code: '"/manual.pdf"' },
    "[Listed](/install#top) [Invented](/pricing.html) [Given](/manual.pdf) [Away](https://example.com/)",
  ]);
  await using site = await serveSite(element(model));
  await page.goto(site.url);
  await ask(page, "Links, please");
  await page.getByRole("link", { name: "Listed" }).waitFor();
  const links = await page.locator(".markdown a").evaluateAll((links) => links.map((a) => [a.text, a.href, a.target]));
  assert.deepEqual(links, [
    ["Listed", `${site.url}install.html#top`, ""],
    ["Given", `${site.url}manual.pdf`, ""],
    ["Away", "https://example.com/", "_blank"],
  ]);
});

browserTest("at the proxy's daily cap the element searches instead, on later pages too", async (page) => {
  await using model = serveParrot();
  const count = (key) => key.endsWith("/all") ? model.requests.length + 1 : 1;
  await using proxy = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => handler(request));
  await using site = await serveSite(element({ baseUrl: `http://127.0.0.1:${proxy.addr.port}` }));
  const handler = createProxy({ baseUrl: model.baseUrl, model: "pinned", origins: [site.url], perDay: 2, count });
  const modes = await listen(page, "lambkin-mode");
  // At midnight UTC the element would try the proxy again.
  await page.clock.setFixedTime("2030-01-01T12:00:00Z");
  await page.goto(site.url);
  assert.match(await said(page, 'await site.search("refund")'), /billing\.html/);
  assert.equal((await ask(page, "How are refunds paid?")).error.code, "no_credit");
  await page.getByText("The assistant is not available").waitFor();
  await page.getByRole("link", { name: "Billing Refunds" }).click();
  await until(() => modes.length === 3);
  assert.deepEqual(modes.map(({ mode }) => mode), ["endpoint", "search", "search"]);
  assert.deepEqual(model.requests.map(({ model }) => model), ["pinned", "pinned"]);
});

browserTest("a visitor can use their own key if the owner allows it, and take it back", async (page) => {
  await using model = serveParrot();
  await using site = await serveSite('<lambkin-agent own-model content="index.json"></lambkin-agent>');
  await page.goto(site.url);
  await button(page, "Use your own model").click();
  await page.getByLabel("Provider").selectOption("");
  await page.getByLabel("Address").fill(model.baseUrl);
  await page.getByLabel("API key").fill("visitors-own-key");
  await button(page, "Connect").click();
  await page.getByRole("textbox", { name: "Message" }).waitFor();
  await page.goto(`${site.url}billing.html`);
  assert.equal(await said(page, "6 * 7"), "42");
  assert.equal(model.headers.at(-1).get("authorization"), "Bearer visitors-own-key");
  await page.getByRole("button", { name: "Stop using" }).click();
  await page.getByRole("searchbox").waitFor();
  assert.doesNotMatch(await stored(page), /visitors-own-key/);
});

browserTest("a visitor can sign in to their own account, and comes back to the conversation", async (page) => {
  await using site = await serveSite('<lambkin-agent floating own-model content="index.json"></lambkin-agent>');
  // The provider is played by the test: no request leaves the browser.
  await page.route("https://openrouter.ai/**", (route) => {
    const back = new URL(route.request().url()).searchParams.get("callback_url");
    if (back) return route.fulfill({ contentType: "text/html", body: `<a href="${back}?code=1">Authorize</a>` });
    return route.fulfill({ json: { key: "signed-in" }, headers: { "access-control-allow-origin": "*" } });
  });
  await page.goto(site.url);
  for (const name of ["Search this site", "Use your own model", "Sign in with OpenRouter"]) {
    await button(page, name).click();
  }
  await page.getByRole("link", { name: "Authorize" }).click();
  await button(page, "Stop using openrouter:openrouter/auto").waitFor();
  assert.equal(page.url(), site.url);
});

browserTest("a key in an attribute is refused with the reason, and nothing is sent", async (page) => {
  await using model = serveParrot();
  const key = "sk-proj-" + "a1B2c3D4".repeat(4);
  const wrong = [element(model, 'api-key="abc"'), element(model, `model="${key}"`), element({ baseUrl: "/?key=abc" })];
  await using site = await serveSite(wrong.join("") + element(model, 'key="3" data-i18n-key="help.box"'));
  await page.goto(site.url);
  for (const nth of wrong.keys()) assert.equal((await ask(page, "Hello", nth)).error.code, "key_in_page");
  const shown = await page.getByRole("alert").allTextContents();
  assert.equal(shown.filter((text) => /every visitor could read/.test(text) && !text.includes(key)).length, 3);
  assert.equal(model.requests.length, 0);
  assert.ok((await ask(page, "Hello", 3)).ok);
});

browserTest("by default a visitor's agent has no page, files, fan-out, lasting skills or network", async (page) => {
  await using site = await visitParrot(page);
  const kinds = "[typeof page, typeof fs, typeof llm, typeof agent, typeof skills, typeof memory, typeof secret]";
  assert.equal(await said(page, `[...new Set(${kinds})].join()`), "undefined");
  assert.match(await said(page, `await fetch("${site.url}private")`), /This site does not allow/);
  assert.ok(!site.requests.includes("/private"));
  await said(page, "/** Doubles. */ function twice(n) { return 2 * n }; twice(1)");
  assert.doesNotMatch(await stored(page), /skills\/twice/);
});

browserTest("an owner can turn on learning and the network, and fetch still sends no cookies", async (page) => {
  await using site = await visitParrot(page, `learn grants='{"get": ["self"]}'`);
  await page.context().addCookies([{ name: "login", value: "yes", url: site.url }]);
  const sent = page.waitForRequest("**/billing.html");
  assert.equal(await said(page, `(await fetch("${site.url}billing.html", { credentials: "include" })).status`), "200");
  assert.equal((await (await sent).allHeaders()).cookie, undefined);
  assert.match(await said(page, `await fetch("${site.url}", { method: "POST" })`), /This site does not allow/);
  await said(page, "/** Doubles. */ function twice(n) { return 2 * n }; twice(1)");
  assert.match(await stored(page), /skills\/twice/);
});

browserTest("elements on one page, sites on one origin and tabs each have their own conversation", async (page) => {
  await using model = serveParrot();
  const other = `<script type="module" src="/embed/lambkin.js"></script>${element(model)}`;
  await using site = await serveSite(element(model) + element(model), { files: { "other/index.html": other } });
  await page.goto(site.url);
  await said(page, "const mine = 1");
  assert.equal(await said(page, "typeof mine", 1), "undefined");
  const tab = await page.context().newPage();
  await tab.goto(site.url);
  assert.equal(await said(tab, "typeof mine"), "undefined");
  await page.goto(`${site.url}other/`);
  assert.equal(await said(page, "typeof mine"), "undefined");
  await page.goto(site.url);
  assert.equal(await said(page, "typeof mine"), "number");
});

browserTest("a visitor can erase what is kept, in every tab", async (page) => {
  await using model = serveParrot();
  await using site = await serveSite(element(model));
  const tab = await page.context().newPage();
  for (const one of [page, tab]) {
    await one.goto(site.url);
    await said(one, "const personal = 1");
  }
  assert.match(await stored(page), /personal/);
  await button(page, "Erase my data").click();
  await button(page, "Erase it all?").click();
  for (const one of [page, tab]) await one.getByText("Erased from this browser.").waitFor();
  await page.reload();
  assert.equal(await stored(page), "[{},{}]");
  assert.equal(await said(tab, "typeof personal"), "undefined");
});

browserTest("where storage is refused the conversation works, and says that it will not last", async (page) => {
  await using model = serveParrot();
  await using site = await serveSite(element(model));
  await page.addInitScript(`for (const name of ["indexedDB", "sessionStorage"]) {
    Object.defineProperty(window, name, { get() { throw new DOMException("Denied", "SecurityError") } });
  }`);
  await page.goto(site.url);
  assert.equal(await said(page, "1 + 1"), "2");
  await page.getByText("does not keep the conversation").waitFor();
});

browserTest("properties count whenever they are set, and an element that is removed lets go", async (page) => {
  await using model = serveParrot();
  const early = `<script>document.querySelector("lambkin-agent").functions = { greet: () => "early" }</script>`;
  await using site = await serveSite(element(model, 'name="one"') + early);
  await page.goto(site.url);
  assert.equal(await said(page, "var first = await greet(); first"), "early");
  const late = await page.locator("lambkin-agent").evaluate((agent) => {
    agent.functions = { greet: () => "late" };
    return agent.ask("js:first + await greet()");
  });
  assert.equal(late.value, "earlylate");
  await page.locator("lambkin-agent").evaluate((agent) => agent.replaceWith(agent.cloneNode()));
  assert.equal(await said(page, "first"), "early");
});

browserTest("a recording plays without a model, is labelled, and leaves nothing behind", async (page) => {
  await using model = serveModel([{ code: "show(`Six sevens are ${6 * 7}`)" }, "There you are."]);
  await using agent = await ramAgent({ model: { name: "scripted", baseUrl: model.baseUrl } });
  await agent.run("Six sevens?");
  const files = { "session.json": JSON.stringify(await agent.export()) };
  await using site = await serveSite('<lambkin-agent recording="session.json"></lambkin-agent>', { files });
  await page.goto(site.url);
  await button(page, "Watch a recorded session").click();
  for (const text of ["A recording of scripted", "Six sevens are 42", "There you are."]) {
    await page.getByText(text).first().waitFor();
  }
  assert.doesNotMatch(await stored(page), /sevens/);
}, { reducedMotion: "reduce" });

browserTest("no view has an accessibility fault, and a light site gets a light box on a dark system", async (page) => {
  await using model = serveParrot();
  await using site = await serveSite(element(model, `floating own-model suggestions='["Refunds?"]'`));
  async function check() {
    const { violations } = await page.evaluate(`${axe.source}; axe.run("lambkin-agent")`);
    assert.deepEqual(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`), []);
  }
  await page.goto(site.url);
  await ask(page, "js:1 + 1");
  const background = await page.getByRole("dialog").evaluate((panel) => getComputedStyle(panel).backgroundColor);
  assert.match(background, /^rgb\(2\d\d, 2\d\d, 2\d\d\)$/);
  await check();
  await button(page, "Use your own model").click();
  await page.getByLabel("API key").waitFor();
  await check();
  for (const name of ["Back", "Search"]) await button(page, name).click();
  await page.getByRole("searchbox").fill("refund");
  await page.getByRole("link", { name: "Billing" }).waitFor();
  await check();
}, { colorScheme: "dark" });
