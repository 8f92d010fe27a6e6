/** Lambkin as a library, in Deno. */
import { type Agent, agentOf } from "../core/agent.ts";
import type { AgentOptions } from "../core/options.ts";
import { Runtime } from "../core/runtime.ts";
import { denoPlatform } from "./platform.ts";

export type * from "../core/public_types.ts";

/** Opens a session in a home on disk, with all that it had defined. Rejects with `session_busy` if it is open elsewhere. */
export async function openAgent(options: AgentOptions = {}): Promise<Agent> {
  return agentOf(await Runtime.open(denoPlatform(options), { ...options, warm: true }));
}
