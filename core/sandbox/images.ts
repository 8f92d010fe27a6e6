/**
 * Images are copies of the WASM heap that keep start-up and rollback flat as history grows. They are only a cache:
 * whatever goes wrong with one, replay does the work instead. The name says all that must hold for one to be used:
 * LAST_EVENT-HISTORY_HASH-ENGINE_IDENTITY-CHECKSUM.
 */
import { sha256 } from "../../memory/hash.ts";
import { cacheFolder } from "../../memory/transcript/log.ts";
import type { Event } from "../../memory/transcript/events.ts";
import type { Session } from "../../memory/transcript/session.ts";

const KEPT = 2;
/** Raise it when the same event would be rewritten into scripts that leave another heap. */
const REWRITER = 1;

export interface Image {
  /** How many events of the path it stands for. */
  length: number;
  identity: string;
  bytes: Uint8Array<ArrayBuffer>;
}

const historyHash = async (events: Event[]) => (await sha256(REWRITER + JSON.stringify(events))).slice(0, 32);
const folderOf = (session: Session) => `${cacheFolder(session.name)}/images`;

async function stored(session: Session): Promise<{ key: string; lastId: number; parts: string[] }[]> {
  const keys = await session.log.store.list(folderOf(session));
  return keys.map(({ key }) => {
    const [lastId, ...parts] = key.slice(key.lastIndexOf("/") + 1).split("-");
    return { key, lastId: Number(lastId) || 0, parts };
  }).sort((a, b) => b.lastId - a.lastId);
}

/** The newest sound image of the start of the session's path. */
export async function findImage(session: Session): Promise<Image | undefined> {
  try {
    for (const { key, lastId, parts: [history, identity, checksum] } of await stored(session)) {
      const length = session.path.findLastIndex(({ id }) => id === lastId) + 1;
      if (!length || await historyHash(session.path.slice(0, length)) !== history) continue;
      const bytes = await session.log.store.read(key);
      if (bytes && await sha256(bytes) === checksum) return { length, identity, bytes };
    }
  } catch {
    return undefined;
  }
}

export async function saveImage(session: Session, events: Event[], { identity, bytes }: Omit<Image, "length">) {
  const { store } = session.log;
  try {
    const name = [events.at(-1)!.id, await historyHash(events), identity, await sha256(bytes)].join("-");
    const key = `${folderOf(session)}/${name}`;
    // Pruning comes first, so that on a nearly full disk images never crowd out the transcript.
    for (const old of (await stored(session)).slice(KEPT - 1)) await store.remove(old.key);
    await store.write(key, bytes);
  } catch {
    return;
  }
}
