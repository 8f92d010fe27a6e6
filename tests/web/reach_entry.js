import { agentOf } from "../../core/agent.ts";
import { Runtime } from "../../core/runtime.ts";
import { pageCapabilities } from "../../web/host/page_driver.ts";
import { webPlatform } from "../../web/host/platform.ts";

/** An agent that can act on the page it is in. `wanted` collects where it would have gone. */
export async function open({ evaluate, ...options }) {
  const platform = webPlatform(options), wanted = [];
  platform.capabilities.push(...pageCapabilities({ evaluate, navigate: (url) => wanted.push(url) }));
  return { ...agentOf(await Runtime.open(platform, { ...options, throwaway: true })), wanted };
}
