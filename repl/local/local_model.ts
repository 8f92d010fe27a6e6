import { join, resolve } from "node:path";
import { DESKTOP_MODELS, ggufName, HUB, type OpenModel } from "../../core/model/catalog.ts";
import { askConstrained, CONTEXT_TOKENS } from "../../core/model/constrained.ts";
import { MAGIC } from "../../core/model/gguf/format.ts";
import type { AskOptions, Model } from "../../core/model/model.ts";
import { askQueue } from "../../core/model/ask_queue.ts";
import { LambkinError, messageOf } from "../../memory/errors.ts";
import { cacheFolder, diskShelf, sizeOnDisk, withLock } from "./cache.ts";
import { type ModelProcess, startModelProcess } from "./model_process.ts";
import { installRuntime } from "./runtime.ts";

const OTHER_WAYS = "Try again later, set a provider's key (such as OPENROUTER_API_KEY), or use a local server " +
  "(--model ollama:NAME); `lambkin eval` and `lambkin demo` need no model.";

/**
 * A model that runs on this machine. `name` is a GGUF file, a model of the catalog, or "" for the first of them that can
 * be had. Nothing is fetched or started before the first question.
 */
export function localModel(name: string, { home }: { home: string }): Model {
  const cache = cacheFolder(home);
  const candidates = DESKTOP_MODELS.filter((model) => !name || model.name === name);
  const pathOf = (model: OpenModel) => join(cache, ggufName(model));
  const cached = () => candidates.find((model) => sizeOnDisk(pathOf(model)));
  const file = candidates.length ? undefined : resolve(name);
  const queue = askQueue();
  let running: ModelProcess | undefined;

  async function download(options: AskOptions): Promise<OpenModel> {
    const { obtain } = await import("../../core/model/gguf/obtain.ts");
    const hub = Deno.env.get("HF_ENDPOINT") || HUB;
    return await withLock(cache, () => obtain(candidates, diskShelf(cache), { ...options, hub }), options);
  }

  async function start(options: AskOptions): Promise<ModelProcess> {
    await running?.close();
    try {
      const path = file ? await checked(file) : pathOf(cached() ?? await download(options));
      const runtime = await installRuntime(cache, options);
      options.signal.throwIfAborted();
      options.onProgress?.({ type: "status", text: `Loading ${model.name}` });
      return startModelProcess(runtime, path);
    } catch (error) {
      options.signal.throwIfAborted();
      throw explained(error, cache);
    }
  }

  const model: Model = {
    get name() {
      const known = name || cached()?.name;
      return known ? `local:${known}` : "local";
    },
    contextTokens: CONTEXT_TOKENS,
    ask: (messages, asked) =>
      queue.run(asked, async (options) => {
        const process = running = running?.alive ? running : await start(options);
        const reply = await askConstrained((...args) => process.complete(...args, options), messages, options);
        return { model: model.name, ...reply };
      }),
    async close() {
      const stopped = queue.stop();
      await running?.close();
      await stopped;
    },
  };
  return model;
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
