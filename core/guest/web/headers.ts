import type { Part } from "../part.ts";

export const headersPart: Part = {
  provides: ["Headers"],
  install: () => {
    type Pair = [string, string];

    function nameOf(name: unknown): string {
      if (!/^[\w!#$%&'*+.^`|~-]+$/.test(String(name))) throw new TypeError(`Invalid header name: "${name}"`);
      return String(name).toLowerCase();
    }

    function valueOf(name: unknown, value: unknown): string {
      const text = String(value).replace(/^[ \t\r\n]+|[ \t\r\n]+$/g, "");
      if (/[\0\r\n\u0100-\uffff]/.test(text)) {
        throw new TypeError(`The header "${name}" must be one line of Latin-1; encodeURIComponent() makes it so`);
      }
      return text;
    }

    class Headers {
      static name = "Headers";
      #values = new Map<string, string[]>();

      constructor(init: Iterable<Pair> | Record<string, string> = []) {
        if (Object(init) !== init) throw new TypeError("Headers must be an object or a list of [name, value]");
        for (const pair of Symbol.iterator in init ? init : Object.entries(init)) {
          if (typeof pair === "string" || pair.length !== 2) throw new TypeError("Each header must be [name, value]");
          this.append(pair[0], pair[1]);
        }
      }

      append(name: unknown, value: unknown): void {
        this.#values.set(nameOf(name), [...this.#values.get(nameOf(name)) ?? [], valueOf(name, value)]);
      }

      set(name: unknown, value: unknown): void {
        this.#values.set(nameOf(name), [valueOf(name, value)]);
      }

      delete(name: unknown): void {
        this.#values.delete(nameOf(name));
      }

      get(name: unknown): string | null {
        return this.#values.get(nameOf(name))?.join(", ") ?? null;
      }

      getSetCookie(): string[] {
        return [...this.#values.get("set-cookie") ?? []];
      }

      has(name: unknown): boolean {
        return this.#values.has(nameOf(name));
      }

      *entries(): Generator<Pair> {
        for (const name of [...this.#values.keys()].sort()) {
          if (name === "set-cookie") { for (const cookie of this.getSetCookie()) yield [name, cookie]; }
          else if (this.has(name)) yield [name, this.get(name)!];
        }
      }

      *keys(): Generator<string> {
        for (const [name] of this) yield name;
      }

      *values(): Generator<string> {
        for (const [, value] of this) yield value;
      }

      forEach(visit: (value: string, name: string, headers: Headers) => void, self?: unknown): void {
        for (const [name, value] of this) visit.call(self, value, name, this);
      }

      [Symbol.iterator](): Generator<Pair> {
        return this.entries();
      }

      get [Symbol.toStringTag](): string {
        return "Headers";
      }

      [Symbol.for("lambkin.inspect")](): object {
        return Object.fromEntries(Array.from(this.keys(), (name) => [name, this.get(name)]));
      }
    }

    return { Headers };
  },
};
