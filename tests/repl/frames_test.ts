import assert from "node:assert/strict";
import * as fc from "fast-check";
import { joinBytes } from "../../memory/store.ts";
import { encodeFrame, FrameReader } from "../../repl/host/frames.ts";

Deno.test("messages arrive whole however the pipe cuts them, and their bytes outlast the next", async () => {
  const sized = fc.constantFrom(1, 5000, 70_000);
  const message = fc.record({
    op: fc.string(),
    json: sized.map((length) => "é".repeat(length)),
    bytes: sized.map((length) => new Uint8Array(length).fill(length % 251)),
  }, { requiredKeys: ["op"], noNullPrototype: true });
  const sizes = fc.array(fc.constantFrom(1, 7, 12, 65_536), { maxLength: 5 });
  const check = fc.property(fc.array(message, { maxLength: 4 }), sizes, (messages, sizes) => {
    const reader = new FrameReader();
    const read = messages.flatMap((message) => {
      const frame = joinBytes(encodeFrame(message)), whole = [];
      for (let at = 0, nth = 0; at < frame.length;) {
        whole.push(reader.push(frame.subarray(at, at += sizes[nth++] ?? 65_536)));
      }
      return whole.filter(Boolean);
    });
    assert.deepEqual(read, messages);
  });
  await fc.assert(check, { seed: 1 });
});
