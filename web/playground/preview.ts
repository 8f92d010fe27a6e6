/** Reads a file as the sandbox will, off the page's thread. */
import type { Store } from "../../memory/store.ts";
import { readTableOptions } from "../host/table_options.ts";
import { readFile } from "./files.ts";
import type { Preview } from "./preview_worker.ts";

export async function previewFile(store: Store, path: string): Promise<Preview> {
  const [bytes, options] = await Promise.all([readFile(store, path), readTableOptions(store, path)]);
  const worker = new Worker(new URL("./preview_worker.ts", import.meta.url), { type: "module" });
  return await new Promise<Preview>((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = () => reject(new Error("The file is kept, but its preview failed. Reload the page."));
    worker.postMessage({ bytes, path, options }, [bytes.buffer]);
  }).finally(() => worker.terminate());
}
