import type { AskOptions } from "../model.ts";
import { RequestError } from "./explain_errors.ts";

/** How many times a request is made in all, by the code of its latest failure. Other failures are final. */
const ATTEMPTS: Record<string, number> = {
  rate_limited: 6,
  model_failed: 5,
  unreachable: 3,
  model_timeout: 2,
  cors_blocked: 2,
};
const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 60_000;

export async function withRetries<T>(
  work: () => Promise<T>,
  { signal, onProgress, maxAttempts = Infinity }: AskOptions & { maxAttempts?: number },
): Promise<T> {
  for (let attempt = 1;; attempt++) {
    signal.throwIfAborted();
    try {
      return await work();
    } catch (error) {
      signal.throwIfAborted();
      // A request that the model got wrong is worth repeating only with a correction.
      if (!(error instanceof RequestError) || error.correction) throw error;
      if (attempt >= Math.min(ATTEMPTS[error.code] ?? 1, maxAttempts)) throw error;
      const waitMs = error.retryAfterMs ?? FIRST_WAIT_MS * 2 ** (attempt - 1) * (1 - Math.random() / 4);
      if (waitMs > LONGEST_WAIT_MS) throw error;
      onProgress?.({ type: "retry", text: `${error.what} Trying again in ${Math.ceil(waitMs / 1000)} s.` });
      await sleep(waitMs, signal);
    }
  }
}

/** Ends early on an abort. */
function sleep(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, signal.aborted ? 0 : ms);
    signal.addEventListener("abort", wake);
  });
}
