import type { Part } from "../part.ts";

export const blobPart: Part = {
  provides: ["Blob", "File"],
  install: ({ host }) => {
    class Blob {
      static name = "Blob";
      #bytes: Uint8Array<ArrayBuffer>;
      #type: string;

      constructor(parts: Iterable<unknown> = [], options?: BlobPropertyBag) {
        if (!Object(parts)[Symbol.iterator] || typeof parts === "string") {
          throw new TypeError("A Blob is made from an array, as in new Blob([text])");
        }
        const chunks = Array.from(parts, (part) => {
          if (part instanceof Blob) return part.#bytes;
          if (part instanceof ArrayBuffer) return new Uint8Array(part);
          if (ArrayBuffer.isView(part)) return new Uint8Array(part.buffer, part.byteOffset, part.byteLength);
          return new host.TextEncoder().encode(String(part));
        });
        this.#bytes = new Uint8Array(chunks.reduce((size, chunk) => size + chunk.length, 0));
        let offset = 0;
        for (const chunk of chunks) {
          this.#bytes.set(chunk, offset);
          offset += chunk.length;
        }
        const type = String(options?.type ?? "");
        this.#type = /^[ -~]*$/.test(type) ? type.toLowerCase() : "";
      }

      get size(): number {
        return this.#bytes.length;
      }

      get type(): string {
        return this.#type;
      }

      slice(start?: number, end?: number, type?: string): Blob {
        return new Blob([this.#bytes.subarray(start, end)], { type });
      }

      bytes(): Promise<Uint8Array> {
        return Promise.resolve(this.#bytes.slice());
      }

      arrayBuffer(): Promise<ArrayBuffer> {
        return Promise.resolve(this.#bytes.slice().buffer);
      }

      text(): Promise<string> {
        return Promise.resolve(new host.TextDecoder().decode(this.#bytes));
      }

      get [Symbol.toStringTag](): string {
        return this instanceof File ? "File" : "Blob";
      }

      [Symbol.for("lambkin.inspect")](): object {
        return { ...this, size: this.size, type: this.type };
      }
    }

    class File extends Blob {
      static override name = "File";
      readonly name: string;
      readonly lastModified: number;

      constructor(parts: Iterable<unknown>, name: string, options?: FilePropertyBag) {
        super(parts, options);
        this.name = String(name);
        this.lastModified = options?.lastModified ?? host.Date.now();
      }
    }

    return { Blob, File };
  },
};
