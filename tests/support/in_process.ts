/** The real engine without a process around it, for tests that start hundreds. It cannot be killed while it computes. */
import { Engine } from "../../core/sandbox/engine/engine.ts";
import { subprocesses } from "../../repl/host/isolate.ts";

export const inProcess = {
  wasm: subprocesses.wasm,
  stackBytes: 128 * 1024,
  spawn() {
    const engine = new Engine();
    return {
      ended: false,
      async request(request) {
        if (this.ended) throw new Error("it was ended");
        return structuredClone(await engine.handle(structuredClone(request)));
      },
      kill() {
        this.ended = true;
        return Promise.resolve();
      },
    };
  },
};
