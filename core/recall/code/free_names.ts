/** What a piece of code does with the names around it: which it needs, changes and calls. */
import type { AnyNode, Function, Pattern } from "acorn";
import { ancestor, full } from "acorn-walk";
import { boundNames } from "../../sandbox/parse.ts";

const FUNCTION = /^(Function|ArrowFunction|StaticBlock|Program)/;
const BLOCK = /^(Function|ArrowFunction|StaticBlock|Program|BlockStatement|For|SwitchStatement)/;
const MUTATORS = /^(push|pop|shift|unshift|splice|sort|reverse|fill|copyWithin|add|delete|clear|set[A-Z]\w*|set)$/;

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
      declare(node.type === "FunctionDeclaration" ? around(ancestors, BLOCK) : node as AnyNode, [node.id]);
    },
    Class: (node, _, ancestors) =>
      declare(node.type === "ClassDeclaration" ? around(ancestors, BLOCK) : node as AnyNode, [node.id]),
    VariableDeclaration: ({ kind, declarations }, _, ancestors) =>
      declare(around(ancestors, kind === "var" ? FUNCTION : BLOCK), declarations.map(({ id }) => id)),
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
    const node = ancestors.at(-1), parent = ancestors.at(-2);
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
  eachFree(root, (name, ancestors) => ancestors.some(({ type }) => /Function|ClassBody/.test(type)) || names.add(name));
  return names;
}

function keyOf(node: AnyNode): string | undefined {
  if (node.type !== "MemberExpression") return undefined;
  const { property, computed } = node;
  if (property.type === "Literal") return String(property.value);
  return !computed && property.type === "Identifier" ? property.name : undefined;
}

/** `a.b.c` for a plain name or its members. */
function dotted(node: AnyNode): string {
  if (node.type === "MemberExpression") return `${dotted(node.object)}.${keyOf(node)}`;
  return node.type === "Identifier" ? node.name : "?";
}

/** The variable whose value an expression is, or is a part of. */
export function rootOf(node: AnyNode | null | undefined): string | undefined {
  if (node?.type === "Identifier") return node.name;
  if (node?.type === "ChainExpression") return rootOf(node.expression);
  if (node?.type === "MemberExpression") {
    return dotted(node.object) === "globalThis" ? keyOf(node) : rootOf(node.object);
  }
  if (node?.type !== "CallExpression") return undefined;
  if (/^Object\.(values|entries)$/.test(dotted(node.callee))) return rootOf(node.arguments[0]);
  return /^(find|at|get|values|entries)$/.test(keyOf(node.callee) ?? "") ? rootOf(node.callee) : undefined;
}

export interface Changes {
  /** Names that are assigned to, local or not. */
  assigned: Set<string>;
  /** Names whose values are altered in place, directly or through another name for a part of them. */
  altered: Set<string>;
  /** Pairs of a function's name and a name that is handed to it. */
  handed: [string, string | undefined][];
}

export function changesIn(root: AnyNode): Changes {
  const changes: Changes = { assigned: new Set(), altered: new Set(), handed: [] };
  const aliases: [string, string | undefined][] = [];
  const alias = (pattern: Pattern, of: AnyNode | null | undefined) =>
    boundNames(pattern).forEach((name) => aliases.push([name, rootOf(of)]));
  const alter = (node: AnyNode | undefined) => changes.altered.add(rootOf(node) ?? "");
  function write(target: AnyNode): void {
    for (const name of boundNames(target as Pattern)) changes.assigned.add(name);
    if (target.type === "MemberExpression") alter(target);
    if (target.type === "ArrayPattern") target.elements.forEach((element) => element && write(element));
  }
  full(root, (node) => {
    if (node.type === "AssignmentExpression") write(node.left);
    if (node.type === "UpdateExpression") write(node.argument);
    if (node.type === "UnaryExpression" && node.operator === "delete") write(node.argument);
    if (node.type === "VariableDeclarator") alias(node.id, node.init);
    if (node.type === "ForOfStatement" || node.type === "ForInStatement") {
      if (node.left.type === "VariableDeclaration") alias(node.left.declarations[0].id, node.right);
      else write(node.left);
    }
    if (node.type !== "CallExpression") return;
    const { callee, arguments: args } = node;
    if (/^(Object\.(assign|definePropert)|Reflect\.(set|de))/.test(dotted(callee))) alter(args[0]);
    else if (callee.type === "Identifier") args.forEach((arg) => changes.handed.push([callee.name, rootOf(arg)]));
    else if (callee.type === "MemberExpression") {
      if (MUTATORS.test(keyOf(callee) ?? "")) alter(callee.object);
      // A callback's item is a part of the list. The first parameter of `reduce` is not an item.
      const item = (args[0] as Function | undefined)?.params?.[keyOf(callee) === "reduce" ? 1 : 0];
      if (item) alias(item, callee.object);
    }
  });
  for (const name of changes.altered) {
    for (const [other, of] of aliases) if (other === name && of) changes.altered.add(of);
  }
  return changes;
}

export interface Use {
  name: string;
  how: "called" | "passed" | "saved";
  /** It is a call that has returned if its snippet ended well. */
  certain: boolean;
  /** Of a call's arguments, each as far as it is written out. */
  types?: (string | undefined)[];
}

function typeOf(node: AnyNode): string | undefined {
  if (node.type === "Literal") return node.raw === "null" ? "null" : typeof node.value;
  if (node.type === "UnaryExpression" && node.operator === "-") return typeOf(node.argument);
  if (node.type === "TemplateLiteral") return "string";
  return node.type === "ArrayExpression" ? "array" : node.type === "ObjectExpression" ? "object" : undefined;
}

const UNCONDITIONAL =
  /^(Identifier|ExpressionStatement|ReturnStatement|VariableDeclarat.*|Property|TemplateLiteral|SpreadElement|(Await|Call|Member|Assignment|Array|Object|Binary|Sequence|Unary)Expression)$/;
/** These look at a function without running it. */
const ONLOOKERS = /^(host\.)?(skills\.\w+|console\.\w+|help|show|String|JSON\.stringify)$/;

/** Where a top-level statement calls a global function, hands it on, or asks for it to be saved. */
export function usesIn(statement: AnyNode): Use[] {
  const uses: Use[] = [];
  ancestor(statement, {
    CallExpression({ callee, arguments: args }, _, ancestors) {
      const certain = ancestors.every(({ type }) => UNCONDITIONAL.test(type));
      const types = args.some(({ type }) => type === "SpreadElement") ? undefined : args.map(typeOf);
      if (callee.type === "Identifier") uses.push({ name: callee.name, how: "called", certain, types });
      const saving = dotted(callee).endsWith("skills.save");
      for (const arg of args) {
        const name = arg.type === "Identifier" ? arg.name : saving && arg.type === "Literal" && String(arg.value);
        if (!name || !saving && ONLOOKERS.test(dotted(callee))) continue;
        uses.push({ name, how: saving ? "saved" : "passed", certain: false });
      }
    },
  });
  return uses;
}
