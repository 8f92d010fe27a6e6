/** Lambkin as a library, in Deno. */
import type { Agent } from "../core/agent.ts";
import { resolveLimits } from "../core/limits.ts";
import { type AgentOptions, checkOptions } from "../core/options.ts";
import { Instance } from "../core/sandbox/instance.ts";
import { subprocesses } from "./host/isolate.ts";

export type * from "../core/public_types.ts";

/** Opens a session in a home on disk, with all that it had defined. Rejects with `session_busy` if it is open elsewhere. */
export async function openAgent(options: AgentOptions = {}): Promise<Agent> {
  checkOptions(options);
  const model = modelWithEnvironment(options.model);
  // The isolate boots in its own process while this one loads the rest of Lambkin, which takes about as long.
  const warm = Instance.boot(subprocesses, resolveLimits(options.limits).heapMb);
  try {
    const [{ agentOf }, { Runtime }, { denoPlatform }] = await Promise.all([
      import("../core/agent.ts"),
      import("../core/runtime.ts"),
      import("./host/platform.ts"),
    ]);
    return agentOf(await Runtime.open(denoPlatform(options), { ...options, model, warm }));
  } catch (error) {
    await Instance.discard(warm);
    throw error;
  }
}

/** `LAMBKIN_MODEL` and `LAMBKIN_BASE_URL` fill in for a model that is not given, and the second for a bare name. */
function modelWithEnvironment(model: AgentOptions["model"]): AgentOptions["model"] {
  if (typeof model === "object" || model?.includes(":")) return model;
  const name = model ?? (Deno.env.get("LAMBKIN_MODEL") || undefined);
  const baseUrl = Deno.env.get("LAMBKIN_BASE_URL") || undefined;
  return name || baseUrl ? { name, baseUrl } : undefined;
}
