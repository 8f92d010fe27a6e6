/** Chromium drops session cookies when it ends, and writes the others late. Most logins would be lost with them. */
import type { BrowserContext, Cookie } from "playwright-core";
import { readJson } from "../../../memory/json_file.ts";
import type { Store } from "../../../memory/store.ts";

const KEY = "browser/cookies.json";

/** Puts back the cookies that were kept, and gives the function that keeps them as they are then. */
export async function keepCookies(context: BrowserContext, store: Store): Promise<() => Promise<void>> {
  const { cookies } = await readJson(store, KEY).catch(() => undefined) ?? {};
  if (Array.isArray(cookies)) {
    // One that Chromium no longer takes costs only itself.
    await Promise.allSettled(cookies.map((cookie: Cookie) => context.addCookies([cookie])));
  }
  let kept = "";
  return async () => {
    const cookies = await context.cookies().catch(() => undefined);
    const text = JSON.stringify({ format: 1, cookies });
    if (!cookies || text === kept) return;
    await store.write(KEY, text);
    kept = text;
  };
}
