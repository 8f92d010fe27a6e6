/**
 * A script whose write fails unseen must not end well. QuickJS does not report a rejection that nobody handles, so
 * this goes by the code: if a skill returned and has no way to catch, it cannot have awaited the call that failed.
 */
import { LambkinError } from "../../../memory/errors.ts";
import type { EvalRecord } from "../../../memory/transcript/records.ts";
import { count } from "../../../memory/text.ts";
import { mayCatch } from "../../sandbox/compile/catches.ts";

/** For the record of a skill's call that returned. `loaded` has the sources of the skills in the heap, by name. */
export async function unawaitedFailure(
  { calls, deliveries }: EvalRecord,
  { name, code }: { name: string; code: string },
  loaded: Map<string, string>,
): Promise<LambkinError | undefined> {
  const failures = deliveries.filter((event) => event.type === "return")
    .flatMap(({ n, error }) => error && error.code !== "aborted" && calls.get(n)?.risk !== "read" ? [error] : []);
  const sources = new Set([code]);
  for (const source of sources) {
    for (const [other, its] of loaded) if (source.includes(other)) sources.add(its);
  }
  if (!failures.length || (await Promise.all([...sources].map(mayCatch))).includes(true)) return undefined;
  const [first] = failures;
  const failed = count(failures.length, "failed call");
  return new LambkinError(first.code, `${name} returned, but did not await ${failed}: ${first.message}`);
}
