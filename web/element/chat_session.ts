/** The visitor's one lasting conversation, which every page of the site opens again. */
import type { Runtime } from "../../core/runtime.ts";
import { failureOf } from "../../memory/errors.ts";
import { readText } from "../../memory/store.ts";
import type { Settings } from "./settings.ts";
import type { Tab } from "./tab_state.ts";
import { openRuntime, type RuntimeSetup } from "./visitor_runtime.ts";

/** How long the page before this one may take to let go of the session. */
const HANDOVER_MS = 1500;
const RETRY_MS = 100;

/** By name: the conversations of elements that have left this page, until they have let go of their session. */
const leaving = new Map<string, Promise<unknown>>();

/** The next element of this name waits for `closing`, however long it takes, and so finds the same conversation. */
export function handOverChat(name: string, closing: Promise<unknown>): void {
  leaving.set(name, Promise.allSettled([leaving.get(name), closing]));
}

export const chatHandedOver = (name: string): Promise<unknown> | undefined => leaving.get(name);

const pause = (ms: number) => new Promise<false>((resolve) => setTimeout(resolve, ms, false));

/** Opens this tab's session, or the lasting one. If another tab has that, this tab gets one of its own. */
export async function openChat(settings: Settings, setup: RuntimeSetup, tab: Tab): Promise<Runtime> {
  if (!tab.state.session) tab.reserve("main");
  let deadline = performance.now() + HANDOVER_MS;
  while (true) {
    try {
      const reserved = await Promise.race([tab.reserved?.then(() => true), pause(HANDOVER_MS)]);
      if (reserved) return await openRuntime(settings, { ...setup, session: tab.state.session });
    } catch (error) {
      const { code } = failureOf(error);
      if (code === "storage_failed") return await openRuntime(settings, setup);
      if (code !== "session_busy") throw error;
      await pause(RETRY_MS);
    }
    if (performance.now() < deadline) continue;
    tab.reserve(`tab-${crypto.randomUUID().slice(0, 8)}`);
    deadline = performance.now() + HANDOVER_MS;
  }
}

/** The page on which each question of a conversation was asked. An answer's relative links start from there. */
export class AskedPages {
  #byPromptId: Record<number, string> = {};

  static async open({ session, store, options }: Runtime): Promise<AskedPages> {
    const pages = new AskedPages();
    const key = `pages/${options.session}.json`;
    pages.#byPromptId = JSON.parse(await readText(store, key) ?? "{}");
    session.subscribe((event) => {
      if (event.type !== "prompt") return;
      pages.#byPromptId[event.id] = new URL("?", document.baseURI).href.slice(0, -1);
      // Storage that fails is reported by the turn, which needs it too.
      store.write(key, JSON.stringify(pages.#byPromptId)).catch(() => {});
    });
    return pages;
  }

  of(promptId: number): string | undefined {
    return this.#byPromptId[promptId];
  }

  all(): string[] {
    return Object.values(this.#byPromptId);
  }
}
