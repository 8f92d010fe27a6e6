/**
 * Where the files that Lambkin runs but does not import are found. It runs from source (a clone, or `deno install -g`,
 * which keeps the packages elsewhere), or from one flat folder of bundles (the npm package, or an executable).
 */
import { fileURLToPath } from "node:url";
// From source, Deno fetches a package at its first import. The isolate may fetch nothing, so its own are named here.
import "@jitl/quickjs-wasmfile-release-sync";
import "@noble/hashes/utils.js";
import "quickjs-emscripten-core";

/** Makes the executable start as an isolate. */
export const ISOLATE_FLAG = "--lambkin-isolate";

/**
 * By default V8 starts to optimise QuickJS's parser while it boots, which slows the boot by a sixth. V8 refuses a flag
 * that it does not know, so a version that has not been tried keeps its defaults.
 */
const TIERING = parseInt(Deno.version.v8) <= 15 ? ",--wasm-tiering-budget=100000000" : "";

const fromSource = import.meta.url.endsWith(".ts");
const beside = (name: string) => new URL(name, import.meta.url);

export function wasmUrl(): URL {
  return fromSource ? new URL(import.meta.resolve("@jitl/quickjs-wasmfile-release-sync/wasm")) : beside("quickjs.wasm");
}

function sourceSettings(): string[] {
  const packages = wasmUrl().href.startsWith(beside("../../node_modules/").href) ? "manual" : "none";
  return [`--config=${fileURLToPath(beside("../../deno.json"))}`, `--node-modules-dir=${packages}`];
}

/** The program and arguments that start this Lambkin from any folder. */
export function ownCommand(): string[] {
  if (Deno.build.standalone) return [Deno.execPath()];
  // Unlike the isolate, it may have to fetch a package at its first use.
  const forSource = () => sourceSettings().filter((flag) => !flag.endsWith("=manual"));
  const settings = fromSource ? forSource() : ["--no-config", "--no-lock", "--node-modules-dir=manual"];
  return [Deno.execPath(), "run", "-A", ...settings, fileURLToPath(Deno.mainModule)];
}

let smallStack: boolean | undefined;

/** Whether a process's main thread has less than the 8 MiB that V8's stack needs. deno.exe has 4 MiB. */
function hasSmallStack(): boolean {
  if (Deno.build.os === "windows") return true;
  const { stdout } = new Deno.Command("/bin/sh", { args: ["-c", "ulimit -s"], clearEnv: true }).outputSync();
  return Number(new TextDecoder().decode(stdout)) < 8000;
}

/** The arguments with which `Deno.execPath()` runs the isolate. The V8 stack is what carries 2 MiB of QuickJS stack. */
export function isolateArguments(): string[] {
  smallStack ??= hasSmallStack();
  const thread = smallStack ? ["--thread"] : [];
  if (Deno.build.standalone) return [ISOLATE_FLAG, ...thread];
  const run = ["run", "--no-prompt", "--no-lock", `--v8-flags=--stack-size=7000${TIERING}`];
  // A thread loads its modules under the process's permissions. It gives this one up before it reads any input.
  if (smallStack) run.push("--allow-read");
  if (!fromSource) return [...run, "--no-config", "--no-npm", fileURLToPath(beside("isolate_main.js")), ...thread];
  // The engine's build for Node would load node:module, which is slow to start.
  return [...run, ...sourceSettings(), "--conditions=browser", fileURLToPath(beside("isolate_main.ts")), ...thread];
}

/**
 * Turns this process into an isolate. An executable's permissions are fixed when it is compiled, so they are given up
 * here, before any input is read.
 */
export async function becomeIsolate(): Promise<void> {
  for (const name of ["read", "write", "net", "env", "sys", "run", "ffi", "import"] as const) {
    // A thread needs to read its modules, and then gives that up itself.
    if (name !== "read" || !Deno.args.includes("--thread")) Deno.permissions.revokeSync({ name });
  }
  await import("./isolate_main.ts");
}
