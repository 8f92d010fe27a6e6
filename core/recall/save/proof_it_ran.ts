/** No execution, no memory: what the transcript shows of a function at work. */
import type { Json } from "../../../memory/json.ts";
import type { Example, RecordedCall } from "../../../memory/skills/skill_file.ts";
import { sessionFolder } from "../../../memory/transcript.ts";
import type { Trace } from "../../events.ts";
import type { EvalRecord } from "../../sandbox/records.ts";
import type { Session } from "../../session/session.ts";
import type { Trail } from "../code/session_code.ts";

export const EXAMPLES = 3;
/** What the host's answers may add to a skill's file, in all. */
const RECORDED_CHARS = 64_000;

export function traceOf({ outcome }: EvalRecord, name: string): Trace | undefined {
  return outcome?.traces && Object.hasOwn(outcome.traces, name) ? outcome.traces[name] : undefined;
}

/** Whether a call returned in a run, or the function was a callback in a run that ended well. */
export async function worked(trail: Trail, run: number, name: string): Promise<boolean> {
  const record = trail.runs[run], trace = traceOf(record, name);
  if (trace?.returned) return true;
  if (record.outcome?.status !== "ok" || !record.eval.code.includes(name)) return false;
  const outline = await trail.outline(run), uses = outline?.uses.filter((use) => use.name === name) ?? [];
  if (record.eval.trace?.includes(name)) return !!trace?.passed && uses.some(({ how }) => how === "passed");
  // Without a doc comment it was not traced, but the eval cannot have ended well past a plain call that threw.
  return uses.some(({ certain }) => certain);
}

/** The calls in these runs that are small enough to keep, with what the host answered. */
export async function examplesIn(session: Session, runs: EvalRecord[], name: string): Promise<Example[]> {
  const examples: Example[] = [];
  let left = RECORDED_CHARS, blobs: Map<string | undefined, number> | undefined;
  for (const run of runs) {
    for (const { args, value, calls: [from, to] } of traceOf(run, name)?.examples ?? []) {
      const returns = run.deliveries.flatMap((event) =>
        event.type === "return" && event.n >= from && event.n < to ? [event] : []
      );
      if (returns.some(({ blob }) => blob)) {
        const files = await session.log.store.list(`${sessionFolder(session.name)}/blobs`);
        blobs = new Map(files.map(({ key, bytes }) => [key.split("/").at(-1), bytes]));
      }
      const chars = returns.reduce(
        (sum, event) => sum + JSON.stringify(event).length + (blobs?.get(event.blob) ?? 0),
        0,
      );
      if (chars > left || examples.some((kept) => JSON.stringify(kept.args) === JSON.stringify(args))) continue;
      left -= chars;
      const calls: RecordedCall[] = [];
      for (const event of returns.sort((a, b) => a.n - b.n)) {
        const { name, hash, summary, risk = "read" } = run.calls.get(event.n)!, json = await session.log.get(event);
        const value: Json | undefined = json === undefined ? undefined : JSON.parse(json);
        calls.push({ name, hash, summary, effect: risk !== "read" || undefined, value, error: event.error });
      }
      if (examples.push({ args, value, calls }) === EXAMPLES) return examples;
    }
  }
  return examples;
}

/** The grants behind the calls in these runs that the function's code can have made. */
export function grantsIn(runs: EvalRecord[], code: string): string[] {
  const calls = runs.flatMap(({ calls }) => [...calls.values()])
    .filter(({ name, risk }) => risk && code.includes(name.split(".")[0]));
  const grants = calls.flatMap(({ access = [] }) => access.map(({ kind, resource }) => `${kind}=${resource}`));
  return [...new Set(grants)].slice(0, 20);
}
