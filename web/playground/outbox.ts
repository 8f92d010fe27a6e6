/** Everything that leaves the page. It sits on `fetch` itself, so it shows the bytes that were sent, whoever sent them. */
import { clip } from "../../memory/text.ts";
import { Watched } from "../ui/hooks.ts";

export interface Sent {
  at: number;
  method: string;
  url: string;
  /** Their names only: a value may be a key. */
  headers: string[];
  body?: string;
}

interface Rules {
  /** Takes keys and secrets out of what is shown. */
  hide(text: string): string;
  needsReview(request: Sent): boolean;
}

const KEPT_REQUESTS = 200, KEPT_CHARS = 2_000_000;

export class Outbox extends Watched {
  /** Newest first. They last as long as the page. */
  sent: Sent[] = [];
  count = 0;
  /** Requests that wait for the user's review. To refuse one, stop the work that made it. */
  held: { request: Sent; release(): void }[] = [];

  constructor({ hide, needsReview }: Rules) {
    super();
    const send = globalThis.fetch, assets = new URL("assets/", document.baseURI).href;
    globalThis.fetch = async (input, init) => {
      const { method, url, headers, signal } = new Request(input, { ...init, body: undefined });
      if (url.startsWith(assets) || !url.startsWith("http")) return await send(input, init);
      const text = init?.body && (typeof init.body === "string" ? init.body : "(bytes)");
      const body = text ? clip(hide(text), KEPT_CHARS) : undefined;
      const request = { at: Date.now(), method, url: hide(url), headers: [...headers.keys()], body };
      if (needsReview(request)) await this.#hold(request, signal);
      signal.throwIfAborted();
      this.sent = [request, ...this.sent].slice(0, KEPT_REQUESTS);
      this.count++;
      this.changed();
      return await send(input, init);
    };
  }

  async #hold(request: Sent, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    await new Promise<void>((release) => {
      signal.addEventListener("abort", () => release());
      this.held = [...this.held, { request, release }];
      this.changed();
    });
    this.held = this.held.filter((held) => held.request !== request);
    this.changed();
  }
}
