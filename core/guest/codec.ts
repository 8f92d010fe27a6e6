import type { Kernel } from "./part.ts";

export interface Codec {
  /** With a `suffix`, bytes are tagged for the host to restore (see wire.ts); without, they are lists of numbers. */
  encode(value: unknown, suffix?: string): string | undefined;
  decode(json: string): unknown;
}

/** The guest's half of the bridge: JSON text, which crosses intact and many times faster than handles do. */
export function createCodec(native: Kernel["native"]): Codec {
  const { parse, stringify } = JSON;
  const { defineProperty, deleteProperty, getPrototypeOf } = Reflect;
  const TAG = "$lambkin:bytes";
  let tag: string | undefined;

  const bytes = (view: Uint8Array) => tag ? { [tag]: native("toBase64", null, view) } : Array.from(view);
  // A replacer would double the cost of every value, so the types that JSON loses get a `toJSON` for the moment.
  const conversions: [object, (this: never) => unknown][] = [
    [Map.prototype, function (this: Map<unknown, unknown>) {
      return [...this.keys()].some((key) => typeof key === "object") ? [...this] : Object.fromEntries(this);
    }],
    [Set.prototype, function (this: Set<unknown>) {
      return [...this];
    }],
    [getPrototypeOf(Uint8Array.prototype)!, function (this: Float64Array) {
      return this instanceof Uint8Array ? bytes(this) : Array.from(this);
    }],
    [ArrayBuffer.prototype, function (this: ArrayBuffer) {
      return bytes(new Uint8Array(this));
    }],
    [Error.prototype, function (this: Error) {
      return { ...this, name: this.name, message: this.message };
    }],
    [Promise.prototype, () => {
      if (tag) {
        throw new TypeError("An argument holds promises. Await them first, as in `await Promise.all(list)`.");
      }
      return "[Promise: await it]";
    }],
    [BigInt.prototype, asText],
    [RegExp.prototype, asText],
  ];

  function asText(this: unknown): string {
    return String(this);
  }

  function withoutCycles(value: unknown): string {
    const holders: unknown[] = [];
    const originals: unknown[] = [];
    const seen = new Set<unknown>();
    // The paths through a graph are exponentially many.
    let repeats = 1000;
    return stringify(value, function (this: Record<string, unknown>, key, item) {
      if (typeof item !== "object" || item === null) return item;
      holders.length = originals.length = holders.indexOf(this) + 1;
      if (originals.includes(this[key])) return "[Circular]";
      if (seen.has(this[key]) && repeats-- < 0) return "[Repeated]";
      seen.add(this[key]);
      holders.push(item);
      originals.push(this[key]);
      return item;
    });
  }

  return {
    encode(value, suffix) {
      const simple = (item: unknown) => typeof item !== "object" && typeof item !== "bigint";
      if (simple(value) || (Array.isArray(value) && value.length < 8 && value.every(simple))) return stringify(value);
      tag = suffix && TAG + suffix;
      const lent = conversions.filter(([prototype, toJSON]) =>
        !("toJSON" in prototype) &&
        defineProperty(prototype, "toJSON", { __proto__: null, value: toJSON, configurable: true } as object)
      );
      try {
        return stringify(value);
      } catch {
        return withoutCycles(value);
      } finally {
        for (const [prototype] of lent) deleteProperty(prototype, "toJSON");
      }
    },
    decode(json) {
      // The host says with a leading space that there are bytes to restore; searching the text here is slow.
      if (json[0] !== " ") return parse(json);
      const escaped = json.includes(`$${TAG}"`);
      return parse(json, (_, item) => {
        if (typeof item?.[TAG] === "string") return native("fromBase64", item[TAG]);
        if (!escaped || typeof item !== "object" || !item || Array.isArray(item)) return item;
        const unescape = (key: string) => key.replace(/^\$(?=\$+lambkin:bytes$)/, "");
        return Object.fromEntries(Object.entries(item).map(([key, its]) => [unescape(key), its]));
      });
    },
  };
}
