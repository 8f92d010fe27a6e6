/** What skills and drafts need of the agent that they belong to. */
import type { Drafts } from "../../memory/drafts.ts";
import type { Advise, Result } from "../../memory/errors.ts";
import type { Facts } from "../../memory/facts.ts";
import type { Library } from "../../memory/skills/library.ts";
import type { Store } from "../../memory/store.ts";
import type { Session } from "../../memory/transcript/session.ts";
import type { Call, Capability, User } from "../capability.ts";
import type { Grant } from "../grants/access.ts";
import type { Hooks } from "../hooks.ts";
import type { Limits } from "../limits.ts";
import type { SessionCode } from "./code/session_code.ts";

export interface EvalOptions {
  signal?: AbortSignal;
  json?: boolean;
}

/** A session with a sandbox. */
export interface Evaluator {
  readonly session: Session;
  readonly capabilities: Map<string, Capability>;
  eval(code: string, options?: EvalOptions): Promise<Result>;
  close(): Promise<void>;
}

export interface Owner extends Evaluator {
  readonly store: Store;
  readonly limits: Limits;
  readonly secrets: Call["secrets"];
  readonly gate: { list(): Promise<Grant[]> };
  readonly platform: { commandLine?: boolean; advise?: Advise };
  readonly options: {
    learn?: boolean;
    save?: boolean;
    throwaway?: boolean;
    scratch?: boolean;
    instructions?: string;
    describeTables?: boolean;
    hooks?: Hooks;
    user?: User;
  };
  /** Above 0 for a sub-agent. */
  readonly depth: number;
  /** Defined while a turn is in progress. */
  readonly turn: unknown;
  run(prompt: string, options: { signal?: AbortSignal; source: string }): Promise<Result<string>>;
  /** Opens an empty session in RAM, with a sandbox of its own. */
  openAside(
    platform: { store: Store; capabilities: Capability[] },
    options: { learn: false; limits: Partial<Limits>; hooks?: Hooks },
  ): Promise<Evaluator>;
}

export interface SkillContext {
  readonly owner: Owner;
  readonly library: Library;
  readonly facts: Facts;
  readonly drafts: Drafts;
  /** The turn in progress has left a skill. */
  learned: boolean;
  /** What the loaded part of the session has defined. */
  sessionCode(): SessionCode;
}

export interface CallOptions extends EvalOptions {
  /** A kept skill runs although its input has changed, and takes such input as usual from then on. */
  acceptInput?: boolean;
}

export interface KeepOptions {
  signal?: AbortSignal;
  /** A job with effects is saved without being shown to the user first. */
  approved?: boolean;
}

/** A job that has become a skill. */
export interface Kept {
  name: string;
  signature: string;
  code: string;
  /** The arguments with which it gave the recorded result. */
  args: unknown[];
  /** What it needs for those, as `KIND=RESOURCE`. */
  grants: string[];
  /** The summaries of the effects that the job had. */
  effects: string[];
}
