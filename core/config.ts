/** config.json: the defaults of a home, which people also write by hand. */
import { LambkinError } from "../memory/errors.ts";
import { isRecord } from "../memory/json.ts";
import type { Store } from "../memory/store.ts";
import { faultOfGrants, type Grants } from "./grants/access.ts";
import { changeJson, readJson } from "../memory/json_file.ts";
import { type Limits, resolveLimits } from "./limits.ts";

export interface Config {
  /** `provider:name`, or a list to fall back along. */
  model?: string | string[];
  baseUrl?: string;
  toolMode?: "calls" | "blocks";
  /** Gives each working folder a session of its own in place of "main". */
  sessionPerFolder?: boolean;
  /** With `false`, the columns of a table that a prompt names are not sent with it. */
  describeTables?: boolean;
  grants?: Grants;
  limits?: Partial<Limits>;
  /** Where `import("name")` looks: a URL that the name is added to, or one with `{name}` in it. */
  cdn?: string;
  /** The program that `page` drives. */
  browser?: string;
  /** The path of an `{"mcpServers": {…}}` file. */
  mcpConfig?: string;
}

const KEY = "config.json";

const text = (value: unknown) => typeof value === "string" && value ? undefined : "must be text";
const boolean = (value: unknown) => typeof value === "boolean" ? undefined : "must be true or false";
const url = (value: unknown) =>
  typeof value === "string" && /^https?:\/\/./.test(value) ? undefined : "must be an http or https URL";

/** Each says what is wrong with a value, if anything is. */
const FAULTS: Record<keyof Config, (value: unknown) => string | undefined> = {
  model: (value) => [value].flat().map(text).find(Boolean),
  baseUrl: url,
  toolMode: (value) => value === "calls" || value === "blocks" ? undefined : 'must be "calls" or "blocks"',
  sessionPerFolder: boolean,
  describeTables: boolean,
  grants: faultOfGrants,
  limits: (value) => isRecord(value) ? void resolveLimits(value) : 'must be an object such as {"maxSteps": 20}',
  cdn: url,
  browser: text,
  mcpConfig: text,
};

/** A home without the file has no defaults. A null is a setting left out. */
export async function readConfig(store: Store): Promise<Config> {
  const settings = Object.entries(await readJson(store, KEY) ?? {}).filter(([, value]) => value !== null);
  for (const [name, value] of settings) check(store, name, value);
  return Object.fromEntries(settings);
}

/** Sets these settings, or removes those that are undefined, and keeps the rest. */
export function changeConfig(store: Store, changes: Config): Promise<void> {
  return changeJson(store, KEY, (old) => ({ ...old, ...changes }));
}

function check(store: Store, name: string, value: unknown): void {
  const refuse = (why: string) => new LambkinError("bad_config", `${store.locate(KEY)}: ${why}`);
  if (!Object.hasOwn(FAULTS, name)) {
    throw refuse(`there is no setting ${JSON.stringify(name)}. The settings are ${Object.keys(FAULTS).join(", ")}.`);
  }
  let fault;
  try {
    fault = FAULTS[name as keyof Config](value);
  } catch (error) {
    throw error instanceof LambkinError ? refuse(error.message) : error;
  }
  if (fault) throw refuse(`"${name}" ${fault}.`);
}
