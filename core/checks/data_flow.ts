/**
 * Follows data from host calls through snippets, by their syntax alone, to learn which fields they read, compare and
 * compute with. Whatever it cannot follow is unknown, and nothing is ever said about that.
 */
import type {
  AnyNode,
  BinaryExpression,
  CallExpression,
  Function as FunctionNode,
  LogicalExpression,
  MemberExpression,
  Pattern,
  Program,
} from "acorn";
import { base, simple } from "acorn-walk";
import { DATA_CALLS } from "./data_calls.ts";
import { filtersIn } from "./query_filters.ts";
import type { HostResult } from "./results.ts";
import { countOf, type Scalar, type Shape } from "./shape.ts";
import { type Conversion, itemsOf, listOf, literalOf, Scope, shapesOf, union, type Value } from "./values.ts";

export type Use =
  /** With `tested`, the code allows for the field being absent. */
  | { type: "read"; name: string; owners: Shape[]; tested: boolean }
  | { type: "match"; cells: Shape[]; method: MatchMethod; wanted: Scalar; conversions: Conversion[] }
  | { type: "arithmetic"; cells: Shape[]; adds: boolean };

export type MatchMethod = "===" | "==" | "includes" | "startsWith" | "endsWith";

const KEEPS_ITEMS = /^(filter|slice|sort|toSorted|reverse|toReversed)$/;
const GIVES_ITEM = /^(find|findLast|at|pop|shift)$/;
const VISITS_ITEMS = /^(map|flatMap|forEach|some|every|findIndex|filter|find|findLast|sort|toSorted)$/;
const CONVERTS = /^(trim|toLowerCase|toUpperCase|toString|slice|substring)$/;
const SEARCHES = /^(includes|startsWith|endsWith)$/;
const TAKES_NUMBERS = /^(Number|parseFloat|parseInt|Math\.\w+)$/;
const MAX_STEPS = 50_000;

/** Follows the snippets in order, and gives the uses that the last one makes. */
export function usesIn(snippets: { program: Program; results: HostResult[] }[]): Use[] {
  const flow = new DataFlow(assignedFields(snippets.map(({ program }) => program)));
  return snippets.map(({ program, results }) => flow.follow(program, results)).at(-1) ?? [];
}

/** A field that any snippet assigns may be on any row, and hold anything. */
function assignedFields(programs: Program[]): Set<string> {
  const names = new Set<string>();
  for (const program of programs) {
    simple(program, {
      AssignmentExpression({ left }) {
        if (left.type !== "MemberExpression") return;
        if (left.property.type === "Literal") names.add(String(left.property.value));
        if (left.property.type === "Identifier" && !left.computed) names.add(left.property.name);
      },
    });
  }
  return names;
}

function dottedName(node: AnyNode): string {
  if (node.type === "MemberExpression" && !node.computed) {
    return `${dottedName(node.object)}.${dottedName(node.property)}`;
  }
  return node.type === "Identifier" ? node.name : "";
}

/** Gives the cells as they are after a method of a string, if its arguments are known. */
function converted(cells: NonNullable<Value>, method: string, args: Value[]): Value {
  const bounds = args.map(literalOf);
  if (!bounds.every((bound) => typeof bound === "number")) return undefined;
  const convert: Conversion = (text) => text[method as "slice"](...bounds);
  return cells.map((one) => "shape" in one ? { ...one, conversions: [...one.conversions, convert] } : one);
}

class DataFlow {
  readonly #globals = new Scope();
  /** The shapes of data that code has changed in ways that cannot be followed. */
  readonly #changed = new Set<Shape>();
  /** The functions being followed, each with what it returns. */
  readonly #calls: { node: FunctionNode; returned: Value }[] = [];
  #results: HostResult[] = [];
  #uses: Use[] = [];
  #steps = 0;

  constructor(private readonly assigned: Set<string>) {}

  follow(program: Program, results: HostResult[]): Use[] {
    this.#results = results;
    this.#uses = [];
    this.#steps = 0;
    this.#statements(program.body, this.#globals);
    return this.#steps > MAX_STEPS ? [] : this.#uses;
  }

