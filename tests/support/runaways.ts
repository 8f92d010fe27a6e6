/** Code that never ends or never stops growing, with the limit that must stop it. Deno and Chromium run the same list. */
export const RUNAWAYS = [
  ["a loop", "for (;;);", "timeout"],
  ["a loop that catches", "for (;;) try { for (;;); } catch {}", "timeout"],
  ["long native calls", "const big = 'x'.repeat(5e6); for (;;) big.toUpperCase()", "timeout"],
  ["one endless native call", "Array.prototype.indexOf.call({ length: 2 ** 53 - 1 }, 1)", "timeout"],
  ["a huge BigInt's digits", "const n = 7n ** 370000n; for (;;) n.toString()", "timeout"],
  ["a backtracking regex", "/(a+)+$/.test('a'.repeat(60) + 'b')", "timeout"],
  ["a loop in an async function", "async function f() { for (;;); } for (;;) f()", "timeout"],
  ["a loop in a promise's executor", "for (;;) new Promise(() => { for (;;); })", "timeout"],
  ["an endless chain of jobs", "(function again() { Promise.resolve().then(again) })(); 1", "timeout"],
  ["a getter that loops while the value is read", "({ get a() { for (;;); } })", "timeout"],
  ["an interval that never lets go", "await new Promise(() => setInterval(() => {}, 50))", "wait_limit"],
  ["memory in large pieces", "const a = []; for (;;) a.push(new Uint8Array(1e6))", "out_of_memory"],
  ["memory in small pieces", "let list = null; for (;;) list = { list }", "out_of_memory"],
  [
    "memory whose error is caught",
    "const b = []; for (;;) try { b.push(new Uint8Array(1e6)) } catch {}",
    "out_of_memory",
  ],
];

export const limitsFor = (code) => ({ timeoutSeconds: code === "timeout" ? 0.5 : 60, waitSeconds: 0.5, heapMb: 32 });
