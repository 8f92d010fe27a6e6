/** A session's files that are named by their SHA-256, so that each is stored once and damage always shows. */
import { readCache, writeCache } from "../cache.ts";
import { LambkinError } from "../errors.ts";
import { fingerprint, sha256 } from "../hash.ts";
import { type Store, toBytes } from "../store.ts";
import type { Stored } from "./events.ts";
import { cacheFolder, sessionFolder } from "./format.ts";

/** A blob is one large value or a file's bytes, a pack is many small values, and a segment is sealed events. */
export type BlobKind = "blobs" | "packs" | "segments";

/** A longer value is a blob. A shorter one stays in its event while that is in memory, and is packed when written. */
const BLOB_CHARS = 8192;
const PACK_CHARS = 1_000_000;
/** How many packs stay in memory, and how many of the latest values are recognised when they come again. */
const OPEN_PACKS = 32;
const INDEXED_VALUES = 200_000;

/** A file that a transcript names is not there, or does not hold what it held. */
export class MissingFile extends LambkinError {
  constructor(readonly key: string, place: string) {
    super("blob_missing", `${place} is missing or damaged. Restore it from a backup.`);
  }
}

export class Blobs {
  readonly #packs = new Map<string, string[]>();
  /** The fingerprints of the values in each pack, and the place of each fingerprint. */
  #index: { packs: Map<string, string[]>; places: Map<string, Stored>; changed: boolean } | undefined;

  constructor(private readonly store: Store, private readonly session: string) {}

  keyOf(kind: BlobKind, hash: string): string {
    return `${sessionFolder(this.session)}/${kind}/${hash}`;
  }

  /** Stores a value, given as JSON text, ahead of the event that will name it. */
  async put(json: string | undefined): Promise<Stored> {
    if (json === undefined) return {};
    return json.length <= BLOB_CHARS ? { value: JSON.parse(json) } : { blob: await this.write("blobs", json) };
  }

  /** A stored value's JSON text. */
  async get({ value, blob, pack, item }: Stored): Promise<string | undefined> {
    if (pack !== undefined) return (await this.#valuesIn(pack))[item ?? 0];
    return blob === undefined ? JSON.stringify(value) : await this.readText("blobs", blob);
  }

  /** Gives the hash. A damaged copy is replaced. */
  async write(kind: BlobKind, data: Uint8Array | string): Promise<string> {
    const bytes = toBytes(data);
    const hash = await sha256(bytes);
    const key = this.keyOf(kind, hash);
    if (!await this.#readIntact(key)) await this.store.write(key, bytes);
    return hash;
  }

  async read(kind: BlobKind, hash: string): Promise<Uint8Array> {
    const key = this.keyOf(kind, hash);
    const bytes = /^[0-9a-f]{64}$/.test(hash) && await this.#readIntact(key);
    if (bytes) return bytes;
    throw new MissingFile(key, this.store.locate(key));
  }

  async readText(kind: BlobKind, hash: string): Promise<string> {
    return new TextDecoder().decode(await this.read(kind, hash));
  }

  async isIntact(key: string): Promise<boolean> {
    return await this.#readIntact(key) !== undefined;
  }

  /** Stores small values together, so that a thousand cost one write. One that a pack has already is not stored again. */
  async pack(values: string[]): Promise<Map<string, Stored>> {
    const places = new Map<string, Stored>();
    if (!values.length) return places;
    const index = this.#index ??= await this.#readIndex();
    let fresh: string[] = [];
    let chars = 0;
    const writePack = async () => {
      const pack = await this.write("packs", fresh.join("\n"));
      fresh.forEach((json, item) => places.set(json, { pack, item }));
      this.#addToIndex(pack, fresh.map(fingerprint));
      this.#keepOpen(pack, fresh);
      index.changed = true;
      fresh = [];
      chars = 0;
    };
    for (const json of new Set(values)) {
      const known = index.places.get(fingerprint(json));
      if (known && await this.get(known).catch(() => undefined) === json) places.set(json, known);
      else chars += fresh[fresh.push(json) - 1].length;
      if (chars > PACK_CHARS) await writePack();
    }
    if (fresh.length) await writePack();
    return places;
  }

  /** Saves what spares the next process from reading every pack, and forgets what is held in memory. */
  async close(): Promise<void> {
    if (this.#index?.changed) await writeCache(this.store, this.#indexKey, "1", [...this.#index.packs]);
    this.#index = undefined;
    this.#packs.clear();
  }

  get #indexKey(): string {
    return `${cacheFolder(this.session)}/packs.json`;
  }

  async #readIntact(key: string): Promise<Uint8Array | undefined> {
    const bytes = await this.store.read(key);
    return bytes && key.endsWith(await sha256(bytes)) ? bytes : undefined;
  }

  async #valuesIn(pack: string): Promise<string[]> {
    return this.#packs.get(pack) ?? this.#keepOpen(pack, (await this.readText("packs", pack)).split("\n"));
  }

  #keepOpen(pack: string, values: string[]): string[] {
    if (this.#packs.size >= OPEN_PACKS) this.#packs.delete(this.#packs.keys().next().value!);
    this.#packs.set(pack, values);
    return values;
  }

  #addToIndex(pack: string, prints: string[]): void {
    this.#index!.packs.set(pack, prints);
    prints.forEach((print, item) => this.#index!.places.set(print, { pack, item }));
  }

  async #readIndex() {
    const cached = new Map(await readCache<[string, string[]][]>(this.store, this.#indexKey, "1"));
    const files = await this.store.list(`${sessionFolder(this.session)}/packs`);
    const index = this.#index = { packs: new Map(), places: new Map(), changed: false as boolean };
    for (const { key } of files.sort((a, b) => b.modifiedMs - a.modifiedMs)) {
      if (index.places.size > INDEXED_VALUES) break;
      const pack = key.slice(key.lastIndexOf("/") + 1);
      index.changed ||= !cached.has(pack);
      this.#addToIndex(pack, cached.get(pack) ?? (await this.#valuesIn(pack).catch(() => [])).map(fingerprint));
    }
    return index;
  }
}
