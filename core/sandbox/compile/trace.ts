import type { AnyNode, CallExpression, Identifier, NewExpression, Program } from "acorn";
import { ancestor } from "acorn-walk";
import type { Edits } from "./edits.ts";

/**
 * Marks where a snippet calls one of `names` or hands it on, for core/guest/tracer.ts. A function's own body is left
 * alone: a wrapper there would make recursion six times slower.
 */
export function traceCallSites(program: Program, edits: Edits, names: string[]): void {
  const traced = new Set(names);
  function visit(node: CallExpression | NewExpression, _: unknown, ancestors: AnyNode[]): void {
    const defining = (name: string) =>
      ancestors.some((outer) => "id" in outer && (outer.id as Identifier)?.name === name);
    for (const part of [node.callee, ...node.arguments]) {
      if (part.type !== "Identifier" || !traced.has(part.name) || defining(part.name)) continue;
      if (part === node.callee && node.type === "NewExpression") continue;
      edits.replace(part, `$lambkin.${part === node.callee ? "call" : "pass"}("${part.name}",${part.name})`);
    }
  }
  ancestor(program, { CallExpression: visit, NewExpression: visit });
}
