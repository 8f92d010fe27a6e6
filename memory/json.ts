export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Undefined for text that is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The same, but an integer that is too long for a number, such as a 64-bit id, becomes text. */
export function parseJsonExactly(text: string): unknown {
  const exact = (_: string, value: unknown, { source = "" }: { source?: string } = {}) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? source : value;
  const value = parseJson(text);
  return value !== undefined && /\d{16}/.test(text) ? JSON.parse(text, exact) : value;
}
