import { toBytes } from "./store.ts";

export async function sha256(data: Uint8Array | string): Promise<string> {
  return new Uint8Array(await crypto.subtle.digest("SHA-256", toBytes(data))).toHex();
}

/**
 * A quick 64-bit fingerprint that notices accidents, not forgery. Transcripts store it, so it must never change:
 * two multiply-and-shift lanes over the UTF-16 code units, as 16 hex digits.
 */
export function fingerprint(text: string): string {
  let a = 0x811c9dc5;
  let b = text.length;
  for (let i = 0; i < text.length; i++) {
    const unit = text.charCodeAt(i);
    a = Math.imul(a ^ unit, 0x01000193);
    b = Math.imul(b + unit, 0x9e3779b1);
    b ^= b >>> 15;
  }
  return [a, b].map((lane) => (lane >>> 0).toString(16).padStart(8, "0")).join("");
}
