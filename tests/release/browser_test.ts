/** What the release stored in a browser opens whole, and the built element offers what it offered. */
import assert from "node:assert/strict";
import { until } from "../support/basics.ts";
import { browserTest } from "../support/browser.ts";
import { ask, element, listen, said, serveParrot, serveSite } from "../support/embed.ts";
import { evaluate, log, panel, playgroundTest, see } from "../web/playground/support.ts";
import { fixture, readFixture } from "./fixtures.ts";

/** Fills the origin's storage from a recording, on a page that runs nothing of Lambkin. */
async function restoreStorage(page, site, recording) {
  await page.route("**/blank", (route) => route.fulfill({ contentType: "text/html", body: "" }));
  await page.goto(`${site.url}blank`);
  await page.evaluate(async (recording) => {
    Object.assign(localStorage, recording.localStorage);
    for (const { name, version, records } of recording.databases) {
      const request = indexedDB.open(name, version);
      request.onupgradeneeded = () => {
        const store = request.result.createObjectStore("home");
        for (const [key, value] of records) store.put(key[0] === "data" ? Uint8Array.fromBase64(value) : value, key);
      };
      await new Promise((resolve) => request.onsuccess = resolve);
      request.result.close();
    }
  }, recording);
}

for (const cache of ["with", "without"]) {
  const recording = readFixture("playground.json.gz");
  for (const database of cache === "without" ? recording.databases : []) {
    database.records = database.records.filter(([key]) => !key[1].startsWith("cache/"));
  }
  playgroundTest(`the released playground's storage opens whole ${cache} its cache`, async (page) => {
    await see(log(page), "I made it.");
    await page.locator(".chart svg").first().waitFor();
    await see(page, "scripted");
    const heap = '[made, next(), await fs.read("note.txt"), sql("b")].join()';
    assert.match(await evaluate(page, heap), /41,2,Grüße,my sql b/);
    assert.equal(await page.getByText("could not be replayed").count(), 0);
    await see(await panel(page, "Files"), "statement-2026-09.xlsx");
    await see(await panel(page, "Skills"), "My own sql.");
    await see(await panel(page, "Facts"), "My name is Ada");
  }, { before: (page, site) => restoreStorage(page, site, recording) });
}

browserTest("a visitor's conversation with the released element goes on, and can be erased", async (page) => {
  await using model = serveParrot();
  await using site = await serveSite(element(model, 'name="shop"'));
  await restoreStorage(page, site, readFixture("element.json.gz"));
  await page.goto(site.url);
  assert.equal(await said(page, "basket.length"), "2");
  await page.locator("lambkin-agent").evaluate((agent) => agent.erase());
  assert.equal(await said(page, "typeof basket"), "undefined");
});

