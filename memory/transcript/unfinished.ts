/** Work that was cut off or parked: how it is closed, and what it needs in order to go on. */
import { detailsOf, type Failure } from "../errors.ts";
import { fingerprint } from "../hash.ts";
import type { Store } from "../store.ts";
import { count, oneLine } from "../text.ts";
import type { Event, EventOf, OutcomeEntry, Question } from "./events.ts";
import { listSessions, sessionFolder } from "./format.ts";
import { fromLastEval, lastRecord } from "./records.ts";
import { Session } from "./session.ts";
import { type Effect, effectsOf, isWorking, lastSteps } from "./steps.ts";

/** The last step of a session, if it can go on. Starting another gives it up. */
export interface Unfinished {
  /** Its prompt, or the code of a direct eval. */
  text: string;
  /** Why it stopped: `crashed`, `cancelled`, `wait_limit`, or a temporary failure. */
  code: string;
  /** The effects that have no result. The user must decide on them. */
  doubts: Effect[];
  question?: Pending;
}

/** A question that parked work waits for. */
export interface Pending extends Omit<Question, "calls"> {
  id: string;
  session: string;
  /** When it was asked, in milliseconds since 1970. */
  at: number;
}

/** What resuming needs beside that. */
export interface Resumption extends Unfinished {
  start: EventOf<"prompt" | "eval">;
  /** The events after this one closed the work, and are taken back. */
  to: number;
  /** The eval that goes on. A turn that stopped between two evals has none. */
  eval?: EventOf<"eval">;
  parked?: Question;
}

const LISTED = 20;
const BODY_CHARS = 200;

export function questionId(session: string, { seed }: EventOf<"eval">, { calls, access }: Question): string {
  // One call can ask twice, as after a redirect. The prefix keeps the id from ever being a word or a number.
  return `q0${fingerprint(JSON.stringify([session, seed, calls, access])).slice(0, 6)}`;
}

export function unfinishedOf({ path, name, log }: Session): Resumption | undefined {
  const [step] = lastSteps(path, 1).steps;
  const start = step?.[0] as Resumption["start"] | undefined;
  const end = step?.findLast((event) => event.type === (start!.type === "prompt" ? "stop" : "outcome"));
  if (!start || !end || !("resumable" in end && end.resumable)) return undefined;
  // Later work has given it up, and what it had read may be gone, so rewinding that work does not bring it back.
  if (log.undone.some(([after]) => after >= end.id)) return undefined;
  const text = start.type === "prompt" ? start.text : start.code;
  const stopped = { start, text, code: end.code ?? "crashed", to: end.id - 1, doubts: [] };

  const events = fromLastEval(step);
  const { eval: running, outcome, calls, deliveries } = lastRecord(events) ?? {};
  if (!running || !outcome?.resumable || events.some(({ type }) => type === "reply")) return stopped;
  const answered = new Set(deliveries!.map(({ n }) => n));
  const doubts = effectsOf([...calls!.values()].filter(({ n }) => !answered.has(n)));
  const parked = outcome.question;
  const { calls: _, ...asked } = parked ?? { calls: [] };
  const question = parked &&
    { id: questionId(name, running, parked), session: name, at: outcome.at, ...asked } as Pending;
  return { ...stopped, to: outcome.id - 1, eval: running, doubts, parked, question };
}

/** Whether work that failed with this code can go on, once the user has answered or mended the store. */
export const isTemporary = (code: string): boolean => /^(waiting|storage_failed|blob_missing)$/.test(code);

/** The work that can go on in all sessions, newest first. A session that cannot be read is passed over. */
export async function listUnfinished(store: Store): Promise<(Unfinished & { session: string })[]> {
  const found = [];
  for (const { name } of await listSessions(store)) {
    const session = await Session.read(store, name).catch(() => undefined);
    const isOpen = session && isWorking(session.path);
    // A step without an end has been cut off, unless a process still holds its session.
    const unlock = isOpen && await store.lock(sessionFolder(name));
    if (unlock) await unlock().then(() => closeInterrupted(session));
    const work = session && unfinishedOf(session);
    if (work) found.push({ ...work, session: name });
  }
  return found;
}

/** The questions that wait in all sessions, oldest first. */
export async function listPending(store: Store): Promise<Pending[]> {
  return (await listUnfinished(store)).flatMap(({ question }) => question ?? []).sort((a, b) => a.at - b.at);
}

export function describeEffect({ summary, body }: Effect, chars = BODY_CHARS): string {
  return body ? `${summary} ${oneLine(body, chars)}` : summary;
}

/** The latest of some effects, with each run of equal ones counted. */
export function listEffects(effects: Effect[]): string {
  const runs: { text: string; times: number }[] = [];
  for (const text of effects.map((effect) => describeEffect(effect))) {
    if (runs.at(-1)?.text === text) runs.at(-1)!.times++;
    else runs.push({ text, times: 1 });
  }
  const earlier = runs.slice(0, -LISTED).reduce((sum, { times }) => sum + times, 0);
  const shown = runs.slice(-LISTED).map(({ text, times }) => times > 1 ? `${text} (${times} times)` : text);
  return [...earlier ? [count(earlier, "earlier call")] : [], ...shown].join("; ");
}

/** Ends the running eval of a path. Rolling back undoes the heap but not the world, so it says what the world has seen. */
export function abortedOutcome(path: Event[], failure: Failure): OutcomeEntry {
  const effects = effectsOf(fromLastEval(path));
  const done = effects.filter(({ status }) => status === "done" || status === "skipped");
  const unsure = effects.filter(({ status }) => status === "failed" || status === "unknown");
  const text = [
    failure.message.replace(/[^.?]$/, "$&."),
    "The heap is as it was before this eval.",
    done.length && `These had already happened: ${listEffects(done)}.`,
    unsure.length && `These may have happened, so check before you repeat them: ${listEffects(unsure)}.`,
  ].filter(Boolean).join(" ");
  const what = failure.what ?? failure.message;
  return { type: "outcome", status: "aborted", code: failure.code, text, ms: 0, ...detailsOf({ ...failure, what }) };
}

/** Closes the eval and the turn that a dead process, or a refused write, left open. Gives the eval's outcome. */
export function closeInterrupted(session: Session, { resumable = true } = {}): string | undefined {
  const { path } = session;
  const record = lastRecord(path);
  // A direct eval is inside no turn, so there is no need to search a long run of them for an open one.
  if (record && record.eval.callId === undefined && record.outcome === path.at(-1)) return undefined;
  const failure = { code: "crashed", message: "Lambkin was interrupted during an eval." };
  const outcome = record && !record.outcome ? session.add({ ...abortedOutcome(path, failure), resumable }) : undefined;
  const last = path.findLast(({ type }) => type === "prompt" || type === "stop");
  if (last?.type === "prompt" && last.source !== "import") {
    const spent = { modelCalls: 0, usage: { inputTokens: 0, cachedTokens: 0, outputTokens: 0 }, ms: 0 };
    // A turn that died just after its eval was parked is still waiting.
    const reason = record?.outcome?.question && record.eval.id > last.id ? "waiting" : "crashed";
    session.add({ type: "stop", reason, code: reason, text: "The turn was interrupted.", resumable, ...spent });
  }
  return outcome?.text;
}
