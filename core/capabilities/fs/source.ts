/** The paths and options that a snippet gave, as the fs functions use them. */
import { LambkinError } from "../../../memory/errors.ts";
import type { Access, Call } from "../../capability.ts";
import { limitError, MB } from "../../limits.ts";
import { badArgument, quote, textArgument } from "../arguments.ts";
import { throughArchives } from "./archives.ts";
import { kindOf } from "./file_kind.ts";
import { collect, type Files, fromOffset, inFullChunks, parentOf } from "./files.ts";

const PIPED = /^(-|\/dev\/stdin|\/(dev|proc\/self)\/fd\/0)$/;
/** Deflate packs no better than this. */
const MAX_GZIP_RATIO = 1032;

const isPiped = (path: unknown) => typeof path === "string" && PIPED.test(path);

export interface Place {
  real: string;
  /** For messages. */
  name: string;
  /** Throws if the path has come to lead elsewhere, as it may while the user thinks. */
  confirm(): void;
}

export interface Source {
  name: string;
  access: Access[];
  chunks(offset?: number): AsyncGenerator<Uint8Array>;
  /** All of it, within the limit on a result. With `forHeap`, the sandbox is to get it as it is. */
  bytes(options?: { forHeap: boolean }): Promise<Uint8Array>;
}

export function placeOf(files: Files, given: unknown, options?: { keepLink: boolean }): Place {
  const path = textArgument(given, "The path");
  if (/^\w{2,}:\/\//.test(path)) throw badArgument(`fs takes a path, not a URL. Use fetch or web.read for ${path}.`);
  const real = files.resolve(path, options);
  const name = files.display(real);
  return {
    real,
    name,
    confirm() {
      if (files.resolve(path, options) === real) return;
      throw new LambkinError("file_failed", `${path} now leads somewhere other than ${name}. Try again.`);
    },
  };
}

export function targetOf(files: Files, given: unknown, options?: { keepLink: boolean }): Place {
  if (isPiped(given)) throw badArgument("Piped input cannot be changed. For output, end with the value or use show().");
  return placeOf(files, given, options);
}

/** Whether there is a file at a place that is about to be written. Throws if none can be. */
export async function isFileAt(files: Files, place: Place, call: Call): Promise<boolean> {
  place.confirm();
  const found = await files.stat(place.real);
  if (found?.folder) throw new LambkinError("file_failed", `${place.name} is a folder. Name a file in it.`);
  if (!found) await refuseArchived(files, place, call);
  return found !== undefined;
}

export async function refuseArchived(files: Files, { real, name }: Place, call: Call): Promise<void> {
  if (!await throughArchives(files, call).isArchive(parentOf(real))) return;
  throw new LambkinError(
    "file_failed",
    `${name} is in an archive, which can only be read. fs.copy takes files out of it.`,
  );
}

/** `given` is a path or bytes. What is gzipped comes unpacked, unless it is wanted `raw`. */
export function sourceOf(files: Files, given: unknown, call: Call, { raw = false } = {}): Source {
  const { name, access, chunks: stored, size } = originOf(files, given, call);
  const maxBytes = call.limits.resultMb * MB;
  const tooLarge = () =>
    limitError(call.limits, "resultMb", (limit) => `${name} is past ${limit}. Stream it with fs.lines.`);

  async function* unpacked(offset = 0): AsyncGenerator<Uint8Array> {
    const pieces = stored(0);
    const { value: first } = await pieces.next();
    if (!first) return;
    async function* all(): AsyncGenerator<Uint8Array> {
      yield first;
      yield* pieces;
    }
    if (kindOf(first) !== "gzip") return yield* offset ? stored(offset) : all();
    const { gunzip } = await import("./gunzip.ts");
    yield* inFullChunks(fromOffset(gunzip(all(), name), offset));
  }

  const chunks = raw ? stored : unpacked;
  return {
    name,
    access,
    chunks,
    async bytes(options) {
      const bytes = await size();
      if (bytes > maxBytes) throw tooLarge();
      const mayExpand = !raw && /\.gz$/i.test(name);
      await (mayExpand ? call.hold(Math.min(bytes * MAX_GZIP_RATIO, maxBytes)) : call.hold(bytes, options));
      return await collect(chunks(), maxBytes, tooLarge);
    },
  };
}

/** Where bytes come from, as they are stored. The size of piped input is not known, and counts as 0. */
function originOf(
  files: Files,
  given: unknown,
  call: Call,
): Omit<Source, "bytes"> & { size(): number | Promise<number> } {
  if (given instanceof Uint8Array) {
    const chunks = (offset = 0) => fromOffset([given], offset);
    return { name: "the bytes", access: [], chunks, size: () => given.length };
  }
  if (isPiped(given)) {
    const chunks = (offset = 0) => pipedChunks(files, offset, call);
    return { name: "piped input", access: [], chunks, size: () => 0 };
  }

  const place = placeOf(files, given);
  const { real, name } = place;
  const readable = throughArchives(files, call);
  async function size(): Promise<number> {
    place.confirm();
    const found = await readable.stat(real);
    if (!found) throw await notFound(files, place, call);
    if (found.folder) throw new LambkinError("file_failed", `${name} is a folder. fs.list shows what is in it.`);
    return found.bytes;
  }
  async function* chunks(offset = 0): AsyncGenerator<Uint8Array> {
    await size();
    yield* readable.chunks(real, offset);
  }
  return { name, access: [{ kind: "read", resource: real }], chunks, size };
}

async function* pipedChunks(files: Files, offset: number, call: Call): AsyncGenerator<Uint8Array> {
  if (!files.piped) throw new LambkinError("not_found", 'Nothing was piped in, so there is no file "-".');
  // A model may only be guessing that there is input. Whoever else names it knows, and has the eval's whole wait.
  const waitSeconds = call.evaluation.byModel ? call.limits.waitSeconds : Infinity;
  yield* fromOffset(files.piped({ signal: call.signal, waitSeconds }), offset);
}

export async function notFound(files: Files, { real, name }: Place, call: Call): Promise<LambkinError> {
  const near = (await (await import("./nearest_paths.ts")).nearestPaths(files, real, call)).map((path) =>
    JSON.stringify(path)
  );
  const folder = JSON.stringify(files.display(parentOf(real)).replace(/\.zip$/i, "$&/"));
  const hint = near.length ? `Did you mean ${near.join(" or ")}? ` : "";
  return new LambkinError("not_found", `There is no file ${name}. ${hint}fs.list(${folder}) shows what there is.`);
}

/** Node's habit of passing a bare "utf8" says nothing about the file, so it counts as naming none. */
export function encodingOptions(given: unknown): unknown {
  if (typeof given !== "string") return given;
  return /^utf-?8$/i.test(given) ? {} : { encoding: given };
}

export function encodingArgument(given: unknown): string | undefined {
  return given == null ? undefined : textArgument(given, "The encoding");
}

/** The options that choose a page of a PDF and open it. */
export function pdfArguments({ page, password }: Record<string, unknown>): { page?: number; password?: string } {
  if (page != null && !(Number.isInteger(page) && Number(page) >= 1)) {
    throw badArgument(`The page is a whole number from 1, not ${quote(page)}.`);
  }
  return { page: page == null ? undefined : Number(page), password: password == null ? undefined : String(password) };
}
