import assert from "node:assert/strict";
import { ramAgent, until } from "../../support/agent.ts";
import { builtPlayground } from "../../support/browser.ts";
import {
  bankExport,
  box,
  button,
  confirm,
  downloaded,
  drop,
  enter,
  evaluate,
  log,
  open,
  panel,
  pick,
  playgroundTest,
  runExample,
  say,
  see,
  useModel,
} from "./support.ts";

async function exportOf(...snippets) {
  await using agent = await ramAgent();
  for (const code of snippets) await agent.eval(code);
  return JSON.stringify(await agent.export());
}

playgroundTest("a reload resumes a turn, with its heap and the unsent words", async (page) => {
  await using model = await useModel(page, [
    { code: "const made = 41" },
    { text: "So far", hang: true },
    { hang: true },
    "Finished",
  ]);
  await say(page, "A long task");
  await see(page, "So far");
  await say(page, "Also this");
  await box(page).fill("Half a thought");
  await page.reload();
  await until(() => model.requests.length === 3);
  await see(page.getByRole("region", { name: "Unfinished reply" }), "So far");
  assert.equal(await box(page).inputValue(), "Also this\nHalf a thought");
  await button(page, "Stop").click();
  await button(page, "Continue").click();
  await see(log(page), "Finished");
  assert.equal(await page.locator(".prompt").count(), 1);
  assert.equal(await evaluate(page, "made + 1"), "42");
});

playgroundTest("a pending approval outlasts a reload, and the user decides on a request in doubt", async (page) => {
  const bodies = [];
  const silence = Promise.withResolvers();
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    if (bodies.push(await request.text()) === 2) await silence.promise;
    return new Response("", { headers: { "access-control-allow-origin": "*" } });
  });
  using _ending = { [Symbol.dispose]: silence.resolve };
  const url = `http://127.0.0.1:${server.addr.port}/`;
  await enter(
    page,
    `for (const body of ["one", "two", "three"]) await fetch("${url}", { method: "POST", body }); "all"`,
  );
  const approval = page.getByRole("form", { name: "Allow this?" });
  await button(approval, "Allow once").click();
  await see(approval, "two");
  await page.reload();
  await see(approval, "two");
  await button(approval, "Always").click();
  await until(() => bodies.length === 2);
  await page.reload();
  const doubt = page.getByRole("region", { name: "Outcome unknown" });
  await see(doubt, "two");
  await button(doubt, "Take it as done").click();
  await see(log(page), /^"all"$/);
  assert.deepEqual(bodies, ["one", "two", "three"]);
});

playgroundTest("a long session is drawn before the sandbox is up, with its last turns only", async (page) => {
  const text = await exportOf(...Array.from({ length: 30 }, (_, i) => `var n${i} = ${i}`));
  await pick(button(await panel(page, "Sessions"), "Import"), "long.json", text);
  await see(log(page), "var n29 = 29");
  assert.equal(await evaluate(page, "n29"), "29");
  await page.route("**/*.wasm", () => {});
  await page.reload();
  await see(log(page), "var n29 = 29");
  assert.equal(await page.locator("article").count(), 24);
  await button(page, "Show earlier").click();
  await see(log(page), "var n0 = 0");
});

playgroundTest("a session is exported, imported and deleted, and a wrong file changes nothing", async (page) => {
  await evaluate(page, "const next = (() => { let n = 0; return () => ++n })(); next()");
  const sessions = await panel(page, "Sessions"), { bytes } = await downloaded(button(sessions, "Export"));
  await pick(button(sessions, "Import"), "wrong.json", "{}");
  await see(page, "Nothing was changed.");
  await pick(button(sessions, "Import"), "my copy.json", bytes);
  await see(sessions, "my-copy");
  await confirm(sessions, "Delete", "main");
  await until(async () => await sessions.getByRole("listitem").count() === 1);
  assert.equal(await evaluate(page, "next()"), "2");
});

playgroundTest("a hosted session has its functions, but no grant and none of the user's files", async (page, site) => {
  await drop(page.locator("main"), "mine.csv", bankExport(20));
  await enter(page, `await fs.write("a.txt", "x")`);
  await button(page, "Always").click();
  await see(page, "0 model calls");
  site.files["shared.json"] = await exportOf("function triple(n) { return n * 3 }");
  await open(page, `${site.url}?session=shared.json`);
  await see(page, "It has no grants");
  assert.equal(await evaluate(page, "triple(3)"), "9");
  await see(await panel(page, "Files"), "No files yet.");
  await see(await panel(page, "Privacy"), "Nothing is granted.");
  await enter(page, `await fs.write("theirs.txt", "made here")`);
  await button(page, "Allow once").click();
  await button(log(page), /theirs.txt/).waitFor();
  await button(page, "Keep a copy").click();
  await see(await panel(page, "Sessions"), "shared open");
  assert.equal(page.url(), site.url);
  assert.equal(await evaluate(page, `fs.read("theirs.txt")`), '"made here"');

  await open(page, `${site.url}?session=gone.json`);
  await see(page, "answered 404");
});

playgroundTest(
  "a second tab says that the session is busy, and can take it over or start another",
  async (page, site) => {
    await evaluate(page, "const here = 1");
    const second = await page.context().newPage();
    await second.goto(site.url);
    await see(second, "“main” is busy in another tab");
    await button(second, "Move it here").click();
    assert.equal(await evaluate(second, "here"), "1");
    await see(page, "“main” is busy in another tab");
    await button(page, "Start a new session").click();
    assert.equal(await evaluate(page, "typeof here"), '"undefined"');
  },
);

playgroundTest("it opens offline after one visit, and a new build shows at the next load", async (page, site) => {
  await evaluate(page, "const kept = 5");
  await page.waitForFunction(() => navigator.serviceWorker.controller);
  const html = await Deno.readTextFile(`${await builtPlayground()}/index.html`);
  site.files["index.html"] = html.replace('lang="en"', 'lang="en-NZ"');
  await until(async () => {
    await open(page, site.url);
    return await page.getAttribute("html", "lang") === "en-NZ";
  });

  await page.context().setOffline(true);
  site.files["index.html"] = "The server was asked.";
  await open(page, site.url);
  assert.equal(await evaluate(page, "kept"), "5");
  await runExample(page, await panel(page, "Sessions"));
}, { serviceWorkers: "allow" });

playgroundTest("when storage is refused it says so, and works from RAM", async (page) => {
  await see(page, "Nothing is kept once this page closes");
  assert.equal(await evaluate(page, "1 + 1"), "2");
}, {
  before: (page) =>
    page.addInitScript(() => {
      IDBFactory.prototype.open = () => {
        throw new DOMException("Access is denied.", "SecurityError");
      };
    }),
});

playgroundTest("it says when storage is not persistent, and when it is full", async (page) => {
  await evaluate(page, "1");
  await see(page, "may clear your work");

  await drop(page.locator("main"), "big.txt", Array.from({ length: 2e5 }, () => crypto.randomUUID()).join());
  await see(page, "storage for this site is full");
  assert.equal(await evaluate(page, "2"), "2");
}, {
  async before(page, site) {
    const devtools = await page.context().newCDPSession(page);
    // This leaves room for a heap image, which a slow machine takes even of a new session.
    await devtools.send("Storage.overrideQuotaForOrigin", { origin: new URL(site.url).origin, quotaSize: 5e6 });
  },
});
