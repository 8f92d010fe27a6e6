/** The visitor's one lasting conversation, which every page of the site opens again. */
import type { Runtime } from "../../core/runtime.ts";
import { failureOf } from "../../memory/errors.ts";
import type { Settings } from "./settings.ts";
import type { Tab } from "./tab_state.ts";
import { openRuntime, type Surroundings } from "./visitor_runtime.ts";

const TRIES = 10, PAUSE_MS = 100;

/** By name: the conversations of elements that have left this page, until they have let go of their session. */
const leaving = new Map<string, Promise<unknown>>();

/** The next element of this name waits for `closing`, however long it takes, and so finds the same conversation. */
export function handOverChat(name: string, closing: Promise<unknown>): void {
  leaving.set(name, Promise.allSettled([leaving.get(name), closing]));
}

export const chatHandedOver = (name: string): Promise<unknown> | undefined => leaving.get(name);

/** The page before this one may hold the session a moment longer. If another tab does, this tab gets its own. */
export async function openChat(settings: Settings, surroundings: Surroundings, tab: Tab): Promise<Runtime> {
  for (let tries = 1;; tries++) {
    try {
      return await openRuntime(settings, { ...surroundings, session: tab.state.session ?? "main" });
    } catch (error) {
      const { code } = failureOf(error);
      if (code === "storage_failed") return await openRuntime(settings, surroundings);
      if (code !== "session_busy") throw error;
      if (tries < TRIES) await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
      else tab.change({ session: `tab-${crypto.randomUUID().slice(0, 8)}` });
    }
  }
}
