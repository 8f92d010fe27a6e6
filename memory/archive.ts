/** Every past turn of every session, as search needs it. */
import { readCache, writeCache } from "./cache.ts";
import { TERMS_VERSION, termsOf } from "./search.ts";
import type { Store } from "./store.ts";
import type { Event } from "./transcript/events.ts";
import { cacheFolder, listSessions } from "./transcript/format.ts";
import { streamOutline } from "./transcript/session.ts";
import { startsStep } from "./transcript/steps.ts";

/** A turn, or a direct eval. */
export interface PastTurn {
  session: string;
  /** The id of its first event. */
  id: number;
  at: number;
  asked: string;
  answer: string;
  /** What was typed, evaluated and printed in between. */
  work: string;
  terms: string;
}

const PART_CHARS = 20_000;
const PART_TURNS = 200;
const CODE_CHARS = 8000;
const OUTPUT_CHARS = 2000;

/** It holds one turn at a time, so a session of any length can be read. */
export async function* turnsOf(session: string, events: AsyncIterable<Event>): AsyncGenerator<PastTurn> {
  const withTerms = (turn: PastTurn) => ({ ...turn, terms: termsOf(`${turn.asked}\n${turn.answer}\n${turn.work}`) });
  let turn: PastTurn | undefined;
  let searching = false;
  for await (const event of events) {
    const { type, id, at } = event;
    const text = event.type === "eval" ? event.code : "text" in event ? event.text : "";
    // What a search found would be found again, as if it were news.
    if (type === "eval" || type === "prompt") searching = type === "eval" && text.includes("memory.search");
    if (searching && type !== "stop" && type !== "steer") continue;
    if (startsStep(event)) {
      if (turn) yield withTerms(turn);
      turn = { session, id, at, asked: text.slice(0, PART_CHARS), answer: "", work: "", terms: "" };
    } else if (turn && type === "stop") turn.answer = text.slice(0, PART_CHARS);
    else if (turn && /^(steer|eval|outcome)$/.test(type) && turn.work.length < PART_CHARS) {
      turn.work += `${type === "outcome" ? "=> " : ""}${text.slice(0, type === "eval" ? CODE_CHARS : OUTPUT_CHARS)}\n`;
    }
  }
  if (turn) yield withTerms(turn);
}

/** The turns of all sessions but one, through a cache for each. A session that cannot be read is passed over. */
export async function* readArchive(store: Store, { except }: { except?: string } = {}): AsyncGenerator<PastTurn> {
  for (const { name, bytes, modifiedMs } of await listSessions(store)) {
    if (name === except) continue;
    try {
      yield* cachedTurns(store, name, `2.${TERMS_VERSION} ${bytes} ${modifiedMs}`);
    } catch {
      // Opening it says what is wrong with it.
    }
  }
}

/** The cache has parts of a bounded size, and a file that counts them, which is written last. */
async function* cachedTurns(store: Store, session: string, version: string): AsyncGenerator<PastTurn> {
  const key = `${cacheFolder(session)}/archive`;
  const parts = await readCache<number>(store, `${key}.json`, version);
  if (parts !== undefined) {
    for (let part = 0; part < parts; part++) {
      yield* await readCache<PastTurn[]>(store, `${key}/${part}.json`, version) ?? [];
    }
    return;
  }
  await store.remove(key).catch(() => {});
  const turns: PastTurn[] = [];
  let written = 0;
  const writePart = () => writeCache(store, `${key}/${written++}.json`, version, turns.splice(0));
  for await (const turn of turnsOf(session, streamOutline(store, session))) {
    yield turn;
    if (turns.push(turn) === PART_TURNS) await writePart();
  }
  await writePart();
  await writeCache(store, `${key}.json`, version, written);
}
