import { stoppableFetch } from "../../abort.ts";

/** What only Deno has. The types of a browser's build do not know it. */
const { Deno: deno } = globalThis as { Deno?: { createHttpClient(options: { poolMaxIdlePerHost: number }): unknown } };
let unpooled: unknown;

/**
 * When a kept-alive connection drops before its answer, Deno's `fetch` silently sends the request again, though the
 * server may have acted on it. So anything but a GET or a HEAD gets a connection of its own. A browser gives no choice.
 */
export function fetchOnce(url: string | URL, init: RequestInit = {}): Promise<Response> {
  if (!deno || /^(GET|HEAD)$/i.test(init.method ?? "GET")) return stoppableFetch(url, init);
  unpooled ??= deno.createHttpClient({ poolMaxIdlePerHost: 0 });
  return stoppableFetch(url, { ...init, client: unpooled } as RequestInit);
}
