/** The driver for Chromium: one tab of our own, whose every navigation waits for the gate. */
import type { CDPSession, Dialog, Page, Request as WebRequest } from "playwright-core";
import { unlessAborted } from "../../../core/abort.ts";
import type { Driver, Navigation, Watch } from "../../../core/capabilities/page/driver.ts";
import { expressionOf, type Reply, type Request } from "../../../core/capabilities/page/in_page.ts";
import { oneLine } from "../../../memory/text.ts";
import { LambkinError, messageOf } from "../../../memory/errors.ts";
import { causeOf, type OpenBrowser } from "./browser.ts";

/** Playwright's own routes do not see redirects. */
const DOCUMENTS = { patterns: [{ resourceType: "Document" as const }] };
/** The requests that an action waits for. */
const AWAITED = ["document", "script", "stylesheet", "fetch", "xhr"];
/** How long a window that a page opens has to set off. One with an address surely will, however busy the machine is. */
const WINDOW_MS = { blank: 3000, addressed: 10_000 };
/** A tab that takes longer than this to answer has frozen. */
const ALIVE_MS = 3000;

type Paused = { requestId: string; frameId: string; request: { url: string; method: string } };

const ignore = () => {};
const wentAway = (error: unknown) => /context was destroyed|navigat/i.test(messageOf(error).split("\n")[0]);

export class ChromiumDriver implements Driver {
  #browser: Promise<OpenBrowser> | undefined;
  #page: Page | undefined;
  /** Chromium's id for the tab, and for its main frame. */
  #id: string | undefined;
  /** When each began. */
  readonly #requests = new Map<WebRequest, number>();
  #windowDue = 0;
  /** Settles when the tab has been allowed to stay where it arrived, or has left. */
  #arrival: Promise<void> | undefined;

  constructor(private readonly start: () => Promise<OpenBrowser>, private readonly watch: Watch) {}

