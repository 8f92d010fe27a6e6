import { LambkinError } from "../../../memory/errors.ts";
import { ggufName, type OpenModel } from "./catalog.ts";
import type { AskOptions } from "../model.ts";
import { convert } from "./convert.ts";
import { filePath, firstOffer, hubBytes, hubJson, type HubOptions, type Offer } from "./hub.ts";
import type { Description } from "./llama.ts";

/** A flat folder for large files: on disk, or in a browser's private file system. */
export interface Shelf {
  /** 0 for a file that is not there. */
  size(name: string): Promise<number>;
  read(name: string, start: number, end: number): Promise<ArrayBuffer>;
  /** Keeps what was written even when `chunks` fails. */
  append(name: string, chunks: AsyncIterable<Uint8Array<ArrayBuffer>>): Promise<void>;
  rename(from: string, to: string): Promise<void>;
  /** Does nothing for a file that is not there. */
  remove(name: string): Promise<void>;
  /** The platform's quickest incremental SHA-256. */
  sha256(): { update(bytes: Uint8Array): unknown; digest(): Uint8Array };
}

type Options = HubOptions & Pick<AskOptions, "onProgress">;

const FRUITLESS_TRIES = 3;
const HASH_BYTES = 4 << 20;

/** The best of `models` that is ready to run. */
export async function shelved(models: OpenModel[], shelf: Shelf): Promise<OpenModel | undefined> {
  for (const model of models) if (await shelf.size(ggufName(model))) return model;
}

/**
 * Puts one of `models` on the shelf, unless one is there. A file gets its final name only when it is whole and checked.
 * The caller holds a lock on the shelf.
 */
export async function obtain(models: OpenModel[], shelf: Shelf, options: Options): Promise<OpenModel> {
  return await shelved(models, shelf) ?? await firstOffer(models, async (offer) => {
    const part = `${offer.name}.${offer.sha256.slice(0, 12)}.part`;
    const description = offer.file.endsWith(".gguf") ? undefined : await describe(offer, options);
    await download(offer, part, shelf, options);
    await verify(offer, part, shelf, options);
    if (description) await convertPart(offer, part, description, shelf, options);
    else await shelf.rename(part, ggufName(offer));
    return offer;
  }, options);
}

async function describe(offer: Offer, options: Options): Promise<Description> {
  return {
    config: await hubJson(filePath(offer, "config.json"), options),
    tokenizer: await hubJson(filePath(offer, "tokenizer.json"), options),
    tokenizerConfig: await hubJson(filePath(offer, "tokenizer_config.json"), options),
  };
}

async function download(offer: Offer, part: string, shelf: Shelf, options: Options): Promise<void> {
  const size = offer.size < 1e9 ? `${Math.ceil(offer.size / 1e6)} MB` : `${(offer.size / 1e9).toFixed(1)} GB`;
  const report = reporter(`Downloading ${offer.name} (${size}, only once)`, options);

  async function* rest(done: number): AsyncGenerator<Uint8Array<ArrayBuffer>> {
    report(done, offer.size);
    for await (const bytes of hubBytes(filePath(offer, offer.file), done, options)) {
      yield bytes;
      report(done += bytes.length, offer.size);
      if (done >= offer.size) return;
    }
    throw new LambkinError("hub_unreachable", `${options.hub} broke off the download`);
  }

  for (let done, fruitless = 0; (done = await shelf.size(part)) < offer.size;) {
    try {
      await shelf.append(part, rest(done));
    } catch (error) {
      if (!(error instanceof LambkinError && error.code === "hub_unreachable")) throw error;
      fruitless = await shelf.size(part) > done ? 0 : fruitless + 1;
      if (fruitless === FRUITLESS_TRIES) throw error;
      await new Promise((resolve) => setTimeout(resolve, fruitless * 500));
    }
  }
}

async function verify(offer: Offer, part: string, shelf: Shelf, options: Options): Promise<void> {
  const report = reporter(`Checking ${offer.name}`, options);
  const size = await shelf.size(part);
  const hash = shelf.sha256();
  for (let start = 0; start < size; start += HASH_BYTES) {
    const end = Math.min(start + HASH_BYTES, size);
    hash.update(new Uint8Array(await shelf.read(part, start, end)));
    report(end, size);
  }
  if (hash.digest().toHex() === offer.sha256) return;
  await shelf.remove(part);
  throw new LambkinError("bad_download", `The download of ${offer.name} was damaged and is discarded. Try again.`);
}

async function convertPart(offer: Offer, part: string, about: Description, shelf: Shelf, options: Options) {
  const report = reporter(`Converting ${offer.name} to GGUF`, options);
  const draft = `${offer.name}.converting`;

  async function* converted(): AsyncGenerator<Uint8Array<ArrayBuffer>> {
    let done = 0;
    for await (const { bytes, total } of convert((start, end) => shelf.read(part, start, end), about)) {
      yield bytes;
      report(done += bytes.length, total);
    }
  }

  await shelf.remove(draft);
  await shelf.append(draft, converted());
  await shelf.rename(draft, ggufName(offer));
  await shelf.remove(part);
}

/** Reports each whole percent of a long job, and is where that job notices a cancellation. */
function reporter(text: string, { signal, onProgress }: Options): (done: number, total: number) => void {
  let reported = -1;
  return (done, total) => {
    signal.throwIfAborted();
    const percent = Math.floor(100 * done / total);
    if (percent > reported) onProgress?.({ type: "status", text, done, total });
    reported = percent;
  };
}
