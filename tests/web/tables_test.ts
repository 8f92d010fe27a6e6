import assert from "node:assert/strict";
import { browserTest, buildEntry } from "../support/browser.ts";
import { serve } from "../support/world.ts";

const POLICY = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'";

browserTest("under a strict policy, a browser reads every format, and runs and stops queries", async (page) => {
  const built = await buildEntry("web/mod.ts");
  await using site = serve(async ({ url: { pathname } }) => {
    const body = await Deno.readFile(built + pathname).catch(() => "");
    const type = pathname === "/" ? "text/html" : pathname.endsWith(".wasm") ? "application/wasm" : "text/javascript";
    return new Response(body, { headers: { "content-type": type, "content-security-policy": POLICY } });
  });
  await page.goto(site.url);
  await page.evaluate(async () => void (globalThis.agent = await (await import("/entry.js")).openAgent()));
  const run = (code) => page.evaluate((code) => agent.eval(code).then(({ value, error }) => value ?? error), code);
  const bytes = (name) =>
    `new Uint8Array([${Deno.readFileSync(new URL(`../fixtures/tables/${name}`, import.meta.url))}])`;

  for (const name of ["ledger.xls", "ledger.ods"]) {
    assert.deepEqual(await run(`sql("SELECT sum(amount) n FROM t", { t: ${bytes(name)} })`), [{ n: 41 }], name);
  }
  assert.equal(await run(`(await fs.table(${bytes("types.parquet")}))[1].s`), "Müller");
  assert.deepEqual(await run(`fs.table(${bytes("shop.sqlite")})`), [{ zip: "01067", n: 2.5 }]);

  const endless = 'sql("WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT count(*) FROM r")';
  assert.equal(
    (await page.evaluate((code) => agent.eval(code, { signal: AbortSignal.timeout(500) }), endless)).ok,
    false,
  );
  assert.deepEqual(await run('sql("SELECT 7 / 2 a")'), [{ a: 3.5 }]);
});
