/** What skills and drafts need of the agent that they belong to. */
import type { Result } from "../../memory/errors.ts";
import type { Facts } from "../../memory/facts.ts";
import type { Library } from "../../memory/skills/library.ts";
import type { Store } from "../../memory/store.ts";
import type { Session } from "../../memory/transcript/session.ts";
import type { Capability } from "../capability.ts";
import type { Limits } from "../limits.ts";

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
  readonly secrets: { scrub(text: string): string };
  readonly platform: { commandLine?: boolean };
  readonly options: { learn?: boolean; save?: boolean; throwaway?: boolean; instructions?: string };
  /** Defined while a turn is in progress. */
  readonly turn: unknown;
  /** Opens an empty session in RAM, with a sandbox of its own. */
  openAside(
    platform: { store: Store; capabilities: Capability[] },
    options: { learn: false; limits: Partial<Limits> },
  ): Promise<Evaluator>;
}

export interface SkillContext {
  readonly owner: Owner;
  readonly library: Library;
  readonly facts: Facts;
  /** The turn in progress has left a skill. */
  learned: boolean;
}