  #statements(body: AnyNode[], scope: Scope): undefined {
    for (const node of body) {
      if (node.type === "FunctionDeclaration" && node.id) scope.declare(node.id.name, [{ node, scope }]);
    }
    for (const node of body) this.#visit(node, scope);
  }

  #visit(node: AnyNode | null | undefined, scope: Scope, tested = false): Value {
    if (!node || ++this.#steps > MAX_STEPS) return undefined;
    const visit = (child: AnyNode | null | undefined, isTested = false) => this.#visit(child, scope, isTested);
    switch (node.type) {
      case "Identifier":
        return scope.get(node.name);
      case "Literal":
        return /^(string|number|boolean)$/.test(typeof node.value) ? [{ literal: node.value as Scalar }] : undefined;
      case "TemplateLiteral":
        for (const part of node.expressions) visit(part);
        return node.expressions.length ? undefined : [{ literal: node.quasis[0].value.cooked! }];
      case "ArrowFunctionExpression":
      case "FunctionExpression":
      case "FunctionDeclaration":
        return [{ node: node as FunctionNode, scope }];
      case "AwaitExpression":
        return visit(node.argument);
      case "ChainExpression":
        return visit(node.expression, tested);
      case "SpreadElement":
        return itemsOf(visit(node.argument));
      case "ArrayExpression":
        return listOf(union(...node.elements.map((element) => visit(element))));
      case "MemberExpression":
        return this.#member(node, scope, tested);
      case "CallExpression":
        return this.#call(node, scope);
      case "BlockStatement":
        return this.#statements(node.body, new Scope(scope));
      case "VariableDeclaration":
        for (const { id, init } of node.declarations) {
          const value = init ? visit(init) : [];
          // A variable that starts as a literal is there to be changed.
          this.#bind(id, node.kind !== "const" && literalOf(value) !== undefined ? undefined : value, scope);
        }
        return undefined;
      case "AssignmentExpression":
        return this.#assign(node, scope);
      case "ForOfStatement":
      case "ForInStatement": {
        const list = visit(node.right);
        const inner = new Scope(scope);
        const pattern = node.left.type === "VariableDeclaration" ? node.left.declarations[0].id : node.left;
        this.#bind(pattern, node.type === "ForOfStatement" ? itemsOf(list) : undefined, inner);
        return this.#visit(node.body, inner);
      }
      case "ReturnStatement": {
        const value = visit(node.argument);
        const call = this.#calls.at(-1);
        if (call) call.returned = union(call.returned, value);
        return undefined;
      }
      case "IfStatement":
      case "ConditionalExpression":
        visit(node.test, true);
        return union(visit(node.consequent), visit(node.alternate));
      case "UnaryExpression": {
        const value = visit(node.argument, /^(!|typeof|delete)$/.test(node.operator));
        return /^[-+]$/.test(node.operator) ? this.#recordArithmetic([value]) : undefined;
      }
      case "LogicalExpression":
        return this.#logical(node, scope, tested);
      case "BinaryExpression":
        return this.#binary(node, scope);
      case "CatchClause": {
        const inner = new Scope(scope);
        if (node.param) this.#bind(node.param, undefined, inner);
        return this.#visit(node.body, inner);
      }
      case "ClassDeclaration":
      case "ClassExpression":
        return undefined;
      default: {
        const walk = base[node.type] as (node: AnyNode, state: unknown, next: (child: AnyNode) => void) => void;
        walk(node, undefined, (child) => visit(child, "test" in node && child === node.test));
        return undefined;
      }
    }
  }

  #logical({ left, right, operator }: LogicalExpression, scope: Scope, tested: boolean): Value {
    const from = this.#uses.length;
    const value = union(this.#visit(left, scope, tested || operator === "&&"), this.#visit(right, scope, tested));
    if (operator === "&&") return undefined;
    // In `row.Total ?? row.total`, one of the guesses is meant to fail.
    if (!value || value.some((one) => "shape" in one)) {
      for (const use of this.#uses.slice(from)) if (use.type === "read") use.tested = true;
    }
    // An empty fallback, as in `row.total || 0`, leaves it the same column.
    return value?.filter((one) => !("literal" in one) || one.literal);
  }

  #binary({ left, right, operator }: BinaryExpression, scope: Scope): undefined {
    const isAbsence = (side: AnyNode) => dottedName(side) === "undefined" || ("raw" in side && side.raw === "null");
    const sides = [left, right].map((side) => this.#visit(side, scope, isAbsence(left) || isAbsence(right)));
    if (/^[-+*/%]$/.test(operator)) return this.#recordArithmetic(sides, operator === "+");
    if (!/^[=!]==?$/.test(operator)) return undefined;
    const [cells, wanted] = literalOf(sides[0]) === undefined ? sides : sides.reverse();
    return this.#recordMatch(cells, operator.length === 3 ? "===" : "==", wanted);
  }

  #member({ object, property, computed }: MemberExpression, scope: Scope, tested: boolean): Value {
    const owner = this.#visit(object, scope, tested);
    const key = computed ? literalOf(this.#visit(property, scope)) : dottedName(property);
    return typeof key === "string" ? this.#read(owner, key, tested) : itemsOf(owner);
  }

  #read(owner: Value, name: string, tested: boolean): Value {
    const owners = shapesOf(owner);
    const isOpen = (shape: Shape) => !shape.fields || this.#changed.has(shape);
    if (!owners?.length || owners.some(isOpen) || this.assigned.has(name) || name in {}) return undefined;
    if (owners.some(({ counts }) => counts.texts || counts.numbers || (counts.lists && name in []))) return undefined;
    this.#uses.push({ type: "read", name, owners, tested });
    return owners.flatMap(({ fields }) => fields!.has(name) ? { shape: fields!.get(name)!, conversions: [] } : []);
  }

  #bind(pattern: Pattern, value: Value, scope: Scope, tested = false): void {
    if (pattern.type === "Identifier") scope.declare(pattern.name, value);
    if (pattern.type === "RestElement") this.#bind(pattern.argument, undefined, scope);
    if (pattern.type === "AssignmentPattern") this.#bind(pattern.left, value?.length ? value : undefined, scope, true);
    if (pattern.type === "ArrayPattern") {
      for (const element of pattern.elements) if (element) this.#bind(element, itemsOf(value), scope);
    }
    if (pattern.type !== "ObjectPattern") return;
    for (const property of pattern.properties) {
      if (property.type === "RestElement") this.#bind(property, undefined, scope);
      else {
        const { key, computed, value: target } = property;
        const name = key.type === "Literal" ? String(key.value) : !computed && dottedName(key);
        const field = name ? this.#read(value, name, tested || target.type === "AssignmentPattern") : undefined;
        this.#bind(target, field, scope);
      }
    }
  }

  #assign({ left, right, operator }: AnyNode & { type: "AssignmentExpression" }, scope: Scope): Value {
    const value = this.#visit(right, scope);
    if (operator === "+=") this.#recordArithmetic([value], true);
    if (left.type === "Identifier") scope.widen(left.name, operator === "=" ? value : undefined);
    else if (left.type !== "MemberExpression") this.#bind(left, undefined, scope);
    else {
      const owner = this.#visit(left.object, scope);
      if (left.computed && left.property.type !== "Literal") this.#invalidate(owner);
      if (left.computed) this.#visit(left.property, scope);
    }
    return undefined;
  }

  #invalidate(value: Value): void {
    for (const one of value ?? []) {
      if ("items" in one) one.items = undefined;
      if ("shape" in one) this.#changed.add(one.shape).add(one.shape.items ?? one.shape);
    }
  }

  #call({ callee, arguments: given }: CallExpression, scope: Scope): Value {
    const name = dottedName(callee);
    const isMethod = callee.type === "MemberExpression";
    const target = this.#visit(isMethod ? callee.object : callee, scope);
    const args = given.map((arg) => this.#visit(arg, scope));
    const [first, second] = args;
    if (name === "sql" && !scope.has(name)) this.#query(literalOf(first), given[1], scope);
    if (DATA_CALLS.includes(name) && !scope.has(name.split(".")[0])) return this.#hostResult(name, literalOf(first));
    if (TAKES_NUMBERS.test(name)) return this.#recordArithmetic(args);
    if (name === "JSON.parse") return this.#parse(first);
    if (name.endsWith(".groupBy")) return void this.#invoke(second, [itemsOf(first)]);
    if (isMethod && !callee.computed) return this.#method(target, dottedName(callee.property), args, name);
    if (!isMethod && target) return this.#invoke(target, args);
    return name === "show" ? undefined : this.#callUnknown(args);
  }

  /** Only tables that are passed as variables are known: the rows of a file that `sql` reads are not in the log. */
  #query(query: Scalar | undefined, tables: AnyNode | undefined, scope: Scope): void {
    if (typeof query !== "string" || tables?.type !== "ObjectExpression") return;
    const lists = tables.properties.map((one) =>
      one.type === "Property" ? scope.get(dottedName(one.value)) : undefined
    );
    const rows = shapesOf(union(...lists.map(itemsOf)))?.filter((shape) => !this.#changed.has(shape)) ?? [];
    for (const { column, wanted, conversions } of filtersIn(query)) {
      const cells = rows.flatMap(({ fields }) => fields?.get(column) ?? []);
      const areTexts = cells.length > 0 && !countOf(cells, "numbers", "booleans") && !this.assigned.has(column);
      if (areTexts) this.#uses.push({ type: "match", cells, method: "===", wanted, conversions });
    }
  }

  #method(target: Value, method: string, args: Value[], name: string): Value {
    const [first] = args;
    const item = itemsOf(target);
    if (method === "json") return this.#parse(target);
    if (method === "text") return target;
    if (method === "then") return this.#invoke(first, [target]);
    if (SEARCHES.test(method)) return this.#recordMatch(target, method as MatchMethod, first);
    const isText = shapesOf(target)?.every(({ counts }) => !counts.lists);
    if (isText && CONVERTS.test(method)) return converted(target!, method, args);
    if (method === "push" || method === "unshift") {
      for (const one of target ?? []) {
        if ("items" in one) one.items = union(one.items, ...args);
        else this.#invalidate([one]);
      }
      return undefined;
    }
    if (method === "concat") return listOf(union(item, ...args.map(itemsOf)));
    if (method === "reduce") return void this.#invoke(first, [undefined, item]);
    const mapped = VISITS_ITEMS.test(method) && this.#invoke(first, /sort/i.test(method) ? [item, item] : [item]);
    if (KEEPS_ITEMS.test(method)) return item && listOf(item);
    if (GIVES_ITEM.test(method)) return item;
    if (mapped !== false) return method === "map" ? listOf(mapped) : undefined;
    return /^(console|JSON|Array|Math)\.|^Object\.(keys|values|entries)/.test(name)
      ? this.#callBack(args)
      : this.#callUnknown(args);
  }

  /** A function that cannot be followed may change what it is given. */
  #callUnknown(args: Value[]): undefined {
    for (const arg of args) this.#invalidate(union(arg ?? [], itemsOf(arg) ?? []));
    return this.#callBack(args);
  }

  #callBack(args: Value[]): undefined {
    for (const arg of args) if (arg?.some((one) => "node" in one)) this.#invoke(arg, []);
  }

  #invoke(callee: Value, args: Value[]): Value {
    const [known] = callee?.length === 1 ? callee : [];
    if (!known || !("node" in known) || this.#calls.some(({ node }) => node === known.node)) return undefined;
    const { node } = known;
    const scope = new Scope(known.scope);
    const call = { node, returned: [] as Value };
    node.params.forEach((param, at) => this.#bind(param, args[at], scope));
    this.#calls.push(call);
    const value = this.#visit(node.body, scope);
    this.#calls.pop();
    return node.expression ? value : call.returned;
  }

  /** A call is matched with its result by the path or address in it. Without one, it may have got any of them. */
  #hostResult(name: string, given: Scalar | undefined): Value {
    const place = name === "sql" ? "" : String(given ?? "").replace(/^(\.\/)+|\?.*/g, "");
    const results = this.#results.filter((result) => result.name === name && result.source.includes(place));
    if (!results.length || results.some(({ shape }) => !shape)) return undefined;
    const isText = name === "fetch" || name === "fs.read";
    return results.map(({ shape }) => isText ? { json: shape! } : { shape: shape!, conversions: [] });
  }

  #parse(text: Value): Value {
    return union(
      ...(text ?? [undefined]).map((one) => one && "json" in one ? [{ shape: one.json, conversions: [] }] : undefined),
    );
  }

  #recordArithmetic(operands: Value[], adds = false): undefined {
    for (const cells of operands.map(shapesOf)) if (cells?.length) this.#uses.push({ type: "arithmetic", cells, adds });
  }

  #recordMatch(value: Value, method: MatchMethod, sought: Value): undefined {
    const cells = shapesOf(value);
    const wanted = literalOf(sought);
    if (!cells?.length || wanted === undefined) return;
    const [first] = value!;
    this.#uses.push({ type: "match", cells, method, wanted, conversions: "shape" in first ? first.conversions : [] });
  }
}
