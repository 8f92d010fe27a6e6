/** The isolate's process: the engine, answering on standard input and output, with no permission to do more. */
import { Engine } from "../../core/sandbox/engine/engine.ts";
import type { Request } from "../../core/sandbox/protocol.ts";
import { encodeFrame, FrameReader } from "./frames.ts";

const engine = new Engine(), frames = new FrameReader<Request>(), buffer = new Uint8Array(1 << 16);
for (let length; (length = Deno.stdin.readSync(buffer)) !== null;) {
  const request = frames.push(buffer.subarray(0, length));
  if (!request) continue;
  for (let part of encodeFrame(await engine.handle(request))) {
    while (part.length) part = part.subarray(Deno.stdout.writeSync(part));
  }
}
