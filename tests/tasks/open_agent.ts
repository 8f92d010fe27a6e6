/** The library's `openAgent`, but a local model is loaded once for all the agents, which saves seconds in each round. */
import { agentOf } from "../../core/agent.ts";
import { Runtime } from "../../core/runtime.ts";
import { denoPlatform } from "../../repl/host/platform.ts";

let shared;

export async function openAgent(options) {
  const platform = denoPlatform(options);
  function localModel(name) {
    shared ??= platform.localModel(name);
    return { name: shared.name, contextTokens: shared.contextTokens, ask: shared.ask };
  }
  return agentOf(await Runtime.open({ ...platform, localModel }, options));
}
