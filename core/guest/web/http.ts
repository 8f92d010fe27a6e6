import type { Part } from "../part.ts";

/** Request and Response. A body is always whole, never a stream, and text stays text until bytes are asked for. */
export const httpPart: Part = {
  provides: ["Request", "Response"],
  install: ({ host }) => {
    type Content = string | Blob | null;
    /** What is still unread. A message whose body was used has no entry. */
    const contents = new WeakMap<Body, Content>();

    function multipart(form: FormData): [Content, string] {
      const boundary = `----lambkin${host.crypto.randomUUID()}`;
      const lines = (text: string) => text.replace(/\r\n?|\n/g, "\r\n");
      const quote = (text: string) => `"${text.replace(/["\r\n]/g, encodeURIComponent)}"`;
      const parts = [...form].flatMap(([name, value]) => {
        const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quote(lines(name))}`;
        if (typeof value === "string") return `${head}\r\n\r\n${lines(value)}\r\n`;
        const type = value.type || "application/octet-stream";
        return [`${head}; filename=${quote(value.name)}\r\nContent-Type: ${type}\r\n\r\n`, value, "\r\n"];
      });
      return [new host.Blob([...parts, `--${boundary}--\r\n`]), `multipart/form-data; boundary=${boundary}`];
    }

    /** A body's content, and the content type that it implies. */
    function extract(body: unknown): [Content, string?] {
      if (body === undefined || body === null) return [null];
      if (typeof body === "object") {
        if (body instanceof ArrayBuffer || ArrayBuffer.isView(body)) return [new host.Blob([body as BufferSource])];
        if (body instanceof host.Blob) return [body, body.type];
        if (body instanceof host.FormData) return multipart(body);
        if (body instanceof host.URLSearchParams) {
          return [String(body), "application/x-www-form-urlencoded;charset=UTF-8"];
        }
      }
      return [String(body).toWellFormed(), "text/plain;charset=UTF-8"];
    }

    function unread(message: Body): Content {
      if (message.bodyUsed) throw new TypeError("The body was already read; keep what was read, or clone() first");
      return contents.get(message)!;
    }

    function take(message: Body): string | Blob {
      const content = unread(message);
      if (content !== null) contents.delete(message);
      return content ?? "";
    }

    class Body {
      #headers: Headers;

      constructor([content, type]: [Content, string?], headers?: HeadersInit) {
        this.#headers = new host.Headers(headers);
        if (type && !this.#headers.has("content-type")) this.#headers.set("content-type", type);
        contents.set(this, content);
      }

      get headers(): Headers {
        return this.#headers;
      }

      get bodyUsed(): boolean {
        return !contents.has(this);
      }

      /** As much of a stream as reading loops use: it gives one chunk. */
      get body(): object | null {
        if (contents.get(this) === null) return null;
        const read = async () => this.bodyUsed ? { done: true } : { done: false, value: await this.bytes() };
        const cancel = () => Promise.resolve(void contents.delete(this));
        return {
          cancel,
          getReader: () => ({ read, cancel, releaseLock() {} }),
          [Symbol.asyncIterator]: () => ({ next: read }),
        };
      }

      async text(): Promise<string> {
        const content = take(this);
        if (typeof content !== "string") return await content.text();
        return content[0] === "\ufeff" ? content.slice(1) : content;
      }

      async json(): Promise<unknown> {
        const text = await this.text();
        try {
          return JSON.parse(text);
        } catch (error) {
          const start = JSON.stringify(text.slice(0, 80));
          throw new SyntaxError(`The body is not JSON (${(error as Error).message}): ${start}. Read it with .text().`);
        }
      }

      blob(): Promise<Blob> {
        const type = this.headers.get("content-type")?.replace(/;\s+/g, ";");
        return new Promise((resolve) => resolve(new host.Blob([take(this)], { type })));
      }

      async bytes(): Promise<Uint8Array> {
        return (await this.blob()).bytes();
      }

      async arrayBuffer(): Promise<ArrayBuffer> {
        return (await this.blob()).arrayBuffer();
      }

      get [Symbol.toStringTag](): string {
        return this instanceof Request ? "Request" : "Response";
      }
    }

    class Request extends Body {
      static override name = "Request";
      readonly url: string;
      readonly method: string;
      readonly redirect: RequestRedirect;
      #signal?: AbortSignal | null;

      constructor(input: unknown, init?: RequestInit) {
        const from = input instanceof Request ? input : undefined;
        const inherits = from && (init?.body ?? null) === null;
        super(inherits ? [unread(from)] : extract(init?.body), init?.headers ?? from?.headers);
        this.url = from?.url ?? new host.URL(String(input)).href;
        const method = String(init?.method ?? from?.method ?? "GET");
        if (!/^[\w!#$%&'*+.^`|~-]+$/.test(method)) throw new TypeError(`Invalid method: "${method}"`);
        this.method = /^(delete|get|head|options|patch|post|put)$/i.test(method) ? method.toUpperCase() : method;
        this.redirect = init?.redirect ?? from?.redirect ?? "follow";
        this.#signal = init?.signal === undefined && from ? from.#signal : init?.signal;
        if (this.body && /^(GET|HEAD)$/.test(this.method)) {
          throw new TypeError(`A ${this.method} request cannot have a body; add method: "POST"`);
        }
        if (inherits) take(from);
      }

      get signal(): AbortSignal {
        return this.#signal ??= new host.AbortController().signal;
      }

      clone(): Request {
        const content = unread(this);
        const copy = new Request(this);
        contents.set(this, content);
        return copy;
      }

      [Symbol.for("lambkin.inspect")](): object {
        return { method: this.method, url: this.url, headers: this.headers };
      }
    }

    class Response extends Body {
      static override name = "Response";
      readonly status: number;
      readonly statusText: string;
      readonly url = "";
      readonly redirected = false;
      readonly type = "default";

      constructor(body?: unknown, init?: ResponseInit) {
        super(extract(body), init?.headers);
        this.status = Number(init?.status ?? 200);
        this.statusText = String(init?.statusText ?? "");
        if (!(this.status >= 200 && this.status <= 599)) throw new RangeError("A status must be from 200 to 599");
        if (this.body && [204, 205, 304].includes(this.status)) {
          throw new TypeError(`Status ${this.status} has no body`);
        }
      }

      static json(value: unknown, init?: ResponseInit): Response {
        const text = JSON.stringify(value);
        if (text === undefined) throw new TypeError("The value cannot be written as JSON");
        const headers = new host.Headers(init?.headers);
        if (!headers.has("content-type")) headers.set("content-type", "application/json");
        return new Response(text, { status: init?.status, statusText: init?.statusText, headers });
      }

      static redirect(url: string, status = 302): Response {
        return new Response(null, { status, headers: { location: new host.URL(url).href } });
      }

      get ok(): boolean {
        return this.status >= 200 && this.status < 300;
      }

      clone(): Response {
        const copy = Object.assign(new Response(null, { headers: this.headers }), this);
        contents.set(copy, unread(this));
        return copy;
      }

      [Symbol.for("lambkin.inspect")](): object {
        const { ok, status, statusText, url, bodyUsed, headers } = this;
        return { ok, status, statusText, url, bodyUsed, headers };
      }
    }

    return { Request, Response };
  },
};
