import type { Part } from "../part.ts";

/** URLSearchParams and FormData: both are ordered lists of names and values. */
export const formsPart: Part = {
  provides: ["URLSearchParams", "FormData"],
  install: ({ host, native }) => {
    type Pair = [string, unknown];
    const usv = (value: unknown) => String(value).toWellFormed();

    function pairList(convert: (value: unknown, filename?: string) => unknown) {
      return class {
        #pairs: Pair[] = [];

        append(name: unknown, value: unknown, filename?: string): void {
          this.#pairs.push([usv(name), convert(value, filename)]);
        }

        set(name: unknown, value: unknown, filename?: string): void {
          const key = usv(name);
          const first = this.#pairs.findIndex((pair) => pair[0] === key);
          this.delete(key);
          this.#pairs.splice(first < 0 ? Infinity : first, 0, [key, convert(value, filename)]);
        }

        delete(name: unknown, value?: unknown): void {
          const key = usv(name);
          this.#pairs = this.#pairs.filter((pair) => pair[0] !== key || value !== undefined && pair[1] !== usv(value));
        }

        getAll(name: unknown): unknown[] {
          const key = usv(name);
          return this.#pairs.filter((pair) => pair[0] === key).map((pair) => pair[1]);
        }

        get(name: unknown): unknown {
          return this.getAll(name)[0] ?? null;
        }

        has(name: unknown, value?: unknown): boolean {
          return this.getAll(name).some((found) => value === undefined || found === usv(value));
        }

        sort(): void {
          this.#pairs.sort(([a], [b]) => a < b ? -1 : a > b ? 1 : 0);
        }

        get size(): number {
          return this.#pairs.length;
        }

        *entries(): Generator<Pair> {
          for (let index = 0; index < this.#pairs.length; index++) yield [...this.#pairs[index]];
        }

        *keys(): Generator<string> {
          for (const [name] of this) yield name;
        }

        *values(): Generator<unknown> {
          for (const [, value] of this) yield value;
        }

        forEach(visit: (value: unknown, name: string, list: unknown) => void, self?: unknown): void {
          for (const [name, value] of this) visit.call(self, value, name, this);
        }

        [Symbol.iterator](): Generator<Pair> {
          return this.entries();
        }
      };
    }

    function escape(text: unknown): string {
      return encodeURIComponent(text as string)
        .replace(
          /%20|[!'()~]/g,
          (found) => found === "%20" ? "+" : `%${found.charCodeAt(0).toString(16).toUpperCase()}`,
        );
    }

    class URLSearchParams extends pairList(usv) {
      static override name = "URLSearchParams";

      constructor(init: unknown = "") {
        super();
        const pairs = Object(init) !== init
          ? init === "" ? [] : native<Pair[]>("searchParams", String(init ?? ""))
          : Symbol.iterator in (init as object)
          ? init as Iterable<Pair>
          : Object.entries(init as object);
        for (const pair of pairs) {
          if (typeof pair === "string" || pair.length !== 2) {
            throw new TypeError("Each pair must be [name, value]");
          }
          this.append(pair[0], pair[1]);
        }
      }

      override toString(): string {
        return Array.from(this, (pair) => pair.map(escape).join("=")).join("&");
      }

      get [Symbol.toStringTag](): string {
        return "URLSearchParams";
      }

      [Symbol.for("lambkin.inspect")](): string {
        return this.toString();
      }
    }

    function formValue(value: unknown, filename?: string): unknown {
      if (!(value instanceof host.Blob)) return usv(value);
      if (value instanceof host.File && filename === undefined) return value;
      return new host.File([value], filename ?? "blob", { type: value.type });
    }

    class FormData extends pairList(formValue) {
      static override name = "FormData";

      get [Symbol.toStringTag](): string {
        return "FormData";
      }

      [Symbol.for("lambkin.inspect")](): object {
        return { entries: [...this] };
      }
    }

    return { URLSearchParams, FormData };
  },
};
