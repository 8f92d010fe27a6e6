/** The one writer of a session's log. `add` is immediate; nothing is acknowledged until `flush` has resolved. */
import { LambkinError } from "../errors.ts";
import { fingerprint } from "../hash.ts";
import { createQueue } from "../queue.ts";
import type { Store } from "../store.ts";
import { Blobs } from "./blobs.ts";
import type { Entry, Event, Stamp } from "./events.ts";
import {
  addUndone,
  FORMAT,
  type Header,
  isLive,
  type Range,
  type Sealed,
  sealedThrough,
  sessionFolder,
  TranscriptFile,
  transcriptKey,
} from "./format.ts";
import { readSegment, SEGMENT_CHARS, toLines, writeSegments } from "./segments.ts";

/** What sealing must be told, since only a session knows what its events amount to. */
export type Summarise = () => Pick<Sealed, "carried"> & { isReplayed(id: number): boolean };

export class Log {
  readonly blobs: Blobs;
  header!: Header;
  lastId = 0;
  undone: Range[] = [];
  /** The error of a refused write. It fails all later ones until the next `load`, so that the log never has a hole. */
  failure: unknown;
  readonly #writes = createQueue();
  readonly #inline = new WeakSet<Event>();
  /** The events that are not durable yet. */
  #pending: Event[] = [];
  #chars = 0;
  /** The file is of this format and ends in a whole line. Otherwise it is written anew before it is added to. */
  #appendable = false;
  /** A fingerprint of the file up to its end, and up to each event that an image can stand for. */
  #chain = "";
  readonly #chains = new Map<number, string>();

  constructor(readonly store: Store, readonly name: string, private readonly summarise: Summarise) {
    this.blobs = new Blobs(store, name);
  }

  get backlog(): number {
    return this.#pending.length;
  }

  /** It is time to seal it. */
  get isLong(): boolean {
    return this.#chars > SEGMENT_CHARS;
  }

  /** Reads the events since the last seal. What was added and never became durable is forgotten. */
  async load(visit: (event: Event) => void): Promise<void> {
    const file = new TranscriptFile(this.store, this.name);
    const undoing: Event[] = [];
    this.#restartChain();
    this.lastId = 0;
    for await (const batch of file.read()) {
      for (const { event, line } of batch) {
        this.#extendChain(event, line);
        if (event.type === "rewind" || event.type === "resume") undoing.push(event);
        this.lastId = event.id;
        visit(event);
      }
    }
    if (!file.header) await this.#requireNoHistory();
    this.header = newHeader(file.header);
    this.undone = undoing.reduce(addUndone, this.header.sealed?.undone ?? []);
    this.lastId ||= sealedThrough(this.header);
    this.#chars = file.chars;
    this.#appendable = file.appendable && file.header?.format === FORMAT;
    this.#pending = [];
    this.failure = undefined;
  }

