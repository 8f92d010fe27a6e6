import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fsCapabilities } from "../../core/capabilities/fs/capabilities.ts";
import type { AgentOptions, Platform } from "../../core/options.ts";
import { advise } from "./advise.ts";
import { diskStore } from "./disk_store.ts";
import { getEnv } from "./environment.ts";
import { exec } from "./exec.ts";
import { diskFiles, realPath } from "./files.ts";
import { subprocesses } from "./isolate.ts";
import { localModel } from "./local/local_model.ts";
import { savedKey } from "./models/saved_keys.ts";
import { pipedInput } from "./piped.ts";
import { programName } from "./programs.ts";
import { reachCapabilities } from "./reach.ts";
import { timeZone } from "./time_zone.ts";

export function homeFolder(given?: string): string {
  return resolve(Deno.cwd(), given || Deno.env.get("LAMBKIN_HOME") || join(homedir(), ".lambkin"));
}

/** With `stdin: false`, standard input has another use, and is not the file "-". */
export function denoPlatform(options: AgentOptions, { stdin = true }: { stdin?: boolean } = {}): Platform {
  const home = homeFolder(options.home);
  const files = { ...diskFiles(home), piped: stdin ? pipedInput() : undefined };
  const store = diskStore(home);
  const reach = reachCapabilities(options, store);
  return {
    store,
    isolates: subprocesses,
    capabilities: [...fsCapabilities(files), exec, getEnv, ...reach.capabilities],
    files,
    realName: ({ kind, resource }) => kind === "run" ? programName(resource) : realPath(resource),
    commandLine: true,
    // Of all the parts of Intl that tell the locale, this one starts soonest.
    region: { timeZone: timeZone(), locale: new Intl.PluralRules().resolvedOptions().locale },
    advise,
    env: (name) => Deno.env.get(name),
    savedKey: (origin) => savedKey(home, origin),
    localModel: (name) => localModel(name, { home }),
    close: reach.close,
  };
}
