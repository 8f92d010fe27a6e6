/** Lambkin as a library, in a browser. */
import { type Agent, agentOf } from "../core/agent.ts";
import { type AgentOptions, checkOptions } from "../core/options.ts";
import { Runtime } from "../core/runtime.ts";
import { isolatesAt } from "./host/assets.ts";
import { webPlatform } from "./host/platform.ts";

export type * from "../core/public_types.ts";

/** The options of `openAgent` in a browser. */
export interface BrowserOptions extends AgentOptions {
  /** A copy of `worker.js` on the page's own origin, for a page that loads Lambkin from another and forbids `blob:`. */
  workerUrl?: string;
}

/** Opens a session in IndexedDB, with all that it had defined. Rejects with `session_busy` if another tab has it open. */
export async function openAgent({ workerUrl, ...options }: BrowserOptions = {}): Promise<Agent> {
  checkOptions(options);
  const platform = { ...webPlatform(options), ...workerUrl && { isolates: isolatesAt(workerUrl) } };
  return agentOf(await Runtime.open(platform, { ...options, warm: true }));
}
