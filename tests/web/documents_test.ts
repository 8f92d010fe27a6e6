import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { browserTest, serveFiles } from "../support/browser.ts";
import { built } from "../support/embed.ts";
import { docxOf, pdfOf, pdfText, wordParagraph, zipOf } from "../support/files.ts";

const POLICY = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; img-src 'self' data:";

browserTest(
  "under a strict policy, documents, archives and pictures work, each loaded when it is used",
  async (page) => {
    await using site = serveFiles((await built()).folder, {
      headers: { "content-security-policy": POLICY },
      files: { "index.html": "<!doctype html><title>Files</title>" },
    });
    await page.goto(site.url);
    await page.evaluate(async () => {
      globalThis.violations = [];
      addEventListener("securitypolicyviolation", (event) => violations.push(event.blockedURI));
      globalThis.agent = await (await import("/embed/library.js")).openAgent({ grants: { read: ["."], write: ["."] } });
    });
    const run = (code) => page.evaluate((code) => agent.eval(code).then(({ value, error }) => value ?? error), code);
    const zip = zipOf({
      "a.pdf": pdfOf(pdfText(20, 100, "Rent") + pdfText(200, 100, "800.00")),
      "a.docx": docxOf(wordParagraph("Müller")),
      "a.csv.gz": gzipSync("a;b\n1;2\n"),
    });
    await run(`fs.write("a.zip", Uint8Array.of(${zip}))`);
    assert.deepEqual(await run('fs.table("a.zip/a.csv.gz")'), [{ a: 1, b: 2 }]);
    assert.doesNotMatch(site.requests.join(), /pdf|docx/);
    assert.match(await run('fs.read("a.zip/a.pdf")'), /^Rent {9,}800.00\n$/);
    assert.equal(await run('fs.read("a.zip/a.docx")'), "Müller");
    assert.deepEqual(await run('look("a.zip/a.pdf")'), { width: 1200, height: 800 });
    await run('fs.write("c.png", { type: "bar", data: [{ a: "x", b: 1 }], x: "a", y: "b" })');
    assert.deepEqual(await run('look("c.png")'), { width: 1440, height: 800 });

    await run('fs.write("n.txt", "a".repeat(60) + "!")');
    assert.equal((await run("fs.search(/A!/i)"))[0].path, "n.txt");
    assert.equal((await run('fs.search("(a+)+$", { timeoutSeconds: 1 })')).code, "limit");
    assert.deepEqual(await page.evaluate(() => violations), []);
  },
);
