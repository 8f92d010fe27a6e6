import type { Host } from "../part.ts";

export type FetchRequest = {
  /** As the snippet wrote it: the host resolves a relative one, and finds secrets' placeholders unescaped. */
  url: string;
  method: string;
  headers: [string, string][];
  /** A string whenever the bytes are UTF-8. */
  body?: string | Uint8Array;
  redirect?: RequestRedirect;
};

export type FetchReply = {
  url: string;
  status: number;
  statusText: string;
  redirected: boolean;
  headers: [string, string][];
  /** A string when the host could decode it as UTF-8 without loss. */
  body: string | Uint8Array;
};

/** The guest's `fetch`, over a host call of plain data. Its text is kept in transcripts, so it leans on standards only. */
export function fetchStub(
  call: ((request: FetchRequest) => Promise<FetchReply>) & { cancel?(reply: unknown): void },
  host: Host,
): typeof fetch {
  return async (input, init) => {
    let body: unknown = init?.body ?? undefined;
    if (/ (Object|Array|Map|Set|Promise)]/.test({}.toString.call(body))) {
      throw new TypeError("fetch: body must be text, bytes or a form; for JSON, pass JSON.stringify(value)");
    }
    const given = input instanceof host.Request;
    const request = new host.Request(given ? input : "http://host.invalid", init);
    const { method, headers, redirect, signal } = request;
    if (request.body && typeof body !== "string") {
      body = await request.bytes();
      try {
        body = new host.TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(body as Uint8Array);
      } catch { /* It stays bytes. */ }
    }
    signal.throwIfAborted();
    const { body: content, headers: received, ...fields } = await new Promise<FetchReply>((resolve, reject) => {
      const sent: FetchRequest = { url: given ? input.url : String(input), method, headers: [...headers], redirect };
      if (request.body) sent.body = body as string | Uint8Array;
      const reply = call(sent);
      reply.then(resolve, reject);
      signal.addEventListener("abort", () => {
        reject(signal.reason);
        call.cancel?.(reply);
      });
    });
    const response = new host.Response(content.length ? content as BodyInit : null);
    response.headers.delete("content-type");
    for (const [name, value] of received) response.headers.append(name, value);
    for (const [name, value] of Object.entries(fields)) Object.defineProperty(response, name, { value });
    return response;
  };
}
