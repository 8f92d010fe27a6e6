/**
 * The host's half of the bridge. Values cross as JSON text, in which bytes are `{"$lambkin:bytes": BASE64}`. A key of
 * that form in ordinary data gets one more `$`.
 */
import { fingerprint } from "../../memory/hash.ts";
import { isRecord } from "../../memory/json.ts";
import type { GuestCall } from "./protocol.ts";

const TAG = "$lambkin:bytes";
const ESCAPED = /^\$\$+lambkin:bytes$/;
/** While a value is encoded, true bytes are under the tag and a suffix that no data can know. */
const OWN_SUFFIX = crypto.randomUUID();

function escapeData(json: string, suffix: string): string {
  if (!json.includes(TAG)) return json;
  return json.replace(/([{,]")(?=\$+lambkin:bytes":)/g, "$1$$").replaceAll(`"${TAG + suffix}":`, () => `"${TAG}":`);
}

export function guestCallOf(n: number, name: string, json: string, suffix: string): GuestCall {
  return { n, name, args: escapeData(json, suffix), hash: fingerprint(json.replaceAll(TAG + suffix, () => TAG)) };
}

/** A replacer makes `JSON.stringify` several times slower, and looking first costs far less. */
function isPlain(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return typeof value !== "bigint";
  if (depth > 20 || !Array.isArray(value) && Object.getPrototypeOf(value) !== Object.prototype) return false;
  return (Array.isArray(value) ? value : Object.values(value)).every((item) => isPlain(item, depth + 1));
}

export function toWire(value: unknown): string | undefined {
  const json = encode(value);
  return json && escapeData(json, OWN_SUFFIX);
}

function encode(value: unknown): string | undefined {
  if (isPlain(value, 0)) return JSON.stringify(value);
  return JSON.stringify(value, function (this: Record<string, unknown>, key, item) {
    if (typeof item !== "object") return typeof item === "bigint" ? String(item) : item;
    const original = this[key];
    if (original instanceof Uint8Array) return { [TAG + OWN_SUFFIX]: original.toBase64() };
    if (original instanceof ArrayBuffer) return { [TAG + OWN_SUFFIX]: new Uint8Array(original).toBase64() };
    if (item instanceof Map) return Object.fromEntries(item);
    return item instanceof Set ? [...item] : item;
  });
}

export function fromWire(json: string): unknown {
  if (!json.includes(TAG)) return JSON.parse(json);
  return JSON.parse(json, (_, item) => {
    if (!isRecord(item)) return item;
    if (typeof item[TAG] === "string") return Uint8Array.fromBase64(item[TAG]);
    return Object.fromEntries(Object.entries(item).map(([key, its]) => [ESCAPED.test(key) ? key.slice(1) : key, its]));
  });
}

/** A host call's result, as the guest's `deliver` takes it: "!" leads a failure, and a space a value that holds bytes. */
export function deliveryOf(json = "", error?: object): string {
  if (error) return "!" + JSON.stringify(error);
  return json.includes(TAG) ? " " + json : json;
}
