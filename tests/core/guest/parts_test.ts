import assert from "node:assert/strict";
import { type AnyNode, parse } from "acorn";
import { fullAncestor } from "acorn-walk";
import { createInspect } from "../../../core/guest/inspect.ts";
import { PARTS } from "../../../core/guest/parts.ts";
import { fetchStub } from "../../../core/guest/web/fetch_stub.ts";
import { assertValues } from "./compare.ts";

const ECMASCRIPT = new Set(
  `globalThis undefined NaN Infinity isNaN parseInt parseFloat encodeURIComponent Object Function Array Number BigInt
  String Boolean Symbol Date RegExp Map Set WeakMap WeakSet Promise Reflect JSON Math ArrayBuffer DataView Uint8Array
  Error RangeError SyntaxError TypeError`.split(/\s+/),
);

/** The names that a function uses, does not declare, and cannot expect of every JavaScript engine. */
function foreignNames(source: string): string[] {
  const declared: [name: string, scope: AnyNode][] = [];
  const used: [name: string, ancestors: AnyNode[]][] = [];
  const isScope = (node: AnyNode) => /Function|Block|^For|Catch|Program/.test(node.type);
  fullAncestor(parse(`(${source})`, { ecmaVersion: "latest" }), (node, _state, path, type) => {
    const ancestors = path as AnyNode[];
    if (node.type !== "Identifier") return;
    const owner = ancestors.findLast((outer) => !/Identifier|Pattern|Property$|Rest/.test(outer.type))!;
    if (type !== "VariablePattern" || /Assignment|^For/.test(owner.type)) {
      return void used.push([node.name, [...ancestors]]);
    }
    const hoisted = owner.type === "FunctionDeclaration" && owner.id === node;
    declared.push([node.name, ancestors.findLast((outer) => isScope(outer) && !(hoisted && outer === owner))!]);
  });
  const free = used.filter(([name, ancestors]) => !declared.some((d) => d[0] === name && ancestors.includes(d[1])));
  return [...new Set(free.map(([name]) => name))].filter((name) => !ECMASCRIPT.has(name));
}

Deno.test("the search for foreign names respects scopes", () => {
  assert.deepEqual(foreignNames("({ a }) => { { const b = a; } function c(d) {} e = [b, c, d, Map, URL]; }").sort(), [
    "URL",
    "b",
    "d",
    "e",
  ]);
});

Deno.test("guest code names nothing outside itself but ECMAScript's globals", () => {
  for (const code of [createInspect, fetchStub, ...PARTS.map((part) => part.install)]) {
    assert.deepEqual(foreignNames(String(code)), [], String(code).slice(0, 200));
  }
});

Deno.test("every global that a part promises exists", () => {
  const names = JSON.stringify(PARTS.flatMap((part) => part.provides));
  return assertValues([[`${names}.filter((name) => globalThis[name] === undefined)`, []]]);
});
