import type { AgentOptions, Platform } from "../core/options.ts";
import { isolates } from "./assets.ts";
import { idbStore } from "./idb_store.ts";

export function webPlatform(options: AgentOptions): Platform {
  return { store: idbStore(options.home ?? "lambkin"), isolates, capabilities: [] };
}
