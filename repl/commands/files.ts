/** The files that a user names to a command. `-` is standard input. */
import { LambkinError, messageOf } from "../../memory/errors.ts";
import { toText } from "../../memory/store.ts";

function refusal(verb: string, path: string, error: unknown): LambkinError {
  const cause = messageOf(error).replace(/ \(os error.*/s, "");
  return new LambkinError("file_failed", `Cannot ${verb} ${path}: ${cause}. Check the path.`);
}

/** Stops waiting for work that cannot itself be stopped. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

export function readInput(path: string, signal: AbortSignal): Promise<string> {
  const bytes = path === "-" ? new Response(Deno.stdin.readable).bytes() : Deno.readFile(path);
  return unlessAborted(bytes.then(toText, (error) => Promise.reject(refusal("read", path, error))), signal);
}

/** A file that exists is replaced in one step, so a failure leaves it whole. Links and devices are written through. */
export async function writeOutput(path: string, text: string): Promise<void> {
  const old = await Deno.lstat(path).catch(() => undefined);
  const target = old?.isFile ? `${path}.${crypto.randomUUID().slice(0, 8)}.tmp` : path;
  try {
    await Deno.writeTextFile(target, text, { mode: old?.isFile ? old.mode ?? undefined : undefined });
    if (target !== path) await Deno.rename(target, path);
  } catch (error) {
    if (target !== path) await Deno.remove(target).catch(() => {});
    throw refusal("write", path, error);
  }
}
