import { LambkinError, messageOf } from "../memory/errors.ts";
import { unlessAborted } from "./abort.ts";
import type { Risk } from "./capability.ts";
import type { Message, Reply } from "./model/model.ts";

/** A hook refuses by returning `false` or `{ refuse: reason }`, or by throwing. */
type Hook<Subject> = (subject: Subject) => unknown;

interface Subjects {
  /** A refusal ends the turn; nothing is sent. */
  beforeModel: { model: string; messages: Message[] };
  /** A refusal ends the turn; the reply is neither kept nor run. */
  afterModel: { reply: Reply };
  /** A refusal is the eval's error; nothing runs. */
  beforeEval: { code: string };
  /** A refusal aborts the eval: its heap is rolled back and its output withheld. */
  afterEval: { code: string; ok: boolean; text: string; logs: string };
  /** A refusal is thrown in the sandbox; the call does not run. */
  beforeCall: { name: string; args: unknown[]; risk: Risk; summary: string };
  /** A refusal is thrown in the sandbox in place of the value. */
  afterCall: { name: string; args: unknown[]; value: unknown };
}

/** Functions that watch the agent and can refuse. They may be async. None runs during replay. */
export type Hooks = { [Name in keyof Subjects]?: Hook<Subjects[Name]> };

export async function runHook<Name extends keyof Subjects>(
  hooks: Hooks | undefined,
  name: Name,
  subject: Subjects[Name],
  signal: AbortSignal,
): Promise<void> {
  if (!hooks?.[name]) return;
  signal.throwIfAborted();
  // A hook may wait for a person, and must not keep a cancelled turn from ending.
  const asked = Promise.try(() => hooks[name]?.(subject)).catch((error) => ({ refuse: messageOf(error) || true }));
  const verdict = await unlessAborted(asked, signal);
  const reason = verdict === false ? "no reason given" : (verdict as { refuse?: unknown } | undefined)?.refuse;
  if (reason) throw new LambkinError("refused", `Refused by the ${name} hook: ${reason}`);
}
