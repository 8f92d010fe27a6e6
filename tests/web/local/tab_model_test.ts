import assert from "node:assert/strict";
import { TAB_MODELS } from "../../../core/model/local/catalog.ts";
import { browserTest, buildEntry, serveFiles } from "../../support/browser.ts";
import { serveHub } from "../../support/hub_server.ts";

browserTest(
  "the tab's model is fetched only when asked for, resumes, outlives a reload and can be removed",
  async (page) => {
    const { name, repo, file } = TAB_MODELS[1];
    await using hub = serveHub(
      { [repo]: { [file]: new Uint8Array(5000).fill(7) } },
      (bytes, attempt) => attempt === 1 ? new Response(bytes.subarray(0, 2000)) : undefined,
    );
    await using site = serveFiles(await buildEntry("web/host/local/tab_model.ts"), { files: { "index.html": "" } });
    const requested = new Set<string>();
    page.context().on("request", (request) => requested.add(new URL(request.url()).origin));
    const run = (code: string) =>
      page.evaluate(`import("./entry.js").then((tab) => tab.${code}).catch(({ code, message }) => code ?? message)`);
    const ask = 'tabModel().ask([{ role: "user", text: "hi" }], { tool: false, signal: new AbortController().signal })';

    await page.goto(site.url);
    assert.equal(await run(ask), "model_unavailable");
    assert.equal(await run("cachedTabModel()"), undefined);
    assert.ok(!requested.has(hub.url));

    assert.equal(await run(`downloadTabModel({ hub: "${hub.url}" })`), undefined);
    assert.deepEqual(hub.downloads, [file, `${file} bytes=2000-`]);

    await page.reload();
    assert.deepEqual(await run("cachedTabModel()"), { name, bytes: 5000 });
    // The real runtime starts, from our own build, and finds that these bytes are no model.
    assert.equal(await run(ask), "model_failed");
    assert.deepEqual(requested, new Set([new URL(site.url).origin, hub.url]));

    await run("removeTabModel()");
    assert.equal(await run("cachedTabModel()"), undefined);
  },
);
