import { LambkinError } from "../../../memory/errors.ts";
import { createQueue } from "../../../memory/queue.ts";
import { unlessAborted } from "../../abort.ts";
import type { AskOptions } from "../model.ts";

export interface AskQueue {
  /** Rejects as soon as it is cancelled, though the next job still waits for this one to wind down. */
  run<T>(options: AskOptions, job: (options: AskOptions) => Promise<T>): Promise<T>;
  /** Cancels every job so far, and resolves when they have ended. */
  stop(): Promise<unknown>;
}

/** A local runtime answers one question at a time, while `llm()` calls and child agents may ask several. */
export function askQueue(): AskQueue {
  const queue = createQueue();
  let stopper = new AbortController();
  return {
    run(options, job) {
      const signal = AbortSignal.any([options.signal, stopper.signal]);
      const queued = queue(() => {
        signal.throwIfAborted();
        return job({ ...options, signal, onProgress: (progress) => signal.aborted || options.onProgress?.(progress) });
      });
      return unlessAborted(queued, signal);
    },
    stop() {
      stopper.abort(new LambkinError("cancelled", "The local model was closed."));
      stopper = new AbortController();
      return queue(() => {});
    },
  };
}
