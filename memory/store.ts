/**
 * The Store seam: where a home's bytes live. Keys are paths with forward slashes, such as `skills/fib.js`.
 * A write resolves when it is durable; one that is refused throws `storage_failed` and changes nothing.
 */
export interface Store {
  /** The place of a key, as a user would look for it. For messages only. */
  locate(key: string): string;
  read(key: string): Promise<Uint8Array<ArrayBuffer> | undefined>;
  /** The value in pieces, for one that may be too large to hold. A key that is not there has none. */
  chunks(key: string): AsyncIterable<Uint8Array>;
  /** Replaces the value in one step: a reader sees the old one or the new one. */
  write(key: string, data: Uint8Array | string): Promise<void>;
  /** Adds to the end of the value. Only the holder of a lock that covers the key may append. */
  append(key: string, text: string): Promise<void>;
  /** Every key below the folder, at any depth. */
  list(folder: string): Promise<StoredKey[]>;
  /** Deletes a key, or a folder with all that is in it. */
  remove(key: string): Promise<void>;
  /** Takes a lock that ends with its process. If another holds it: waits with `wait`, else gives undefined. */
  lock(name: string, options?: { wait?: boolean }): Promise<Unlock | undefined>;
}

export interface StoredKey {
  key: string;
  bytes: number;
  modifiedMs: number;
}

export type Unlock = () => Promise<void>;

export function toBytes(data: Uint8Array | string): Uint8Array<ArrayBuffer> {
  return typeof data === "string" ? new TextEncoder().encode(data) : data as Uint8Array<ArrayBuffer>;
}

const BYTE_ORDER_MARKS: Record<number, string> = { 0xfffe: "utf-16le", 0xfeff: "utf-16be" };

/** Decodes stored text. Editors on Windows save it again with a BOM, or as UTF-16. */
export function toText(bytes: Uint8Array): string {
  return decoderOf(bytes).decode(bytes);
}

function decoderOf(start: Uint8Array): TextDecoder {
  return new TextDecoder(BYTE_ORDER_MARKS[start[0] << 8 | start[1]] ?? "utf-8");
}

/** Decodes stored text as batches of lines. A last line that has no line break is not `ended`. */
export async function* linesOf(
  chunks: AsyncIterable<Uint8Array>,
): AsyncGenerator<{ lines: string[]; ended: boolean; encoding: string }> {
  let decoder: TextDecoder | undefined;
  let rest = "";
  for await (const chunk of chunks) {
    decoder ??= decoderOf(chunk);
    const lines = decoder.decode(chunk, { stream: true }).split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop()!;
    yield { lines, ended: true, encoding: decoder.encoding };
  }
  rest += decoder?.decode() ?? "";
  if (rest) yield { lines: [rest], ended: false, encoding: decoder!.encoding };
}

export function joinBytes(chunks: Uint8Array[]): Uint8Array<ArrayBuffer> {
  if (chunks.length === 1) return chunks[0] as Uint8Array<ArrayBuffer>;
  const bytes = new Uint8Array(chunks.reduce((sum, { length }) => sum + length, 0));
  let at = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, at);
    at += chunk.length;
  }
  return bytes;
}

export async function readText(store: Store, key: string): Promise<string | undefined> {
  const bytes = await store.read(key);
  return bytes && toText(bytes);
}

/** Runs a read-modify-write so that other processes that use the same lock name lose nothing. */
export async function withLock<T>(store: Store, name: string, work: () => Promise<T>): Promise<T> {
  const unlock = await store.lock(name, { wait: true });
  try {
    return await work();
  } finally {
    await unlock?.();
  }
}
