import type { Part } from "../part.ts";

/** Methods of the language's own objects that QuickJS lacks, or whose arguments it ignores. Runs at every boot. */
export const methodsPart: Part = {
  provides: [],
  install: ({ host, native }) => {
    type Options = Record<string, unknown>;

    function define(target: object, methods: object): void {
      for (const [name, value] of Object.entries(methods)) {
        Object.defineProperty(target, name, { value, writable: true, configurable: true });
      }
    }

    // V8's, which code written for Node calls in its error classes. The stack is there already.
    define(Error, { captureStackTrace() {} });

    for (const type of [Number, BigInt]) {
      define(type.prototype, {
        toLocaleString(this: number, locales?: string, options?: Options) {
          const args = [{ [typeof this.valueOf()]: Object.is(this.valueOf(), -0) ? "-0" : String(this) }];
          return native("intl", { kind: "NumberFormat", locales, options, method: "format", args });
        },
      });
    }

    for (const method of ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"]) {
      define(Date.prototype, {
        [method](this: Date, locales?: string, options?: Options) {
          const time = this.getTime();
          return isNaN(time) ? "Invalid Date" : native("localeDate", { method, time, locales, options });
        },
      });
    }

    for (const method of ["toLocaleUpperCase", "toLocaleLowerCase"]) {
      define(String.prototype, {
        [method](this: string, locales?: string) {
          return native("localeCase", { method, text: String(this), locales });
        },
      });
    }

    // A sort makes the same request a million times: too often for a new collator, or even for a loop over options.
    const NONE: Options = {};
    let compare: (a: string, b: string) => number;
    let last: Options | undefined;
    define(String.prototype, {
      localeCompare(this: string, other: string, locales?: string | string[], options = NONE) {
        const tags = typeof locales === "object" ? `${locales}` : locales;
        const { numeric, sensitivity, caseFirst, usage, collation, ignorePunctuation } = options;
        if (
          !last || tags !== last.tags || numeric !== last.numeric || sensitivity !== last.sensitivity ||
          caseFirst !== last.caseFirst || usage !== last.usage || collation !== last.collation ||
          ignorePunctuation !== last.ignorePunctuation
        ) {
          compare = new host.Intl.Collator(locales, options).compare;
          last = { tags, numeric, sensitivity, caseFirst, usage, collation, ignorePunctuation };
        }
        return compare(this, other);
      },
    });

    for (const prototype of [Array.prototype, Object.getPrototypeOf(Uint8Array.prototype)]) {
      define(prototype, {
        toLocaleString(this: number[], locales?: string, options?: Options) {
          return Array.from(this, (item) => item?.toLocaleString(locales, options)).join();
        },
      });
    }

    define(Array, {
      async fromAsync(items: Iterable<unknown>, map?: (item: unknown, index: number) => unknown, self?: unknown) {
        const results: unknown[] = [];
        const iterable = Symbol.asyncIterator in Object(items) || Symbol.iterator in Object(items);
        for await (const item of iterable ? items : Array.from(items)) {
          results.push(map ? await map.call(self, item, results.length) : item);
        }
        return results;
      },
    });
  },
};
