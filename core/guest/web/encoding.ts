import type { Part } from "../part.ts";

export const encodingPart: Part = {
  provides: ["TextEncoder", "TextDecoder", "atob", "btoa"],
  install: ({ native }) => {
    class TextEncoder {
      static name = "TextEncoder";
      readonly encoding = "utf-8";

      encode(text: unknown = ""): Uint8Array<ArrayBuffer> {
        return native("encode", String(text));
      }

      encodeInto(text: string, target: Uint8Array): { read: number; written: number } {
        const bytes = this.encode(text.slice(0, target.length + 1));
        let written = Math.min(bytes.length, target.length);
        while ((bytes[written] & 0xc0) === 0x80) written--;
        target.set(bytes.subarray(0, written));
        return {
          read: new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes.subarray(0, written)).length,
          written,
        };
      }
    }

    class TextDecoder {
      static name = "TextDecoder";
      readonly encoding: string;
      readonly fatal: boolean;
      readonly ignoreBOM: boolean;
      /** The start of a character that the last chunk did not finish. */
      #held = new Uint8Array();
      #started = false;

      constructor(label = "utf-8", options?: TextDecoderOptions) {
        this.encoding = label === "utf-8" ? label : native("encodingName", String(label));
        this.fatal = !!options?.fatal;
        this.ignoreBOM = !!options?.ignoreBOM;
      }

      decode(input: BufferSource = new Uint8Array(), options?: TextDecodeOptions): string {
        const view = input instanceof ArrayBuffer ? new Uint8Array(input) : input;
        if (!ArrayBuffer.isView(view)) throw new TypeError("TextDecoder.decode needs a Uint8Array or an ArrayBuffer");
        const bytes = new Uint8Array(this.#held.length + view.byteLength);
        bytes.set(this.#held);
        bytes.set(new Uint8Array(view.buffer, view.byteOffset, view.byteLength), this.#held.length);
        const keepMark = this.ignoreBOM || this.#started || !this.encoding.startsWith("utf");
        const request = { encoding: this.encoding, fatal: this.fatal, stream: !!options?.stream };
        const started = this.#started;
        this.#held = new Uint8Array();
        this.#started = false;
        const [text, held] = native<[string, number]>("decode", request, bytes);
        this.#held = bytes.slice(bytes.length - held);
        this.#started = request.stream && (started || text !== "");
        return !keepMark && text[0] === "\ufeff" ? text.slice(1) : text;
      }
    }

    return {
      TextEncoder,
      TextDecoder,
      atob: (text: unknown) => native("atob", String(text)),
      btoa: (text: unknown) => native("btoa", String(text)),
    };
  },
};
