/** No execution, no memory: what the transcript shows of a function at work. */
import { fingerprint } from "../../../memory/hash.ts";
import { isRecord, type Json } from "../../../memory/json.ts";
import { type Imports, specifiersIn } from "../../../memory/skills/imports.ts";
import type { Example, RecordedCall } from "../../../memory/skills/skill_file.ts";
import type { Trace } from "../../../memory/transcript/events.ts";
import type { EvalRecord } from "../../../memory/transcript/records.ts";
import type { Session } from "../../../memory/transcript/session.ts";
import { toWire } from "../../sandbox/wire.ts";
import type { SessionCode } from "../code/session_code.ts";
import type { Module } from "./to_module.ts";

export const MOST_EXAMPLES = 3;
const MOST_RUNS = 20;
const MOST_GRANTS = 20;
/** What the host's answers may add to a skill's file, in all. */
const RECORDED_CHARS = 64_000;

const CREDENTIAL_HEADER = /cookie|auth|token|key|session|secret/i;

export function traceOf({ outcome }: EvalRecord, name: string): Trace | undefined {
  return outcome?.traces && Object.hasOwn(outcome.traces, name) ? outcome.traces[name] : undefined;
}

/** The first runs in which a module's function, as it is now, worked. */
export async function runsThatWorked(
  sessionCode: SessionCode,
  { since, parts: [{ name, run: definedIn }] }: Module,
  most = MOST_RUNS,
): Promise<EvalRecord[]> {
  const { runs, seen } = sessionCode;
  const proven: EvalRecord[] = [];
  const traced = runs[definedIn].eval.trace?.includes(name);
  for (const run of traced ? seen.get(name) ?? [] : runs.keys()) {
    const finished = runs[run].outcome?.id !== undefined;
    if (run >= since && finished && await worked(sessionCode, run, name)) proven.push(runs[run]);
    if (proven.length === most) break;
  }
  return proven;
}

/** Whether a call returned in a run, or the function was a callback in a run that ended well. */
async function worked(sessionCode: SessionCode, run: number, name: string): Promise<boolean> {
  const record = sessionCode.runs[run];
  const trace = traceOf(record, name);
  if (trace?.returned) return true;
  if (record.outcome?.status !== "ok" || !record.eval.code.includes(name)) return false;
  const sites = (await sessionCode.outline(run))?.sites.filter((site) => site.name === name) ?? [];
  if (record.eval.trace?.includes(name)) return !!trace?.passed && sites.some(({ how }) => how === "passed");
  // Without a doc comment it was not traced, but the eval cannot have ended well past a plain call that threw.
  return sites.some(({ certain }) => certain);
}

export const sameArguments = (a: Pick<Example, "args">, b: Pick<Example, "args">): boolean =>
  JSON.stringify(a.args) === JSON.stringify(b.args);

/** The calls in these runs that are small enough to keep, with what the host answered. */
export async function examplesIn(session: Session, runs: EvalRecord[], name: string): Promise<Example[]> {
  const examples: Example[] = [];
  let left = RECORDED_CHARS;
  for (const run of runs) {
    for (const { args, value, calls: [from, to] } of traceOf(run, name)?.examples ?? []) {
      if (examples.some((kept) => sameArguments(kept, { args }))) continue;
      const calls = await recordedCalls(session, run, { from, to, chars: left });
      if (!calls) continue;
      left -= JSON.stringify(calls).length;
      examples.push({ args, value, calls, at: run.eval.at });
      if (examples.length === MOST_EXAMPLES) return examples;
    }
  }
  return examples;
}

/** The calls numbered from `from` and below `to`, with their answers. Undefined if those take more than `chars`. */
async function recordedCalls(
  session: Session,
  run: EvalRecord,
  { from, to, chars }: { from: number; to: number; chars: number },
): Promise<RecordedCall[] | undefined> {
  const answers = run.deliveries.filter(({ n }) => n >= from && n < to).sort((a, b) => a.n - b.n);
  const calls: RecordedCall[] = [];
  for (const answer of answers.filter((event) => event.type === "return")) {
    const { name, hash, summary, risk = "read" } = run.calls.get(answer.n)!;
    if (name === "import") continue;
    const json = await session.blobs.get(answer);
    chars -= (json?.length ?? 0) + summary.length;
    if (chars < 0) return undefined;
    const value: Json | undefined = json === undefined ? undefined : JSON.parse(json);
    if (name === "fetch" && isRecord(value) && Array.isArray(value.headers)) {
      value.headers = value.headers.filter((header) => !CREDENTIAL_HEADER.test(String((header as Json[])[0])));
    }
    calls.push({ name, hash, summary, effect: risk !== "read" || undefined, value, error: answer.error });
  }
  return calls;
}

/** What the session last got for each module that the code imports. */
export async function importsIn(session: Session, { runs }: SessionCode, code: string): Promise<Imports> {
  const imports: Imports = {};
  for (const specifier of specifiersIn(code)) {
    const hash = fingerprint(toWire([specifier])!);
    const answer = runs.flatMap(({ calls, deliveries }) =>
      deliveries.filter((event) => event.type === "return")
        .filter(({ n, error }) => !error && calls.get(n)?.name === "import" && calls.get(n)?.hash === hash)
    ).at(-1);
    const json = answer && await session.blobs.get(answer);
    if (json) imports[specifier] = JSON.parse(json);
  }
  return imports;
}

/** The grants behind the calls in these runs that the function's code can have made. */
export function grantsIn(runs: EvalRecord[], code: string): string[] {
  const calls = runs.flatMap(({ calls }) => [...calls.values()])
    .filter(({ name, risk }) => risk && name !== "import" && code.includes(name.split(".")[0]));
  const grants = calls.flatMap(({ access = [] }) => access.map(({ kind, resource }) => `${kind}=${resource}`));
  return [...new Set(grants)].slice(0, MOST_GRANTS);
}
