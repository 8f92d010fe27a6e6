/** Where the files that Lambkin runs but does not import are found. */
import { fileURLToPath } from "node:url";

const path = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));

export const wasmUrl = (): URL => new URL(import.meta.resolve("@jitl/quickjs-wasmfile-release-sync/wasm"));

/** The arguments with which Deno runs the isolate. The V8 stack is what carries 2 MiB of QuickJS stack. */
export function isolateArguments(): string[] {
  const config = [`--config=${path("../deno.json")}`, "--no-lock", "--node-modules-dir=manual"];
  return ["run", "--no-prompt", "--v8-flags=--stack-size=7000", ...config, path("./isolate_main.ts")];
}
