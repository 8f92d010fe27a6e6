import type { Isolate, IsolateSource, Response } from "../../core/sandbox/protocol.ts";
import { LambkinError } from "../../memory/errors.ts";

/** In a browser the isolate is a Worker that runs web/host/worker.ts. How it and the WASM file are found is the build's matter. */
export function workers(start: () => Worker | Promise<Worker>, wasmUrl: string | URL): IsolateSource {
  let wasm: Promise<Uint8Array<ArrayBuffer>> | undefined;

  function spawn(): Isolate {
    let waiting: PromiseWithResolvers<Response> | undefined;
    let failure: unknown;
    function fail(error: unknown): undefined {
      failure ??= error;
      waiting?.reject(failure);
    }
    const started = Promise.try(start).then((worker) => {
      worker.onmessage = ({ data }) => waiting?.resolve(data);
      worker.onerror = ({ message }) => fail(message ? new Error(message) : blockedWorker());
      return worker;
    }, (error) => fail(error instanceof LambkinError ? error : blockedWorker()));
    return {
      get ended() {
        return failure !== undefined;
      },
      async request(request) {
        const worker = await started;
        if (failure) throw failure;
        waiting = Promise.withResolvers();
        worker?.postMessage(request);
        const response = await waiting.promise;
        if (request.op !== "boot" || !/Content Security Policy|CSP/i.test(response.fatal?.detail ?? "")) {
          return response;
        }
        throw blocked("WebAssembly", "script-src must hold 'wasm-unsafe-eval'");
      },
      async kill() {
        fail(new Error("its worker was ended"));
        (await started)?.terminate();
      },
    };
  }

  async function download(): Promise<Uint8Array<ArrayBuffer>> {
    const bytes = await fetch(wasmUrl).then((response) => response.ok ? response.bytes() : undefined).catch(() =>
      undefined
    );
    if (bytes) return bytes;
    wasm = undefined;
    throw blocked(`The file ${wasmUrl}`, "connect-src must allow it");
  }

  // 128 KiB is some 740 frames: as many as a worker's own stack carries while overflow stays an ordinary error.
  return { spawn, wasm: () => wasm ??= download(), stackBytes: 128 * 1024 };
}

function blocked(what: string, rule: string): LambkinError {
  return new LambkinError(
    "sandbox_failed",
    `${what} did not load. If this page has a Content-Security-Policy, ${rule}.`,
  );
}

const blockedWorker = () => blocked("The sandbox's worker", "worker-src must allow it ('self', or blob: for an embed)");
