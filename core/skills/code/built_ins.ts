import { PARTS } from "../../guest/parts.ts";
import type { Owner } from "../context.ts";

const words = (text: string) => text.split(/\s+/);

/** What a skill can use without taking it from `host`. */
export const CONSTANTS = new Set(words("undefined NaN Infinity globalThis arguments eval host"));

export const KEYWORDS = new Set(words(
  `async await break case catch class const continue debugger default delete do else export extends false finally for
  function if import in instanceof let new null of return static super switch this throw true try typeof var void while
  with yield`,
));

const STANDARD = words(
  `AggregateError Array ArrayBuffer BigInt BigInt64Array BigUint64Array Boolean DataView Date Error EvalError
  FinalizationRegistry Float16Array Float32Array Float64Array Function Int16Array Int32Array Int8Array InternalError
  Iterator JSON Map Math Number Object Promise Proxy RangeError ReferenceError Reflect RegExp Set SharedArrayBuffer
  String Symbol SyntaxError TypeError URIError Uint16Array Uint32Array Uint8Array Uint8ClampedArray WeakMap WeakRef
  WeakSet decodeURI decodeURIComponent encodeURI encodeURIComponent escape isFinite isNaN parseFloat parseInt unescape
  clearImmediate clearInterval clearTimeout setImmediate setInterval setTimeout`,
);

/** Built-ins that came after the first release. A user's skill of such a name keeps it, and `host` has the built-in. */
export const YIELDING = new Set(words("sql look"));

/** The names that no skill can have. */
export const reservedNames = (owner: Owner): Set<string> => builtInsOf(owner).difference(YIELDING);

/** The globals that a sandbox has before any snippet has run. */
export function builtInsOf({ capabilities }: Owner): Set<string> {
  const granted = [...capabilities.keys()].map((name) => name.split(".")[0]);
  return new Set([...CONSTANTS, ...STANDARD, ...PARTS.flatMap(({ provides }) => provides), ...granted]);
}
