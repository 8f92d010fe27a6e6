/** The isolate's worker: the engine, answering messages. */
import { Engine } from "../../core/sandbox/engine/engine.ts";
import type { Request } from "../../core/sandbox/protocol.ts";

const engine = new Engine();
addEventListener("message", async ({ data }: MessageEvent<Request>) => {
  const response = await engine.handle(data);
  postMessage(response, { transfer: response.bytes ? [response.bytes.buffer] : [] });
});
