/**
 * A script whose write fails unseen must not end well. QuickJS does not report a rejection that nobody handles, so
 * this goes by the code: if a skill returned and has no way to catch, it cannot have awaited the call that failed.
 */
import type { AnyNode } from "acorn";
import { fullAncestor } from "acorn-walk";
import { LambkinError } from "../../../memory/errors.ts";
import { parseModule } from "../../../memory/skills/doc_and_params.ts";
import type { EvalRecord } from "../../../memory/transcript/records.ts";
import { count } from "../../../memory/text.ts";
import { keyOf } from "../code/free_names.ts";

/** For the record of a skill's call that returned. `loaded` has the sources of the skills in the heap, by name. */
export function unawaitedFailure(
  { calls, deliveries }: EvalRecord,
  { name, code }: { name: string; code: string },
  loaded: Map<string, string>,
): LambkinError | undefined {
  const failures = deliveries.filter((event) => event.type === "return")
    .flatMap(({ n, error }) => error && error.code !== "aborted" && calls.get(n)?.risk !== "read" ? [error] : []);
  const sources = new Set([code]);
  for (const source of sources) {
    for (const [other, its] of loaded) if (source.includes(other)) sources.add(its);
  }
  if (!failures.length || [...sources].some(mayCatch)) return undefined;
  const [first] = failures, failed = count(failures.length, "failed call");
  return new LambkinError(first.code, `${name} returned, but did not await ${failed}: ${first.message}`);
}

function mayCatch(source: string): boolean {
  let found = false;
  try {
    fullAncestor(parseModule(source).program, (node, _, ancestors) => found ||= catches(node, ancestors));
  } catch {
    // A module that does not parse has not run.
  }
  return found;
}

function catches(node: AnyNode, ancestors: AnyNode[]): boolean {
  // What an imported module does is not known here.
  if (node.type === "ImportExpression") return true;
  if (node.type === "CallExpression") {
    const method = keyOf(node.callee) ?? "";
    return /^(catch|allSettled|any|race)$/.test(method) || (method === "then" && node.arguments.length > 1);
  }
  const waits = node.type === "AwaitExpression" || (node.type === "ForOfStatement" && node.await);
  const inOwnFunction = ancestors.slice(ancestors.findLastIndex(({ type }) => type.includes("Function")) + 1);
  return waits && inOwnFunction.some((around) => around.type === "TryStatement" && around.handler);
}
