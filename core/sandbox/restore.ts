/** Builds the heap that a session's path describes: the newest image, then replay of what came after it. */
import { LambkinError, messageOf } from "../../memory/errors.ts";
import { LIMITS } from "../limits.ts";
import type { Session } from "../session/session.ts";
import { oneLine } from "../text.ts";
import { findImage } from "./images.ts";
import { Instance } from "./instance.ts";
import type { IsolateSource } from "./protocol.ts";
import { type EvalRecord, recordsOf } from "./records.ts";

export interface Restored {
  instance: Instance;
  /** The time that replay took, which an image would save. */
  replayMs: number;
}

interface Departure {
  record: EvalRecord;
  reason: string;
  lost: string[];
}

export async function restore(
  session: Session,
  booting: Promise<Instance>,
  { isolates, heapMb, signal }: { isolates: IsolateSource; heapMb: number; signal: AbortSignal },
): Promise<Restored> {
  /** Evals that killed an instance in replay: why, and whether even their functions did. */
  const fatal = new Map<number, { reason: string; wholly: boolean }>();
  const retried = new Set<number>();
  while (true) {
    const [instance, image, { replayEval, restoreFunctions }] = await Promise.all([
      booting,
      findImage(session),
      import("./replay.ts"),
    ]);
    const kill = () => void instance.kill();
    signal.addEventListener("abort", kill);
    try {
      signal.throwIfAborted();
      const fits = image && (await instance.send({ op: "restore", ...image })).answer;
      const tail = session.path.slice(fits ? image.length : 0);
      const records = new Map(recordsOf(tail).map((record) => [record.eval.id, record]));
      const departures: Departure[] = [];
      const began = performance.now();
      for (const event of tail) {
        if (event.type === "stubs") await instance.send({ op: "install", stubs: event.stubs, budgetMs: 10_000 });
        if (!instance.alive) throw new LambkinError("transcript_damaged", `Event ${event.id} cannot be replayed.`);
        const record = records.get(event.id), known = fatal.get(event.id);
        if (!record?.outcome?.digest) continue;
        const reason = record.outcome.functionsOnly
          ? "its data was left out of the export"
          : known?.reason ?? await replayEval(session, instance, record);
        if (!reason) continue;
        const diedInReplay = !instance.alive;
        const lost = diedInReplay || known?.wholly ? [] : await restoreFunctions(instance, record);
        departures.push({ record, reason, lost });
        if (instance.alive) continue;
        // Before anything is given up, an eval gets a second try, and the heap that it had the first time.
        heapMb = Math.max(heapMb, Math.min(record.eval.limits.heapMb, LIMITS.heapMb.max));
        if (retried.has(event.id)) fatal.set(event.id, { reason, wholly: !diedInReplay });
        retried.add(event.id);
        break;
      }
      if (instance.alive) {
        report(session, departures);
        return { instance, replayMs: performance.now() - began };
      }
    } catch (error) {
      await instance.kill();
      signal.throwIfAborted();
      if (error instanceof LambkinError) throw error;
      throw new LambkinError("sandbox_failed", `The sandbox was lost during replay: ${messageOf(error)}. Try again.`);
    } finally {
      signal.removeEventListener("abort", kill);
    }
    booting = Instance.boot(isolates, heapMb);
  }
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
