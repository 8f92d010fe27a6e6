/** Frees the files that no live event needs. It never changes a transcript, so a kill at any moment loses nothing. */
import { failureOf } from "../errors.ts";
import type { Store, StoredKey } from "../store.ts";
import type { Event } from "./events.ts";
import { cacheFolder, isLive, listSessions, sessionFolder } from "./format.ts";
import { lastRecord } from "./records.ts";
import { SCRATCH_FOLDER } from "./scratch.ts";
import { Session } from "./session.ts";
import { isWorking } from "./steps.ts";
import { unfinishedOf } from "./unfinished.ts";

export interface Freed {
  files: number;
  bytes: number;
  /** The sessions that were left alone, each with the reason. */
  skipped: { session: string; reason: string }[];
}

/** Goes through every session under its lock. `open` is one that the caller holds, and does no work in meanwhile. */
export async function collectGarbage(store: Store, open?: Session): Promise<Freed> {
  const freed: Freed = { files: 0, bytes: 0, skipped: [] };
  async function free(keys: StoredKey[]): Promise<void> {
    for (const { key, bytes } of keys) {
      await store.remove(key);
      freed.files++;
      freed.bytes += bytes;
    }
  }

  for (const { name } of await listSessions(store)) {
    let session: Session | undefined;
    try {
      session = name === open?.name ? open : await Session.open(store, name);
      await session.seal();
      await session.blobs.close();
      await free(await garbageOf(session));
    } catch (error) {
      const { code, message } = failureOf(error);
      freed.skipped.push({ session: name, reason: code === "session_busy" ? "It is in use." : message });
    } finally {
      if (session !== open) await session?.close();
    }
  }

  // A run that was killed before its first effect leaves what it had read.
  for (const [name, keys] of Map.groupBy(await store.list(SCRATCH_FOLDER), ({ key }) => key.split("/")[2])) {
    const unlock = await store.lock(sessionFolder(name));
    if (unlock) await free(keys).then(() => store.remove(`${SCRATCH_FOLDER}/${name}`)).finally(unlock);
  }
  return freed;
}

async function garbageOf(session: Session): Promise<StoredKey[]> {
  const { store, name, log } = session;
  const segments = log.header.sealed?.segments ?? [];
  const needed = new Set(segments.flatMap(({ outline, details }) => [outline, ...details]));
  const keep = (hashes: Iterable<string>) => [...hashes].forEach((hash) => needed.add(hash));
  // A step without an end becomes resumable at the next start.
  const resumable = (isWorking(session.path) ? lastRecord(session.path) : unfinishedOf(session))?.eval?.id;
  /** What the running eval has read, which is needed unless it is aborted. */
  let running = { id: 0, results: new Set<string>() };
  for await (const batch of session.events()) {
    for (const event of batch) {
      if (event.type === "gap") throw new Error(event.text);
      if (event.type === "eval") running = { id: event.id, results: (keep(running.results), new Set()) };
      if (event.type === "outcome" && event.status === "aborted" && running.id !== resumable) running.results.clear();
      const hash = hashNamedBy(event);
      if (hash) (event.type === "return" ? running.results : needed).add(hash);
    }
  }
  keep(running.results);

  const files = await Promise.all(
    ["blobs", "packs", "segments"].map((kind) => store.list(`${sessionFolder(name)}/${kind}`)),
  );
  const lastPart = ({ key }: StoredKey) => key.slice(key.lastIndexOf("/") + 1);
  const images = await store.list(`${cacheFolder(name)}/images`);
  return [
    ...files.flat().filter((file) => !needed.has(lastPart(file))),
    ...images.filter((image) => !isLive(log.undone, parseInt(lastPart(image)))),
  ];
}

function hashNamedBy(event: Event): string | undefined {
  if (event.type === "change") return "before" in event && event.before.kind === "file" ? event.before.hash : undefined;
  return "pack" in event && event.pack || "blob" in event && event.blob || undefined;
}
