/** How a bundler finds the worker and the WASM file. */
import { workers } from "./isolate.ts";

export const isolates = workers(
  () => new Worker(new URL("./worker.ts", import.meta.url), { type: "module" }),
  new URL("../node_modules/@jitl/quickjs-wasmfile-release-sync/dist/emscripten-module.wasm", import.meta.url),
);
