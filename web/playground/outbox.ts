/** Everything that leaves the page. It sits on `fetch` itself, so it shows the bytes that were sent, whoever sent them. */
import { MB } from "../../core/limits.ts";
import { type Document, openDocument } from "../../memory/json_file.ts";
import { readText, type Store } from "../../memory/store.ts";
import { clip } from "../../memory/text.ts";
import { Watched } from "../ui/hooks.ts";

export interface Sent {
  id: string;
  at: number;
  method: string;
  url: string;
  /** Their names only: a value may be a key. */
  headers: string[];
  /** The size of its body. */
  bytes: number;
  /** The body is no text, and is shown as base64. */
  binary?: boolean;
  /** The session whose work it was. Only such a request's body is stored, and it is deleted with the session. */
  session?: string;
}

export interface Held {
  request: Sent;
  body: string;
  release(): void;
}

interface Rules {
  store(): Store;
  /** Takes keys and secrets out of what is shown. */
  hide<Value>(value: Value): Value;
  /** The user's own session, if it is at work. */
  workingSession(): string | undefined;
  needsReview(request: Sent): Promise<boolean>;
}

/** `count` and `lastAt` include the requests that are no longer listed. */
interface SentLog {
  count: number;
  lastAt: number;
  /** Newest first. */
  requests: Sent[];
}

const KEPT_REQUESTS = 200;
const KEPT_CHARS = 2_000_000;
const KEPT_BYTES = 30 * MB;
const UNLOAD_MS = 15_000;
const bodyKey = ({ id }: Sent): string => `sent/${id}`;

export class Outbox extends Watched {
  log: SentLog = { count: 0, lastAt: 0, requests: [] };
  /** Requests that wait for the user's review. To refuse one, stop the work that made it. */
  held: Held[] = [];
  /** By id, the bodies that are not stored. They last as long as the page. */
  readonly #bodies = new Map<string, string>();

  constructor(private readonly rules: Rules) {
    super();
    const send = outlastingUnload(globalThis.fetch);
    const own = ["assets/", "publish/"].map((path) => new URL(path, document.baseURI).href);
    globalThis.fetch = async (input, init) => {
      const request = new Request(input, init);
      const { method, url, headers, signal } = request;
      const isOwnFile = method === "GET" && !url.includes("?") && own.some((start) => url.startsWith(start));
      if (isOwnFile || !url.startsWith("http")) return await send(request);
      const bytes = await request.clone().bytes();
      const { text, binary } = readable(rules.hide(bytes));
      const sent: Sent = {
        id: crypto.randomUUID(),
        at: Date.now(),
        method,
        url: rules.hide(url),
        headers: [...headers.keys()],
        bytes: bytes.length,
        binary,
        session: rules.workingSession(),
      };
      if (await rules.needsReview(sent)) await this.#hold(sent, text, signal);
      signal.throwIfAborted();
      await this.#record({ ...sent, at: Date.now() }, text);
      return await send(request);
    };
  }

  /** Takes up what earlier pages and other tabs have sent. */
  async refresh(): Promise<void> {
    const stored = await this.#document().read().catch(() => this.log);
    if (stored.count >= this.log.count) this.log = stored;
    this.changed();
  }

  /** Gives nothing if the body is no longer kept. */
  async body(request: Sent): Promise<string | undefined> {
    return this.#bodies.get(request.id) ?? await readText(this.rules.store(), bodyKey(request));
  }

  /** Takes a session's requests off the list, or all of them. They still count as sent. */
  forget(session?: string): Promise<void> {
    return this.#update((log) => {
      log.requests = log.requests.filter((request) => session !== undefined && request.session !== session);
    });
  }

  #document(): Document<SentLog> {
    return openDocument<SentLog>(this.rules.store(), "sent.json", {
      empty: () => ({ count: 0, lastAt: 0, requests: [] }),
      valid: ({ requests }) => Array.isArray(requests),
    });
  }

  /** A request is listed before it goes. Where storage refuses that, it is listed for as long as the page lasts. */
  async #record(request: Sent, body: string): Promise<void> {
    function add(log: SentLog): void {
      let total = 0;
      log.count++;
      log.lastAt = request.at;
      log.requests = [request, ...log.requests].slice(0, KEPT_REQUESTS).filter(({ bytes }) => {
        total += Math.min(bytes, KEPT_CHARS);
        return total <= KEPT_BYTES;
      });
    }
    try {
      if (body && request.session) await this.rules.store().write(bodyKey(request), body);
      else this.#bodies.set(request.id, body);
      await this.#update(add);
    } catch {
      this.#bodies.set(request.id, body);
      add(this.log);
      this.changed();
    }
  }

  async #update(change: (log: SentLog) => void): Promise<void> {
    const dropped = await this.#document().update((log) => {
      const before = log.requests;
      change(log);
      this.log = log;
      return before.filter((request) => !log.requests.includes(request));
    });
    for (const request of dropped) {
      this.#bodies.delete(request.id);
      await this.rules.store().remove(bodyKey(request));
    }
    this.changed();
  }

  async #hold(request: Sent, body: string, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    await new Promise<void>((release) => {
      signal.addEventListener("abort", () => release());
      this.held = [...this.held, { request, body, release }];
      this.changed();
    });
    this.held = this.held.filter((held) => held.request !== request);
    this.changed();
  }
}

/**
 * Firefox fails the requests of a page that is being left while that page still runs. Such a failure is held back, or it
 * would be logged as the request's result, and the work would not resume.
 */
function outlastingUnload(send: typeof fetch): (request: Request) => Promise<Response> {
  let leftAt = -Infinity;
  addEventListener("beforeunload", () => void (leftAt = performance.now()));
  return (request) =>
    send(request).catch(async (error) => {
      const waitMs = leftAt + UNLOAD_MS - performance.now();
      if (waitMs > 0 && !request.signal.aborted) await new Promise((resolve) => setTimeout(resolve, waitMs));
      throw error;
    });
}

function readable(bytes: Uint8Array): { text: string; binary?: boolean } {
  try {
    return { text: clip(new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes), KEPT_CHARS) };
  } catch {
    return { text: clip(bytes.subarray(0, KEPT_CHARS).toBase64(), KEPT_CHARS), binary: true };
  }
}
