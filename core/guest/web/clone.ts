import type { Part } from "../part.ts";

export const clonePart: Part = {
  provides: ["structuredClone"],
  install: ({ host, inspect }) => {
    const ERRORS = [host.EvalError, RangeError, host.ReferenceError, SyntaxError, TypeError, host.URIError];

    /** A copy without its contents, where those may lead back to it. */
    function shell(value: object, copy: (value: unknown) => unknown): object {
      if (Array.isArray(value)) return new Array(value.length);
      if (Object.getPrototypeOf(value) === Object.prototype) return {};
      if (value instanceof Date) return new Date(value.getTime());
      if (value instanceof RegExp) return new RegExp(value.source, value.flags);
      if (value instanceof Map) return new Map();
      if (value instanceof Set) return new Set();
      if (value instanceof ArrayBuffer) return value.slice(0);
      if (ArrayBuffer.isView(value)) {
        const { buffer, byteOffset, length = value.byteLength, [Symbol.toStringTag]: kind } = value as Uint8Array;
        return new (host[kind] as Uint8ArrayConstructor)(copy(buffer) as ArrayBuffer, byteOffset, length);
      }
      if (value instanceof Error) {
        const error = new (ERRORS.find((type) => type.name === value.name) ?? Error)(value.message);
        return Object.defineProperty(error, "stack", { value: value.stack });
      }
      const kind = {}.toString.call(value).slice(8, -1);
      if (/^(Number|String|Boolean|BigInt)$/.test(kind)) return Object(value.valueOf());
      if (kind === "Blob" || kind === "File") return value;
      return kind === "Object" ? {} : refuse(value);
    }

    function refuse(value: unknown): never {
      throw new host.DOMException(`${inspect(value, 80)} could not be cloned`, "DataCloneError");
    }

    function structuredClone(root: unknown): unknown {
      const copies = new Map<object, object>();
      function copy(value: unknown): unknown {
        if (typeof value === "function" || typeof value === "symbol") refuse(value);
        if (typeof value !== "object" || !value) return value;
        if (!copies.has(value)) copies.set(value, shell(value, copy));
        return copies.get(value);
      }
      const result = copy(root);
      // The map grows as it is walked, so depth needs no stack.
      for (const [from, to] of copies) {
        if (to instanceof Map) { for (const [key, value] of from as typeof to) to.set(copy(key), copy(value)); }
        else if (to instanceof Set) { for (const value of from as typeof to) to.add(copy(value)); }
        else if (to instanceof Error && "cause" in from) to.cause = copy(from.cause);
        else if (Array.isArray(to) || Object.getPrototypeOf(to) === Object.prototype) {
          for (const key of Object.keys(from)) {
            const value = copy((from as Record<string, unknown>)[key]);
            if (key !== "__proto__") (to as Record<string, unknown>)[key] = value;
            else Object.defineProperty(to, key, { value, writable: true, enumerable: true, configurable: true });
          }
        }
      }
      return result;
    }

    return { structuredClone: Object.defineProperty(structuredClone, "name", { value: "structuredClone" }) };
  },
};
