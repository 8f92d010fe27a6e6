import { fsCapabilities } from "../../core/capabilities/fs/capabilities.ts";
import type { HostTools } from "../../core/capabilities/fs/host_tools.ts";
import { storeFiles } from "../../core/capabilities/fs/store_files.ts";
import { mcpCapabilities } from "../../core/capabilities/mcp/capabilities.ts";
import type { AgentOptions, Platform } from "../../core/options.ts";
import type { Store } from "../../memory/store.ts";
import { isolates } from "./assets.ts";
import { idbStore } from "./idb_store.ts";
import { readTableOptions } from "./table_options.ts";

/** The folder of a home that `fs` sees. */
export const FILES = "files";

const TOOLS: HostTools = { matchWithin: async (...args) => (await import("./search.ts")).matchWithin(...args) };

export function webPlatform(options: AgentOptions, store: Store = idbStore(options.home ?? "lambkin")): Platform {
  const files = { ...storeFiles(store, FILES, TOOLS), tableOptions: (path: string) => readTableOptions(store, path) };
  const { capabilities, close } = mcpCapabilities(options.mcpConfig);
  return {
    store,
    isolates,
    capabilities: [...fsCapabilities(files), ...capabilities],
    files,
    realName: ({ resource }) => files.resolve(resource),
    close,
  };
}
