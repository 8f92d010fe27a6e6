import { join, resolve } from "node:path";
import { askQueue } from "../../../core/model/local/ask_queue.ts";
import { DESKTOP_MODELS, ggufName } from "../../../core/model/local/catalog.ts";
import { askConstrained, CONTEXT_TOKENS } from "../../../core/model/local/constrained.ts";
import type { AskOptions, Model } from "../../../core/model/model.ts";
import { cacheFolder, sizeOnDisk } from "./cache.ts";
import type { ModelProcess } from "./model_process.ts";

/** Finds the file of a local model, if it is on disk, and says whether it is one that Lambkin can download. */
export function localModelFile(name: string, { home }: { home: string }): { path?: string; downloads: boolean } {
  const paths = catalogModels(name).map((model) => join(cacheFolder(home), ggufName(model)));
  return { path: (paths.length ? paths : [resolve(name)]).find(sizeOnDisk), downloads: paths.length > 0 };
}

function catalogModels(name: string): typeof DESKTOP_MODELS {
  return DESKTOP_MODELS.filter((model) => !name || model.name === name);
}

/**
 * A model that runs on this machine. `name` is a GGUF file, a model of the catalog, or "" for the first of them that can
 * be had. Nothing is fetched or started before the first question.
 */
export function localModel(name: string, { home }: { home: string }): Model {
  const cache = cacheFolder(home);
  const candidates = catalogModels(name);
  const cached = () => candidates.find((model) => sizeOnDisk(join(cache, ggufName(model))));
  const queue = askQueue();
  let running: ModelProcess | undefined;

  async function start(options: AskOptions): Promise<ModelProcess> {
    await running?.close();
    const { startModel } = await import("./start.ts");
    return await startModel(candidates.length ? cached() ?? candidates : name, cache, options);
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
