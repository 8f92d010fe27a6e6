import { askQueue } from "../../../core/model/local/ask_queue.ts";
import { ggufName, HUB, TAB_MODELS } from "../../../core/model/local/catalog.ts";
import { askConstrained, CONTEXT_TOKENS } from "../../../core/model/local/constrained.ts";
import { obtain, shelved } from "../../../core/model/local/obtain.ts";
import type { AskOptions, Model } from "../../../core/model/model.ts";
import { LambkinError, messageOf } from "../../../memory/errors.ts";
import type { Engine } from "./engine.ts";
import { clearShelf, fileOf, FOLDER, opfsShelf } from "./opfs_shelf.ts";

export interface TabModelInfo {
  name: string;
  bytes: number;
}

interface DownloadOptions extends Partial<Pick<AskOptions, "signal" | "onProgress">> {
  /** A mirror of the Hugging Face hub. */
  hub?: string;
}

const OTHER_WAYS = "use a provider's key, a local server or a recorded example";

/** Why this browser cannot run a model, in words for the user; nothing if it can. */
export function tabModelObstacle(): string | undefined {
  // The runtime needs promise integration and 64-bit memory. This is the smallest module with such a memory.
  const memory64 = Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0, 5, 3, 1, 4, 0);
  if (!("Suspending" in WebAssembly && WebAssembly.validate(memory64))) {
    return `This browser cannot run a model in the tab. Try a current Chrome or Edge, or ${OTHER_WAYS}.`;
  }
  if (!isSecureContext) return `A model can be kept only by a page on https or localhost. Instead, ${OTHER_WAYS}.`;
}

/** The model that this browser has kept, and the room it takes. Makes no request. */
export async function cachedTabModel(): Promise<TabModelInfo | undefined> {
  // A browser that refuses storage has kept nothing.
  const model = await shelved(TAB_MODELS, opfsShelf).catch(() => undefined);
  return model && { name: model.name, bytes: await opfsShelf.size(ggufName(model)) };
}

/** Reports `status` progress, and goes on from where a stopped or broken download ended. */
export async function downloadTabModel(options: DownloadOptions = {}): Promise<void> {
  const { hub = HUB, signal = new AbortController().signal, onProgress } = options;
  const obstacle = tabModelObstacle();
  if (obstacle) throw new LambkinError("model_unavailable", obstacle);
  try {
    await navigator.locks.request(FOLDER, { signal }, () => obtain(TAB_MODELS, opfsShelf, { hub, signal, onProgress }));
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof LambkinError && !error.code.startsWith("hub_")) throw error;
    const message = error instanceof LambkinError
      ? `No model for this tab: ${error.message}. Try again later, or ${OTHER_WAYS}.`
      : `The browser would not store the model (${messageOf(error)}). Free some disk space, or leave private mode.`;
    throw new LambkinError("model_unavailable", message, { cause: error });
  }
}

/** Removes the model, and any part of one. */
export async function removeTabModel(): Promise<void> {
  await navigator.locks.request(FOLDER, { ifAvailable: true }, (lock) => {
    if (lock) return clearShelf();
    throw new LambkinError("model_busy", "The model is being downloaded. Stop that first.");
  });
}

/** The model that `downloadTabModel` kept. It never starts a download itself: that takes the user's click. */
export function tabModel(): Model {
  const queue = askQueue();
  let running: { name: string; engine: Engine } | undefined;

  async function start({ onProgress }: AskOptions): Promise<NonNullable<typeof running>> {
    const kept = await cachedTabModel();
    if (!kept) {
      const message = tabModelObstacle() ?? "The model for this tab is not downloaded yet. Get it in the settings.";
      throw new LambkinError("model_unavailable", message);
    }
    onProgress?.({ type: "status", text: `Loading ${kept.name}` });
    const { startEngine } = await import("./engine.ts");
    return { name: `tab:${kept.name}`, engine: await startEngine(await fileOf(ggufName(kept))) };
  }

  async function unload(): Promise<void> {
    const engine = running?.engine;
    running = undefined;
    await engine?.close();
  }

  return {
    get name() {
      return running?.name ?? "tab";
    },
    contextTokens: CONTEXT_TOKENS,
    ask: (messages, asked) =>
      queue.run(asked, async (options) => {
        const { name, engine } = running ??= await start(options);
        try {
          return {
            model: name,
            ...await askConstrained((...args) => engine.complete(...args, options), messages, options),
          };
        } catch (error) {
          if (error instanceof LambkinError && error.code === "model_failed") await unload();
          throw error;
        }
      }),
    close: () => queue.stop().then(unload),
  };
}
