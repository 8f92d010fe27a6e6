/** Runs the pattern of `fs.search` in a worker, since on the page's own thread nothing could stop it. */
import type { Match, Query, SearchedFile } from "../../core/capabilities/fs/match_lines.ts";
import { LambkinError } from "../../memory/errors.ts";
import { startWorker } from "./assets.ts";
// @ts-types="../text.d.ts"
import workerUrl from "./search_worker.ts?worker&url";

export async function matchWithin(ms: number, files: SearchedFile[], query: Query): Promise<Match[] | undefined> {
  const worker = await startWorker(workerUrl);
  const { promise, resolve, reject } = Promise.withResolvers<Match[] | undefined>();
  const timer = setTimeout(resolve, ms, undefined);
  worker.onmessage = ({ data }) => resolve(data);
  worker.onerror = () => reject(new LambkinError("not_available", "The search could not run. Try again."));
  worker.postMessage({ files, query });
  return await promise.finally(() => {
    clearTimeout(timer);
    worker.terminate();
  });
}
