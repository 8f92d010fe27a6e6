/** One request and its redirects, each hop through the gate. `fetch`, `web.*` and `import` all go this way. */
import { LambkinError, messageOf } from "../../../memory/errors.ts";
import { toBytes } from "../../../memory/store.ts";
import type { Call, Intent } from "../../capability.ts";
import { hostOf } from "../../grants/hosts.ts";
import { limitError, MB } from "../../limits.ts";
import { count, oneLine } from "../../../memory/text.ts";
import { badArgument, quote } from "../arguments.ts";
import { collect } from "../fs/files.ts";
import { unanswered } from "../unanswered.ts";
import { fetchOnce } from "./fetch_once.ts";

/** A request as the sandbox knows it, with placeholders where secrets go. */
export interface Hop {
  url: URL;
  method: string;
  headers: [string, string][];
  body?: string | Uint8Array;
}

export interface Received {
  /** Where the redirects ended. */
  url: URL;
  redirected: boolean;
  response: Pick<Response, "ok" | "status" | "statusText" | "headers">;
  bytes: Uint8Array;
}

const MAX_REDIRECTS = 20;
const CREDENTIALS = /^(authorization|proxy-authorization|cookie)$/i;
/** Headers that would send a request somewhere other than its URL says, or frame it differently. */
const RESERVED = /^(host|content-length|transfer-encoding|connection|upgrade)$/i;

/** A relative URL starts from `base`, or in a browser from the page. */
export function hopTo(
  given: string,
  rest: Partial<Omit<Hop, "url">> = {},
  base: string | undefined = globalThis.location?.href,
): Hop {
  const url = URL.parse(given, base);
  const shown = quote(given);
  if (!url) throw badArgument(`${shown} is not a whole URL. Start it with https://, or use fs for a file.`);
  if (!/^https?:$/.test(url.protocol)) {
    throw new LambkinError("forbidden", `Only http and https are allowed, not ${shown}.`);
  }
  const headers = (rest.headers ?? []).filter(([name]) => !RESERVED.test(name));
  if (url.username || url.password) {
    const credentials = `${url.username}:${url.password}`.replace(
      /%([\da-f]{2})/gi,
      (_, byte) => String.fromCharCode(parseInt(byte, 16)),
    );
    if (!headers.some(([name]) => /^authorization$/i.test(name))) {
      headers.push(["authorization", `Basic ${btoa(credentials)}`]);
    }
    url.username = url.password = "";
  }
  url.hash = "";
  return { url, method: rest.method?.toUpperCase() ?? "GET", headers, body: rest.body };
}

function onlyReads({ url, method, headers }: Hop): boolean {
  // Many servers let a header or a parameter turn a GET into anything else.
  const overridden = url.searchParams.has("_method") ||
    headers.some(([name]) => /^x-(http-)?method(-override)?$/i.test(name));
  return /^(GET|HEAD)$/.test(method) && !overridden;
}

/** Throws if the hop would take a secret where it may not go, so that the user is not asked in vain. */
export function intentOf(hop: Hop, { secrets }: Call): Intent {
  const { url, method, headers, body } = hop;
  secrets.reveal({ url: url.href, headers, body });
  const reads = onlyReads(hop);
  const content = body instanceof Uint8Array ? count(body.length, "byte") : body;
  return {
    summary: `${method} ${url}`,
    risk: reads ? "read" : "write",
    access: [{ kind: reads ? "get" : "net", resource: hostOf(url) }],
    preview: () => [headers.map((header) => header.join(": ")).join("\n"), content].filter(Boolean).join("\n\n"),
    body: reads ? undefined : content,
  };
}

/** The first hop has passed the gate already. */
export async function send(
  first: Hop,
  call: Call,
  { redirect = "follow" }: { redirect?: RequestRedirect } = {},
): Promise<Received> {
  for (let hop = first, hops = 0;; hops++) {
    const response = await request(hop, call, redirect);
    const location = [301, 302, 303, 307, 308].includes(response.status) && response.headers.get("location");
    if (response.type === "opaqueredirect") {
      throw failure(hop, "it redirects, and a browser hides where to, so no grant can be checked. Use the final URL");
    }
    if (!location || redirect === "manual") {
      const url = response.redirected ? new URL(call.secrets.scrub(response.url)) : hop.url;
      const bytes = await bodyOf(response, hop, call);
      unanswered(call).delete(call);
      return { url, redirected: hops > 0 || response.redirected, response, bytes };
    }
    await response.body?.cancel();
    if (redirect === "error") throw failure(hop, 'it redirects, and redirect is "error"');
    if (hops === MAX_REDIRECTS) throw failure(first, `it redirects more than ${MAX_REDIRECTS} times`);
    hop = following(hop, response.status, call.secrets.scrub(location), call);
    const intent = intentOf(hop, call);
    await call.authorize({ ...intent, summary: `${intent.summary} (a redirect from ${first.url.host})` });
  }
}

