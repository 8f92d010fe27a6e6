import { agentOf } from "../../core/agent.ts";
import { Runtime } from "../../core/runtime.ts";
import { ramStore } from "../../memory/ram_store.ts";
import { denoPlatform } from "../../repl/host/platform.ts";

/** What a platform keeps by itself, such as a job's state, must not go to the real home. */
const HOME = Deno.makeTempDirSync({ prefix: "lambkin-home-" });
addEventListener("unload", () => Deno.removeSync(HOME, { recursive: true }));

/** The real sandbox over a home in RAM. Hand the same `store` in again for a restart. `runtime` shows the parts. */
export async function ramAgent({ store = ramStore(), isolates, ...options } = {}) {
  const runtime = await Runtime.open({
    ...denoPlatform({ home: HOME, ...options }),
    store,
    ...isolates && { isolates },
  }, options);
  return { ...agentOf(runtime), runtime, store };
}

export { errorOf, tempFolder, until, valueOf } from "./basics.ts";
