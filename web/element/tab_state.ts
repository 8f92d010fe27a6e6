import type { ModelSettings } from "../../core/model/model.ts";
import { remembered } from "../ui/remembered.ts";
import type { Settings } from "./settings.ts";

/** What brings the panel back as it was when a link has replaced the page. It ends with the tab. */
export interface TabState {
  open?: boolean;
  /** Set from the first use on. */
  view?: "ask" | "search";
  query?: string;
  /** The message that the visitor has not sent yet. */
  draft?: string;
  /** The panel had the focus when the last page was left. */
  focused?: boolean;
  /** A turn was under way when the last page was left. */
  answering?: boolean;
  /** The session of this tab's conversation. */
  session?: string;
  /** Until when the owner's model is taken to be out of credit. */
  restsUntil?: number;
  ownModel?: ModelSettings;
  signingIn?: boolean;
}

/** The name of an element's database, and of the channel on which its tabs hear of an erasure. */
export const databaseOf = (name: string): string => `lambkin-agent:${name}`;

/** An element's part of this browser tab. It is there from the start, also while the panel is closed. */
export class Tab {
  state: TabState = {};
  /** Resolves once no other tab has reserved `state.session`. */
  reserved: Promise<unknown> | undefined;
  readonly #channel: BroadcastChannel;
  readonly #kept: ReturnType<typeof remembered>;
  #reservation: AbortController | undefined;

  /** `onErase` is called when the visitor has erased their data in another tab. */
  constructor(name: string, onErase: () => void) {
    this.#kept = remembered("sessionStorage", `element.1.${name}`);
    this.#channel = new BroadcastChannel(databaseOf(name));
    this.#channel.onmessage = () => {
      this.forget();
      onErase();
    };
    try {
      this.state = { ...JSON.parse(this.#kept.read()) };
    } catch {
      // Nothing was kept.
    }
    this.reserve(this.state.session);
  }

  change(changes: TabState): void {
    this.#kept.write(JSON.stringify(Object.assign(this.state, changes)));
  }

  /** Keeps other tabs from taking a session until the page is left, and lets go of the one before. */
  reserve(session?: string): void {
    this.#reservation?.abort();
    const { signal } = this.#reservation = new AbortController();
    if (!session) return;
    this.state.session = session;
    this.reserved = new Promise((granted) => {
      // A page that holds a lock is not kept for the Back button.
      addEventListener("pagehide", () => this.reserve(), { signal });
      const hold = () => new Promise((release) => granted(signal.onabort = release));
      navigator.locks.request(this.#channel.name + session, { signal }, hold).catch(granted);
    }).catch(() => {});
  }

  /** Keeps nothing. Until the page goes, the panel stays open and in its session. */
  forget(): void {
    this.state = { open: this.state.open, session: this.state.session };
    this.#kept.write("");
  }

  eraseOthers(): void {
    this.#channel.postMessage("erase");
  }

  close(): void {
    this.reserve();
    this.#channel.close();
  }
}

/** Who answers: nobody (`search`), the owner's model (`endpoint`) or the visitor's (`own`). */
export type Mode = "search" | "endpoint" | "own";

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
