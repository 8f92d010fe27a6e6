/** How requests to a server prove who is asking: by the headers in its config, or else by an OAuth login. */
import type { AuthProvider, FetchLike } from "@modelcontextprotocol/client";
import type { Secrets } from "../../grants/secrets.ts";
import { fetchOnce } from "../net/fetch_once.ts";
import type { Endpoint, Program } from "./config.ts";

export function hasKeyHeader(place: Program | Endpoint): boolean {
  return "url" in place && Object.keys(place.headers).some((name) => /^authorization$/i.test(name));
}

export function credentialsFor(
  place: Program | Endpoint,
  secrets: Secrets,
): { fetch: FetchLike; authProvider?: AuthProvider } {
  if (!("url" in place)) return { fetch: fetchOnce };
  // Only the configured headers are revealed: a placeholder in a tool's arguments stays one.
  const withHeaders: FetchLike = (url, init = {}) =>
    secrets.send(
      { url: new URL(url).origin, headers: Object.entries(place.headers) },
      init.signal ?? new AbortController().signal,
      (revealed) => {
        const headers = new Headers(revealed.headers);
        new Headers(init.headers).forEach((value, name) => headers.set(name, value));
        return fetchOnce(url, { ...init, headers });
      },
    );
  if (hasKeyHeader(place)) return { fetch: withHeaders };
  let sent: string | undefined;
  return {
    fetch: withHeaders,
    authProvider: {
      token: async () => sent = await secrets.logins.token(place.url),
      onUnauthorized: async () => void await secrets.logins.token(place.url, sent),
    },
  };
}
