import { Log } from "./log.ts";
import type { Store } from "../store.ts";
import { livePath, readLog, type Stamp } from "./format.ts";
import { checkEvent } from "./check_event.ts";
import type { AgentEvent, Entry, Event } from "./events.ts";

export { removeSession } from "./log.ts";

/** An open transcript: its log, the events that still count, and those who watch it. */
export class Session {
  /** The live path. A rewind or a recovery replaces the array; everything else only adds to it. */
  path: Event[];
  readonly #listeners = new Set<(event: AgentEvent) => void>();

  private constructor(readonly log: Log<Entry>) {
    this.path = livePath(log.events);
  }

  static async open(store: Store, name: string): Promise<Session> {
    return new Session(await Log.open<Entry>(store, name, checkEvent));
  }

  get name(): string {
    return this.log.name;
  }

  get blobs(): Pick<Log<Entry>, "get" | "put"> {
    return this.log;
  }

  get lastId(): number {
    return this.log.events.at(-1)?.id ?? 0;
  }

  /** Nothing has happened in it, not even something that was rewound. */
  get isEmpty(): boolean {
    return this.log.events.every(({ type }) => type === "stubs");
  }

  get hasEarlier(): boolean {
    return false;
  }

  get carried(): { traced: string[]; skills: Record<string, string> } {
    return { traced: [], skills: {} };
  }

  loadEarlier(): Promise<boolean> {
    return Promise.resolve(false);
  }

  loadUntil(_isEnough: (path: Event[]) => unknown): Promise<void> {
    return Promise.resolve();
  }

  /** The events of `path` after an id. */
  since(id: number): Event[] {
    return this.path.slice(this.path.findLastIndex((event) => event.id <= id) + 1);
  }

  async *outline(): AsyncGenerator<Event[]> {
    yield this.path;
  }

  flush(): Promise<void> {
    return this.log.flush();
  }

  /** Records an entry. It is durable after the log's next `flush`. */
  add<E extends Entry>(entry: E): E & Stamp {
    const event = this.log.add(entry);
    if (event.type === "rewind") this.path = livePath(this.log.events);
    else this.path.push(event);
    this.emit(event);
    return event;
  }

  /** Records an entry and makes the log durable. */
  async save<E extends Entry>(entry: E): Promise<E & Stamp> {
    const event = this.add(entry);
    await this.log.flush();
    return event;
  }

  /** Starts the log afresh with entries from elsewhere. Watchers hear of a rewind to the start, then of each. */
  async replace(entries: Entry[]): Promise<void> {
    await this.log.restart(entries);
    this.path = [...this.log.events];
    this.emit({ type: "rewind", to: 0, id: 0, at: Date.now() });
    for (const event of this.path) this.emit(event);
  }

  /** After a refused write, falls back to what is durable, and says so. */
  recover(): boolean {
    if (!this.log.recover()) return false;
    this.path = livePath(this.log.events);
    return true;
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
}

/** Streams a session's live events, without its lock. */
export async function* history(store: Store, name: string): AsyncGenerator<Event> {
  yield* livePath(await readLog<Event>(store, name, checkEvent));
}
