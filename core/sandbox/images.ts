/**
 * Images are copies of the WASM heap that keep start-up and rollback flat as history grows. They are only a cache:
 * whatever goes wrong with one, replay does the work instead. The name says all that must hold for one to be used:
 * LAST_EVENT-LOG_ORIGIN-HISTORY-ENGINE_IDENTITY-HEAP_MB-CHECKSUM, and then the file that was missing, if one was.
 */
import { sha256 } from "../../memory/hash.ts";
import { cacheFolder, isLive, sessionFolder } from "../../memory/transcript/format.ts";
import type { Session } from "../../memory/transcript/session.ts";
import type { ImageInfo } from "./protocol.ts";

/** Raise it when the same event would be rewritten into scripts that leave another heap. */
const REWRITER = 1;
/** The image before the newest is kept for a rewind, unless it is this many times as large. */
const KEPT_FACTOR = 3;

export interface Image extends ImageInfo {
  /** The last event that it stands for. */
  lastId: number;
  bytes: Uint8Array<ArrayBuffer>;
  /** The key of a file for want of which this heap has lost values. The image counts only until that is back. */
  missing?: string;
}

const folderOf = (session: Session) => `${cacheFolder(session.name)}/images`;

/** The images of a session, newest first. One is `current` if the events that it stands for still count. */
async function stored(session: Session) {
  const keys = await session.store.list(folderOf(session));
  return keys.map(({ key, bytes: size }) => {
    const [id, origin, chain, identity, heapMb, checksum, ...file] = key.slice(key.lastIndexOf("/") + 1).split("-");
    const lastId = Number(id) || 0;
    const history = session.log.historyOf(lastId);
    const current = origin === history.origin + REWRITER && isLive(session.log.undone, lastId) &&
      (history.sealed || chain === history.chain);
    const missing = file.length ? [sessionFolder(session.name), ...file].join("/") : undefined;
    return { key, size, lastId, current, identity, heapMb: Number(heapMb), checksum, missing };
  }).sort((a, b) => b.lastId - a.lastId);
}

/** The newest sound image of the start of the session's path. */
export async function findImage(session: Session): Promise<Image | undefined> {
  try {
    for (const { key, current, checksum, ...image } of await stored(session)) {
      const isStale = !current || image.missing && await session.blobs.isIntact(image.missing);
      const bytes = isStale ? undefined : await session.store.read(key);
      if (bytes && await sha256(bytes) === checksum) return { ...image, bytes };
      // Left there, it could pass for current once the events that have taken its place are sealed.
      await session.store.remove(key);
    }
  } catch {
    return undefined;
  }
}

export async function saveImage(session: Session, { lastId, identity, heapMb, bytes, missing }: Image): Promise<void> {
  const { store } = session;
  try {
    const { origin, chain = "" } = session.log.historyOf(lastId);
    const file = missing?.split("/").slice(-2) ?? [];
    const name = [lastId, origin + REWRITER, chain, identity, heapMb, await sha256(bytes), ...file].join("-");
    // Pruning comes first, so that on a nearly full disk images never crowd out the transcript.
    const older = await stored(session);
    const kept = older.find((image) => image.current && image.lastId < lastId);
    for (const old of older) if (old !== kept || old.size > KEPT_FACTOR * bytes.length) await store.remove(old.key);
    await store.write(`${folderOf(session)}/${name}`, bytes);
  } catch {
    return;
  }
}
