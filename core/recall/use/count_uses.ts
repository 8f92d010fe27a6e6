/** Whether a failure counts against a skill, or is its caller's mistake. */
import { describe } from "../../../memory/skills/doc_and_params.ts";
import type { Skill } from "../../../memory/skills/skill_file.ts";
import type { EvalRecord } from "../../sandbox/records.ts";
import { outlineOf } from "../code/snippet.ts";

const BLAMELESS = new Set<string | undefined>([
  ...["not_granted", "denied", "refused", "read_only", "forbidden", "no_secret", "secret_host"],
  ...["no_model", "no_user", "no_answer", "not_available", "cancelled", "aborted"],
  ...["no_input", "not_found", "file_failed", "bad_argument"],
]);

const typeOf = (value: unknown) => value === null ? "null" : Array.isArray(value) ? "array" : typeof value;

export async function isBlameless(record: EvalRecord, skill: Skill): Promise<boolean> {
  // The host's error may have been caught, or wrapped in another.
  const lastAnswer = record.deliveries.findLast((event) => event.type === "return");
  if (BLAMELESS.has(record.outcome?.code) || BLAMELESS.has(lastAnswer?.error?.code)) return true;

  const uses = (await outlineOf(record.eval.code))?.uses ?? [], { params } = describe(skill);
  return uses.some(({ name, types }) => {
    if (name !== skill.name || !types) return false;
    return Array.from({ length: Math.max(types.length, params.length) }).some((_, at) => {
      const type = at < types.length ? types[at] : params[at].optional || params[at].rest ? undefined : "undefined";
      const known = skill.examples.flatMap(({ args }) => at < args.length ? [typeOf(args[at])] : []);
      return type && known.length && !known.some((one) => one === type);
    });
  });
}
