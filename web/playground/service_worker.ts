/** Opens the playground offline. The page itself comes from the network whenever there is one, so it is never stale. */
declare const BUILD: { version: string; assets: string[] };

interface WorkerEvent {
  request: Request;
  waitUntil(work: Promise<unknown>): void;
  respondWith(response: Promise<Response>): void;
}

// The types of a service worker cannot be loaded beside those of a page.
const worker = globalThis as unknown as {
  registration: { scope: string };
  clients: { claim(): Promise<void> };
  addEventListener(type: string, listener: (event: WorkerEvent) => void): void;
};
const HOME = worker.registration.scope;
const PAGE = `${HOME}index.html`;
/** Other paths of the origin may hold other playgrounds. */
const PREFIX = `lambkin ${HOME} `;
const CACHE = PREFIX + BUILD.version;
const NETWORK_PATIENCE_MS = 3000;

const ownCaches = async () => (await caches.keys()).filter((name) => name.startsWith(PREFIX));

worker.addEventListener("install", (event) => {
  const page = new Request(HOME, { cache: "no-cache" });
  event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll([page, ...BUILD.assets])));
});

// A new worker waits until the old one's tabs are closed, since they may yet load parts of the old build.
worker.addEventListener("activate", (event) => {
  event.waitUntil((async () => {
    for (const name of await ownCaches()) if (name !== CACHE) await caches.delete(name);
    await worker.clients.claim();
  })());
});

worker.addEventListener("fetch", (event) => {
  const { request } = event;
  const url = request.url.replace(/[?#].*/, "");
  if (request.method !== "GET") return;
  if (request.mode === "navigate" && (url === HOME || url === PAGE)) event.respondWith(page().then(isolated));
  else if (url.startsWith(`${HOME}assets/`)) event.respondWith(asset(event));
});

async function page(): Promise<Response> {
  let kept: Response | undefined;
  for (const cacheName of await ownCaches()) kept = await caches.match(HOME, { cacheName, ignoreVary: true }) ?? kept;
  const fresh = fetch(HOME, { cache: "no-cache", redirect: "manual" });
  if (!kept) return fresh;
  const late = new Promise<Response>((resolve) => setTimeout(resolve, NETWORK_PATIENCE_MS, kept));
  return Promise.race([fresh.then((response) => response.status < 500 ? response : kept, () => kept), late]);
}

/** Isolation gives the in-tab model all cores. A static host cannot be asked to send the header. */
function isolated(response: Response): Response {
  if (!response.ok) return response;
  const headers = new Headers(response.headers);
  headers.set("document-isolation-policy", "isolate-and-credentialless");
  return new Response(response.body, { headers });
}

/** An asset's name holds the hash of its content, so any copy will do. */
async function asset(event: WorkerEvent): Promise<Response> {
  const kept = await caches.match(event.request, { ignoreVary: true });
  if (kept) return kept;
  const response = await fetch(event.request);
  const copy = response.status === 200 && response.clone();
  if (copy) event.waitUntil(caches.open(CACHE).then((cache) => cache.put(event.request, copy)));
  return response;
}
