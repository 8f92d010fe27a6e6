import { LambkinError, messageOf } from "../../../memory/errors.ts";
import { stoppableFetch } from "../../abort.ts";
import type { OpenModel } from "./catalog.ts";

/** A model that the hub is willing to serve. */
export interface Offer extends OpenModel {
  size: number;
  sha256: string;
}

export interface HubOptions {
  hub: string;
  signal: AbortSignal;
}

/** Statuses that mean "not this model", as opposed to "not now". */
const REFUSALS = [401, 403, 404, 410, 451];
const SILENCE_MS = 60_000;

/** Calls `use` with each model that the hub lists, in order, until the hub does not refuse one. */
export async function firstOffer<T>(
  models: OpenModel[],
  use: (offer: Offer) => T | Promise<T>,
  options: HubOptions,
): Promise<T> {
  for (const model of models) {
    try {
      return await use(await offerOf(model, options));
    } catch (error) {
      if (!(error instanceof LambkinError && error.code === "hub_refused")) throw error;
    }
  }
  throw new LambkinError("hub_refused", `${options.hub} refused ${models.map(({ name }) => name).join(", ")}`);
}

async function offerOf(model: OpenModel, options: HubOptions): Promise<Offer> {
  const files = await hubJson<{ path: string; size: number; lfs?: { oid: string } }[]>(
    `api/models/${model.repo}/tree/main`,
    options,
  );
  const file = Array.isArray(files) ? files.find(({ path }) => path === model.file) : undefined;
  const sha256 = file?.lfs?.oid.match(/^[0-9a-f]{64}$/)?.[0];
  if (!file || !sha256) throw new LambkinError("hub_refused", `${model.repo} has no ${model.file}`);
  return { ...model, size: file.size, sha256 };
}

export function filePath(model: OpenModel, file: string): string {
  return `${model.repo}/resolve/main/${file}`;
}

export async function hubJson<T>(path: string, options: HubOptions): Promise<T> {
  const text = await new Blob(await Array.fromAsync(hubBytes(path, 0, options))).text();
  try {
    return JSON.parse(text);
  } catch {
    throw new LambkinError("hub_unreachable", `${options.hub} does not answer like a model hub`);
  }
}

/** The bytes of a file from `start` on. Fails with `hub_refused`, `hub_unreachable` or the signal's reason. */
export async function* hubBytes(
  path: string,
  start: number,
  { hub, signal }: HubOptions,
): AsyncGenerator<Uint8Array<ArrayBuffer>> {
  const request = new AbortController();
  const watch = () => setTimeout(() => request.abort(new Error("it went silent")), SILENCE_MS);
  let timer = watch();
  try {
    const { ok, status, body } = await stoppableFetch(`${hub.replace(/\/+$/, "")}/${path}`, {
      headers: start ? { range: `bytes=${start}-` } : {},
      signal: AbortSignal.any([signal, request.signal]),
    });
    if (!ok || !body) {
      await body?.cancel();
      throw new LambkinError(REFUSALS.includes(status) ? "hub_refused" : "hub_unreachable", `${hub} said ${status}`);
    }
    // A server that ignores the range sends the whole file.
    let skip = status === 206 ? 0 : start;
    const reader = body.getReader();
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      clearTimeout(timer);
      if (skip < read.value.length) yield read.value.subarray(skip);
      skip = Math.max(0, skip - read.value.length);
      timer = watch();
    }
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof LambkinError) throw error;
    const reason = messageOf(error instanceof Error && error.cause || error).split(": ").at(-1);
    throw new LambkinError("hub_unreachable", `${hub} cannot be reached (${reason})`, { cause: error });
  } finally {
    clearTimeout(timer);
    request.abort();
  }
}
