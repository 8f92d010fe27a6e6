import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Buffer } from "node:buffer";
import { detectEncoding } from "../../../core/capabilities/fs/encoding.ts";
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

Deno.test("the built detector has no language models, and names the same encodings as the whole one", async () => {
  const input = "core/capabilities/fs/encoding.ts";
  const [{ code }] = await bundle({ build: { write: false, rolldownOptions: { input } } });
  assert.ok(code.length < 200_000, `It has ${code.length} characters.`);
  const built = await import(`data:text/javascript;base64,${Buffer.from(code).toString("base64")}`);
  const word = fc.constantFrom(..."Müller café £5 20°C Ã© Да 日本 €7 “a” 2026-03-04 , ; \r\n \0 \x81 total".split(" "));
  const text = fc.array(word, { maxLength: 60 }).map((words) => words.join(" "));
  const saved = fc.tuple(text, fc.constantFrom("utf8", "latin1", "utf16le")).map((how) => Buffer.from(...how));
  const file = fc.array(fc.oneof(saved, saved, fc.uint8Array()), { maxLength: 2 })
    .map((parts) => Buffer.concat([...parts, Buffer.from("\r\n")]));
  await fc.assert(
    fc.property(file, (bytes) => assert.equal(built.detectEncoding(bytes), detectEncoding(bytes))),
    { seed: 1, numRuns: 1000 },
  );
});