  /** A torn first line passes for a new session. With segments, it is the header that named them, and gc would free them. */
  async #requireNoHistory(): Promise<void> {
    const { store, name } = this;
    const key = transcriptKey(name);
    if (!await store.read(key) || !(await store.list(`${sessionFolder(name)}/segments`)).length) return;
    const remedy = "Restore it from a backup, or use another session; nothing has been touched.";
    throw new LambkinError("transcript_damaged", `${store.locate(key)} has lost its first line. ${remedy}`);
  }

  /** With `inline`, a result stays in its line, which spares a write where each is waited for. */
  add<E extends Entry>(entry: E, { inline = false } = {}): E & Stamp {
    const event = Object.assign({ type: entry.type, id: ++this.lastId, at: Date.now() }, entry);
    if (inline) this.#inline.add(event);
    this.#pending.push(event);
    this.undone = addUndone(this.undone, event);
    return event;
  }

  flush(): Promise<void> {
    return this.#write(async () => {
      if (!this.#pending.length) return;
      const events = [...this.#pending];
      if (!this.#appendable) await this.#rewrite(this.#stored(), this.header, events);
      else {
        const lines = await toLines(this.blobs, events, this.#inline);
        await this.store.append(transcriptKey(this.name), lines.join("\n") + "\n");
        this.#wrote(events, lines);
      }
      this.#pending.splice(0, events.length);
    });
  }

  /** Moves the events into segments if there are many. A failure leaves the log as it was, and is no loss. */
  async seal(): Promise<void> {
    if (!this.isLong) return;
    await this.flush();
    await this.#writes(() => this.#rewrite(this.#stored(), this.header)).catch(() => {});
  }

  /** Replaces all events in one step. The caller must `load` the log afterwards. */
  replace(batches: AsyncIterable<Event[]>): Promise<void> {
    return this.#writes(() => this.#rewrite(batches, newHeader(), [], { own: false }));
  }

  /** The live events after an id, in order and in batches, those of segments and those not yet durable included. */
  async *events(after = 0): AsyncGenerator<Event[]> {
    const { header, undone, lastId } = this;
    const pending = [...this.#pending];
    const lastStored = pending.length ? pending[0].id - 1 : lastId;
    const wanted = (event: Event) => event.type === "gap" || event.id > after && isLive(undone, event.id);
    for (const segment of header.sealed?.segments ?? []) {
      const isUndone = undone.some(([from, to]) => from < segment.first && segment.last < to);
      if (segment.last <= after || isUndone) continue;
      for await (const batch of readSegment(this.blobs, segment)) yield batch.filter(wanted);
    }
    if (lastStored > after) {
      for await (const batch of this.#stored()) yield batch.filter((event) => event.id <= lastStored && wanted(event));
    }
    yield pending.filter(wanted);
  }

  /** Identifies the durable history up to an outcome or a `stubs` event. Sealed history cannot be edited. */
  historyOf(id: number): { origin: string; chain?: string; sealed: boolean } {
    return { origin: this.header.origin!, chain: this.#chains.get(id), sealed: id <= sealedThrough(this.header) };
  }

  async *#stored(): AsyncGenerator<Event[]> {
    for await (const batch of new TranscriptFile(this.store, this.name).read()) yield batch.map(({ event }) => event);
  }

  /** Writes the file anew: `batches`, which go into segments if they are large, and then `added`. */
  async #rewrite(batches: AsyncIterable<Event[]>, base: Header, added: Event[] = [], { own = true } = {}) {
    const source = batches[Symbol.asyncIterator]();
    let kept: Event[] = [];
    let header = base;
    for (let chars = 0, next; !(next = await source.next()).done;) {
      kept = kept.concat(next.value);
      chars += JSON.stringify(next.value).length;
      if (chars <= SEGMENT_CHARS) continue;
      header = await this.#sealed(kept.splice(0), source, base, own);
      break;
    }
    const events = [...kept, ...added];
    const lines = await toLines(this.blobs, events, this.#inline);
    await this.store.write(transcriptKey(this.name), [JSON.stringify(header), ...lines, ""].join("\n"));
    this.header = header;
    this.#appendable = true;
    this.#chars = 0;
    this.#restartChain();
    this.#wrote(events, lines);
  }

  /** Writes segments, and gives the header that names them. */
  async #sealed(first: Event[], rest: AsyncIterator<Event[]>, base: Header, own: boolean): Promise<Header> {
    let undone = base.sealed?.undone ?? [];
    async function* batches(): AsyncGenerator<Event[]> {
      for (let batch: Event[] | undefined = first; batch; batch = (await rest.next()).value) {
        undone = batch.reduce(addUndone, undone);
        yield batch;
      }
    }
    const { carried, isReplayed } = own
      ? this.summarise()
      : { carried: { traced: [], skills: {} }, isReplayed: undefined };
    const segments = await writeSegments(this.blobs, batches(), isReplayed);
    return { ...base, sealed: { segments: [...base.sealed?.segments ?? [], ...segments], undone, carried } };
  }

  #wrote(events: Event[], lines: string[]): void {
    events.forEach((event, index) => this.#extendChain(event, lines[index]));
    this.#chars += lines.reduce((sum, { length }) => sum + length, 0);
  }

  #restartChain(): void {
    this.#chain = "";
    this.#chains.clear();
  }

  #extendChain({ type, id }: Event, line: string): void {
    this.#chain = fingerprint(this.#chain + line);
    if (type === "outcome" || type === "stubs") this.#chains.set(id, this.#chain);
  }

  #write(write: () => Promise<void>): Promise<void> {
    return this.#writes(async () => {
      if (this.failure) throw this.failure;
      try {
        await write();
      } catch (error) {
        throw this.failure = error;
      }
    });
  }
}

function newHeader(old?: Header): Header {
  const origin = old?.origin ?? crypto.randomUUID().slice(0, 8);
  return { type: "session", id: 0, format: FORMAT, origin, sealed: old?.sealed };
}
