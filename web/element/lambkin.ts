/** The script of a static site. It defines `<lambkin-agent>`, and loads everything else when it is first used. */
import type { Agent, BrowserOptions } from "../mod.ts";
import { LambkinAgentElement } from "./element.ts";

export type * from "../mod.ts";
export type { LambkinEvents } from "./events.ts";
export { LambkinAgentElement };

/** Opens a session in IndexedDB, without any user interface. */
export async function openAgent(options?: BrowserOptions): Promise<Agent> {
  return await (await import("../mod.ts")).openAgent(options);
}

declare global {
  interface HTMLElementTagNameMap {
    "lambkin-agent": LambkinAgentElement;
  }
}

// A server that renders pages may import this too.
if (globalThis.customElements && !customElements.get("lambkin-agent")) {
  customElements.define("lambkin-agent", LambkinAgentElement);
}
