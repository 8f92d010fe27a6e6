/** The visitor's one lasting conversation, which every page of the site opens again. */
import { clear, createStore } from "idb-keyval";
import type { Runtime } from "../../core/runtime.ts";
import { failureOf } from "../../memory/errors.ts";
import type { Settings } from "./settings.ts";
import type { Tab } from "./tab_state.ts";
import { databaseOf, openRuntime, type Surroundings } from "./visitor_runtime.ts";

const TRIES = 10, PAUSE_MS = 100;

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

/** Deleting the database would wait for every connection to it, in every tab. */
export async function eraseChats(name: string): Promise<void> {
  const known = await indexedDB.databases().catch(() => []);
  if (known.some((database) => database.name === databaseOf(name))) await clear(createStore(databaseOf(name), "home"));
}
