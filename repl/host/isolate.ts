/** In Deno the isolate is a subprocess: a Worker that is stuck in a native call survives `terminate()`. */
import type { Isolate, IsolateSource, Response } from "../../core/sandbox/protocol.ts";
import { killGroup, spawnServer } from "./child.ts";
import { encodeFrame, FrameReader } from "./frames.ts";
import { isolateArguments, wasmUrl } from "./locations.ts";

/** The process finds its modules and V8's settings by these. It gets no keys, and could not read them. */
const PASSED = ["HOME", "DENO_DIR", "XDG_CACHE_HOME", "LOCALAPPDATA", "SystemRoot", "DENO_V8_FLAGS"];

function spawn(): Isolate {
  const env = Object.fromEntries(PASSED.map((name) => [name, Deno.env.get(name)]).filter(([, value]) => value));
  const child = spawnServer(Deno.execPath(), {
    args: isolateArguments(),
    clearEnv: true,
    env: { ...env, NO_COLOR: "1" },
  });
  child.unref();
  const input = child.stdin.getWriter();
  const output = child.stdout.getReader({ mode: "byob" });
  let buffer = new ArrayBuffer(1 << 16);
  const frames = new FrameReader<Response>();
  let killed: Promise<void> | undefined;
  let exited = false;
  child.status.then(() => exited = true);

  return {
    get ended() {
      return exited || killed !== undefined;
    },
    async request(request) {
      // An idle isolate does not keep a program from ending.
      child.ref();
      try {
        for (const part of encodeFrame(request)) await input.write(part).catch(() => {});
        for (let chunk; !(chunk = await output.read(new Uint8Array(buffer))).done;) {
          buffer = chunk.value.buffer;
          const response = frames.push(chunk.value);
          if (response) return response;
        }
        const { code, signal } = await child.status;
        const said = killed ? "" : (await child.stderr.text()).trim().split("\n")[0];
        throw new Error(`its process ended with ${signal ?? `status ${code}`}${said && ` (${said})`}`);
      } finally {
        if (!killed) child.unref();
      }
    },
    kill: () =>
      killed ??= (async () => {
        child.ref();
        if (!exited) killGroup(child);
        await child.status;
        await Promise.allSettled([input.close(), output.cancel(), child.stderr.cancel()]);
      })(),
  };
}

export const subprocesses: IsolateSource = { spawn, wasm: () => Deno.readFile(wasmUrl()), stackBytes: 2 * 2 ** 20 };
