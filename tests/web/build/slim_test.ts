import assert from "node:assert/strict";
import { bundle } from "../../../web/build/bundle.ts";
import { rewrite } from "../../../web/build/slim.ts";

Deno.test("a build fails if a rewrite that slims it no longer changes anything", async () => {
  const build = (plugin) =>
    bundle({ plugins: [plugin], build: { write: false, rolldownOptions: { input: "memory/text.ts" } } });
  const [{ code }] = await build(rewrite(/text\.ts$/, () => "console.log('slim')"));
  assert.match(code, /slim/);
  for (const stale of [rewrite(/moved\.ts$/, () => ""), rewrite(/text\.ts$/, (code) => code)]) {
    await assert.rejects(build(stale), /Correct web\/build\/slim\.ts/);
  }
});