  async open(url: string): Promise<void> {
    // A fresh tab would lose what the site keeps for this one, so the old one stays if it still answers.
    if (!await this.#answers()) await this.abandon();
    this.#page ??= await this.#newTab();
    await this.#go(this.#page, url);
  }

  async send(request: Request): Promise<Reply | undefined> {
    const arrival = this.#arrival;
    await arrival;
    const reply = await this.#current().evaluate<Reply>(expressionOf(request))
      .catch((error) => wentAway(error) ? undefined : Promise.reject(failure("The page failed", error)));
    if (arrival !== this.#arrival) return undefined;
    if (request.command === "snapshot") await (await this.#browser)?.save();
    return reply;
  }

  /** As in the console, where `await` works at the top and a name can be declared again. */
  async evaluate(code: string): Promise<unknown> {
    const page = this.#current();
    const session = await page.context().newCDPSession(page);
    try {
      const first = await session.send("Runtime.evaluate", { expression: code, replMode: true, awaitPromise: true });
      const { objectId, value } = first.result;
      const { result, exceptionDetails: thrown } = first.exceptionDetails || !objectId
        ? first
        : await session.send("Runtime.callFunctionOn", {
          objectId,
          functionDeclaration: "async function () { return JSON.stringify(await this); }",
          awaitPromise: true,
        });
      if (thrown) throw new Error(thrown.exception?.description ?? thrown.exception?.value ?? thrown.text);
      return objectId ? JSON.parse(result.value ?? "null") : value;
    } catch (error) {
      throw failure("The code threw in the page", error);
    } finally {
      session.detach().catch(ignore);
    }
  }

  async screenshot(): Promise<Uint8Array> {
    await this.#arrival;
    const png = await this.#current().screenshot({ timeout: 0 })
      .catch((error) => Promise.reject(failure("The screenshot failed", error)));
    return new Uint8Array(png);
  }

  loading(since: number): boolean {
    return performance.now() < this.#windowDue || this.#requests.values().some((began) => began >= since);
  }

  async abandon(): Promise<void> {
    const page = this.#page;
    this.#page = undefined;
    await page?.close().catch(ignore);
  }

  async close(): Promise<void> {
    const browser = await this.#browser?.catch(ignore);
    this.#browser = undefined;
    if (!browser?.own) await this.abandon();
    this.#page = undefined;
    await browser?.close();
  }

  #current(): Page {
    if (this.#page && !this.#page.isClosed()) return this.#page;
    throw new LambkinError("no_page", "No page is open: none outlasts its browser. Call page.open(url) first.");
  }

  async #answers(): Promise<boolean> {
    if (!this.#page) return false;
    return await unlessAborted(this.#page.evaluate<boolean>("true"), AbortSignal.timeout(ALIVE_MS)).catch(wentAway);
  }

  async #go(page: Page, url: string): Promise<void> {
    const response = await page.goto(url, { waitUntil: "domcontentloaded", timeout: 0 }).catch((error) => {
      if (!/interrupted by another navigation/.test(messageOf(error))) {
        throw failure("The page did not open", error);
      }
    });
    if (response && !response.ok()) this.watch.remark(`${response.url()} answered with HTTP ${response.status()}.`);
  }

  async #connect(): Promise<OpenBrowser> {
    const browser = await this.start();
    const session = await browser.context.browser()!.newBrowserCDPSession();
    session.on("Fetch.requestPaused", (paused) => this.#catchWindow(session, paused).catch(ignore));
    await session.send("Fetch.enable", DOCUMENTS);
    return browser;
  }

  async #newTab(): Promise<Page> {
    const old = await this.#browser?.catch(ignore);
    if (!old?.context.browser()?.isConnected()) {
      await old?.close().catch(ignore);
      this.#browser = this.#connect();
    }
    const { context } = await this.#browser!;
    // The browser's first tab stays, so that it does not end when ours is closed.
    const page = await context.newPage();
    const session = await context.newCDPSession(page);
    this.#id = (await session.send("Target.getTargetInfo")).targetInfo.targetId;
    this.#guard(page, session);
    session.on("Page.windowOpen", ({ url }) => {
      this.#windowDue = performance.now() + WINDOW_MS[/^https?:/.test(url) ? "addressed" : "blank"];
    });
    await Promise.all([
      session.send("Fetch.enable", DOCUMENTS),
      session.send("Page.enable"),
      session.send("Page.setPrerenderingAllowed", { isAllowed: false }),
      // A service worker would answer a navigation before we saw it.
      session.send("Network.enable"),
      session.send("Network.setBypassServiceWorker", { bypass: true }),
    ]);
    this.#requests.clear();
    return page
      .on("request", (request) => {
        if (AWAITED.includes(request.resourceType())) this.#requests.set(request, performance.now());
      })
      .on("requestfinished", (request) => this.#requests.delete(request))
      .on("requestfailed", (request) => this.#requests.delete(request))
      .on("dialog", (dialog) => this.#answerDialog(dialog));
  }

  #answerDialog(dialog: Dialog): void {
    const asks = dialog.type() === "prompt";
    const words = JSON.stringify(oneLine(dialog.message(), 200));
    this.watch.remark(`The page said ${words} and got ${asks ? "Cancel" : "OK"}.`);
    (asks ? dialog.dismiss() : dialog.accept()).catch(ignore);
  }

  #guard(page: Page, session: CDPSession): void {
    const id = this.#id;
    const allows = (navigation: Navigation) => Promise.try(() => this.watch.allows(navigation)).catch(ignore);
    /** The origins that the tab was allowed to go to since it last arrived, and the one that it arrived at. */
    let passed = new Set<string>();
    session.on("Fetch.requestPaused", async ({ requestId, frameId, request: { url, method } }) => {
      const allowed = await allows({ url, method, frame: frameId !== id });
      if (allowed && frameId === id) passed.add(new URL(url).origin);
      await (allowed ? session.send("Fetch.continueRequest", { requestId }) : stop(session, requestId)).catch(ignore);
    });
    // What a page has fetched ahead is shown with no request to hold, so it can be asked about only on arrival.
    session.on("Page.frameNavigated", ({ frame: { parentId, url } }) => {
      if (parentId || !/^https?:/.test(url)) return;
      const { origin } = new URL(url);
      const known = passed.has(origin);
      passed = new Set([origin]);
      if (known) return;
      this.#arrival = allows({ url, method: "GET" }).then(async (allowed) => {
        if (allowed) return;
        passed.clear();
        await page.goto("about:blank").catch(() => this.abandon());
      });
    });
  }

  /** A window that our tab opens is closed, and our tab goes there instead. The user's own tabs pass. */
  async #catchWindow(session: CDPSession, { requestId, frameId, request }: Paused): Promise<void> {
    const target = await session.send("Target.getTargetInfo", { targetId: frameId }).catch(ignore);
    if (!this.#id || target?.targetInfo.openerId !== this.#id) {
      await session.send("Fetch.continueRequest", { requestId });
      return;
    }
    await stop(session, requestId);
    await session.send("Target.closeTarget", { targetId: frameId });
    if (request.method !== "GET") this.watch.remark(`A form for another window (${request.url}) was not sent.`);
    else await this.#go(this.#current(), request.url).catch(ignore);
    this.#windowDue = 0;
  }
}

function failure(what: string, error: unknown): LambkinError {
  return new LambkinError("page_failed", `${what}: ${causeOf(error)}`);
}

/** As "aborted", which leaves the page where it was. */
function stop(session: CDPSession, requestId: string): Promise<unknown> {
  return session.send("Fetch.failRequest", { requestId, errorReason: "Aborted" });
}
