import { resolve } from "node:path";
import { readConfig } from "../../core/config.ts";
import type { ModelSettings } from "../../core/model/model.ts";
import { findModel } from "../../core/model/providers.ts";
import type { RuntimeOptions } from "../../core/options.ts";
import { type CommandLine, expandHome } from "../args.ts";
import { diskStore } from "../host/disk_store.ts";
import { homeFolder } from "../host/platform.ts";

export interface Settings extends RuntimeOptions {
  model: ModelSettings | ModelSettings[];
}

/** What the flags, the environment and config.json amount to, in that order. */
export async function settingsOf({ options, model: flagged }: CommandLine): Promise<Settings> {
  const home = homeFolder(options.home), config = await readConfig(diskStore(home));
  const env = (name: string) => Deno.env.get(name)?.trim() || undefined;
  const given = flagged.name ?? env("LAMBKIN_MODEL"), name = given ?? [config.model ?? []].flat().join(",");
  // The address in config.json belongs to the model there. Another provider's model does not go to it.
  const isAnother = given && given !== config.model && (config.model || given.includes(":"));
  const baseUrl = flagged.baseUrl ?? env("LAMBKIN_BASE_URL") ?? (isAnother ? undefined : config.baseUrl);
  const model = name || baseUrl ? { name, baseUrl } : findModel(env) ?? { name: "local" };
  return {
    ...options,
    home,
    model: { ...flagged, ...model },
    limits: { ...config.limits, ...options.limits },
    mcpConfig: options.mcpConfig ?? (config.mcpConfig && resolve(home, expandHome(config.mcpConfig))),
  };
}
