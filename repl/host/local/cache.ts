import { join, resolve } from "node:path";
import type { AskOptions } from "../../../core/model/model.ts";

/** Where models and their runtime are kept. They are large, so all of a user's homes share the folder. */
export function cacheFolder(home: string): string {
  const env = Deno.env.get.bind(Deno.env);
  const userHome = env("HOME");
  const shared = env("XDG_CACHE_HOME") || env("LOCALAPPDATA") || userHome && join(userHome, ".cache");
  return resolve(env("LAMBKIN_MODELS") || (shared ? join(shared, "lambkin", "models") : join(home, "cache", "models")));
}

/** Runs `work` as the only process that writes to the folder. The system frees the lock if this one dies. */
export async function withLock<T>(
  folder: string,
  work: () => Promise<T>,
  { signal, onProgress }: Pick<AskOptions, "signal" | "onProgress">,
): Promise<T> {
  await Deno.mkdir(folder, { recursive: true });
  using lock = await Deno.open(join(folder, "lock"), { write: true, create: true });
  for (let waits = 0; !await lock.tryLock(true); waits++) {
    if (!waits) onProgress?.({ type: "status", text: "Waiting for another Lambkin to finish its download" });
    await new Promise((resolve) => setTimeout(resolve, 200));
    signal.throwIfAborted();
  }
  return await work();
}

export function sizeOnDisk(path: string): number {
  try {
    return Deno.statSync(path).size;
  } catch {
    return 0;
  }
}