/** The body of a GET that must succeed. */
export async function download(hop: Hop, call: Call): Promise<Received> {
  const received = await send(hop, call);
  const { ok, status, statusText } = received.response;
  if (ok) return received;
  throw new LambkinError("http_error", `${received.url} answered ${`${status} ${statusText}`.trim()}.`);
}

async function request(hop: Hop, call: Call, redirect: RequestRedirect): Promise<Response> {
  // In this mode a browser itself follows only the redirects that stay on the page's origin.
  const ownOrigin = hop.url.origin === globalThis.location?.origin && redirect === "follow" &&
    !("Deno" in globalThis);
  const followsEffect = unanswered(call).has(call);
  try {
    return await call.secrets.send({ ...hop, url: hop.url.href }, call.signal, ({ url, headers, body }) => {
      if (!onlyReads(hop)) unanswered(call).add(call);
      return fetchOnce(url, {
        method: hop.method,
        headers,
        body: body === undefined ? undefined : toBytes(body),
        signal: call.signal,
        credentials: "omit",
        referrerPolicy: "no-referrer",
        ...ownOrigin ? { mode: "same-origin" } : { redirect: "manual" },
      });
    });
  } catch (error) {
    const neverConnected = messageOf((error as Error)?.cause ?? error).includes("client error (Connect)");
    if (neverConnected && !followsEffect) unanswered(call).delete(call);
    call.signal.throwIfAborted();
    throw error instanceof LambkinError ? error : failure(hop, causeOf(error));
  }
}

function following(hop: Hop, status: number, location: string, call: Call): Hop {
  const becomesGet = status === 303 ? hop.method !== "HEAD" : status < 303 && hop.method === "POST";
  const leaves = URL.parse(location, hop.url.href)?.origin !== hop.url.origin;
  const headers = hop.headers.filter(([name]) =>
    !(leaves && CREDENTIALS.test(name)) && !(becomesGet && /^content-/i.test(name))
  );
  const next = hopTo(location, becomesGet ? { headers } : { ...hop, headers }, hop.url.href);
  if (leaves && hop.headers.some(([name]) => CREDENTIALS.test(name))) {
    call.note(`${hop.url.host} redirected to ${next.url.origin}, which was sent no credentials.`);
  }
  return next;
}

async function bodyOf(
  { body, headers }: Response,
  hop: Hop,
  { hold, limits, signal }: Call,
): Promise<Uint8Array> {
  const reader = body?.getReader();
  const maxBytes = limits.resultMb * MB;
  const refusal = () => limitError(limits, "resultMb", (limit) => `The answer from ${hop.url.host} is past ${limit}.`);
  async function* chunks(): AsyncGenerator<Uint8Array> {
    if (hop.method !== "HEAD" && Number(headers.get("content-length")) > maxBytes) {
      throw refusal();
    }
    while (reader) {
      const { done, value } = await reader.read();
      if (done) return;
      await hold(value.length);
      // A piece of a compressed answer can be a small view of a large buffer, which would be kept with it.
      yield value.length < value.buffer.byteLength ? value.slice() : value;
    }
  }
  try {
    return await collect(chunks(), maxBytes, refusal);
  } catch (error) {
    await reader?.cancel().catch(() => {});
    signal.throwIfAborted();
    throw error instanceof LambkinError ? error : failure(hop, `the answer broke off (${causeOf(error)})`);
  }
}

function causeOf(error: unknown): string {
  const message = messageOf((error as Error)?.cause ?? error);
  if (/^(Failed to fetch|Load failed|NetworkError)/.test(message)) {
    return "the server is down, redirects elsewhere, or does not let pages read it (CORS); a browser does not say which";
  }
  return message.replace(/^error sending request.*?\): (client error \(\w+\): )?/, "").replace(/ \(os error.*|\.$/, "");
}

function failure({ method, url }: Hop, why: string): LambkinError {
  return new LambkinError("network", `${method} ${oneLine(url.href, 200)} failed: ${why}.`);
}
