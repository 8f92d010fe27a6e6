import assert from "node:assert/strict";
import { browserTest, buildEntry, serveFiles } from "../support/browser.ts";
import { ask, serveParrot, serveSite } from "../support/embed.ts";

browserTest(
  "in a minified browser build, skills are saved and checked, and facts and turns are found",
  async (page) => {
    await using site = serveFiles(await buildEntry("web/mod.ts"), { files: { "index.html": "<title>Memory</title>" } });
    await page.goto(site.url);
    const { notices, called, found } = await page.evaluate(async () => {
      const { openAgent } = await import("/entry.js"), grants = { read: ["."], write: ["."] }, notices = [];
      const first = await openAgent({ grants });
      first.events.subscribe(({ type, text }) => type === "notice" && notices.push(text));
      await first.eval('await fs.write("a.txt", "walrus"); await memory.remember("The walrus is Wally")');
      for (const extra of [0, 1]) {
        await first.eval(`const size = async (file) => (await fs.read(file)).length + ${extra};
        await size("a.txt"); await skills.save(size)`);
      }
      const second = await openAgent({ grants, session: "second" });
      return {
        notices,
        called: await second.call("size", "a.txt"),
        found: await second.eval('memory.search("walrus")'),
      };
    });
    assert.equal(notices[1], "saved size: size(file)");
    assert.match(notices[2], /gave 7 instead of 6.*restoring version 2/);
    assert.deepEqual(called, { ok: true, value: 6 });
    assert.match(found.value, /^fact 1\. The walrus is Wally\n.*session main/);
  },
);

browserTest("the model is told of a site's own skills as ready, not as untried", async (page) => {
  await using model = serveParrot();
  await using site = await serveSite(
    `<lambkin-agent endpoint="${model.baseUrl}" model="m" skills="/examples/shop/skills.json"></lambkin-agent>`,
  );
  await page.goto(site.url);
  await ask(page, "Hello");
  assert.match(model.requests[0].messages[0].content, /\naddStarterKit\(\) \/\/ Puts what/);
});
