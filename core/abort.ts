/** Stops waiting for work that cannot itself be stopped. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

const responses = new WeakMap<ReadableStream, Response>();

/**
 * A `fetch` whose signal stops the body for as long as that is read. In Deno it ceases to once the `Response` has been
 * collected, so each body here keeps its own alive.
 */
export async function stoppableFetch(url: string | URL, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, init);
  if (response.body) responses.set(response.body, response);
  return response;
}
