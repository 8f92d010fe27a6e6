import type { Part } from "../part.ts";

export const urlPart: Part = {
  provides: ["URL"],
  install: ({ host, native }) => {
    type Fields = Record<string, string>;

    class URL {
      static name = "URL";
      #fields: Fields;
      #params?: URLSearchParams;
      /** What `#params` said when it last agreed with `#fields`. */
      #query = "";

      constructor(url: unknown, base?: unknown) {
        this.#fields = native("url", { url: String(url), base: base === undefined ? base : String(base) });
      }

      static parse(url: unknown, base?: unknown): URL | null {
        try {
          return new URL(url, base);
        } catch {
          return null;
        }
      }

      static canParse(url: unknown, base?: unknown): boolean {
        return URL.parse(url, base) !== null;
      }

      static {
        for (
          const field of "href origin protocol username password host hostname port pathname search hash".split(" ")
        ) {
          Object.defineProperty(this.prototype, field, {
            enumerable: true,
            get(this: URL) {
              return this.#read()[field];
            },
            set(this: URL, value: unknown) {
              if (field !== "origin") this.#write(field, String(value));
            },
          });
        }
      }

      #read(): Fields {
        const query = this.#params?.toString() ?? "";
        if (query !== this.#query) this.#fields = native("url", { url: this.#fields.href, set: { search: query } });
        this.#query = query;
        return this.#fields;
      }

      #write(field: string, value: string): void {
        this.#fields = native("url", { url: this.#read().href, set: { [field]: value } });
        if (field === "search" || field === "href") this.#fillParams();
      }

      #fillParams(): void {
        const params = this.#params;
        if (!params) return;
        for (const name of new Set(params.keys())) params.delete(name);
        for (const [name, value] of new host.URLSearchParams(this.#fields.search)) params.append(name, value);
        this.#query = params.toString();
      }

      get searchParams(): URLSearchParams {
        if (!this.#params) {
          this.#params = new host.URLSearchParams();
          this.#fillParams();
        }
        return this.#params;
      }

      toString(): string {
        return this.#read().href;
      }

      toJSON(): string {
        return this.#read().href;
      }

      get [Symbol.toStringTag](): string {
        return "URL";
      }

      [Symbol.for("lambkin.inspect")](): string {
        return this.#read().href;
      }
    }

    return { URL };
  },
};
