/** The host's half of the bridge. Values cross as JSON text, in which bytes are `{"$lambkin:bytes": BASE64}`. */
import { isRecord } from "../../memory/json.ts";

const TAG = "$lambkin:bytes";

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
    if (original instanceof Uint8Array) return { [TAG]: original.toBase64() };
    if (original instanceof ArrayBuffer) return { [TAG]: new Uint8Array(original).toBase64() };
    if (item instanceof Map) return Object.fromEntries(item);
    return item instanceof Set ? [...item] : item;
  });
}

export function fromWire(json: string): unknown {
  if (!json.includes(TAG)) return JSON.parse(json);
  return JSON.parse(
    json,
    (_, item) => isRecord(item) && typeof item[TAG] === "string" ? Uint8Array.fromBase64(item[TAG]) : item,
  );
}

/** A host call's result, as the guest's `deliver` takes it: "!" leads a failure, and a space a value that holds bytes. */
export function deliveryOf(json = "", error?: object): string {
  if (error) return "!" + JSON.stringify(error);
  return json.includes(TAG) ? " " + json : json;
}
