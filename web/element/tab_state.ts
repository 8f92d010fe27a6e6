import type { ModelSettings } from "../../core/model/model.ts";
import { remembered } from "../ui/remembered.ts";
import type { Settings } from "./settings.ts";

/** What brings the panel back as it was when a link has replaced the page. It ends with the tab. */
export interface TabState {
  open?: boolean;
  /** Set from the first use on. */
  view?: "ask" | "search";
  query?: string;
  /** Where another tab had the usual one. */
  session?: string;
  /** Until when the owner's model is taken to be out of credit. */
  restsUntil?: number;
  ownModel?: ModelSettings;
  signingIn?: boolean;
}

export interface Tab {
  state: TabState;
  change(changes: TabState): void;
  /** Keeps nothing. Until the page goes, the panel stays open and in its session. */
  erase(): void;
}

export function openTab(name: string): Tab {
  const kept = remembered("sessionStorage", `element.1.${name}`);
  const tab: Tab = {
    state: {},
    change: (changes) => kept.write(JSON.stringify(Object.assign(tab.state, changes))),
    erase() {
      tab.state = { open: tab.state.open, session: tab.state.session };
      kept.write("");
    },
  };
  try {
    Object.assign(tab.state, JSON.parse(kept.read()));
  } catch {
    // Nothing was kept.
  }
  return tab;
}

/** Who answers: nobody (`search`), the owner's model (`endpoint`) or the visitor's (`own`). */
export type Mode = "search" | "endpoint" | "own";

const HOUR_MS = 3600_000, DAY_MS = 24 * HOUR_MS;

/** An hour from now, or midnight UTC if that is sooner, when the proxy's allowance starts again. */
export function restingUntil(): number {
  const now = Date.now();
  return now + Math.min(HOUR_MS, DAY_MS - now % DAY_MS);
}

export function modeOf({ ownModel, endpoint }: Settings, state: TabState): Mode {
  if (ownModel && state.ownModel) return "own";
  return endpoint && (state.restsUntil ?? 0) < Date.now() ? "endpoint" : "search";
}

export function titleOf(settings: Settings, state: TabState): string {
  const { labels, content } = settings;
  if (modeOf(settings, state) !== "search") return labels.title;
  if (content) return labels.searchTitle;
  return settings.skills ? labels.toolsTitle : labels.title;
}
