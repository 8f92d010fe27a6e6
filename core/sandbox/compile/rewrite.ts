/**
 * Gives a snippet the manners of a browser's console, as two scripts that keep its line numbers. The first hoists
 * its function declarations. The second is an async function in which declarations are assignments to globals and
 * the last expression is returned. So any name can be declared again, and a failed declaration poisons nothing.
 */
import type { AnyNode, BlockStatement, ExpressionStatement, ImportDeclaration, VariableDeclaration } from "acorn";
import { recursive } from "acorn-walk";
import { Edits, lineBreaks } from "./edits.ts";
import { redirectImports } from "./modules.ts";
import { boundNames, type Snippet, unexported } from "./parse.ts";
import { traceCallSites } from "./trace.ts";

export interface Scripts {
  functions: string;
  body: string;
  /** Every global that the snippet declares. */
  names: string[];
}

/** Where a declaration stands: alone, in `for (…;;)`, or in `for (… of list)`. */
type Place = "statement" | "init" | "left";

export function rewrite(snippet: Snippet, trace: string[] = []): Scripts {
  return new Rewriter(snippet).scripts(trace);
}

class Rewriter {
  readonly #edits: Edits;
  readonly #names = new Set<string>();
  readonly #strict: boolean;
  /** The top-level statements, without `export`. The tail is the one that gives the result. */
  readonly #statements: AnyNode[];
  readonly #tail: AnyNode | undefined;
  /** What the body starts with. */
  #preamble = "";

  constructor(private readonly snippet: Snippet) {
    const { source, program } = snippet;
    this.#edits = new Edits(source);
    this.#strict = program.body.some((node) => "directive" in node && node.directive === "use strict");
    this.#statements = program.body.map(unexported);
    this.#tail = this.#statements.findLast(({ type }) => !/^(Empty|Function|ExportNamed)/.test(type));
  }

