/** Every past turn of every session, as search needs it. */
import { readCache, writeCache } from "./cache.ts";
import { cacheFolder } from "./transcript/log.ts";
import { TERMS_VERSION, termsOf } from "./search.ts";
import type { Store } from "./store.ts";
import { listSessions, livePath, type Logged, readLog } from "./transcript/format.ts";

/** A turn, or a direct eval. */
export interface PastTurn {
  session: string;
  at: number;
  asked: string;
  answer: string;
  /** What was typed, evaluated and printed in between. */
  work: string;
  terms: string;
}

const PART_CHARS = 20_000, STEP_CHARS = 2000;

export function turnsOf(
  session: string,
  path: (Logged & { text?: string; code?: string; callId?: string })[],
): PastTurn[] {
  const turns: PastTurn[] = [];
  let searching = false;
  for (const { type, at, text = "", code = "", callId } of path) {
    const direct = type === "eval" && !callId, turn = turns.at(-1);
    // What a search found would be found again, as if it were news.
    if (type === "eval" || type === "prompt") searching = type === "eval" && code.includes("memory.search");
    if (searching && type !== "stop" && type !== "steer") continue;
    if (type === "prompt" || direct) {
      turns.push({ session, at, asked: (direct ? code : text).slice(0, PART_CHARS), answer: "", work: "", terms: "" });
    } else if (turn && type === "stop") turn.answer = text.slice(0, PART_CHARS);
    else if (turn && /^(steer|eval|outcome)$/.test(type) && turn.work.length < PART_CHARS) {
      turn.work += (type === "eval" ? code : text).slice(0, STEP_CHARS) + "\n";
    }
  }
  for (const turn of turns) turn.terms = termsOf(`${turn.asked}\n${turn.answer}\n${turn.work}`);
  return turns;
}

/** The turns of all sessions but one, through a cache for each. A session that cannot be read is passed over. */
export async function readArchive(store: Store, { except }: { except?: string } = {}): Promise<PastTurn[]> {
  const sessions: PastTurn[][] = [];
  for (const { name, bytes, modifiedMs } of await listSessions(store)) {
    if (name === except) continue;
    const version = `1.${TERMS_VERSION} ${bytes} ${modifiedMs}`;
    sessions.push(await cachedTurns(store, name, version).catch(() => []));
  }
  return sessions.flat();
}

async function cachedTurns(store: Store, session: string, version: string): Promise<PastTurn[]> {
  const key = `${cacheFolder(session)}/archive.json`, cached = await readCache<PastTurn[]>(store, key, version);
  if (cached) return cached;
  const turns = turnsOf(session, livePath(await readLog(store, session)));
  await writeCache(store, key, version, turns);
  return turns;
}
