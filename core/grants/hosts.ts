/** Hosts as grants and secrets name them: `example.com` (any port), `example.com:8080`, `*.example.com`, `[::1]`. */
import { LambkinError } from "../../memory/errors.ts";

/** The host and the port that a URL reaches. */
export function hostOf(url: URL): string {
  return `${url.hostname.replace(/\.$/, "")}:${url.port || (url.protocol === "https:" ? 443 : 80)}`;
}

/** Spells a host as URLs do. An origin is taken for its host and port; a path is refused, since it would not limit. */
export function normalHost(given: string): string {
  const [, scheme, wild = "", rest] = /^(https?:\/\/)?(\*\.)?(.*?)\/?$/is.exec(given.trim())!;
  const url = /[\s/\\?#@*]/.test(rest) ? null : URL.parse(`${scheme ?? "http://"}${rest}`);
  if (!url) {
    const examples = "example.com, example.com:8080 or *.example.com, without a path";
    throw new LambkinError("usage", `${JSON.stringify(given)} is not a host. Write ${examples}.`);
  }
  return wild + (scheme || hasPort(rest) ? hostOf(url) : withoutPort(hostOf(url)));
}

export function hostCovers(granted: string, host: string): boolean {
  const reached = hasPort(granted) ? host : withoutPort(host);
  return granted.startsWith("*.") ? reached.endsWith(granted.slice(1)) : reached === granted;
}

export const hasPort = (host: string): boolean => /:\d+$/.test(host);
const withoutPort = (host: string) => host.replace(/:\d+$/, "");
