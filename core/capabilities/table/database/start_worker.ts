/**
 * A build for browsers finds the worker by the form of the second call. One for Deno puts it beside this file. The
 * element may come from another origin than its page, so web/build/embed.ts replaces this module.
 */
export function startWorker(): Worker | Promise<Worker> {
  if ("Deno" in globalThis && !import.meta.url.endsWith(".ts")) {
    return new Worker(import.meta.resolve("./sqlite_worker.js"), { type: "module" });
  }
  return new Worker(new URL("./sqlite_worker.ts", import.meta.url), { type: "module" });
}
