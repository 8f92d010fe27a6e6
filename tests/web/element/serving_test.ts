/** The built files as a site serves them: sizes, other origins, CSP, the examples and the manual. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { BUDGET } from "../../../web/build/embed.ts";
import { browserTest, button, serveFiles } from "../../support/browser.ts";
import { ask, built, element, INDEX, serveParrot, serveSite } from "../../support/embed.ts";
import { examplesIn } from "../../support/manual.ts";
import { refusal, serveModel, sse } from "../../support/model_server.ts";

const SEARCH = 'js:(await site.search("refund"))[0].title';
const [OWN_POLICY, OTHER_POLICY] = examplesIn("embedding.md", "csp").map(({ code }) => code.trim());

browserTest("the build's two sizes are what a browser downloads, and are within the budget", async (page) => {
  const { folder, sizes } = await built();
  await using model = serveParrot();
  await using site = await serveSite(element(model));
  const paths = () => [...new Set(site.requests.filter((path) => path.startsWith("/embed/")))];
  const downloaded = () =>
    paths().reduce((sum, path) => sum + gzipSync(Deno.readFileSync(join(folder, path))).length, 0);
  await page.goto(site.url, { waitUntil: "networkidle" });
  await page.getByRole("textbox").waitFor();
  assert.equal(downloaded(), sizes.beforeUse);
  await page.getByRole("textbox").fill(SEARCH);
  await page.keyboard.press("Enter");
  await page.locator(".markdown", { hasText: "Billing" }).waitFor();
  await page.locator("[part~=stop]").waitFor({ state: "detached" });
  assert.equal(downloaded(), sizes.inUse, `Correct FIRST_CONVERSATION in web/build/embed.ts. Loaded: ${paths()}`);
  assert.ok(sizes.beforeUse <= BUDGET.beforeUse && sizes.inUse <= BUDGET.inUse, JSON.stringify(sizes));
});

browserTest("guest code survives minifying: each part of the sandbox works, and replays", async (page) => {
  await using site = await serveSite("");
  const evaluate = (code) =>
    page.evaluate(async (code) => {
      const { openAgent } = await import("/embed/lambkin.js");
      const agent = await openAgent({ grants: { get: [location.host], read: ["."], write: ["."] } });
      return await agent.eval(code).finally(agent.close);
    }, code);
  await page.goto(site.url);
  const first = await evaluate(`
    class Box { static #made = 0; id = ++Box.#made }
    const form = new FormData(), stop = new AbortController();
    form.append("a", "1"), stop.abort(), console.table([new Box()]);
    await new Promise((resolve) => setTimeout(resolve, 1));
    await fs.write("a.csv", [{ n: 1 }, { n: 2 }]);
    /** Adds one. */
    function next(n) { return n + 1 }
    const all = [
      next(1), await new Blob(["b"]).text(), structuredClone(new Map([[1, 2]])).get(1), crypto.randomUUID().length,
      new TextDecoder().decode(new TextEncoder().encode("é")), btoa("a"), stop.signal.aborted, form.get("a"),
      new Headers({ A: "1" }).get("a"), new URL("b?c=1", "https://a.example/").searchParams.get("c"),
      (1234.5).toLocaleString("de"), await Array.fromAsync([1]), await fs.table("a.csv"),
      await Array.fromAsync(fs.lines("a.csv")).then(({ length }) => length),
      (await (await fetch("${site.url}index.json")).json()).length,
    ];
    all`);
  const value = [2, "b", 2, 36, "é", "YQ==", true, "1", "1", "1", "1.234,5", [1], [{ n: 1 }, { n: 2 }], 3, 2];
  assert.deepEqual(first, { ok: true, value });
  await page.reload();
  assert.deepEqual(await evaluate("all"), first);
  assert.match((await evaluate("\n({}).nope()")).error.message, /nope/);
  // The slimmed parser leaves names and regular expressions to the browser.
  assert.deepEqual(await evaluate("const größe = 2, 𠮷a·b = 3; /\\p{L}+/v.test('é') && größe * 𠮷a·b"), {
    ok: true,
    value: 6,
  });
  for (const wrong of ["/(/", "/a/zz", "const a€ = 1", "const 😀 = 1"]) {
    assert.equal((await evaluate(wrong)).error.code, "syntax_error", wrong);
  }
});

browserTest("the slimmed SDK still speaks the Responses API", async (page) => {
  const item = { type: "message", role: "assistant", content: [{ type: "output_text", text: "Two." }] };
  await using model = serveModel([
    refusal(400, "Tools with reasoning_effort need /v1/responses."),
    sse([{ type: "response.output_text.delta", delta: "Two." }, {
      type: "response.completed",
      response: { output: [item] },
    }]),
  ]);
  await using site = await serveSite(element(model));
  await page.goto(site.url);
  assert.deepEqual(await ask(page, "One and one?"), { ok: true, value: "Two." });
  assert.deepEqual(model.paths, ["/v1/chat/completions", "/v1/responses"]);
});

/** A site under a CSP, with Lambkin's files on it or on a second origin. */
async function underPolicy(page, policy, { elsewhere = false, attributes } = {}) {
  const { folder } = await built(), violations = [];
  await using model = serveParrot();
  await using host = serveFiles(folder, { headers: { "access-control-allow-origin": "*" } });
  const full = policy.replaceAll("https://cdn.example.com", host.url).replace("connect-src", `$& ${model.baseUrl}/`);
  await using site = await serveSite(element(model, attributes), {
    headers: { "content-security-policy": full },
    script: elsewhere ? `${host.url}embed/lambkin.js` : undefined,
    files: {
      "my-worker.js": Deno.readTextFileSync(join(folder, "embed/worker.js")),
      "index.json": INDEX.replace("ten", "t&#101;n"),
    },
  });
  page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && violations.push(message.text()));
  await page.goto(site.url);
  const result = await ask(page, SEARCH);
  return { result, violations };
}

const WORKING = {
  "the manual's policy": [OWN_POLICY],
  "Trusted Types": [`${OWN_POLICY}; require-trusted-types-for 'script'; trusted-types lambkin`],
  "the manual's policy for another origin": [OTHER_POLICY, { elsewhere: true }],
  "a ban on blob workers, with worker-url": [
    OTHER_POLICY.replace("blob:", "'self'"),
    { elsewhere: true, attributes: 'worker-url="my-worker.js"' },
  ],
};
for (const [name, [policy, options]] of Object.entries(WORKING)) {
  browserTest(`it works under ${name}`, async (page) => {
    const { result, violations } = await underPolicy(page, policy, options);
    assert.deepEqual([result, violations], [{ ok: true, value: "Billing" }, []]);
  });
}

const BLOCKED = {
  "a blob worker": [OTHER_POLICY.replace("blob:", "'self'"), /worker-src/, true],
  "its own worker": [OWN_POLICY.replace("worker-src 'self'", "worker-src 'none'"), /worker-src/],
  "WebAssembly": [OTHER_POLICY.replace("'wasm-unsafe-eval'", ""), /script-src must hold 'wasm-unsafe-eval'/, true],
  "the WASM file": [OTHER_POLICY.replace(/ \S+$/, ""), /connect-src/, true],
};
for (const [what, [policy, directive, elsewhere]] of Object.entries(BLOCKED)) {
  browserTest(`a policy that blocks ${what} gives a message that names the directive`, async (page) => {
    const { result } = await underPolicy(page, policy, { elsewhere });
    assert.match(result.error.message, directive);
    await page.getByText(directive).first().waitFor();
  });
}

async function example(page, name) {
  const server = serveFiles((await built()).folder, { path: "/project/" });
  await page.goto(`${server.url}examples/${name}/`);
  return server;
}

browserTest("the docs example searches, follows a hit with the panel, and runs its skill from a form", async (page) => {
  await using _server = await example(page, "docs");
  await button(page, "Search this site").click();
  await button(page, "Why is my loaf dense?").click();
  await page.locator("[part=hit]").first().click();
  await page.waitForURL("**/docs/guide/dough.html#rising");
  await page.locator("[part=hit]").first().waitFor();
  await page.getByRole("searchbox").fill("");
  await button(page, "Scale recipe").click();
  await page.getByLabel("Loaves").fill("0");
  await button(page, "Run").click();
  await page.getByText("Give both as numbers above zero.", { exact: true }).waitFor();
  await page.getByLabel("Loaves").fill("3");
  await button(page, "Run").click();
  await page.locator("dl").waitFor();
  assert.deepEqual(await page.locator("dd").allTextContents(), ["1500 g", "1020 g", "300 g", "30 g"]);
});

browserTest("the shop example fills its cart from a button, and through a model", async (page) => {
  await using model = serveParrot();
  await using _server = await example(page, "shop");
  await button(page, "Add starter kit").dblclick();
  await page.getByText("The cart comes to €21.50").waitFor();
  assert.equal(await button(page, "Run").count(), 0);
  await page.reload();
  await button(page, "Fit my budget").click();
  for (const [sum, rows] of [["€20", "3 rows"], ["4,50", "2 rows"]]) {
    await page.getByLabel("Euros").fill(sum);
    await button(page, "Run").click();
    await page.getByText(rows).waitFor();
  }
  await page.locator("lambkin-agent").evaluate((agent, url) => agent.endpoint = url, model.baseUrl);
  assert.equal((await ask(page, 'js:await addToCart("flour", 2)')).value, "30.5");
  assert.equal(await page.locator("#total").textContent(), "€30.50");
});

browserTest("the headless example keeps its count over a reload", async (page) => {
  await using _server = await example(page, "headless");
  for (const runs of [1, 2]) {
    await button(page, "Run").click();
    const shown = await page.locator("pre:not(:empty)").textContent();
    assert.deepEqual(JSON.parse(shown), { runs, title: "Lambkin without its element" });
    await page.reload();
  }
});

const MANUAL = {
  "Embedding in a site": (page) => page.getByRole("link", { name: "Billing" }).waitFor(),
  "Who pays for the model": (page) => page.getByRole("dialog").getByText("Done.").waitFor(),
  "Your own functions": async (page, model) => {
    assert.equal(model.requests[1].messages.at(-1).content, "7");
    assert.equal(await page.locator("output").textContent(), "Done.");
  },
  "Look and language": async (page) => {
    await page.getByText("Treffer: 1").waitFor();
    assert.equal(await page.locator("[part=title]").innerText(), "SUCHE");
    assert.equal(await page.locator("a strong").evaluate((hit) => getComputedStyle(hit).color), "rgb(122, 62, 157)");
  },
};
for (const { heading, code } of examplesIn("embedding.md", "html")) {
  browserTest(`the manual's example under "${heading}" works`, async (page) => {
    await using model = serveModel([{ code: "await shipping(2)" }, "Done."]);
    const local = code.replace("/lambkin/", "/embed/").replace("https://ask.example.com", model.baseUrl);
    await using site = await serveSite("", { files: { "index.html": `<!doctype html>${local}` } });
    await page.goto(site.url);
    await ask(page, "refund");
    await MANUAL[heading](page, model);
  });
}
