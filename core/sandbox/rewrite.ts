/**
 * Gives a snippet the manners of a browser's console, as two scripts that keep its line numbers. The first hoists
 * its function declarations. The second is an async function in which declarations are assignments to globals and
 * the last expression is returned. So any name can be declared again, and a failed declaration poisons nothing.
 */
import type { AnyNode, ImportDeclaration, VariableDeclaration } from "acorn";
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

export function rewrite({ source, program }: Snippet, trace: string[] = []): Scripts {
  const edits = new Edits(source);
  const names = new Set<string>();
  const strict = program.body.some((node) => "directive" in node && node.directive === "use strict");
  const statements = program.body.map(unexported);
  const tail = statements.findLast(({ type }) => !/^(Empty|Function|ExportNamed)/.test(type));
  const contentEnd = (node: AnyNode) => source[node.end - 1] === ";" ? node.end - 1 : node.end;
  const wrap = (node: AnyNode, open: string, start = node.start) => {
    edits.insert(start, open);
    edits.replace({ start: contentEnd(node), end: node.end }, ");");
  };

  function assign(node: VariableDeclaration, place: "statement" | "init" | "left"): void {
    const keyword = { start: node.start, end: node.declarations[0].start };
    edits.replace(keyword, place === "left" ? " " : "void(");
    for (const { id, init } of node.declarations) {
      for (const name of boundNames(id)) names.add(name);
      if (!init && node.kind !== "var") edits.insert(id.end, "=void 0");
    }
    if (place === "statement") wrap(node, "");
    if (place === "init") edits.insert(node.end, ")");
  }

  function assignImports(node: ImportDeclaration): void {
    const targets = node.specifiers.map((specifier) => {
      const { name } = specifier.local;
      names.add(name);
      if (specifier.type === "ImportNamespaceSpecifier") return `${name}=`;
      const imported = "imported" in specifier && source.slice(specifier.imported.start, specifier.imported.end);
      return `{${imported || "default"}:${name}}=`;
    });
    edits.replace(node, `void(${targets.join("")}await $lambkin.import(${node.source.raw}));`);
  }

  const returned = new Set<AnyNode>();
  function returnValue(node: AnyNode | null | undefined): void {
    if (node?.type === "ExpressionStatement") returned.add(node);
    if (node?.type === "BlockStatement") returnValue(node.body.findLast(({ type }) => !/^(Empty|Function)/.test(type)));
    if (node?.type === "IfStatement") [node.consequent, node.alternate].forEach(returnValue);
    if (node?.type === "TryStatement") [node.block, node.handler?.body].forEach(returnValue);
  }

  statements.forEach((node, index) => {
    const written = program.body[index];
    if (written !== node) edits.replace({ start: written.start, end: node.start }, ";");
    if (node.type === "ImportDeclaration") assignImports(node);
    if (node.type === "ExportNamedDeclaration" || node.type === "ExportAllDeclaration") edits.replace(node, ";");
    if (node.type === "ExportDefaultDeclaration") {
      const keywords = /export\s+default/y;
      keywords.lastIndex = node.start;
      edits.replace({ start: node.start, end: node.start + (keywords.exec(source)?.[0].length ?? 0) }, "");
      wrap(node, node === tail ? "return(" : "void(");
    }
    if (node.type === "ClassDeclaration") names.add(node.id.name), wrap(node, `void(${node.id.name}=`);
  });

  // `var` and, in sloppy code, a function in a block belong to the global scope from any depth.
  const loopHeads = new Map<AnyNode, "init" | "left">();
  let inBlocks = "";
  returnValue(tail);
  recursive(program, undefined, {
    Expression() {},
    Class() {},
    Function() {},
    BlockStatement(node, _, walk) {
      for (const inner of strict ? [] : node.body) {
        if (inner.type !== "FunctionDeclaration" || inner.async || inner.generator) continue;
        const { name } = inner.id;
        names.add(name);
        inBlocks += `var ${name}=$lambkin.host.globalThis.${name};`;
        edits.insert(node.start + 1, `$lambkin.host.globalThis.${name}=${name};`);
      }
      for (const inner of node.body) walk(inner, undefined);
    },
    ExpressionStatement(node) {
      const { expression } = node, call = expression.type === "CallExpression" ? expression : undefined;
      // A rejection that nobody awaits would vanish.
      if (returned.has(node) || call) wrap(node, returned.has(node) ? "return(" : "$lambkin.watch(");
      const [callback] = call?.arguments ?? [], { callee } = call ?? {};
      const each = callee?.type === "MemberExpression" && source.slice(callee.property.start, callee.end) === "forEach";
      if (!each || !callback || !("async" in callback && callback.async)) return;
      edits.insert(callback.start, "$lambkin.watchEach(");
      edits.insert(callback.end, ")");
    },
    ForStatement: (node, _, walk) => walkLoop(node.init, "init", node.body, walk),
    ForInStatement: (node, _, walk) => walkLoop(node.left, "left", node.body, walk),
    ForOfStatement: (node, _, walk) => walkLoop(node.left, "left", node.body, walk),
    VariableDeclaration(node) {
      if (node.kind === "var" || statements.includes(node)) assign(node, loopHeads.get(node) ?? "statement");
    },
  });
  function walkLoop(
    head: AnyNode | null | undefined,
    place: "init" | "left",
    body: AnyNode,
    walk: (node: AnyNode, state: undefined) => void,
  ): void {
    if (head?.type === "VariableDeclaration") loopHeads.set(head, place), walk(head, undefined);
    walk(body, undefined);
  }

  // A direct `eval` would declare its names in the async function, where they would end with the snippet.
  if (source.includes("eval")) {
    recursive(program, undefined, {
      Function() {},
      CallExpression({ callee, arguments: args }, _, walk) {
        if (callee.type === "Identifier" && callee.name === "eval") edits.replace(callee, "$lambkin.host.eval");
        for (const part of [callee, ...args]) walk(part, undefined);
      },
    });
  }
  redirectImports(program, edits);
  if (trace.length) traceCallSites(program, edits, trace);

  let functions = "", at = 0;
  const hoisted = statements.filter((node) => node.type === "FunctionDeclaration");
  for (const node of hoisted) {
    names.add(node.id.name);
    functions += lineBreaks(source.slice(at, node.start)) + edits.render(node);
    at = node.end;
  }
  for (const node of hoisted) edits.replace(node, ";");
  return {
    functions: functions && (strict ? '"use strict";' : "") + functions,
    body: `(async()=>{${inBlocks}${edits.render()}\n})`,
    names: [...names],
  };
}
