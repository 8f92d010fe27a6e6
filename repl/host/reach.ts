/** What reaches beyond files and fetch in Deno: MCP servers, a browser, and a job's state. None starts until it is called. */
import { ramStore } from "../../memory/ram_store.ts";
import { mcpCapabilities, type Reach } from "../../core/capabilities/mcp/capabilities.ts";
import type { AgentOptions } from "../../core/options.ts";
import { pageFunctions } from "../../core/capabilities/page/capabilities.ts";
import type { Store } from "../../memory/store.ts";
import { mcpSetup } from "./mcp/setup.ts";
import type { ChromiumDriver } from "./browser/chromium.ts";
import { jobCapabilities } from "../schedule/capabilities.ts";

export function reachCapabilities({ mcpConfig, save = true }: AgentOptions, store: Store): Reach {
  const { config, options } = mcpSetup(mcpConfig);
  const mcp = mcpCapabilities(config, options);
  let driver: ChromiumDriver | undefined;
  const page = pageFunctions(async () => {
    const [{ ChromiumDriver }, { openBrowser }] = await Promise.all([
      import("./browser/chromium.ts"),
      import("./browser/browser.ts"),
    ]);
    return (watch) => {
      driver = new ChromiumDriver(() => openBrowser(store, { save }), watch);
      return driver;
    };
  }, { evaluate: true });
  return {
    capabilities: [...mcp.capabilities, ...page, ...jobCapabilities({ store: save ? store : ramStore(store) })],
    async close() {
      await Promise.allSettled([mcp.close(), driver?.close()]);
    },
  };
}
