/** Has the model adapt a skill whose call has failed, and makes the call again. */
import { type Failure, failureOf, LambkinError, type Result, unwrap } from "../../../memory/errors.ts";
import { paragraphs } from "../../../memory/text.ts";
import type { Event } from "../../../memory/transcript/events.ts";
import { lastRecord, recordsOf } from "../../../memory/transcript/records.ts";
import { effectsOf, lastSteps } from "../../../memory/transcript/steps.ts";
import { outlineOf } from "../code/snippet_outline.ts";
import { BOOKKEEPING } from "../drafts/make_draft.ts";
import { traceOf } from "../save/evidence.ts";
import { codeOfCall } from "./arguments.ts";
import { acceptInput, type Caller, callSkill } from "./call.ts";
import { answerFromRecord } from "./made_before.ts";

export interface FailedCall {
  name: string;
  args: unknown[];
  error: Failure;
}

/** No change to the skill's code would help with these. */
const BEYOND_REPAIR =
  /^(usage|not_granted|denied|read_only|refused|cancelled|no_user|no_secret|storage_failed|waiting)$/;

export const isRepairable = ({ code }: Failure): boolean => !BEYOND_REPAIR.test(code);

const effectsIn = (events: Event[]) => effectsOf(events).filter(({ name }) => !BOOKKEEPING.test(name));

/** A call of the old code, made to see what is wrong, is no repair. */
async function isRepaired(turn: Event[], name: string): Promise<boolean> {
  const records = recordsOf(turn);
  const outlines = await Promise.all(records.map((record) => outlineOf(record.eval.code)));
  const defined = outlines.findLastIndex((outline) => outline?.definitions.some((one) => one.name === name));
  const last = records.findLastIndex((record) => traceOf(record, name));
  return defined >= 0 && last >= defined && traceOf(records[last], name)!.returned > 0;
}

function promptFor({ name, args, error }: FailedCall, code: string, effects: string[], answered: string[]): string {
  const others = effects.filter((effect) => !answered.includes(effect));
  const list = (summaries: string[]) => summaries.slice(0, 20).join("; ");
  return paragraphs(
    `The skill ${name} failed. The call was:\n${codeOfCall(name, args)}\nThe error was:\n${
      error.what ?? error.message
    }`,
    answered.length > 0 &&
      `This had happened by then, and is not done again by a call with the same arguments: ${list(answered)}`,
    others.length > 0 && `This may have happened too, and must not be repeated if it did: ${list(others)}`,
    `Its code is:\n${code}`,
    `Find the cause. Define ${name} again, with its doc comment, so that it still does what it did for other input; ` +
      "if it is right for this input too, define it unchanged. Then make the same call, once, as the last expression " +
      "of an eval. If the right result depends on something that you cannot know, define nothing, and say what it is.",
  );
}

/**
 * The failed call must be the session's last step. The value is the skill's; if the repair had effects, which another
 * call would repeat, it is the model's answer, and `isAnswer` says so.
 */
export async function repairSkill(
  { recall }: { recall: Caller },
  failed: FailedCall,
  { signal }: { signal?: AbortSignal } = {},
): Promise<Result & { isAnswer?: boolean }> {
  const { owner, library } = recall;
  const { name, args, error } = failed;
  const { session } = owner;
  try {
    const step = lastSteps(session.path, 1).steps.flat();
    using record = await answerFromRecord(owner, lastRecord(step));
    const effects = effectsIn(step).map(({ summary }) => summary);
    const prompt = promptFor(failed, (await library.get(name)).code, effects, record.answered);
    const from = session.lastId;
    const answer = unwrap(await owner.run(prompt, { signal, source: "repair" }));
    const turn = session.since(from);
    if (!await isRepaired(turn, name)) {
      throw new LambkinError(error.code, `${error.what ?? error.message}\nThe model did not repair it: ${answer}`);
    }
    if (!effectsIn(turn).length) {
      return { ok: true, value: await callSkill(recall, name, args, { signal, acceptInput: true }) };
    }
    await acceptInput(recall, name, recall.lastChecks.get(name), recordsOf(turn).at(-1)!.outcome!.text);
    return { ok: true, value: answer, isAnswer: true };
  } catch (thrown) {
    return { ok: false, error: failureOf(thrown) };
  }
}
