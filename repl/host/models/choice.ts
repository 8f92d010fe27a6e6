/** Which model the command line uses, and why. */
import type { Config } from "../../../core/config.ts";
import type { ModelSettings } from "../../../core/model/model.ts";
import { type Env, findModel } from "../../../core/model/providers.ts";

/** Where each setting came from. */
export interface Sources {
  home: "--home" | "LAMBKIN_HOME" | "default";
  session: "--session" | "folder" | "default";
  /** With `key`, the provider was found by its variable. With `default`, nothing chose a model, so it is the local one. */
  model: "flag" | "environment" | "config.json" | "key" | "default";
}

/** A flag wins over the environment, and that over config.json. */
export function chooseModel(
  flagged: ModelSettings,
  env: Env,
  config: Config,
): { model: ModelSettings; source: Sources["model"] } {
  const given = flagged.name ?? env("LAMBKIN_MODEL");
  const name = given ?? [config.model ?? []].flat().join(",");
  // The address and tool mode in config.json belong to the model there. Another provider's model gets neither.
  const isAnother = given && given !== config.model && (config.model || given.includes(":"));
  const givenUrl = flagged.baseUrl ?? env("LAMBKIN_BASE_URL");
  const baseUrl = givenUrl ?? (isAnother ? undefined : config.baseUrl);
  const toolMode = flagged.toolMode ?? (isAnother ? undefined : config.toolMode);
  if (!name && !baseUrl) {
    const found = findModel(env);
    return { model: { ...flagged, toolMode, ...found ?? { name: "local" } }, source: found ? "key" : "default" };
  }
  const source = flagged.name ?? flagged.baseUrl ? "flag" : given ?? givenUrl ? "environment" : "config.json";
  return { model: { ...flagged, name, baseUrl, toolMode }, source };
}
