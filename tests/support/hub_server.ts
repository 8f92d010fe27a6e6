import { createHash } from "node:crypto";

export interface HubServer extends AsyncDisposable {
  url: string;
  /** Each request for a file, as its name and, if it had one, its range. */
  downloads: string[];
}

/** Stands in for the hub on loopback. It refuses every repository but those given. `tamper` may replace a download. */
export function serveHub(
  repos: Record<string, Record<string, Uint8Array<ArrayBuffer>>>,
  tamper?: (bytes: Uint8Array<ArrayBuffer>, attempt: number) => Response | undefined,
): HubServer {
  const downloads: string[] = [];

  function respond(request: Request): Response {
    const [, repo, name] = new URL(request.url).pathname.match(/([^/]+\/[^/]+)\/(?:tree|resolve)\/main\/?(.*)$/) ?? [];
    const files = repos[repo];
    if (!files) return new Response("Forbidden", { status: 403 });
    if (!name) {
      return Response.json(
        Object.entries(files).map(([path, bytes]) => (
          { path, size: bytes.length, lfs: { oid: createHash("sha256").update(bytes).digest("hex") } }
        )),
      );
    }
    const range = request.headers.get("range");
    downloads.push(range ? `${name} ${range}` : name);
    const rest = files[name].subarray(Number(range?.match(/\d+/)?.[0] ?? 0));
    return tamper?.(files[name], downloads.length) ?? new Response(rest, { status: range ? 206 : 200 });
  }

  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    const response = respond(request);
    response.headers.set("access-control-allow-origin", "*");
    return response;
  });
  return { url: `http://127.0.0.1:${server.addr.port}`, downloads, [Symbol.asyncDispose]: () => server.shutdown() };
}
