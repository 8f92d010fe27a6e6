/** The host's half of the bridge. Values cross as JSON text, in which bytes are `{"$lambkin:bytes": BASE64}`. */
import { isRecord } from "../../memory/json.ts";

const TAG = "$lambkin:bytes";

export const toBase64 = (bytes: Uint8Array): string => bytes.toBase64();
export const fromBase64 = (text: string): Uint8Array<ArrayBuffer> => Uint8Array.fromBase64(text);

/** A replacer makes `JSON.stringify` several times slower, and looking first costs far less. */
function isPlain(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return typeof value !== "bigint";
  if (depth > 20 || !Array.isArray(value) && Object.getPrototypeOf(value) !== Object.prototype) return false;
  return (Array.isArray(value) ? value : Object.values(value)).every((item) => isPlain(item, depth + 1));
}

export function toWire(value: unknown): string | undefined {
  if (isPlain(value, 0)) return JSON.stringify(value);
  return JSON.stringify(value, function (this: Record<string, unknown>, key, item) {
    if (typeof item !== "object") return typeof item === "bigint" ? String(item) : item;
    const original = this[key];
    if (original instanceof Uint8Array) return { [TAG]: toBase64(original) };
    if (original instanceof ArrayBuffer) return { [TAG]: toBase64(new Uint8Array(original)) };
    return item instanceof Map ? Object.fromEntries(item) : item instanceof Set ? [...item] : item;
  });
}

export function fromWire(json: string): unknown {
  if (!json.includes(TAG)) return JSON.parse(json);
  return JSON.parse(json, (_, item) => isRecord(item) && typeof item[TAG] === "string" ? fromBase64(item[TAG]) : item);
}

/** A host call's result, as the guest's `deliver` takes it. */
export function answerOf(json: string | undefined, error: object | undefined): string {
  return error ? "!" + JSON.stringify(error) : json?.includes(TAG) ? " " + json : json ?? "";
}
