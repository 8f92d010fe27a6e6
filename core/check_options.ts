import { LambkinError } from "../memory/errors.ts";
import type { Hooks } from "./hooks.ts";
import type { AgentOptions } from "./options.ts";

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
  readOnly: 1,
  learn: 1,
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
