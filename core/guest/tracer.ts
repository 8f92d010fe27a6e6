import type { Json } from "../../memory/json.ts";
import type { Trace } from "../../memory/transcript/events.ts";

export interface Tracer {
  /** Stands at a call site of a global function, and gives what to call. */
  call(name: string, fn: unknown): unknown;
  /** Stands where a global function is an argument. */
  pass(name: string, fn: unknown): unknown;
  /** Ends the eval's traces, and gives those of current definitions. */
  take(): Record<string, Trace> | undefined;
}

/** Watches the first calls of each documented function, as evidence that it works and as its examples. */
export function createTracer(callsMade: () => number): Tracer {
  const WATCHED_CALLS = 20;
  const EXAMPLES = 3;
  const EXAMPLE_CHARS = 2000;
  const globals = globalThis as Record<string, unknown>;
  let seen: Map<unknown, { name: string; started: number; trace: Trace }> | undefined;

  function recordOf(name: string, fn: unknown) {
    let record = seen?.get(fn);
    if (record || typeof fn !== "function" || globals[name] !== fn) return record;
    record = { name, started: 0, trace: { returned: 0, threw: 0, passed: false, examples: [] } };
    (seen ??= new Map()).set(fn, record);
    return record;
  }

  /** A copy of a value, if it is small and JSON keeps all of it. It runs no getters. */
  function copy(root: unknown): { value?: Json } | undefined {
    let left = EXAMPLE_CHARS;
    function clone(value: unknown): Json {
      left -= typeof value === "string" ? value.length : 4;
      const simple = value === null || typeof value === "string" || typeof value === "boolean" ||
        Number.isFinite(value);
      if (left >= 0 && simple) return value as Json;
      const field = (key: string | number) => clone(Object.getOwnPropertyDescriptor(value, key)?.value);
      if (left >= 0 && Array.isArray(value)) {
        return Array.from({ length: Math.min(value.length, left + 1) }, (_, i) => field(i));
      }
      if (left < 0 || Object.getPrototypeOf(value) !== Object.prototype) throw new RangeError();
      const keys = Object.keys(value as object);
      for (const key of keys) left -= key.length;
      return Object.fromEntries(keys.map((key) => [key, field(key)]));
    }
    try {
      return root === undefined ? {} : { value: clone(root) };
    } catch {
      return undefined;
    }
  }

  // A function's text is as it was written, without the marks that core/sandbox/compile/rewrite.ts left in it.
  const { toString } = Function.prototype;
  Function.prototype.toString = function () {
    return toString.call(this).replace(/\$lambkin\.(?:(?:call|pass)\("[^"]+",([^)]+)\)|(import))/g, "$1$2");
  };

  return {
    call(name, fn) {
      const record = recordOf(name, fn);
      if (!record || record.started++ >= WATCHED_CALLS) return fn;
      const { trace } = record;
      return (...args: unknown[]) => {
        const from = callsMade();
        const given = trace.examples.length < EXAMPLES ? copy(args)?.value : undefined;
        const returned = (value: unknown) => {
          trace.returned++;
          const kept = given && trace.examples.length < EXAMPLES && copy(value);
          if (given && kept) {
            trace.examples.push({ args: given as Json[], value: kept.value, calls: [from, callsMade()] });
          }
        };
        try {
          const value = (fn as (...args: unknown[]) => unknown)(...args);
          if (value instanceof Promise) value.then(returned, () => trace.threw++);
          else returned(value);
          return value;
        } catch (error) {
          trace.threw++;
          throw error;
        }
      };
    },
    pass(name, fn) {
      const record = recordOf(name, fn);
      if (record) record.trace.passed = true;
      return fn;
    },
    take() {
      const current = seen && [...seen].filter(([fn, { name }]) => globals[name] === fn);
      seen = undefined;
      return current && Object.fromEntries(current.map(([, { name, trace }]) => [name, trace]));
    },
  };
}
