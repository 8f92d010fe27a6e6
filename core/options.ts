import { type Advise, LambkinError } from "../memory/errors.ts";
import type { Json } from "../memory/json.ts";
import type { Store } from "../memory/store.ts";
import type { Files } from "./capabilities/fs/files.ts";
import type { Capability, Risk, User } from "./capability.ts";
import type { Grants } from "./grants/access.ts";
import type { RealName } from "./grants/gate.ts";
import type { SecretValues } from "./grants/secrets.ts";
import type { Hooks } from "./hooks.ts";
import type { Limits } from "./limits.ts";
import type { Model, ModelSettings } from "./model/model.ts";
import type { Instance } from "./sandbox/instance.ts";
import type { IsolateSource, Region } from "./sandbox/protocol.ts";

/** One of the caller's own functions. Arguments and result cross as JSON. The risk is `write` unless it says less. */
export type OwnFunction =
  | ((...args: never[]) => unknown)
  | { doc?: string; risk?: Risk; run: (...args: never[]) => unknown };

/** The options of `openAgent`. */
export interface AgentOptions {
  /** Where sessions, skills and facts are kept: a folder in Deno, the name of a database in a browser. */
  home?: string;
  /** The session's name; "main" by default. */
  session?: string;
  /** With `false`, the agent starts from what the home holds and changes none of it. */
  save?: boolean;
  /** `provider:name`, its settings, or a list to fall back along. Without one, `eval` and `call` still work. */
  model?: string | ModelSettings | (string | ModelSettings)[];
  /** What the sandbox may reach without asking. */
  grants?: Grants;
  /** Keys that the sandbox can use, with `secret(name)`, but never see. */
  secrets?: SecretValues;
  /** The caller's own functions, as granted async globals. */
  functions?: Record<string, OwnFunction>;
  hooks?: Hooks;
  /** Somebody to ask for approvals and answers. Without one, what is not granted is refused. */
  user?: User;
  /** A missing grant or an `ask()` parks the work, with the code `waiting`, until `answer` is called. */
  askLater?: boolean;
  /** Refuses every host call whose risk is not `read`. */
  readOnly?: boolean;
  /** With `false`, no skill or fact is kept, and the sandbox has no `skills.*` or `memory.remember`. */
  learn?: boolean;
  /** With `false`, the columns of a table that a prompt names are not sent with it. */
  describeTables?: boolean;
  /** Where `import("package")` finds bare package names. */
  cdn?: string;
  /** The owner's standing instructions to the model. */
  instructions?: string;
  /** The MCP servers: the usual `{ mcpServers }` object or, in Deno, the path of a file that holds it. */
  mcpConfig?: string | { mcpServers: Record<string, unknown> };
  limits?: Partial<Limits>;
}

/** What a front end picks for the seams. */
export interface Platform {
  /** The home. */
  store: Store;
  isolates: IsolateSource;
  /** Those that need this surface: files, programs, pages. The portable ones are always there. */
  capabilities: Capability[];
  /** What `fs` works on, for `diff` and `undo`. */
  files?: Files;
  /** What a granted resource really is, such as a path with its links resolved. */
  realName?: RealName;
  /** Its user has the `lambkin` command, so messages may show command lines. */
  commandLine?: boolean;
  /** The user's time zone and locale. Without it, they are those of `Intl`. */
  region?: Region;
  /** Words remedies for this surface's user. */
  advise?: Advise;
  env?(name: string): string | undefined;
  /** Gives the key that the user has saved for a model's server, by that server's origin. */
  savedKey?(origin: string): string | undefined;
  /** A model that runs on this machine, by what follows `local:`. */
  localModel?(name: string): Model;
  /** Ends what the capabilities keep running. */
  close?(): Promise<void>;
}

/** What only Lambkin's own front ends set. */
export interface RuntimeOptions extends AgentOptions {
  /** The session lives in RAM and starts empty, while skills and facts are the home's own. */
  throwaway?: boolean;
  /** The session, whose name must be new, is thrown away unless it makes an effect or waits for the user. */
  scratch?: boolean;
  /** How the front end has set this agent up. It is kept beside the transcript, so that resuming can do the same. */
  launch?: Json;
  /** Only `grants` count: the home's lasting ones do not. */
  fixedGrants?: boolean;
  /** Capabilities to leave out, by name. */
  without?: string[];
  /** Rides on each turn's user message, such as the page that the visitor is on. */
  context?(): string;
  /** Starts the isolate at once, while the transcript is read, or hands over one that is starting already. */
  warm?: boolean | Promise<Instance>;
}

const OPTIONS: Record<keyof AgentOptions, 1> = {
  home: 1,
  session: 1,
  save: 1,
  model: 1,
  grants: 1,
  secrets: 1,
  functions: 1,
  hooks: 1,
  user: 1,
  askLater: 1,
  readOnly: 1,
  learn: 1,
  describeTables: 1,
  cdn: 1,
  instructions: 1,
  mcpConfig: 1,
  limits: 1,
};
const HOOKS: Record<keyof Hooks, 1> = {
  beforeModel: 1,
  afterModel: 1,
  beforeEval: 1,
  afterEval: 1,
  beforeCall: 1,
  afterCall: 1,
};

function checkNames(kind: string, given: object, known: object): void {
  const unknown = Object.keys(given).find((name) => !Object.hasOwn(known, name));
  if (unknown) {
    throw new LambkinError("usage", `There is no ${kind} "${unknown}". There are ${Object.keys(known).join(", ")}.`);
  }
}

/** A guard whose name is misspelt would guard nothing, so unknown names are refused. */
export function checkOptions(options: AgentOptions): void {
  checkNames("option", options, OPTIONS);
  checkNames("hook", options.hooks ?? {}, HOOKS);
}
