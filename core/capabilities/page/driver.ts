import type { Reply, Request } from "./in_page.ts";

/** The seam between `page.*` and a page: Chromium's in Deno, the host page in the element. */
export interface Driver {
  /** Gives undefined if the document went away before it answered. */
  send(request: Request): Promise<Reply | undefined>;
  /** Starts a browser, if that takes one. */
  open(url: string): Promise<void>;
  evaluate(code: string): Promise<unknown>;
  /** What the window shows, as PNG. A page cannot picture itself, so the element has none. */
  screenshot?(): Promise<Uint8Array>;
  /** Whether a request that began after this time, on the clock of `performance.now`, is still under way. */
  loading(since: number): boolean;
  /** Lets go of a page that no longer answers. */
  abandon(): Promise<void>;
}

export interface Navigation {
  url: string;
  method: string;
  /** Of a frame in the page, which is never worth a question to the user. */
  frame?: boolean;
}

/** What a driver tells and asks those who use it. */
export interface Watch {
  /** A driver holds every navigation until this gives true. */
  allows(navigation: Navigation): boolean | Promise<boolean>;
  /** Something that no scan would show, such as a dialog. */
  remark(text: string): void;
}

export type Drive = (watch: Watch) => Driver;
