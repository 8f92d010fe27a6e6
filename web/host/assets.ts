/** How a page finds the worker and the WASM file, wherever a bundler has put them. */
import type { IsolateSource } from "../../core/sandbox/protocol.ts";
import { LambkinError } from "../../memory/errors.ts";
import { workers } from "./isolate.ts";
import { trusted } from "./trusted.ts";
// @ts-types="../text.d.ts"
import ownWorker from "./worker.ts?worker&url";
// @ts-types="../text.d.ts"
import wasmUrl from "@jitl/quickjs-wasmfile-release-sync/wasm?url";

const blobUrls = new Map<string, string>();

/** A worker must be of the page's origin, so one from elsewhere is fetched and started as a blob. */
async function startable(url: URL): Promise<string> {
  if (url.origin === location.origin) return url.href;
  if (blobUrls.has(url.href)) return blobUrls.get(url.href)!;
  const response = await fetch(url).catch(() => undefined);
  if (!response?.ok) {
    const remedy = "Its host must send CORS headers, and a Content-Security-Policy must allow it in connect-src";
    throw new LambkinError("sandbox_failed", `The file ${url} did not load. ${remedy}.`);
  }
  const blobUrl = URL.createObjectURL(new Blob([await response.text()], { type: "text/javascript" }));
  blobUrls.set(url.href, blobUrl);
  return blobUrl;
}

export async function startWorker(workerUrl: string): Promise<Worker> {
  const url = await startable(new URL(workerUrl, location.href));
  return new Worker(trusted().createScriptURL(url), { type: "module" });
}

export function isolatesAt(workerUrl: string = ownWorker): IsolateSource {
  return workers(() => startWorker(workerUrl), wasmUrl);
}

export const isolates: IsolateSource = isolatesAt();
