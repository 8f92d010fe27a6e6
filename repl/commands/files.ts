/** The files that a user names to a command. `-` is standard input. */
import { unlessAborted } from "../../core/abort.ts";
import { LambkinError, systemCause } from "../../memory/errors.ts";
import { toText } from "../../memory/store.ts";

/** Enough for the largest skill, whose mark follows its code. */
const HEAD_BYTES = 4 * 2 ** 20;

function refusal(verb: string, path: string, error: unknown): LambkinError {
  return new LambkinError("file_failed", `Cannot ${verb} ${path}: ${systemCause(error)}. Check the path.`);
}

export function readInput(path: string, signal: AbortSignal): Promise<string> {
  const bytes = path === "-" ? new Response(Deno.stdin.readable).bytes() : Deno.readFile(path);
  return unlessAborted(bytes.then(toText, (error) => Promise.reject(refusal("read", path, error))), signal);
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
