import type { Codec } from "./codec.ts";
import type { Bridge } from "./part.ts";

/** A `quiet` timer is one that nobody misses when the end of the eval cancels it, such as a timeout's. */
type Callback = ((...args: unknown[]) => unknown) & { quiet?: boolean };

/** What the running eval waits for: host calls and timers, numbered in one sequence. */
export function createPending(bridge: Bridge, codec: Codec, uncaught: (error: unknown) => void) {
  const { create } = Object;
  const codes = new WeakMap<object, string>();
  const cancellers = new WeakMap<object, () => void>();
  let waiting: Record<number, (json: string) => void> = create(null);
  /** Timer ids outlive their eval, so they are never reused. Each maps to the number of its next firing. */
  let armed: Record<number, { n: number; quiet?: boolean }> = create(null);
  let watched = { unfinished: 0 };
  let lastTimer = 0;
  let made = 0;
  let calls = 0;
  let timers = 0;
  let limit = 0;
  let refusal = "";
  let bytesSuffix = "";

  function withCode(error: Error, code: string): Error {
    codes.set(error, code);
    return Object.assign(error, { code });
  }

  const pastLimit = (message: string) => withCode(new RangeError(message), "limit");

  function encode(args: unknown[]): string | undefined {
    try {
      return codec.encode(args, bytesSuffix);
    } catch (error) {
      throw error instanceof TypeError ? withCode(error, "bad_argument") : error;
    }
  }

  function expect(deliver: (json: string) => void): number {
    if (calls + timers >= limit) throw pastLimit(refusal);
    waiting[made] = deliver;
    return made++;
  }

  function call(name: string, args: unknown[]): Promise<unknown> {
    // Made now, so that its stack holds the line of the snippet that called.
    const error = new Error();
    let cancel = () => {};
    const promise = new Promise((resolve, reject) => {
      const json = encode(args);
      const n = expect((answer) => {
        calls--;
        cancel = () => {};
        if (answer[0] !== "!") return resolve(answer ? codec.decode(answer) : undefined);
        const { code, message } = codec.decode(answer.slice(1)) as { code: string; message: string };
        const property = { __proto__: null, value: message, writable: true, configurable: true };
        Object.defineProperty(error, "message", property);
        reject(withCode(error, code));
      });
      calls++;
      bridge("call", `${n} ${name}`, json);
      cancel = () => void bridge("clear", `${n}`);
    });
    cancellers.set(promise, () => cancel());
    return promise;
  }

  /** Follows a promise that nobody awaits, whose rejection would otherwise vanish. */
  function watch(value: unknown): void {
    if (Array.isArray(value) && value[0] instanceof Promise) value.forEach(watch);
    if (!(value instanceof Promise)) return;
    const counted = watched;
    counted.unfinished++;
    value.then(undefined, uncaught).then(() => counted.unfinished--);
  }

  function arm(id: number, callback: Callback, ms: unknown, args: unknown[], repeat: boolean): number {
    if (typeof callback !== "function") throw new TypeError("A timer takes a function as its first argument.");
    const n = expect(() => {
      timers--;
      delete armed[id];
      if (repeat) arm(id, callback, ms, args, true);
      try {
        watch(callback(...args));
      } catch (error) {
        uncaught(error);
      }
    });
    timers++;
    armed[id] = { n, quiet: callback.quiet };
    bridge("timer", `${n} ${Number(ms) || 0}`);
    return id;
  }

  function clear(id: number): void {
    if (!(id in armed)) return;
    bridge("clear", `${armed[id].n}`);
    timers--;
    delete waiting[armed[id].n];
    delete armed[id];
  }

  return {
    call,
    watch,
    cancel: (promise: object) => cancellers.get(promise)?.(),
    timers: {
      setTimeout: (callback: Callback, ms: unknown, ...args: unknown[]) => arm(++lastTimer, callback, ms, args, false),
      setInterval: (callback: Callback, ms: unknown, ...args: unknown[]) => arm(++lastTimer, callback, ms, args, true),
      setImmediate: (callback: Callback, ...args: unknown[]) => arm(++lastTimer, callback, 0, args, false),
      clearTimeout: clear,
      clearInterval: clear,
      clearImmediate: clear,
    },
    open(maxCalls: number, callsRefusal: string, suffix: string): void {
      bytesSuffix = suffix;
      made = 0;
      limit = maxCalls;
      refusal = callsRefusal;
    },
    /** `answer` is a value's JSON, "!" and a failure's JSON, or empty for undefined and for a timer. */
    deliver(n: string, answer: string): void {
      const deliver = waiting[+n];
      delete waiting[+n];
      deliver(answer);
    },
    /** Ends the eval: nothing more can be started. Says what this cuts short. */
    drop(): { cancelledTimers: number; unfinished: number } {
      const { unfinished } = watched;
      watched = { unfinished: 0 };
      const cancelledTimers = timers && Object.values(armed).filter(({ quiet }) => !quiet).length;
      waiting = create(null);
      armed = create(null);
      calls = timers = limit = 0;
      refusal = "The eval has ended.";
      return { cancelledTimers, unfinished };
    },
    pastLimit,
    made: () => made,
    calls: () => calls,
    waiting: () => calls + timers,
    /** The code of an error that came from the host. */
    codeOf: (error: Error | undefined) => error && codes.get(error),
  };
}
