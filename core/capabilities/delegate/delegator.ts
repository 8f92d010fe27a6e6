import type { Result } from "../../../memory/errors.ts";
import type { Session } from "../../../memory/transcript/session.ts";
import type { ModelHost } from "../../ask_model.ts";
import type { Budget } from "../../budget.ts";
import type { Capability, User } from "../../capability.ts";
import type { Limits } from "../../limits.ts";
import type { Model } from "../../model/model.ts";

/** What `llm` and `agent` need of the agent whose code calls them. */
export interface Delegator extends ModelHost {
  readonly capabilities: Map<string, Capability>;
  readonly limits: Limits;
  readonly model: Model | undefined;
  readonly turn: { budget: Budget; spare: number } | undefined;
  /** How many agents there are above this one. */
  readonly depth: number;
  readonly options: ModelHost["options"] & { user?: User; readOnly?: boolean; limits?: Partial<Limits> };
  /** Opens an agent with a fresh isolate and session, behind this one's gate. */
  openChild(budget: Budget, extra: Capability[]): Promise<Child>;
}

export interface Child {
  readonly session: Session;
  eval(code: string, options: { signal: AbortSignal; json: boolean }): Promise<Result>;
  run(prompt: string, options: { signal: AbortSignal; source: string }): Promise<Result<string>>;
  close(): Promise<void>;
}
