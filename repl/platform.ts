import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { AgentOptions, Platform } from "../core/options.ts";
import { diskStore } from "./disk_store.ts";
import { subprocesses } from "./isolate.ts";
import { localModel } from "./local/local_model.ts";

export function homeFolder(given?: string): string {
  return resolve(given || Deno.env.get("LAMBKIN_HOME") || join(homedir(), ".lambkin"));
}

export function denoPlatform(options: AgentOptions): Platform {
  const home = homeFolder(options.home);
  return {
    store: diskStore(home),
    isolates: subprocesses,
    capabilities: [],
    env: (name) => Deno.env.get(name),
    localModel: (name) => localModel(name, { home }),
  };
}
