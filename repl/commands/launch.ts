/** The settings that a step was started with, so that `resume` and `answer` need not be given them again. */
import { resolve } from "node:path";
import { type Grants, KINDS } from "../../core/grants/access.ts";
import { type LimitName, LIMITS } from "../../core/limits.ts";
import type { ModelSettings } from "../../core/model/model.ts";
import type { RuntimeOptions } from "../../core/options.ts";
import { LambkinError } from "../../memory/errors.ts";
import type { Json } from "../../memory/json.ts";
import type { Invocation } from "./command.ts";

/** It holds no key: a secret is named, and read from the environment again. */
export interface Launch
  extends Pick<RuntimeOptions, "grants" | "limits" | "readOnly" | "askLater" | "mcpConfig" | "fixedGrants"> {
  cwd: string;
  model?: ModelSettings[];
  secrets?: Record<string, string[]>;
  /** The scheduled job whose run this is. Its own settings then count. */
  job?: string;
}

/** Attaching a file grants reading it. */
export function launchOf(options: RuntimeOptions, attached: string[] = []): Json {
  const read = options.grants?.read;
  const grants = attached.length
    ? { ...options.grants, read: read === true || [...read || [], ...attached] }
    : options.grants;
  const { limits, readOnly, askLater, mcpConfig, fixedGrants } = options;
  const model = [options.model ?? []].flat().map((one) =>
    typeof one === "string" ? { name: one } : { ...one, apiKey: undefined }
  );
  const secrets = Object.fromEntries(Object.entries(options.secrets ?? {}).map(([name, { hosts }]) => [name, hosts]));
  const launch: Launch = {
    cwd: Deno.cwd(),
    grants,
    limits,
    readOnly,
    askLater,
    mcpConfig,
    fixedGrants,
    model,
    secrets,
  };
  return launch as unknown as Json;
}

export function grantsWith(launch: Launch, options: RuntimeOptions): Grants {
  const grants: Grants = { ...launch.grants };
  for (const kind of KINDS) {
    const [before, now] = [grants[kind], options.grants?.[kind]];
    // A path that is typed now starts in this folder.
    const added = Array.isArray(now) && /^(read|write)$/.test(kind) ? now.map((path) => resolve(path)) : now;
    if (added) grants[kind] = before === true || added === true || [...new Set([...before || [], ...added])];
  }
  return grants;
}

/** Goes to the launch's folder, and gives its settings with those of this command line added. */
export function relaunch(launch: Launch, { options, flags }: Invocation): RuntimeOptions {
  const grants = grantsWith(launch, options);
  const secrets = Object.entries(launch.secrets ?? {}).flatMap(([name, hosts]) => {
    const value = Deno.env.get(name);
    if (value || options.secrets?.[name]) return [[name, { value, hosts }]];
    throw new LambkinError("no_secret", `This work was started with the secret ${name}. Export that variable first.`);
  });
  // `options` also holds config.json's settings, which the launch's own had overruled.
  const mcpConfig = flags["mcp-config"] ? resolve(options.mcpConfig as string) : launch.mcpConfig;
  const limits = Object.entries(options.limits ?? {}).filter(([name]) => flags[LIMITS[name as LimitName].flag]);
  try {
    Deno.chdir(launch.cwd);
  } catch {
    throw new LambkinError(
      "not_found",
      `This work was started in ${launch.cwd}, which is gone. Put that folder back first.`,
    );
  }
  return {
    grants,
    mcpConfig,
    limits: { ...launch.limits, ...Object.fromEntries(limits) },
    readOnly: launch.readOnly || options.readOnly,
    askLater: launch.askLater || options.askLater,
    fixedGrants: launch.fixedGrants,
    model: options.sources?.model === "flag" || !launch.model?.length ? options.model : launch.model,
    secrets: { ...Object.fromEntries(secrets), ...options.secrets },
  };
}
