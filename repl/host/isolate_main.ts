/** The isolate's process: the engine, answering on standard input and output, with no permission to do more. */
import { Engine } from "../../core/sandbox/engine/engine.ts";
import type { Request } from "../../core/sandbox/protocol.ts";
import { encodeFrame, FrameReader } from "./frames.ts";

async function serve(): Promise<void> {
  let engine!: Engine;
  const frames = new FrameReader<Request>();
  const buffer = new Uint8Array(1 << 16);
  for (let length; (length = Deno.stdin.readSync(buffer)) !== null;) {
    const request = frames.push(buffer.subarray(0, length));
    if (!request) continue;
    if (request.op === "boot") engine = new Engine();
    for (let part of encodeFrame(await engine.handle(request))) {
      while (part.length) part = part.subarray(Deno.stdout.writeSync(part));
    }
  }
}

// Where the main thread's stack is small, the engine gets a thread with a large one. That is slower to start, but code
// can recurse exactly as deep as elsewhere, so a transcript replays on any machine.
const threads = Deno.args.includes("--thread") ? await import("node:worker_threads") : undefined;
if (threads?.isMainThread) {
  new threads.Worker(new URL(import.meta.url), { resourceLimits: { stackSizeMb: 16 } })
    .on("exit", (code) => Deno.exit(code));
} else {
  if (threads) Deno.permissions.revokeSync({ name: "read" });
  await serve();
}
