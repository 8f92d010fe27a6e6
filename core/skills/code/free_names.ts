/** The names that a piece of code takes from around it. */
import type { AnyNode, Pattern } from "acorn";
import { ancestor } from "acorn-walk";
import { boundNames } from "../../sandbox/compile/parse.ts";

const VAR_SCOPE = /^(Function|ArrowFunction|StaticBlock|Program)/;
const BLOCK_SCOPE = /^(Function|ArrowFunction|StaticBlock|Program|BlockStatement|For|SwitchStatement)/;

/** Calls `visit` for each use of a name that `root` does not declare. What a top-level statement declares is global. */
function eachFree(root: AnyNode, visit: (name: string, ancestors: AnyNode[]) => void): void {
  const scopes = new Map<AnyNode | undefined, Set<string>>();
  function declare(scope: AnyNode | undefined, patterns: (Pattern | null | undefined)[]): void {
    if (!scopes.has(scope)) scopes.set(scope, new Set());
    for (const pattern of patterns) for (const name of boundNames(pattern ?? null)) scopes.get(scope)!.add(name);
  }
  const around = (ancestors: AnyNode[], kind: RegExp) => ancestors.slice(0, -1).findLast(({ type }) => kind.test(type));
  const uses: [string, AnyNode[]][] = [];
  const use = (node: AnyNode, _: unknown, ancestors: AnyNode[]) => {
    if (node.type === "Identifier") uses.push([node.name, [...ancestors]]);
  };
  ancestor(root, {
    Identifier: use,
    Pattern: use,
    Function(node, _, ancestors) {
      declare(node as AnyNode, node.params);
      declare(node.type === "FunctionDeclaration" ? around(ancestors, BLOCK_SCOPE) : node as AnyNode, [node.id]);
    },
    Class: (node, _, ancestors) =>
      declare(node.type === "ClassDeclaration" ? around(ancestors, BLOCK_SCOPE) : node as AnyNode, [node.id]),
    VariableDeclaration: ({ kind, declarations }, _, ancestors) =>
      declare(around(ancestors, kind === "var" ? VAR_SCOPE : BLOCK_SCOPE), declarations.map(({ id }) => id)),
    ImportDeclaration: ({ specifiers }, _, [program]) => declare(program, specifiers.map(({ local }) => local)),
    CatchClause: (node) => declare(node, [node.param]),
  });
  for (const [name, ancestors] of uses) {
    if (!ancestors.some((scope) => scopes.get(scope)?.has(name))) visit(name, ancestors);
  }
}

/** The globals that it names, `globalThis.rows` among them. `where` picks uses by their node and its ancestors. */
export function freeNames(root: AnyNode, where: (ancestors: AnyNode[]) => boolean = () => true): Set<string> {
  const names = new Set<string>();
  eachFree(root, (name, ancestors) => {
    const parent = ancestors.at(-2);
    const member = name === "globalThis" && parent?.type === "MemberExpression" ? keyOf(parent) : undefined;
    if (where(member ? ancestors.slice(0, -1) : ancestors)) names.add(member ?? name);
  });
  return names;
}

/** Those that may stand for functions: it does more with them than take members, items or parts. */
export function callableNames(root: AnyNode): Set<string> {
  return freeNames(root, (ancestors) => {
    const node = ancestors.at(-1);
    const parent = ancestors.at(-2);
    switch (parent?.type) {
      case "MemberExpression":
        return parent.object === node && /^(call|apply|bind|toString)$/.test(keyOf(parent) ?? "");
      case "ForOfStatement":
      case "ForInStatement":
      case "SpreadElement":
        return false;
      case "YieldExpression":
        return !parent.delegate;
      case "VariableDeclarator":
        return parent.id.type === "Identifier";
      case "AssignmentExpression":
        return !parent.left.type.endsWith("Pattern");
      default:
        return true;
    }
  });
}

/** Those that it reads as soon as it is evaluated, and not only when one of its functions is called. */
export function namesAtOnce(root: AnyNode): Set<string> {
  const names = new Set<string>();
  eachFree(root, (name, ancestors) => {
    if (!ancestors.some(({ type }) => /Function|ClassBody/.test(type))) names.add(name);
  });
  return names;
}

/** The name of the member that an expression takes, if it is written out. */
export function keyOf(node: AnyNode): string | undefined {
  if (node.type !== "MemberExpression") return undefined;
  const { property, computed } = node;
  if (property.type === "Literal") return String(property.value);
  return !computed && property.type === "Identifier" ? property.name : undefined;
}

/** `a.b.c` for a plain name or its members. */
export function dotted(node: AnyNode): string {
  if (node.type === "MemberExpression") return `${dotted(node.object)}.${keyOf(node)}`;
  return node.type === "Identifier" ? node.name : "?";
}
