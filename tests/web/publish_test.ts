/** A published site, as the colleague who was sent it uses it. */
import assert from "node:assert/strict";
import { browserTest, button, serveFiles, stored } from "../support/browser.ts";
import { pdfOf, pdfText } from "../support/files.ts";
import { dropOn, publish, STATEMENT, TOTALS } from "../support/published.ts";
import { downloaded } from "./playground/support.ts";

const READ = { name: "readAloud", code: "export default async (file) => (await fs.read(file)).trim()" };

browserTest("from a disk, a dropped statement gives a table and a download, and a PDF is read", async (page) => {
  const { url } = await publish([TOTALS, READ]);
  await page.goto(url);
  const result = await dropOn(page, "july.csv", STATEMENT);
  assert.deepEqual(await result.locator("td").allTextContents(), ["Café", "1,234.50", "Rail", "6.50"]);
  const { bytes } = await downloaded(button(result, "Download totals.csv"));
  assert.match(new TextDecoder().decode(bytes), /Café,1234\.5\s+Rail,6\.5/);
  await button(page, "Read aloud").click();
  const read = await dropOn(page, "letter.pdf", pdfOf(pdfText(20, 100, "Dear reader")));
  assert.equal(await read.locator(".value").innerText(), "Dear reader");
}, { locale: "en-GB" });

browserTest("a published skill reaches nothing, and the page sends and keeps nothing", async (page) => {
  await using outside = serveFiles("none");
  // Computed names get past the check at publishing, so this is what the page itself allows.
  const code = `export default async function reach(file) {
    const tries = { fetch: "${outside.url}", llm: "Hello", exec: "true", secret: "key" };
    const worked = [];
    for (const [name, given] of Object.entries(tries)) {
      try { await globalThis[name](given); worked.push(name); } catch {}
    }
    return "Worked: " + worked.length + ". [A link](${outside.url}) ![A picture](${outside.url})";
  }`;
  await using site = serveFiles((await publish([{ name: "reach", code }])).folder, { path: "/tools/" });
  await page.goto(site.url);
  const result = await dropOn(page, "private.csv", STATEMENT);
  assert.match(await result.innerText(), /Worked: 0\./);
  assert.equal(await result.locator("a, img").count(), 0);
  assert.equal(await page.evaluate((url) => fetch(url, { mode: "no-cors" }).catch(() => "held"), outside.url), "held");
  assert.deepEqual([site.requests, outside.requests], [["/tools/"], []]);
  assert.equal(await stored(page), "[{},{}]");
});

browserTest("a kept job stops at changed input and can be overruled, with none of its author's data", async (page) => {
  const columns = [
    { name: "Payee", kinds: ["text"], values: ["Planted payee"] },
    { name: "Amount", kinds: ["numbers"] },
    { name: "Planted header", kinds: ["text"] },
  ];
  const inputs = [{ source: "/home/planted/may.csv", kind: "table", rows: 9, columns, warning: "Planted row" }];
  const { folder, url } = await publish([{ ...TOTALS, expects: { inputs, empty: ["Planted key"] } }]);
  assert.ok(!/planted/i.test(await Deno.readTextFile(`${folder}/index.html`)));
  await page.goto(url);
  assert.equal(await (await dropOn(page, "usual.csv", STATEMENT)).locator("td").count(), 4);
  const changed = await dropOn(page, "changed.csv", "Payee,Amount\nRail,5\nRail,-2\n");
  assert.match(await changed.innerText(), /"Amount" had only numbers, and now has negative numbers/);
  assert.equal(await changed.locator("td").count(), 0);
  await button(changed, "Run anyway").click();
  await changed.getByRole("cell", { name: "3", exact: true }).waitFor();
});
