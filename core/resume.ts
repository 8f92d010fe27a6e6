/** Takes up work that was cut off or parked: checks that it may go on, and takes back the events that closed it. */
import { type Advise, failureOf, LambkinError } from "../memory/errors.ts";
import { count } from "../memory/text.ts";
import type { Session } from "../memory/transcript/session.ts";
import { describeEffect, type Resumption, unfinishedOf } from "../memory/transcript/unfinished.ts";

export interface ResumeOptions {
  /** What to do about the effects that are in doubt: make them again, or take them as done. */
  retry?: boolean;
  skip?: boolean;
  answer?: { id: string; text: string };
}

const LISTED = 64;
const BODY_CHARS = 2000;

/** Throws, and changes nothing, unless the session's last step can go on as asked. */
export function resumptionOf(session: Session, { retry, skip, answer }: ResumeOptions): Resumption {
  if (retry && skip) throw new LambkinError("usage", "An effect is either retried or skipped, not both.");
  const work = unfinishedOf(session);
  if (answer && work?.question?.id !== answer.id) {
    throw new LambkinError("not_found", `No question ${answer.id} waits in session "${session.name}".`);
  }
  if (answer && (typeof answer.text !== "string" || !answer.text.trim())) {
    throw new LambkinError("usage", "The answer is empty. Give yes, no or other words.");
  }
  if (!work) throw new LambkinError("nothing_to_resume", `Session "${session.name}" has nothing to resume.`);
  if (!work.doubts.length || retry || skip) return work;
  const calls = work.doubts.slice(0, LISTED).map((effect) => `\n  ${describeEffect(effect, BODY_CHARS)}`).join("");
  throw new LambkinError(
    "outcome_unknown",
    `${
      count(work.doubts.length, "call")
    } had no result when the work stopped, and may or may not have happened:${calls}\n`,
    { remedy: { kind: "resume", session: session.name, doubt: true } },
  );
}

/** Adds to the failure of a step the way to go on with it, if there is one. */
export function withResumeRemedy(session: Session, error: unknown, advise: Advise | undefined): unknown {
  const work = error instanceof LambkinError && /^(waiting|wait_limit)$/.test(error.code) && unfinishedOf(session);
  if (!work) return error;
  const { code, message, what = message } = failureOf(error);
  const remedy = work.question
    ? { kind: "answer", id: work.question.id } as const
    : { kind: "resume", session: session.name, doubt: work.doubts.length > 0 } as const;
  return new LambkinError(code, [message, advise?.(remedy)].filter(Boolean).join(" "), { what, remedy });
}
