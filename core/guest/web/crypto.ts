import type { Part } from "../part.ts";

/** Hashes are real. Randomness comes from `Math.random`, whose seed is in the transcript: good for ids, not for keys. */
export const cryptoPart: Part = {
  provides: ["crypto"],
  install: ({ host, native }) => {
    type Named = string | { name: string; hash?: Named };
    const secrets = new WeakMap<object, { hash: string; key: number[] }>();
    const nameOf = (algorithm?: Named) =>
      String(typeof algorithm === "object" ? algorithm.name : algorithm).toUpperCase();
    const below = (limit: number) => Math.floor(Math.random() * limit);

    function bytesOf(data: unknown): Uint8Array {
      if (data instanceof ArrayBuffer) return new Uint8Array(data);
      if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
      throw new TypeError("crypto needs bytes; for text, pass new TextEncoder().encode(text)");
    }

    function hash(request: object, data: unknown): ArrayBufferLike {
      return native<Uint8Array>("hash", request, bytesOf(data)).slice().buffer;
    }

    function sign(algorithm: Named, key: object, data: unknown): ArrayBufferLike {
      const secret = secrets.get(key);
      if (nameOf(algorithm) !== "HMAC" || !secret) throw new TypeError('Signing needs "HMAC" and a key from importKey');
      return hash(secret, data);
    }

    function promising<Args extends unknown[]>(run: (...args: Args) => unknown) {
      return (...args: Args) => new Promise((resolve) => resolve(run(...args)));
    }

    const subtle = {
      digest: promising((algorithm: Named, data: unknown) => hash({ hash: nameOf(algorithm) }, data)),
      importKey: promising(
        (format: string, data: unknown, algorithm: Named, extractable: boolean, usages: string[]) => {
          if (format !== "raw" || typeof algorithm !== "object" || nameOf(algorithm) !== "HMAC") {
            throw new host.DOMException(
              'Only "raw" keys for { name: "HMAC", hash } can be imported',
              "NotSupportedError",
            );
          }
          const name = nameOf(algorithm.hash);
          const key = { type: "secret", extractable, algorithm: { name: "HMAC", hash: { name } }, usages };
          secrets.set(key, { hash: name, key: [...bytesOf(data)] });
          return key;
        },
      ),
      sign: promising(sign),
      verify: promising((algorithm: Named, key: object, signature: unknown, data: unknown) =>
        bytesOf(sign(algorithm, key, data)).join() === bytesOf(signature).join()
      ),
    };

    function getRandomValues(array: ArrayBufferView): ArrayBufferView {
      if (!/Int\d|Uint\d/.test({}.toString.call(array))) {
        throw new TypeError("getRandomValues needs an integer typed array");
      }
      const bytes = bytesOf(array);
      for (let index = 0; index < bytes.length; index++) bytes[index] = below(256);
      return array;
    }

    function randomUUID(): string {
      const digit = (place: string) => (place === "x" ? below(16) : 8 + below(4)).toString(16);
      return "xxxxxxxx-xxxx-4xxx-vxxx-xxxxxxxxxxxx".replace(/[xv]/g, digit);
    }

    return { crypto: { subtle, getRandomValues, randomUUID } };
  },
};
