import type { Stored } from "./events.ts";
import { LambkinError } from "../errors.ts";
import { sha256 } from "../hash.ts";
import { createQueue } from "../queue.ts";
import { readText, type Store, toBytes, toText, type Unlock } from "../store.ts";
import { cacheFolder, type Check, HEADER, parseLog, sessionFolder, type Stamp, transcriptKey } from "./format.ts";

const INLINE_CHARS = 8192;

export { cacheFolder };

async function lockSession(store: Store, name: string): Promise<Unlock> {
  const unlock = await store.lock(sessionFolder(name));
  if (unlock) return unlock;
  throw new LambkinError(
    "session_busy",
    `Session "${name}" is open elsewhere. Close it there, or use another session.`,
  );
}

export async function removeSession(store: Store, name: string): Promise<void> {
  const unlock = await lockSession(store, name);
  try {
    if (!(await store.list(sessionFolder(name))).length) {
      throw new LambkinError("not_found", `There is no session "${name}". \`lambkin sessions\` lists them.`);
    }
    await store.remove(cacheFolder(name));
    await store.remove(sessionFolder(name));
  } finally {
    await unlock();
  }
}

/** The one writer of a session's log. `add` is immediate; nothing is acknowledged until `flush` has resolved. */
export class Log<Entry extends { type: string }> {
  readonly #writes = createQueue();
  #durable: number;
  #nextId: number;
  /** What the file must hold before the next append, when it does not end in a whole line. */
  #start: string | undefined;
  #failure: unknown;

  private constructor(
    readonly store: Store,
    readonly name: string,
    readonly events: (Entry & Stamp)[],
    start: string | undefined,
    readonly close: Unlock,
  ) {
    this.#durable = events.length;
    this.#nextId = (events.at(-1)?.id ?? 0) + 1;
    this.#start = start;
  }

  static async open<Entry extends { type: string }>(store: Store, name: string, check: Check): Promise<Log<Entry>> {
    const unlock = await lockSession(store, name);
    try {
      const key = transcriptKey(name);
      const bytes = await store.read(key) ?? new Uint8Array();
      const text = toText(bytes);
      const { events, intact } = parseLog<Entry & Stamp>(text, store.locate(key), check);
      const appendable = events.length && intact === text && text.endsWith("\n") && bytes[0] < 0xfe;
      const start = (events.length ? intact.trimEnd() : JSON.stringify(HEADER)) + "\n";
      return new Log(store, name, events, appendable ? undefined : start, unlock);
    } catch (error) {
      await unlock();
      throw error;
    }
  }

  /** An entry that brings its own stamp, from a fork or an import, keeps it. */
  add<E extends Entry>(entry: E): E & Stamp {
    const event = Object.assign({ type: entry.type, id: this.#nextId, at: Date.now() }, entry);
    this.#nextId = event.id + 1;
    this.events.push(event);
    return event;
  }

  flush(): Promise<void> {
    return this.#write(async () => {
      const fresh = this.events.slice(this.#durable);
      if (!fresh.length) return;
      const key = transcriptKey(this.name);
      const text = fresh.map((event) => JSON.stringify(event) + "\n").join("");
      await (this.#start === undefined ? this.store.append(key, text) : this.store.write(key, this.#start + text));
      this.#start = undefined;
      this.#durable += fresh.length;
    });
  }

  /** Replaces all events, in one step. */
  async restart(entries: Entry[]): Promise<void> {
    await this.flush();
    this.#start = JSON.stringify(HEADER) + "\n";
    this.#durable = this.events.length = 0;
    this.#nextId = 1;
    for (const entry of entries) this.add(entry);
    await this.flush();
  }

  /** After a refused write, forgets what never became durable, and says so. The log is then as a crash leaves it. */
  recover(): boolean {
    if (!this.#failure) return false;
    this.#failure = undefined;
    this.events.length = this.#durable;
    return true;
  }

  /** Stores a value, given as JSON text, ahead of the event that will name it. */
  async put(json: string | undefined): Promise<Stored> {
    if (json === undefined) return {};
    return json.length <= INLINE_CHARS ? { value: JSON.parse(json) } : { blob: await this.putBlob(json) };
  }

  async putBlob(json: string): Promise<string> {
    const bytes = toBytes(json);
    const hash = await sha256(bytes);
    await this.#write(() => this.store.write(this.#blobKey(hash), bytes));
    return hash;
  }

  /** A stored value's JSON text. */
  async get({ value, blob }: Stored): Promise<string | undefined> {
    if (blob === undefined) return JSON.stringify(value);
    const key = this.#blobKey(blob);
    const json = /^[0-9a-f]{64}$/.test(blob) ? await readText(this.store, key) : undefined;
    if (json !== undefined && await sha256(json) === blob) return json;
    throw new LambkinError(
      "blob_missing",
      `${this.store.locate(key)} is missing or damaged. Restore it from a backup.`,
    );
  }

  #blobKey(hash: string): string {
    return `${sessionFolder(this.name)}/blobs/${hash}`;
  }

  /** One refused write fails all later ones until `recover`, so that the log never has a gap. */
  #write(write: () => Promise<void>): Promise<void> {
    return this.#writes(async () => {
      if (this.#failure) throw this.#failure;
      try {
        await write();
      } catch (error) {
        throw this.#failure = error;
      }
    });
  }
}
