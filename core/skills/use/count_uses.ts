/** Counts how skills fare. A failure counts against a skill unless it is its caller's mistake. */
import { fingerprint } from "../../../memory/hash.ts";
import { describe } from "../../../memory/skills/doc_and_params.ts";
import type { Library } from "../../../memory/skills/library.ts";
import type { Skill } from "../../../memory/skills/skill_file.ts";
import type { Use } from "../../../memory/skills/usage.ts";
import type { EvalRecord } from "../../../memory/transcript/records.ts";
import { outlineOf } from "../code/snippet_outline.ts";
import { traceOf } from "../save/evidence.ts";

const CALLERS_FAULTS = new Set<string | undefined>([
  ...["not_granted", "denied", "refused", "read_only", "forbidden", "no_secret", "secret_host"],
  ...["no_model", "no_user", "no_answer", "not_available", "cancelled", "aborted"],
  ...["no_input", "not_found", "file_failed", "bad_argument", "input_changed"],
]);
const EXHAUSTED = /^(timeout|out_of_memory)$/;

/** `ran` has the code that each name stood for in the records. Only the library's current code is counted. */
export async function countUses(
  library: Library,
  records: EvalRecord[],
  ran: Map<string, string | undefined>,
): Promise<void> {
  const uses: Use[] = [];
  for (const [name, code] of ran) {
    const skill = code && await library.read(name, "function").catch(() => undefined);
    if (!skill || skill.code !== code) continue;
    for (const record of records) {
      const verdict = await verdictOn(skill, record);
      if (verdict) uses.push({ name, hash: fingerprint(code), failed: verdict === "failed" });
    }
  }
  // Counts are not worth failing a call for, as in a home that is read-only.
  if (uses.length) await library.count(uses).catch(() => {});
}

async function verdictOn(skill: Skill, record: EvalRecord): Promise<"worked" | "failed" | undefined> {
  const { returned, passed, threw } = traceOf(record, skill.name) ?? {};
  const { code = "", status } = record.outcome ?? {};
  if (returned || (passed && !threw && status === "ok")) return "worked";
  const exhaustedAlone = EXHAUSTED.test(code) && record.eval.trace?.join() === skill.name;
  return (threw || exhaustedAlone) && !await isCallersFault(skill, record) ? "failed" : undefined;
}

async function isCallersFault(skill: Skill, record: EvalRecord): Promise<boolean> {
  // The host's error may have been caught, or wrapped in another.
  const lastAnswer = record.deliveries.findLast((event) => event.type === "return");
  if (CALLERS_FAULTS.has(record.outcome?.code) || CALLERS_FAULTS.has(lastAnswer?.error?.code)) return true;
  const sites = (await outlineOf(record.eval.code))?.sites ?? [];
  return sites.some(({ name, types }) => name === skill.name && types && isUnlikeExamples(skill, types));
}

/** Whether an argument has a type that no example has in its place. A missing one is `undefined`. */
function isUnlikeExamples(skill: Skill, types: (string | undefined)[]): boolean {
  const missing = describe(skill).params.slice(types.length).map(({ optional }) => optional ? undefined : "undefined");
  return [...types, ...missing].some((type, at) => {
    const known = skill.examples.filter(({ args }) => at < args.length).map(({ args }) => typeOf(args[at]));
    return type && known.length && !known.includes(type);
  });
}

function typeOf(value: unknown): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : typeof value;
}