browserTest("the element has the released attributes, methods and events", async (page) => {
  await using model = serveParrot();
  const properties = {
    ...{ name: "shop", content: "index.json", endpoint: model.baseUrl, model: "chosen", instructions: "Be kind." },
    ...{ skills: "skills.json", recording: "recording.json", workerUrl: "/embed/worker.js" },
    ...{ floating: true, ownModel: true, learn: true, pageEval: true },
    ...{
      suggestions: ["Try me"],
      labels: { "skill:sql": "Query" },
      grants: { page: ["self"] },
      limits: { maxSteps: 5 },
    },
  };
  const attributes = Object.entries(properties).map(([name, value]) => {
    const attribute = name.replace(/[A-Z]/, "-$&").toLowerCase();
    return value === true ? attribute : `${attribute}='${typeof value === "string" ? value : JSON.stringify(value)}'`;
  });
  const files = {
    "skills.json": Deno.readTextFileSync(fixture("skills.json")),
    "recording.json": Deno.readTextFileSync(fixture("recording.json")),
  };
  await using site = await serveSite(`<lambkin-agent ${attributes.join(" ")}></lambkin-agent>`, { files });
  const heard = {};
  for (const name of ["open", "close", "mode", "answer", "navigate", "event"]) {
    heard[name] = await listen(page, `lambkin-${name}`);
  }
  await page.goto(site.url);
  const agent = page.locator("lambkin-agent");
  const read = (agent, names) => Object.fromEntries(names.map((name) => [name, agent[name]]));
  assert.deepEqual(await agent.evaluate(read, Object.keys(properties)), properties);
  await agent.evaluate((agent) => {
    agent.functions = { shipping: { doc: "A price.", risk: "read", run: (kilos) => 4 + kilos } };
    agent.hooks = { beforeEval: ({ code }) => void (document.title = code) };
    addEventListener("lambkin-navigate", (event) => event.preventDefault());
    agent.open = true;
  });
  await page.locator("[part~=suggestion]", { hasText: "Try me" }).waitFor();
  assert.deepEqual(await ask(page, "Hello"), { ok: true, value: "You said: Hello" });
  assert.equal(model.requests[0].model, "chosen");
  assert.match(model.requests[0].messages[0].content, /Be kind\./);
  const code = '[await shipping(1), await sql("a"), await page.eval("6 * 7")].join()';
  assert.equal(await said(page, code), "5,my sql a,42");
  assert.equal(await page.title(), code);
  assert.match(await said(page, '[await site.search("refund"), await site.read("billing.html")]'), /ten days/);
  for (const part of "launcher panel header title close conversation turn prompt markdown composer send".split(" ")) {
    assert.ok(await page.locator(`[part~=${part}]`).count(), part);
  }
  assert.deepEqual(await agent.evaluate((agent) => agent.play()), { ok: true, value: "It is 42." });
  await agent.evaluate(async (agent) => {
    await agent.navigate("billing.html");
    agent.open = false;
  });
  await until(() => heard.close.length && heard.navigate.length);
  assert.partialDeepStrictEqual(heard, {
    open: [null],
    mode: [{ mode: "endpoint" }],
    answer: [{ prompt: "Hello", text: "You said: Hello" }],
    navigate: [{ url: `${site.url}billing.html` }],
    event: [{ type: "prompt", text: "Hello" }, { type: "stop", reason: "answered" }],
  });
});

browserTest("without a model the element searches and runs skills, and the script has the library", async (page) => {
  const files = { "skills.json": Deno.readTextFileSync(fixture("skills.json")) };
  const attributes = `content="index.json" skills="skills.json" labels='{"skill:sql": "Query"}'`;
  await using site = await serveSite(`<lambkin-agent ${attributes}></lambkin-agent>`, { files });
  const heard = {};
  for (const name of ["search", "skill", "error"]) heard[name] = await listen(page, `lambkin-${name}`);
  await page.goto(site.url);
  await page.locator("[part~=input]").click();
  await page.locator("[part~=skill]", { hasText: "Query" }).click();
  await page.locator("[part~=run-form]").getByRole("textbox").fill("a");
  await page.keyboard.press("Enter");
  await until(() => heard.skill.length);
  assert.equal((await ask(page, "refund")).error.code, "no_model");
  await page.locator("[part~=results] [part~=hit]").waitFor();
  await until(() => heard.search.length);
  await page.locator("lambkin-agent").evaluate((agent) => {
    agent.content = "none.json";
    return agent.ask("refund");
  });
  await until(() => heard.error.length);
  assert.partialDeepStrictEqual(heard, {
    search: [{ query: "refund", urls: [`${site.url}billing.html`] }],
    skill: [{ name: "sql", args: ["a"], value: "my sql a" }],
    error: [{ code: "load_failed" }],
  });
  const results = await page.evaluate(async () => {
    const results = [];
    for (const script of ["/embed/lambkin.js", "/embed/library.js"]) {
      const agent = await (await import(script)).openAgent({ home: "own", workerUrl: "/embed/worker.js" });
      results.push(await agent.eval("globalThis.count = (globalThis.count ?? 0) + 1"));
      await agent.close();
    }
    return results;
  });
  assert.deepEqual(results, [{ ok: true, value: 1 }, { ok: true, value: 2 }]);
});
