/** Whether a session has changed a variable since defining it, as far as its code shows. */
import type { AnyNode, Function, Pattern } from "acorn";
import { full } from "acorn-walk";
import { boundNames } from "../../sandbox/compile/parse.ts";
import { dotted, freeNames, keyOf } from "./free_names.ts";
import type { SessionCode, SessionDefinition } from "./session_code.ts";

const MUTATORS = /^(push|pop|shift|unshift|splice|sort|reverse|fill|copyWithin|add|delete|clear|set[A-Z]\w*|set)$/;

/** A snippet that defines many functions is asked about each of them. */
const analysed = new WeakMap<AnyNode, Changes & { free: Set<string> }>();

/** Whether the code of the session assigns to a name, or alters its value, after defining it. */
export async function isChanged(
  sessionCode: SessionCode,
  { name, run: born, position }: SessionDefinition,
): Promise<boolean> {
  // The name, and those that were later given its value or a part of it.
  const names = new Set([name]);
  async function altersArgument(callee: string): Promise<boolean> {
    const definition = await sessionCode.definition(callee);
    if (definition?.kind !== "function") return false;
    const { altered } = changesIn(definition.value!);
    return (definition.value as Function).params.flatMap(boundNames).some((parameter) => altered.has(parameter));
  }
  for (let run = 0; run < sessionCode.runs.length; run++) {
    const { code } = sessionCode.runs[run].eval;
    const outline = [...names].some((one) => code.includes(one)) && await sessionCode.outline(run);
    if (!outline) continue;
    // Of what came before the definition, only functions that are still there can change it.
    const nodes: AnyNode[] = outline.program.body.filter(({ end }) => run > born || run === born && end > position);
    for (const { name, kind, value } of outline.definitions) {
      if (run <= born && kind === "function" && (await sessionCode.definition(name))?.value === value) {
        nodes.push(value!);
      }
      if (run >= born && names.has(rootOf(value) ?? "")) names.add(name);
    }
    for (const node of nodes) {
      if (!analysed.has(node)) analysed.set(node, { free: freeNames(node), ...changesIn(node) });
      const { free, assigned, altered, handed } = analysed.get(node)!;
      if (free.has(name) && assigned.has(name)) return true;
      for (const one of names.intersection(free)) {
        if (altered.has(one)) return true;
        for (const [callee, given] of handed) if (given === one && await altersArgument(callee)) return true;
      }
    }
  }
  return false;
}

/** The variable whose value an expression is, or is a part of. */
function rootOf(node: AnyNode | null | undefined): string | undefined {
  if (node?.type === "Identifier") return node.name;
  if (node?.type === "ChainExpression") return rootOf(node.expression);
  if (node?.type === "MemberExpression") {
    return dotted(node.object) === "globalThis" ? keyOf(node) : rootOf(node.object);
  }
  if (node?.type !== "CallExpression") return undefined;
  if (/^Object\.(values|entries)$/.test(dotted(node.callee))) return rootOf(node.arguments[0]);
  return /^(find|at|get|values|entries)$/.test(keyOf(node.callee) ?? "") ? rootOf(node.callee) : undefined;
}

interface Changes {
  /** Names that are assigned to, local or not. */
  assigned: Set<string>;
  /** Names whose values are altered in place, directly or through another name for a part of them. */
  altered: Set<string>;
  /** Pairs of a function's name and a name that is handed to it. */
  handed: [string, string | undefined][];
}

function changesIn(root: AnyNode): Changes {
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
