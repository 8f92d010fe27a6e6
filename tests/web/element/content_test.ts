/** `content`, in the shapes that site generators write, under a sub-path. */
import assert from "node:assert/strict";
import { browserTest } from "../../support/browser.ts";
import { ask, serveSite, visitParrot } from "../../support/embed.ts";

const PAGE = `<!doctype html><title>Billing | Acme</title><nav>Refunds Pricing Contact</nav>
  <main><h1>Billing</h1><p>We bill monthly.</p><script>refunds()</script>
  <h2 id="refunds"><button>Getting money back</button><a class="headerlink">¶</a></h2><p>Refunds take <b>ten</b> days &amp; no more.</p></main>`;
const TEXT = "Refunds take ten days & no more.", ESCAPED = TEXT.replace("&", "&amp;");
const sitemap = (...urls) =>
  `<?xml version="1.0"?><urlset>${urls.map((url) => `<url><loc>${url}</loc></url>`).join("")}</urlset>`;

/** The index's name, its files, and the hit's address below /acme/ and its title. */
const SHAPES = {
  "Hugo's index, which names the real domain": ["index.json", {
    "index.json": JSON.stringify([
      { title: "Home", permalink: "https://acme.example/", content: "Welcome" },
      { title: "Billing", permalink: "https://acme.example/guide/billing/", summary: "Money", content: ESCAPED },
    ]),
  }],
  "Jekyll's index, with a byte-order mark and without the sub-path": ["assets/search.json", {
    "assets/search.json": "\uFEFF\r\n" +
      JSON.stringify([{}, { title: "Billing", url: "/guide/billing/", content: TEXT }]),
  }],
  "a Jekyll theme's object of sections": [
    "assets/js/search-data.json",
    {
      "assets/js/search-data.json": JSON.stringify({
        0: { doc: "Billing", title: "Money", content: TEXT, url: "/acme/guide/billing/#money" },
      }),
    },
    "guide/billing/#money",
    "Billing › Money",
  ],
  "MkDocs's index, which has each page whole and in sections": [
    "search/search_index.json",
    {
      "search/search_index.json": JSON.stringify({
        docs: [
          { location: "guide/billing/", title: "Billing", text: `Billing ¶ Monthly. Money ¶ ${TEXT} Small print` },
          { location: "guide/billing/#billing", title: "Billing", text: "Monthly." },
          { location: "guide/billing/#money", title: "Money", text: TEXT },
        ],
      }),
    },
    "guide/billing/#money",
    "Billing › Money",
  ],
  "Material for MkDocs's index": [
    "search/search_index.json",
    {
      "search/search_index.json": JSON.stringify({
        config: { lang: ["en"] },
        docs: [{ location: "", title: "Home", text: "" }, { location: "guide/billing/", title: "Billing", text: "" }, {
          location: "guide/billing/#money",
          title: "Money",
          text: `<p>${ESCAPED}</p>`,
        }],
      }),
    },
    "guide/billing/#money",
    "Billing › Money",
  ],
  "a sitemap of sitemaps, with a page that has gone": [
    "sitemap.xml",
    {
      "sitemap.xml": "<sitemapindex><sitemap><loc>https://acme.example/acme/pages.xml</loc></sitemap></sitemapindex>",
      "pages.xml": sitemap("https://acme.example/acme/guide/billing/", "https://acme.example/acme/refunds/"),
    },
    "guide/billing/#refunds",
    "Billing › Getting money back",
  ],
  "llms.txt with Markdown twins": [
    "llms.txt",
    {
      "llms.txt":
        "# Acme\r\n\r\n> Things.\r\n\r\n## Docs\r\n\r\n- [Billing](guide/billing/index.md): how we charge\r\n",
      "guide/billing/index.md":
        "---\ntitle: x\n---\n# Billing\n\nMonthly.\n\n## Money\n\n**Refunds** take [ten days](/x) & no more.\n",
    },
    "guide/billing/",
    "Billing › Money",
  ],
};

for (const [shape, [index, files, path = "guide/billing/", title = "Billing"]] of Object.entries(SHAPES)) {
  browserTest(`${shape} gives linked passages`, async (page) => {
    await using site = await serveSite(`<lambkin-agent content="${index}"></lambkin-agent>`, {
      path: "/acme/",
      script: "embed/lambkin.js",
      files: { ...files, "guide/billing/index.html": PAGE },
    });
    await page.goto(site.url);
    await page.getByRole("searchbox").fill("refund");
    await page.getByText("Results: 1").waitFor();
    const hit = page.locator("[part=hit]");
    assert.equal(await hit.getAttribute("href"), site.url + path);
    assert.deepEqual(await hit.locator("strong, p, mark").allTextContents(), [title, TEXT, "Refunds"]);
    assert.ok(!site.requests.some((path) => path.endsWith(".wasm")));
  });
}

browserTest("search completes a word, reads unspaced scripts, and shows markup as text", async (page) => {
  const index = JSON.stringify([
    { url: "a", title: "<img src=x>", content: `${"Filler words here. ".repeat(200)}Wrap it in a <dialog> element.` },
    { url: "b", title: "返金", content: "返金は十日以内に行われます。" },
    { url: "javascript:alert(1)", title: "Dialog", content: "dialog" },
  ]);
  await using site = await serveSite('<lambkin-agent content="index.json"></lambkin-agent>', {
    files: { "index.json": index },
  });
  await page.goto(site.url);
  await ask(page, "dial");
  await page.getByText("Results: 1").waitFor();
  assert.match(await page.locator("[part=hit]").textContent(), /^<img src=x>….*<dialog> element\.$/);
  await ask(page, "elemnet");
  await page.locator("mark", { hasText: "element" }).waitFor();
  await ask(page, "十日");
  await page.getByRole("link", { name: "返金" }).waitFor();
  await ask(page, "zebra");
  await page.getByText("Nothing was found").waitFor();
});

browserTest("a model can search the site and read a page of it", async (page) => {
  await using _site = await visitParrot(page);
  const { value } = await ask(page, 'js:await site.read((await site.search("unpacking"))[0].url)');
  assert.equal(value, "## Installing\nUnpack the archive and run the installer.");
  assert.match((await ask(page, 'js:await site.read("/none")')).value, /not a page of this site/);
});

browserTest("a file that is missing or of another kind, and a wrong attribute, are named", async (page) => {
  await using site = await serveSite("", { files: { "broken.json": '[{"url": "a"},]' } });
  await page.goto(site.url);
  for (
    const [attributes, message] of [
      ['content="none.json"', /none\.json did not load \(status 404\)/],
      ['content="broken.json"', /broken\.json is not valid JSON/],
      ['content="billing.html"', /billing\.html lists no pages/],
      ['skills="index.json"', /index\.json is not a file of skills/],
      ['content="index.json" suggestions="Hello"', /"suggestions" must be JSON/],
      [`endpoint="/ask" grants='{"disk": true}'`, /no kind "disk"/],
      ["", /needs one of/],
    ]
  ) {
    await page.locator("main").evaluate((main, html) => main.innerHTML = html, `<lambkin-agent ${attributes}>`);
    await ask(page, "refund");
    await page.getByRole("alert").filter({ hasText: message }).waitFor();
  }
});
