/** Builds the heap that a session's path describes: the newest image, then replay of what came after it. */
import { LambkinError, messageOf } from "../../memory/errors.ts";
import type { Event } from "../../memory/transcript/events.ts";
import { LIMITS } from "../limits.ts";
import type { Session } from "../../memory/transcript/session.ts";
import { oneLine } from "../../memory/text.ts";
import { findImage } from "./images.ts";
import { Instance } from "./instance.ts";
import type { IsolateSource } from "./protocol.ts";
import { type EvalRecord, recordsOf } from "../../memory/transcript/records.ts";

/** An eval that did not replay as it was recorded. */
interface Departure {
  record: EvalRecord;
  reason: string;
  lost: string[];
  /** What of it killed the instance, if anything did. */
  fatal?: "body" | "functions";
}

/** Gives the instance, and the time that replay took, which an image would save. */
export async function restore(
  session: Session,
  booting: Promise<Instance>,
  { isolates, heapMb, signal }: { isolates: IsolateSource; heapMb: number; signal: AbortSignal },
): Promise<{ instance: Instance; replayMs: number }> {
  const retried = new Set<number>(), givenUp = new Map<number, Departure>();
  for (;; booting = Instance.boot(isolates, heapMb)) {
    const [instance, image] = await Promise.all([booting, findImage(session), import("./replay.ts")]);
    const kill = () => instance.kill();
    signal.addEventListener("abort", kill);
    try {
      signal.throwIfAborted();
      const fits = image && (await instance.send({ op: "restore", ...image })).answer;
      const began = performance.now();
      const departures = await replay(session, instance, session.path.slice(fits ? image.length : 0), givenUp);
      if (instance.alive) {
        report(session, departures);
        return { instance, replayMs: performance.now() - began };
      }
      const last = departures.at(-1);
      if (!last?.fatal) continue;
      // Before anything is given up, an eval gets a second try, and the heap that it had the first time.
      const { id, limits } = last.record.eval;
      heapMb = Math.max(heapMb, Math.min(limits.heapMb, LIMITS.heapMb.max));
      if (retried.has(id)) givenUp.set(id, last);
      retried.add(id);
    } catch (error) {
      await instance.kill();
      signal.throwIfAborted();
      if (error instanceof LambkinError) throw error;
      throw new LambkinError("sandbox_failed", `The sandbox was lost during replay: ${messageOf(error)}. Try again.`);
    } finally {
      signal.removeEventListener("abort", kill);
    }
  }
}

/** Replays events until they end or the instance dies. Of an eval that was given up, only what is safe is run. */
async function replay(
  session: Session,
  instance: Instance,
  events: Event[],
  givenUp: Map<number, Departure>,
): Promise<Departure[]> {
  const { replayEval, restoreFunctions } = await import("./replay.ts");
  const records = new Map(recordsOf(events).map((record) => [record.eval.id, record]));
  const departures: Departure[] = [];
  for (const event of events) {
    if (event.type === "stubs") await instance.send({ op: "install", stubs: event.stubs, budgetMs: 10_000 });
    if (!instance.alive) throw new LambkinError("transcript_damaged", `Event ${event.id} cannot be replayed.`);
    const record = records.get(event.id), known = givenUp.get(event.id);
    if (!record?.outcome?.digest) continue;
    const reason = record.outcome.functionsOnly
      ? "its data was left out of the export"
      : known?.reason ?? await replayEval(session, instance, record);
    if (!reason) continue;
    if (!instance.alive) return [...departures, { record, reason, lost: [], fatal: "body" }];
    const lost = known?.fatal === "functions" ? [] : await restoreFunctions(instance, record);
    if (!instance.alive) return [...departures, { record, reason, lost, fatal: "functions" }];
    departures.push({ record, reason, lost });
  }
  return departures;
}

/** Tells user and model once about each eval that could not be replayed. */
function report(session: Session, departures: Departure[]): void {
  const told = new Set(session.path.flatMap((event) => event.type === "notice" ? event.about ?? [] : []));
  const fresh = departures.filter(({ record, lost }) =>
    !told.has(record.eval.id) && (lost.length || !record.outcome?.functionsOnly)
  );
  if (!fresh.length) return;
  const [{ record, reason }] = fresh;
  const others = fresh.length > 1 ? `, nor could ${fresh.length - 1} later ones` : "";
  const lost = [...new Set(fresh.flatMap(({ lost }) => lost))].join(", ");
  session.add({
    type: "notice",
    to: "both",
    about: fresh.map(({ record }) => record.eval.id),
    text: `The eval \`${oneLine(record.eval.code, 60)}\` could not be replayed (${reason})${others}. ` +
      `Functions were restored and no effect was repeated. ${lost ? `Lost: ${lost}.` : "No names were lost."}`,
  });
}
