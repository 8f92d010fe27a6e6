import assert from "node:assert/strict";
import { ramAgent, valueOf } from "../support/agent.ts";
import { browserTest, buildEntry, serveFiles } from "../support/browser.ts";
import { serveModel } from "../support/model_server.ts";
import { limitsFor, RUNAWAYS } from "../support/runaways.ts";

let built;

/** A page under a strict policy, with the minified library. `open(options)` there gives `agent`; `pay()` is an effect. */
async function serveLibrary() {
  return serveFiles(await (built ??= buildEntry("web/mod.ts")), {
    headers: { "content-security-policy": "script-src 'self' 'wasm-unsafe-eval'" },
    files: {
      "index.html": '<!doctype html><script type="module" src="page.js"></script>',
      "page.js": `import { openAgent } from "./entry.js";
        const pay = (size) => (localStorage.paid = Number(localStorage.paid ?? 0) + 1, size < 0 ? new Promise(() => {}) : "x".repeat(size));
        globalThis.start = (options) => openAgent({ functions: { pay }, ...options })
          .then((agent) => (globalThis.agent = agent, "open"), (error) => error.code);`,
    },
  });
}

async function open(page, url, options = {}) {
  await page.goto(url);
  await page.waitForFunction(() => globalThis.start);
  // The lock of a page that has just been left can linger for a moment.
  while (await page.evaluate((options) => start(options), options) === "session_busy") await page.waitForTimeout(20);
  return { eval: (code) => page.evaluate((code) => globalThis.agent.eval(code), code) };
}
const paid = (page) => page.evaluate(() => Number(localStorage.paid));

browserTest("the kernel runs in a worker on IndexedDB, and its heap is back after a reload", async (page) => {
  await using site = await serveLibrary();
  const code = "const fib = (n) => n < 2 ? n : fib(n - 1) + fib(n - 2), receipt = await pay(20000); fib(20)";
  await using server = await serveModel([{ code }, "6765."]);
  let agent = await open(page, site.url, { model: { name: "scripted", baseUrl: server.baseUrl } });
  assert.deepEqual(await page.evaluate(() => globalThis.agent.run("fib(20)?")), { ok: true, value: "6765." });
  assert.equal(server.requests[1].messages.at(-1).content, "6765");
  const state = "[fib(10), receipt.length, dice, new URL('/a', 'http://b').href, (1234.5).toLocaleString('de')]";
  const before = await valueOf(agent, `const dice = Math.random(); ${state}`);

  agent = await open(page, site.url);
  assert.deepEqual(await valueOf(agent, state), [55, 20000, before[2], "http://b/a", "1.234,5"]);
  assert.equal(await paid(page), 1);
  assert.match((await agent.eval("const down = () => 1 + down(); down()")).error.message, /stack overflow/);
  assert.equal(await valueOf(agent, "typeof down"), "function", "endless recursion is an ordinary error");
});

browserTest("every kind of runaway is stopped and rolled back in a browser", async (page) => {
  await using site = await serveLibrary();
  for (const [limit, runaways] of Map.groupBy(RUNAWAYS, ([, , limit]) => limit)) {
    const agent = await open(page, site.url, { session: limit, limits: limitsFor(limit) });
    await valueOf(agent, "let kept = 1");
    for (const [name, code] of runaways) {
      assert.equal((await agent.eval(`kept++; ${code}`)).error.code, limit, name);
      assert.equal(await valueOf(agent, "kept"), 1, name);
    }
  }
});

browserTest("a reload in mid-call loses nothing, and an image serves the next start", async (page) => {
  await using site = await serveLibrary();
  let agent = await open(page, site.url);
  await valueOf(agent, "let kept = 1; for (const end = Date.now() + 200; Date.now() < end;);");
  await page.evaluate(() => globalThis.agent.close());
  const keys = await page.evaluate(async () => {
    const result = (request) => new Promise((resolve) => request.onsuccess = () => resolve(request.result));
    return await result((await result(indexedDB.open("lambkin"))).transaction("home").objectStore("home").getAllKeys());
  });
  assert.ok(keys.some(([, key]) => key.startsWith("cache/sessions/main/images/")));

  await open(page, site.url);
  await page.evaluate(() => void globalThis.agent.eval("kept++; await pay(-1)"));
  await page.waitForFunction(() => localStorage.paid);
  agent = await open(page, site.url);
  assert.equal(await valueOf(agent, "kept"), 1);
  assert.match(JSON.stringify(await page.evaluate(() => globalThis.agent.export())), /may have happened[^"]*pay\(-1\)/);
  assert.equal(await paid(page), 1);
});

browserTest("a second tab finds the session busy until the first has gone", async (page) => {
  await using site = await serveLibrary();
  await valueOf(await open(page, site.url), "let n = 1");
  const second = await page.context().newPage();
  await open(second, site.url, { session: "other" });
  assert.equal(await second.evaluate(() => start({})), "session_busy");
  await page.close();
  assert.equal(await valueOf(await open(second, site.url), "n"), 1);
});

browserTest("a refused quota is a clear error, and what was acknowledged is kept", async (page) => {
  await using site = await serveLibrary();
  const devtools = await page.context().newCDPSession(page), { origin } = new URL(site.url);
  await devtools.send("Storage.overrideQuotaForOrigin", { origin, quotaSize: 500_000 });
  let agent = await open(page, site.url);
  await valueOf(agent, "let kept = 1");
  const { error } = await agent.eval("kept++; const big = await pay(5e6)");
  assert.equal(error.code, "storage_failed");
  assert.match(error.message, /storage for this site is full/);
  assert.equal(await valueOf(agent, "kept"), 1);
  agent = await open(page, site.url);
  assert.deepEqual(await valueOf(agent, "[kept, typeof big]"), [1, "undefined"]);
});

browserTest("a session goes from Deno to a browser in another time zone, and back", async (page) => {
  await using site = await serveLibrary();
  await using deno = await ramAgent({ functions: { big: () => "x".repeat(20000) } });
  const noon = "new Date(Date.UTC(2026, 0, 15, 12))";
  const here = await valueOf(
    deno,
    `const text = await big(), here = [${noon}.getHours(), ${noon}.toLocaleString()]; here`,
  );

  const agent = await open(page, site.url);
  await page.evaluate((data) => globalThis.agent.import(data), await deno.export());
  assert.deepEqual(await valueOf(agent, "[text.length, here]"), [20000, here]);
  const there = await valueOf(agent, `const there = [${noon}.getHours(), ${noon}.toLocaleString()]; there`);
  assert.deepEqual(there, [17, "15.1.2026, 17:45:00"]);

  await using back = await ramAgent();
  await back.import(await page.evaluate(() => globalThis.agent.export()));
  assert.deepEqual(await valueOf(back, "[here, there]"), [here, there]);
  assert.ok(!back.runtime.session.path.some(({ about }) => about));
}, { timezoneId: "Asia/Kathmandu", locale: "de-DE" });
