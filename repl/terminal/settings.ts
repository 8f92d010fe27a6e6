import { findModel } from "../../core/model/providers.ts";
import type { RuntimeOptions } from "../../core/options.ts";
import type { CommandLine } from "../args.ts";

/** What the flags, the environment and config.json amount to, in that order. */
export function settingsOf({ options, flags }: CommandLine): Promise<RuntimeOptions> {
  const env = (name: string) => Deno.env.get(name)?.trim() || undefined;
  const name = flags.model as string ?? env("LAMBKIN_MODEL");
  const baseUrl = flags["base-url"] as string ?? env("LAMBKIN_BASE_URL");
  const model = name || baseUrl ? { name, baseUrl } : findModel(env) ?? { name: "local" };
  return Promise.resolve({ ...options, model: flags.blocks ? { ...model, toolMode: "blocks" } : model });
}
