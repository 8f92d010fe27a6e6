/** Finding, naming and fetching sessions. */
import { MB } from "../../core/limits.ts";
import { LambkinError } from "../../memory/errors.ts";
import type { Store } from "../../memory/store.ts";
import { listSessions } from "../../memory/transcript/format.ts";
import { remembered } from "../ui/remembered.ts";

const MAX_IMPORT_MB = 256;
const FETCH_MS = 60_000;
const lastAnywhere = remembered("localStorage", "session");
const lastHere = remembered("sessionStorage", "session");

/** Each tab comes back to its own session, and a new tab to the one that was opened last. */
export const lastSession = (): string => lastHere.read() || lastAnywhere.read() || "main";

export function rememberSession(name: string): void {
  for (const place of [lastHere, lastAnywhere]) place.write(name);
}

/** A name like `wish` that no session has, not even an empty one that another tab holds. */
export async function freeName(store: Store, wish: string): Promise<string> {
  const stem =
    wish.normalize().replace(/[^\p{L}\p{M}\p{N}]+/gu, "-").match(/[\p{L}\p{N}].{0,59}/u)?.[0].replace(/-$/, "") ??
      "session";
  const taken = new Set((await listSessions(store)).map(({ name }) => name));
  for (let n = 1;; n++) {
    const name = n === 1 ? stem : `${stem}-${n}`;
    const unlock = !taken.has(name) && await store.lock(`sessions/${name}`);
    if (unlock) return await unlock().then(() => name);
  }
}

/** The text of an export, from a file or a response. */
export async function readExportText(source: ReadableStream<Uint8Array<ArrayBuffer>>): Promise<string> {
  const chunks: BlobPart[] = [];
  const reader = source.getReader();
  let bytes = 0;
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    chunks.push(read.value);
    bytes += read.value.length;
    if (bytes <= MAX_IMPORT_MB * MB) continue;
    await reader.cancel();
    throw new LambkinError("too_large", `That session is over ${MAX_IMPORT_MB} MB. Export it without its data.`);
  }
  return await new Blob(chunks).text();
}

export async function fetchSession(address: string): Promise<{ host: string; text: string }> {
  const url = URL.parse(address, location.href);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new LambkinError("usage", "?session= takes the http or https address of an exported session.");
  }
  const response = await fetch(url, { credentials: "omit", signal: AbortSignal.timeout(FETCH_MS) }).catch(() => {
    throw new LambkinError("unreachable", `Cannot load ${url}. Its server must be up, and allow this origin (CORS).`);
  });
  if (!response.ok) throw new LambkinError("not_found", `${url} answered ${response.status}. Check the address.`);
  return { host: url.host, text: await readExportText(response.body!) };
}
