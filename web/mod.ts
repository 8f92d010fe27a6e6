/** Lambkin as a library, in a browser. */
import { type Agent, agentOf } from "../core/agent.ts";
import type { AgentOptions } from "../core/options.ts";
import { Runtime } from "../core/runtime.ts";
import { webPlatform } from "./platform.ts";

export type * from "../core/public_types.ts";

/** Opens a session in IndexedDB, with all that it had defined. Rejects with `session_busy` if another tab has it open. */
export async function openAgent(options: AgentOptions = {}): Promise<Agent> {
  return agentOf(await Runtime.open(webPlatform(options), { ...options, warm: true }));
}
