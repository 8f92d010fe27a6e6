/** Calls a skill without a model. */
import { errorOf, failureOf, LambkinError } from "../../../memory/errors.ts";
import { describe } from "../../../memory/skills/doc_and_params.ts";
import { type Skill, skillKey } from "../../../memory/skills/skill_file.ts";
import type { Event } from "../../../memory/transcript/events.ts";
import { recordsOf } from "../../../memory/transcript/records.ts";
import { effectsOf } from "../../../memory/transcript/steps.ts";
import { reservedNames } from "../code/built_ins.ts";
import type { CallOptions, SkillContext } from "../context.ts";
import { codeOfCall } from "./arguments.ts";
import { InputCheck } from "./input_check.ts";
import { unawaitedFailure } from "./unawaited.ts";

export interface Caller extends SkillContext {
  /** The checks of the calls that are under way, by their code. */
  readonly checks: Map<string, InputCheck>;
  /** For each kept skill, the check of the last snippet that named it. */
  readonly lastChecks: Map<string, InputCheck>;
}

async function callable({ owner, library }: SkillContext, name: string): Promise<Skill> {
  const skill = await library.get(String(name));
  const place = library.store.locate(skillKey(skill));
  if (skill.kind === "procedure") {
    const remedy = "Ask for it in a prompt.";
    throw new LambkinError("usage", `${name} is a procedure in prose, which only a model can follow. ${remedy}`);
  }
  const { problem } = describe(skill);
  if (problem) throw new LambkinError("skill_broken", `${place} does not load: ${problem} Fix it, or revert it.`);
  if (reservedNames(owner).has(name)) {
    throw new LambkinError("name_taken", `${name} is a built-in's name here. Rename ${place}.`);
  }
  return skill;
}

/** Gives the skill's value. */
export async function callSkill(caller: Caller, name: string, args: unknown[], options: CallOptions = {}) {
  const { owner, checks } = caller;
  const skill = await callable(caller, name);
  const { expects } = skill;
  const code = codeOfCall(name, args);
  const check = expects && new InputCheck({ ...skill, expects }, options.acceptInput ? "accept" : "fail");
  const events: Event[] = [];
  if (check) checks.set(code, check);
  // By the time that the eval has answered, the next in line may have changed the path.
  const unsubscribe = owner.session.subscribe((event) => "id" in event && events.push(event));
  const result = await owner.eval(code, options).finally(() => {
    unsubscribe();
    checks.delete(code);
  });
  const record = recordsOf(events).findLast(({ outcome }) => outcome);
  const output = result.ok ? `${record?.outcome?.text}\n${JSON.stringify(result.value)}` : "";
  const own = events.filter(({ id }) => record && id >= record.eval.id);
  const changed = check?.failure(output, effectsOf(own).map(({ summary }) => summary));
  if (changed) throw errorOf(failureOf(changed, owner.platform.advise));
  if (!result.ok) throw errorOf(result.error);
  if (own.some((event) => event.type === "return" && event.error)) {
    const failure = await unawaitedFailure(record!, skill, caller.sessionCode().loaded);
    if (failure) throw failure;
  }
  if (options.acceptInput) await acceptInput(caller, name, check, output);
  return result.value;
}

/** From now on a kept skill takes as usual the input that `check` has seen. */
export async function acceptInput(context: SkillContext, name: string, check: InputCheck | undefined, output: string) {
  const own = await context.sessionCode().definition(name);
  // Input that a session's unsaved definition could handle says nothing of the saved code.
  const isSaved = !own || (await context.library.get(name)).code.includes(own.text);
  if (check && isSaved) await context.library.expect(name, check.widened(output));
}
