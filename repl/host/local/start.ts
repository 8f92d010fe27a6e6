import { join, resolve } from "node:path";
import { DESKTOP_MODELS, ggufName, HUB, type OpenModel } from "../../../core/model/local/catalog.ts";
import { MAGIC } from "../../../core/model/local/format.ts";
import type { AskOptions } from "../../../core/model/model.ts";
import { LambkinError, messageOf } from "../../../memory/errors.ts";
import { withLock } from "./cache.ts";
import { type ModelProcess, startModelProcess } from "./model_process.ts";
import { installRuntime } from "./runtime.ts";
import { diskShelf } from "./shelf.ts";

const OTHER_WAYS = "Try again later, run `lambkin setup`, set a provider's key (such as OPENROUTER_API_KEY), or use " +
  "a local server (--model ollama:NAME); `lambkin eval` and `lambkin demo` need no model.";

/** Starts a GGUF file, a model that is in the cache, or the first of a list that can be downloaded. */
export async function startModel(
  wanted: string | OpenModel | OpenModel[],
  cache: string,
  options: AskOptions,
): Promise<ModelProcess> {
  try {
    const model = Array.isArray(wanted) ? await download(wanted, cache, options) : wanted;
    const path = typeof model === "string" ? await checked(resolve(model)) : join(cache, ggufName(model));
    const runtime = await installRuntime(cache, options);
    options.signal.throwIfAborted();
    options.onProgress?.({ type: "status", text: `Loading local:${typeof model === "string" ? model : model.name}` });
    return startModelProcess(runtime, path);
  } catch (error) {
    options.signal.throwIfAborted();
    throw explained(error, cache);
  }
}

async function download(candidates: OpenModel[], cache: string, options: AskOptions): Promise<OpenModel> {
  const { obtain } = await import("../../../core/model/local/obtain.ts");
  const hub = Deno.env.get("HF_ENDPOINT") || HUB;
  return await withLock(cache, () => obtain(candidates, diskShelf(cache), { ...options, hub }), options);
}

async function checked(path: string): Promise<string> {
  const start = await diskShelf("").read(path, 0, MAGIC.length).catch(() => undefined);
  if (new TextDecoder().decode(start) === MAGIC) return path;
  const names = DESKTOP_MODELS.map(({ name }) => name).join(", ");
  const fault = start ? "is not a GGUF file" : "cannot be read as a model";
  throw new LambkinError("bad_model", `${path} ${fault}. After local: put a GGUF file, or one of ${names}.`);
}

function explained(error: unknown, cache: string): LambkinError {
  const unavailable = (cause: string, remedy: string) =>
    new LambkinError("model_unavailable", `No local model: ${cause}. ${remedy}`, { cause: error });
  if (error instanceof LambkinError) {
    return /^(hub_|no_runtime)/.test(error.code) ? unavailable(error.message, OTHER_WAYS) : error;
  }
  if (error instanceof Deno.errors.NotFound && Deno.build.standalone) {
    return unavailable("this executable needs `deno` on the PATH to run one", "Install Deno, or set a provider's key.");
  }
  return unavailable(messageOf(error), `Make room in ${cache}, or set LAMBKIN_MODELS to a folder you can write to.`);
}
