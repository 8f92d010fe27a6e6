/** The files that a user names to a command. `-` is standard input. */
import { unlessAborted } from "../../core/abort.ts";
import { LambkinError, systemCause } from "../../memory/errors.ts";
import { toText } from "../../memory/store.ts";
import { replaceWith } from "../host/replace_file.ts";

/** Enough for the largest skill, whose mark follows its code. */
const HEAD_BYTES = 4 * 2 ** 20;

function refusal(verb: string, path: string, error: unknown): LambkinError {
  return new LambkinError("file_failed", `Cannot ${verb} ${path}: ${systemCause(error)}. Check the path.`);
}

export function readInput(path: string, signal: AbortSignal): Promise<string> {
  const bytes = path === "-" ? new Response(Deno.stdin.readable).bytes() : Deno.readFile(path);
  return unlessAborted(bytes.then(toText, (error) => Promise.reject(refusal("read", path, error))), signal);
}

/** The same in pieces, for a file that may be too large to hold. */
export async function* streamInput(path: string, signal: AbortSignal): AsyncGenerator<Uint8Array> {
  try {
    const { readable } = path === "-" ? Deno.stdin : await Deno.open(path);
    yield* readable.pipeThrough(new TransformStream<Uint8Array>(), { signal });
  } catch (error) {
    signal.throwIfAborted();
    throw refusal("read", path, error);
  }
}

/** Refuses a path that holds anything but an earlier output of the same kind, which has `mark` near its start. */
export async function requireReplaceable(path: string, kind: string, mark: RegExp): Promise<void> {
  const old = await Deno.stat(path).catch(() => undefined);
  if (!old?.isFile || !old.size) return;
  using file = await Deno.open(path).catch((error) => Promise.reject(refusal("write", path, error)));
  const head = new Uint8Array(Math.min(old.size, HEAD_BYTES));
  if (mark.test(new TextDecoder().decode(head.subarray(0, await file.read(head) ?? 0)))) return;
  throw new LambkinError("file_exists", `${path} exists, and is not ${kind}. Choose another name, or remove it first.`);
}

/** A file that exists is replaced in one step, so a failure leaves it whole. Links and devices are written through. */
export async function writeOutput(path: string, data: string | Uint8Array | AsyncIterable<string>): Promise<void> {
  const old = await Deno.lstat(path).catch(() => undefined);
  const options = { mode: old?.isFile ? old.mode ?? undefined : undefined };
  const write = (target: string) =>
    data instanceof Uint8Array
      ? Deno.writeFile(target, data, options)
      : Deno.writeTextFile(target, typeof data === "string" ? data : ReadableStream.from(data), options);
  await (old && !old.isFile ? write(path) : replaceWith(path, undefined, write)).catch((error) => {
    throw error instanceof LambkinError ? error : refusal("write", path, error);
  });
}
