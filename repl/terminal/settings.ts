import { basename, resolve } from "node:path";
import { readConfig } from "../../core/config.ts";
import type { ModelSettings } from "../../core/model/model.ts";
import type { RuntimeOptions } from "../../core/options.ts";
import { fingerprint } from "../../memory/hash.ts";
import { type CommandLine, expandHome } from "../args.ts";
import { diskStore } from "../host/disk_store.ts";
import { chooseModel, type Sources } from "../host/models/choice.ts";
import { homeFolder } from "../host/platform.ts";

export interface Settings extends RuntimeOptions {
  model: ModelSettings | ModelSettings[];
  sources: Sources;
}

/** These commands use a session only when one is named. */
const WITHOUT_SESSION: unknown[] = ["run", "demo", "mcp", "schedule", "telegram", "pending", "answer", "gc"];

/** Gives what the flags, the environment and config.json amount to, in that order. */
export async function settingsOf({ name, options, model: flagged }: CommandLine): Promise<Settings> {
  const env = (name: string) => Deno.env.get(name)?.trim() || undefined;
  const home = homeFolder(options.home);
  const config = await readConfig(diskStore(home));
  const { model, source } = chooseModel(flagged, env, config);
  const byFolder = config.sessionPerFolder && !WITHOUT_SESSION.includes(name);
  return {
    ...options,
    home,
    session: options.session ?? (byFolder ? folderSession(Deno.realPathSync(".")) : undefined),
    model,
    describeTables: config.describeTables,
    limits: { ...config.limits, ...options.limits },
    mcpConfig: options.mcpConfig ?? (config.mcpConfig && resolve(home, expandHome(config.mcpConfig))),
    sources: {
      home: options.home ? "--home" : env("LAMBKIN_HOME") ? "LAMBKIN_HOME" : "default",
      session: options.session ? "--session" : byFolder ? "folder" : "default",
      model: source,
    },
  };
}

/** The folder's name makes the session easy to spot, and the hash of its path keeps two folders of one name apart. */
function folderSession(path: string): string {
  const words = basename(path).match(/[\p{L}\p{N}_][\p{L}\p{M}\p{N}_]*/gu) ?? ["root"];
  return `${[...words.join("-")].slice(0, 40).join("")}-${fingerprint(path).slice(-6)}`;
}
