import type { Json } from "../../memory/json.ts";
import type { Trace } from "../events.ts";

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
  const WATCHED_CALLS = 20, EXAMPLES = 3, EXAMPLE_CHARS = 2000;
  const globals = globalThis as Record<string, unknown>;
  const { parse, stringify } = JSON;
  let seen: Map<unknown, { name: string; started: number; trace: Trace }> | undefined;

  function recordOf(name: string, fn: unknown) {
    let record = seen?.get(fn);
    if (record || typeof fn !== "function" || globals[name] !== fn) return record;
    record = { name, started: 0, trace: { returned: 0, threw: 0, passed: false, examples: [] } };
    (seen ??= new Map()).set(fn, record);
    return record;
  }

  /** A copy of a value, if it is small and JSON keeps all of it. */
  function copy(value: unknown): { value?: Json } | undefined {
    let left = EXAMPLE_CHARS;
    try {
      return value === undefined ? {} : {
        value: parse(stringify(value, function (this: Record<string, unknown>, key, item) {
          const kept = item === null || typeof item === "string" || typeof item === "boolean" ||
            Number.isFinite(item) || Array.isArray(item) || Object.getPrototypeOf(item) === Object.prototype;
          left -= key.length + (typeof item === "string" ? item.length : 4);
          if (!kept || item !== this[key] || left < 0) throw new RangeError();
          return item;
        })),
      };
    } catch {
      return undefined;
    }
  }

  return {
    call(name, fn) {
      const record = recordOf(name, fn);
      if (!record || record.started++ >= WATCHED_CALLS) return fn;
      const { trace } = record;
      return (...args: unknown[]) => {
        const from = callsMade(), given = trace.examples.length < EXAMPLES ? copy(args)?.value : undefined;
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
