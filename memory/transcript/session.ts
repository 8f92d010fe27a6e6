import { Drafts } from "../drafts.ts";
import { LambkinError } from "../errors.ts";
import { ramStore } from "../ram_store.ts";
import type { Store, Unlock } from "../store.ts";
import type { Blobs } from "./blobs.ts";
import type { AgentEvent, Entry, Event, Stamp } from "./events.ts";
import { cacheFolder, type Carried, isLive, sealedThrough, sessionFolder } from "./format.ts";
import { Log } from "./log.ts";
import { abandonedRanges, lastRecord } from "./records.ts";
import { outlineFilter, readOutline } from "./segments.ts";
import { startsStep } from "./steps.ts";

/** An open transcript: its log, the recent events that still count, and those who watch it. */
export class Session {
  /**
   * The outline of the recent live events. It holds at least the last step, and `loadEarlier` extends it into the past.
   * Adding an event adds to the array; everything else replaces it.
   */
  path: Event[] = [];
  /** Rises whenever events are taken back, after which a heap that was built from them is out of date. */
  generation = 0;
  readonly log: Log;
  readonly #listeners = new Set<(event: AgentEvent) => void>();
  #inOutline = outlineFilter();
  /** How many of the oldest segments are not in `path`. */
  #unloaded = 0;

  private constructor(readonly store: Store, readonly name: string, private readonly unlock: Unlock) {
    this.log = new Log(store, name, () => {
      const abandoned = [...abandonedRanges(this.path), ...this.log.undone];
      return { carried: carry(this.carried, this.path), isReplayed: (id) => isLive(abandoned, id) };
    });
  }

  static async open(store: Store, name: string): Promise<Session> {
    const unlock = await lockSession(store, name);
    try {
      const session = new Session(store, name, unlock);
      await session.#load();
      return session;
    } catch (error) {
      await unlock();
      throw error;
    }
  }

  /** Opens a session without its lock, so that it may be in use. Nothing that is added to it is stored. */
  static read(store: Store, name: string): Promise<Session> {
    return Session.open(ramStore(store), name);
  }

  get blobs(): Blobs {
    return this.log.blobs;
  }

  get lastId(): number {
    return this.log.lastId;
  }

  get hasEarlier(): boolean {
    return this.#unloaded > 0;
  }

  /** Nothing has happened in it, not even something that was rewound. */
  get isEmpty(): boolean {
    return !this.log.header.sealed && !this.log.undone.length && this.path.every(({ type }) => type === "stubs");
  }

  get carried(): Carried {
    const { header, undone } = this.log;
    const { traced = [], skills = {} } = header.sealed?.carried ?? {};
    const sealedId = sealedThrough(header);
    // After a rewind into sealed events it is not known which skills are loaded. Loading one twice does no harm.
    const reachesBack = undone.some(([after, before]) => after < sealedId && before > sealedId + 1);
    return { traced, skills: reachesBack ? {} : skills };
  }

  /** The events of `path` after an id. */
  since(id: number): Event[] {
    return this.path.slice(this.path.findLastIndex((event) => event.id <= id) + 1);
  }

  /** Every live event after an id, whether or not it is in `path`, in batches. */
  events(after?: number): AsyncGenerator<Event[]> {
    return this.log.events(after);
  }