  scripts(trace: string[]): Scripts {
    const { program } = this.snippet;
    this.#statements.forEach((node, index) => this.#topLevel(node, program.body[index]));
    this.#outsideFunctions();
    this.#makeEvalGlobal();
    redirectImports(program, this.#edits);
    if (trace.length) traceCallSites(program, this.#edits, trace);
    const functions = this.#hoistFunctions();
    return { functions, body: `(async()=>{${this.#preamble}${this.#edits.render()}\n})`, names: [...this.#names] };
  }

  /** Drops `export`, and turns imports and classes into assignments. */
  #topLevel(node: AnyNode, written: AnyNode): void {
    const edits = this.#edits;
    if (written !== node) edits.replace({ start: written.start, end: node.start }, ";");
    if (node.type === "ImportDeclaration") this.#assignImports(node);
    if (node.type === "ExportNamedDeclaration" || node.type === "ExportAllDeclaration") edits.replace(node, ";");
    if (node.type === "ExportDefaultDeclaration") {
      const keywords = /^export\s+default/.exec(edits.source.slice(node.start, node.end))?.[0] ?? "";
      edits.replace({ start: node.start, end: node.start + keywords.length }, "");
      this.#wrap(node, node === this.#tail ? "return(" : "void(");
    }
    if (node.type === "ClassDeclaration" && node.id) {
      this.#names.add(node.id.name);
      this.#wrap(node, `void(${node.id.name}=`);
    }
  }

  /** Visits statements at any depth, since `var` and, in sloppy code, a function in a block are global from there. */
  #outsideFunctions(): void {
    const results = new Set(resultStatements(this.#tail));
    const loop = (head: AnyNode | null | undefined, place: Place) => {
      if (head?.type === "VariableDeclaration" && head.kind === "var") this.#assign(head, place);
    };
    recursive(this.snippet.program, undefined, {
      Expression() {},
      Class() {},
      Function() {},
      BlockStatement: (node, state, walk) => {
        if (!this.#strict) this.#publishFunctions(node);
        for (const inner of node.body) walk(inner, state);
      },
      ExpressionStatement: (node) => this.#expression(node, results.has(node)),
      ForStatement({ init, body }, state, walk) {
        loop(init, "init");
        walk(body, state);
      },
      ForInStatement({ left, body }, state, walk) {
        loop(left, "left");
        walk(body, state);
      },
      ForOfStatement({ left, body }, state, walk) {
        loop(left, "left");
        walk(body, state);
      },
      VariableDeclaration: (node) => {
        if (node.kind === "var" || this.#statements.includes(node)) this.#assign(node, "statement");
      },
    });
  }

  #assign(node: VariableDeclaration, place: Place): void {
    const edits = this.#edits;
    edits.replace({ start: node.start, end: node.declarations[0].start }, place === "left" ? " " : "void(");
    for (const { id, init } of node.declarations) {
      for (const name of boundNames(id)) this.#names.add(name);
      if (!init && node.kind !== "var") edits.insert(id.end, "=void 0");
    }
    if (place === "statement") this.#wrap(node, "");
    if (place === "init") edits.insert(node.end, ")");
  }

  #assignImports(node: ImportDeclaration): void {
    const edits = this.#edits;
    const targets = node.specifiers.map((specifier) => {
      const { name } = specifier.local;
      this.#names.add(name);
      if (specifier.type === "ImportNamespaceSpecifier") return `${name}=`;
      const imported = "imported" in specifier && edits.source.slice(specifier.imported.start, specifier.imported.end);
      return `{${imported || "default"}:${name}}=`;
    });
    edits.replace(node, `void(${targets.join("")}await $lambkin.import(${node.source.raw}));`);
  }

  /** A block's functions become global as it is entered. Until then, their names mean what they meant before. */
  #publishFunctions(block: BlockStatement): void {
    for (const inner of block.body) {
      if (inner.type !== "FunctionDeclaration" || inner.async || inner.generator) continue;
      const { name } = inner.id;
      this.#names.add(name);
      this.#preamble += `var ${name}=$lambkin.host.globalThis.${name};`;
      this.#edits.insert(block.start + 1, `$lambkin.host.globalThis.${name}=${name};`);
    }
  }

  /** Returns the result, and watches calls whose value is dropped: a rejection that nobody awaits would vanish. */
  #expression(node: ExpressionStatement, isResult: boolean): void {
    const edits = this.#edits;
    const { expression } = node;
    if (isResult) this.#wrap(node, "return(");
    if (expression.type !== "CallExpression") return;
    if (!isResult) this.#wrap(node, "$lambkin.watch(");
    const { callee, arguments: [callback] } = expression;
    const method = callee.type === "MemberExpression" && edits.source.slice(callee.property.start, callee.end);
    if (method !== "forEach" || !callback || !("async" in callback && callback.async)) return;
    edits.insert(callback.start, "$lambkin.watchEach(");
    edits.insert(callback.end, ")");
  }

  /** A direct `eval` would declare its names in the async function, where they would end with the snippet. */
  #makeEvalGlobal(): void {
    const edits = this.#edits;
    if (!edits.source.includes("eval")) return;
    recursive(this.snippet.program, undefined, {
      Function() {},
      CallExpression({ callee, arguments: args }, state, walk) {
        if (callee.type === "Identifier" && callee.name === "eval") edits.replace(callee, "$lambkin.host.eval");
        for (const part of [callee, ...args]) walk(part, state);
      },
    });
  }

  /** Moves the function declarations out of the body, into a script of their own. */
  #hoistFunctions(): string {
    const edits = this.#edits;
    let script = "";
    let at = 0;
    const hoisted = this.#statements.filter((node) => node.type === "FunctionDeclaration");
    for (const node of hoisted) {
      this.#names.add(node.id!.name);
      script += lineBreaks(edits.source.slice(at, node.start)) + edits.render(node);
      at = node.end;
    }
    for (const node of hoisted) edits.replace(node, ";");
    return script && (this.#strict ? '"use strict";' : "") + script;
  }

  /** Puts `open` before a statement, and closes its parenthesis. */
  #wrap({ start, end }: AnyNode, open: string): void {
    const edits = this.#edits;
    edits.insert(start, open);
    edits.replace({ start: edits.source[end - 1] === ";" ? end - 1 : end, end }, ");");
  }
}

/** The statements whose value is the result if `node` runs last: itself, or those that end its `if` and `try` blocks. */
function resultStatements(node: AnyNode | null | undefined): AnyNode[] {
  switch (node?.type) {
    case "ExpressionStatement":
      return [node];
    case "BlockStatement":
      return resultStatements(node.body.findLast(({ type }) => !/^(Empty|Function)/.test(type)));
    case "IfStatement":
      return [node.consequent, node.alternate].flatMap(resultStatements);
    case "TryStatement":
      return [node.block, node.handler?.body].flatMap(resultStatements);
    default:
      return [];
  }
}
