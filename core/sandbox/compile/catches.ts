/** QuickJS does not report a rejection that nobody handles, so whether one may have been handled goes by the code. */
import type { AnyNode } from "acorn";
import { fullAncestor } from "acorn-walk";
import { parseSnippet } from "./parse.ts";

/** Whether a snippet or a module has any way to catch a failed host call. One that does not parse has not run. */
export async function mayCatch(source: string): Promise<boolean> {
  const snippet = await parseSnippet(source).catch(() => undefined);
  let found = false;
  if (snippet) fullAncestor(snippet.program, (node, _, ancestors) => found ||= catches(node, ancestors));
  return found;
}

function catches(node: AnyNode, ancestors: AnyNode[]): boolean {
  // What an imported module does is not known here.
  if (node.type === "ImportExpression") return true;
  if (node.type === "CallExpression" && node.callee.type === "MemberExpression") {
    const method = node.callee.property.type === "Identifier" ? node.callee.property.name : "";
    return /^(catch|allSettled|any|race)$/.test(method) || (method === "then" && node.arguments.length > 1);
  }
  const waits = node.type === "AwaitExpression" || (node.type === "ForOfStatement" && node.await);
  const inOwnFunction = ancestors.slice(ancestors.findLastIndex(({ type }) => type.includes("Function")) + 1);
  return waits && inOwnFunction.some((around) => around.type === "TryStatement" && around.handler);
}
