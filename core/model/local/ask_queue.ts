import { LambkinError } from "../../../memory/errors.ts";
import type { AskOptions } from "../model.ts";

export interface AskQueue {
  /** Rejects as soon as it is cancelled, though the next job still waits for this one to wind down. */
  run<T>(options: AskOptions, job: (options: AskOptions) => Promise<T>): Promise<T>;
  /** Cancels every job so far, and resolves when they have ended. */
  stop(): Promise<unknown>;
}

/** A local runtime answers one question at a time, while `llm()` calls and child agents may ask several. */
export function askQueue(): AskQueue {
  let last: Promise<unknown> = Promise.resolve();
  let stopper = new AbortController();
  return {
    run(options, job) {
      const signal = AbortSignal.any([options.signal, stopper.signal]);
      return new Promise((resolve, reject) => {
        signal.throwIfAborted();
        const cancel = () => reject(signal.reason);
        signal.addEventListener("abort", cancel);
        last = last.then(() => {
          signal.throwIfAborted();
          return job({
            ...options,
            signal,
            onProgress: (progress) => signal.aborted || options.onProgress?.(progress),
          });
        }).then(resolve, reject).finally(() => signal.removeEventListener("abort", cancel));
      });
    },
    stop() {
      stopper.abort(new LambkinError("cancelled", "The local model was closed."));
      stopper = new AbortController();
      return last;
    },
  };
}
