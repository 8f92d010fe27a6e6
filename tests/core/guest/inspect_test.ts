import assert from "node:assert/strict";
import * as fc from "fast-check";
import { createInspect } from "../../../core/guest/inspect.ts";
import { assertValues } from "./compare.ts";

/** Prints each expression inside the sandbox. */
function assertPrinted(budget: number, cases: [code: string, printed: string][]): Promise<void> {
  return assertValues([
    [`var print = (${createInspect})(), rows = Array.from({ length: 1e5 }, (_, id) => ({ id, ok: true })); 0`, 0],
    ...cases.map(([code, printed]): [string, string] => [`print(${code}, ${budget})`, printed]),
  ]);
}

Deno.test("values print as in a console", () =>
  assertPrinted(500, [
    [
      `[-0, 1n, NaN, undefined, null, Symbol("s"), "a\\n", /a/g]`,
      `[ -0, 1n, NaN, undefined, null, Symbol(s), "a\\n", /a/g ]`,
    ],
    [`new Map([[{ a: 1 }, new Set([1])]])`, `Map(1) { { a: 1 } => Set(1) { 1 } }`],
    [`[new Date(0), new Date(NaN)]`, `[ 1970-01-01T00:00:00.000Z, Invalid Date ]`],
    [`[new Int8Array(2), new ArrayBuffer(1)]`, `[ Int8Array(2) [ 0, 0 ], ArrayBuffer(1) [ 0 ] ]`],
    [`Object.assign([1, , , 2], { 2024: 3 })`, `[ 1, <2 empty>, 2, <2,020 empty>, 3 ]`],
    [`"ab".match(/b/)`, `[ "b", index: 1, input: "ab", groups: undefined ]`],
    [`{ "a b": 1, é: 2, [Symbol("s")]: Object(3) }`, `{ "a b": 1, é: 2, [Symbol(s)]: [Number 3] }`],
    [`[new (class Point { x = 1 })(), Object.create(null)]`, `[ Point { x: 1 }, [null prototype] {} ]`],
    [`[class A {}, async function f() {}, () => {}]`, `[ [class A], [AsyncFunction f], [Function (anonymous)] ]`],
    [`Promise.resolve()`, `Promise { <await it> }`],
    [
      `Object.assign(new TypeError("bad", { cause: new (class Inner extends Error {})("why") }), { code: 1 })`,
      `[TypeError: bad] { code: 1, cause: [Inner: why] }`,
    ],
    [`((a, b) => (a.self = a, [a, b, b]))({}, {})`, `[ { self: [Circular] }, {}, {} ]`],
    [`[new URL("http://x"), new Headers({ a: 1 })]`, `[ URL "http://x/", Headers { a: "1" } ]`],
  ]));

Deno.test("printing runs no getter, consumes no iterator and never throws", () =>
  assertPrinted(500, [
    [`{ get a() { throw 1; }, set b(_) {} }`, `{ a: [Getter], b: [Setter] }`],
    [`globalThis.steps = (function* () { yield 1; })()`, `[Generator]`],
    [`[...steps]`, `[ 1 ]`],
    [`[1, new Proxy({}, { ownKeys() { throw 1; } })]`, `[ 1, [unreadable] ]`],
    [`((made) => (made.revoke(), made.proxy))(Proxy.revocable({}, {}))`, `[unreadable]`],
  ]));

Deno.test("a value over budget keeps its length, its keys and its first rows", () =>
  assertPrinted(120, [
    [`rows`, `[ { id: 0, ok: true }, { id: 1, ok: true }, { id: 2, ok: true }, { id: 3, ok: true }, … 99,996 more ]`],
    [
      `{ rows, total: 5, next: null }`,
      `{ rows: [ { id: 0, ok: true }, { id: 1, ok: true }, { id: 2, ok: true }, … 99,997 more ], total: 5, next: null }`,
    ],
    [`"a".repeat(1e6) + "z"`, `"${"a".repeat(68)}"…"${"a".repeat(27)}z" (1,000,001 chars)`],
    [`new Array(1e9)`, `[ <1,000,000,000 empty> ]`],
    [`2n ** 100000n`, `[BigInt of about 30,104 digits]`],
  ]));

Deno.test("the work of printing is bounded by the budget", () => {
  const inspect = createInspect();
  for (const nest of [(v: unknown) => [v, v], (v: unknown) => ({ a: v, b: v }), (v: unknown) => new Map([[v, v]])]) {
    let value: unknown;
    for (let depth = 0; depth < 10_000; depth++) value = nest(value);
    assert.ok(inspect(value, 1000).length < 1200);
  }
  let reads = 0;
  const counted = new Proxy(new Array(1e6).fill(1), {
    getOwnPropertyDescriptor: (target, key) => (reads++, Reflect.getOwnPropertyDescriptor(target, key)),
  });
  inspect(counted, 300);
  assert.ok(reads < 1000, `${reads} reads`);
});

Deno.test("any value prints on one line near its budget, and in full if it fits", async () => {
  const inspect = createInspect();
  const values = fc.anything({
    withMap: true,
    withSet: true,
    withBigInt: true,
    withSparseArray: true,
    withTypedArray: true,
  });
  await fc.assert(
    fc.property(values, fc.integer({ min: 50, max: 600 }), (value, budget) => {
      const [short, full] = [inspect(value, budget), inspect(value, 1e9)];
      assert.ok(short.length <= budget + 60 && !short.includes("\n"), short);
      if (full.length < budget) assert.equal(short, full);
    }),
    { seed: 1, numRuns: 500 },
  );
});
