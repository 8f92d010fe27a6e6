/** Requests that are sent at most once. */
import { stoppableFetch } from "../../core/abort.ts";

let unpooled: Deno.HttpClient | undefined;

/**
 * When a kept-alive connection drops before its answer, Deno's `fetch` silently sends the request again, though the
 * server may have acted on it. So anything but a GET or a HEAD gets a connection of its own.
 */
export function fetchOnce(url: string | URL, init: RequestInit = {}): Promise<Response> {
  if (/^(GET|HEAD)$/i.test(init.method ?? "GET")) return stoppableFetch(url, init);
  unpooled ??= Deno.createHttpClient({ poolMaxIdlePerHost: 0 });
  return stoppableFetch(url, { ...init, client: unpooled } as RequestInit);
}