  /** The outline of every live event, in batches, without keeping it. */
  async *outline(): AsyncGenerator<Event[]> {
    const { path } = this;
    for (const index of Array(this.#unloaded).keys()) yield await this.#outlineOf(index);
    yield path;
  }

  /** Puts the segment before `path` in front of it. False if there is none. */
  async loadEarlier(): Promise<boolean> {
    const index = this.#unloaded - 1;
    if (index < 0) return false;
    const earlier = await this.#outlineOf(index);
    if (this.#unloaded === index + 1) {
      this.#unloaded = index;
      this.path = [...earlier, ...this.path];
    }
    return true;
  }

  async loadUntil(isEnough: (path: Event[]) => unknown): Promise<void> {
    while (!isEnough(this.path) && await this.loadEarlier());
  }

  /** Records an entry. It is durable after the next `flush`. */
  add<E extends Entry>(entry: E, options?: { inline?: boolean }): E & Stamp {
    const event = this.log.add(entry, options);
    if (event.type === "rewind" || event.type === "resume") {
      this.path = this.path.filter(({ id }) => id <= event.to);
      this.generation++;
    }
    if (event.type !== "rewind" && this.#inOutline(event)) this.path.push(event);
    this.emit(event);
    return event;
  }

  flush(): Promise<void> {
    return this.log.flush();
  }

  /** Records an entry and makes the log durable. */
  async save<E extends Entry>(entry: E): Promise<E & Stamp> {
    const event = this.add(entry);
    await this.flush();
    return event;
  }

  /** Seals the log if it has grown long. Work that may be resumed waits, so that its reads can go if it is given up. */
  async seal(): Promise<void> {
    if (!lastRecord(this.path)?.outcome?.resumable) await this.log.seal();
  }

  /** Starts the log afresh with events from elsewhere. Watchers hear of a rewind to the start, then of the recent ones. */
  async replace(batches: AsyncIterable<Event[]>): Promise<void> {
    await this.log.replace(batches);
    await this.#load();
    this.emit({ type: "rewind", to: 0, id: 0, at: Date.now() });
    for (const event of this.path) this.emit(event);
  }

  /** After a refused write, falls back to what is durable, as after a crash. */
  async recover(): Promise<void> {
    await this.#load();
  }

  async close(): Promise<void> {
    await this.blobs.close();
    await this.unlock();
  }

  /** A listener that throws is its owner's bug, and must not stop an eval halfway. */
  emit(event: AgentEvent): void {
    for (const listener of this.#listeners) {
      try {
        listener(event);
      } catch (error) {
        console.error(error);
      }
    }
  }

  subscribe(listener: (event: AgentEvent) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  async #load(): Promise<void> {
    const outline: Event[] = [];
    const inOutline = outlineFilter();
    await this.log.load((event) => inOutline(event) && outline.push(event));
    this.#inOutline = inOutline;
    this.path = outline.filter(({ id }) => isLive(this.log.undone, id));
    this.#unloaded = this.log.header.sealed?.segments.length ?? 0;
    this.generation++;
    await this.loadUntil((path) => path.some(startsStep));
  }

  async #outlineOf(index: number): Promise<Event[]> {
    const events = await readOutline(this.blobs, this.log.header.sealed!.segments[index]);
    return events.filter(({ id }) => isLive(this.log.undone, id));
  }
}

function carry(before: Carried, events: Event[]): Carried {
  const traced = new Set(before.traced);
  let skills = { ...before.skills };
  let running: Event | undefined;
  for (const event of events) {
    if (event.type === "eval") running = event;
    // An eval that could not be replayed may not have loaded its skills.
    if (event.type === "notice" && event.about) skills = {};
    if (event.type !== "outcome" || !event.digest || running?.type !== "eval") continue;
    for (const name of running.trace ?? []) traced.add(name);
    for (const { name, source } of running.skills ?? []) skills[name] = source;
  }
  return { traced: [...traced], skills };
}

/** Streams the outline of a session's live events, without its lock. */
export async function* streamOutline(store: Store, name: string): AsyncGenerator<Event> {
  for await (const batch of (await Session.read(store, name)).outline()) yield* batch;
}

async function lockSession(store: Store, name: string): Promise<Unlock> {
  const unlock = await store.lock(sessionFolder(name));
  if (unlock) return unlock;
  throw new LambkinError(
    "session_busy",
    `Session "${name}" is open elsewhere. Close it there, or use another session.`,
  );
}

export function noSuchSession(name: string): LambkinError {
  const remedy = { kind: "commandLine", text: "`lambkin sessions` lists them." } as const;
  return new LambkinError("not_found", `There is no session "${name}".`, { remedy });
}

export async function removeSession(store: Store, name: string): Promise<void> {
  const unlock = await lockSession(store, name);
  try {
    if (!(await store.list(sessionFolder(name))).length) throw noSuchSession(name);
    await new Drafts(store).removeAfter(name, 0);
    await store.remove(cacheFolder(name));
    await store.remove(sessionFolder(name));
  } finally {
    await unlock();
  }
}
