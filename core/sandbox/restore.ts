/** Builds the heap that a session's events describe: the newest image, then replay of what came after it. */
import { LambkinError, messageOf } from "../../memory/errors.ts";
import { oneLine } from "../../memory/text.ts";
import type { Event, EventOf, Stub } from "../../memory/transcript/events.ts";
import { addToRecord, type EvalRecord, newRecord, recordsOf } from "../../memory/transcript/records.ts";
import type { Session } from "../../memory/transcript/session.ts";
import { LIMITS } from "../limits.ts";
import { findImage } from "./images.ts";
import { Instance } from "./instance.ts";
import type { IsolateSource, Loss } from "./protocol.ts";
import type { Fault } from "./replay.ts";

/** An eval that did not replay as it was recorded, or a stretch of them that could not be read. */
interface Skipped extends Fault {
  id: number;
  record?: EvalRecord;
  lost: string[];
  /** What of it killed the instance, if anything did. */
  fatal?: "body" | "functions";
}

export interface Restored {
  instance: Instance;
  /** The size of the image that was loaded, and the time that replay then took, which a new image would save. */
  imageBytes: number;
  replayMs: number;
  /** The key of a file for want of which values were lost. */
  missing?: string;
}

interface RestoreOptions {
  isolates: IsolateSource;
  heapMb: number;
  stubs: Stub[];
  signal: AbortSignal;
}

export async function restore(
  session: Session,
  booting: Promise<Instance>,
  options: RestoreOptions,
): Promise<Restored> {
  const { isolates, signal, stubs } = options;
  const retried = new Set<number>();
  const givenUp = new Map<number, Skipped>();
  for (let { heapMb } = options;; booting = Instance.boot(isolates, heapMb)) {
    const [instance, image] = await Promise.all([booting, findImage(session), import("./replay.ts")]);
    const kill = () => instance.kill();
    signal.addEventListener("abort", kill);
    try {
      signal.throwIfAborted();
      // A heap that was once larger keeps its addresses, however little it holds now.
      if (image && image.heapMb > heapMb) {
        heapMb = image.heapMb;
        await kill();
        continue;
      }
      const loaded = image && (await instance.send({ op: "restore", ...image })).answer ? image : undefined;
      const began = performance.now();
      const skipped = await replay(session, instance, session.events(loaded?.lastId), givenUp, stubs);
      if (instance.alive) {
        report(session, skipped);
        const missing = loaded?.missing ?? skipped.find(({ missing }) => missing)?.missing;
        return { instance, imageBytes: loaded?.bytes.length ?? 0, replayMs: performance.now() - began, missing };
      }
      const last = skipped.at(-1);
      if (!last?.fatal) continue;
      // Before anything is given up, an eval gets a second try, and the heap that it had the first time.
      heapMb = Math.max(heapMb, Math.min(last.record!.eval.limits.heapMb, LIMITS.heapMb.max));
      if (retried.has(last.id)) givenUp.set(last.id, last);
      retried.add(last.id);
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

/** Replays events until they end or the instance dies. */
async function replay(
  session: Session,
  instance: Instance,
  batches: AsyncIterable<Event[]>,
  givenUp: Map<number, Skipped>,
  stubs: Stub[],
): Promise<Skipped[]> {
  const skipped: Skipped[] = [];
  // The reads of a runaway that is not sealed yet could be too many to hold.
  const unmarked = new Set(recordsOf(session.path).filter(({ outcome }) => !outcome?.digest).map((one) => one.eval.id));
  let record: EvalRecord | undefined;
  /** A file of reads is missing, so evals up to its last event that do not replay lack it. */
  let gap: EventOf<"gap"> | undefined;
  for await (const batch of batches) {
    for (const event of batch) {
      if (event.type === "gap") gap = event;
      if (event.type === "stubs" || event.type === "gap" && event.whole) {
        await instance.send({ op: "install", stubs: event.type === "stubs" ? event.stubs : stubs, budgetMs: 10_000 });
        if (!instance.alive) throw new LambkinError("transcript_damaged", `Event ${event.id} cannot be replayed.`);
      }
      if (event.type === "gap" && event.whole) {
        const lost = await lose(instance, { declared: [], cause: event.text });
        skipped.push({ id: event.id, reason: event.text, damaged: true, missing: event.key, lost });
      }
      if (event.type === "eval") record = unmarked.has(event.id) ? undefined : newRecord(event);
      else if (record && !record.outcome) addToRecord(record, event);
      if (event !== record?.outcome || !record.outcome.digest) continue;
      const lacking = gap && event.id <= gap.last ? { reason: gap.text, damaged: true, missing: gap.key } : undefined;
      const one = await replayOrSkip(session, instance, record, givenUp.get(record.eval.id), lacking);
      if (one) skipped.push(one);
      if (!instance.alive) return skipped;
    }
  }
  return skipped;
}

/** Of an eval that does not replay, only the definitions are run, and not even those if they have killed an instance. */
async function replayOrSkip(
  session: Session,
  instance: Instance,
  record: EvalRecord,
  known: Skipped | undefined,
  lacking: Fault | undefined,
): Promise<Skipped | undefined> {
  const { replayEval, restoreFunctions } = await import("./replay.ts");
  const found = record.outcome!.functionsOnly
    ? { reason: "its data was left out of the export" }
    : known ?? await replayEval(session.blobs, instance, record);
  if (!found) return undefined;
  const one: Skipped = { ...found, ...lacking, id: record.eval.id, record, lost: [], fatal: undefined };
  if (!instance.alive) return { ...one, fatal: "body" };
  if (known?.fatal !== "functions") one.lost = await restoreFunctions(instance, record);
  if (!instance.alive) return { ...one, fatal: "functions" };
  if (one.damaged) one.lost = await lose(instance, { code: record.eval.code, declared: one.lost, cause: one.reason });
  return one;
}

async function lose(instance: Instance, loss: Loss): Promise<string[]> {
  return (await instance.send({ op: "lose", ...loss, budgetMs: 10_000 })).answer as string[] ?? [];
}

/** Tells user and model once about each eval that could not be replayed. */
function report(session: Session, skipped: Skipped[]): void {
  const told = new Set(session.path.flatMap((event) => event.type === "notice" ? event.about ?? [] : []));
  const fresh = skipped.filter(({ id, record, lost }) =>
    !told.has(id) && (lost.length || !record?.outcome?.functionsOnly)
  );
  if (!fresh.length) return;
  const [{ record, reason }] = fresh;
  const subject = record ? `The eval \`${oneLine(record.eval.code, 60)}\`` : "A part of this session";
  const others = fresh.length > 1 ? `, nor could ${fresh.length - 1} later ones` : "";
  const lost = [...new Set(fresh.flatMap(({ lost }) => lost))].join(", ");
  session.add({
    type: "notice",
    to: "both",
    about: fresh.map(({ id }) => id),
    text: `${subject} could not be replayed (${reason})${others}. ` +
      `${record ? "Functions were restored" : "What it defined is missing"} and no effect was repeated. ` +
      (lost ? `Lost: ${lost}.` : "No names were lost."),
  });
}
