/** Finds the model servers that are running, and tries a model out. */
import { type Endpoint, type KeySources, resolveEndpoint } from "../../../core/model/endpoint.ts";
import type { AskOptions, ModelSettings } from "../../../core/model/model.ts";
import { openModel } from "../../../core/model/open_model.ts";
import { type Env, PROVIDERS } from "../../../core/model/providers.ts";
import { listModels } from "../../../core/model/remote/requests.ts";
import { LambkinError } from "../../../memory/errors.ts";

export interface RunningServer {
  endpoint: Endpoint;
  models: string[];
}

const PROBE_MS = 2000;

/** Asks Ollama, LM Studio and llama.cpp for their models. No key is sent, since anything may be listening there. */
export async function findRunningServers(env: Env, signal: AbortSignal): Promise<RunningServer[]> {
  const probes = PROVIDERS.filter(({ hostVariable }) => hostVariable).map(async ({ id }) => {
    const endpoint = resolveEndpoint({ name: id, idleTimeoutMs: PROBE_MS }, { env });
    return { endpoint, models: await listModels({ ...endpoint, key: undefined }, { signal }) };
  });
  const settled = await Promise.allSettled(probes);
  signal.throwIfAborted();
  return settled.flatMap((probe) => probe.status === "fulfilled" ? [probe.value] : []);
}

/** Makes one request that the model should answer by calling eval, and gives its name. The code is never run. */
export async function testToolCall(
  settings: ModelSettings,
  options: KeySources & Pick<AskOptions, "signal" | "onProgress">,
): Promise<string> {
  const { signal, onProgress } = options;
  const { model, calls } = await openModel({ ...settings, maxAttempts: 2 }, options).ask([
    { role: "system", text: "You act by running JavaScript with the eval tool. Never compute in your head." },
    { role: "user", text: "Use eval to compute 1234 * 5678." },
  ], { tool: true, signal, onProgress });
  if (calls.some(({ fault }) => !fault)) return model;
  throw new LambkinError("no_tool_calls", `${model} answered, but did not call the tool. Choose another model.`);
}
