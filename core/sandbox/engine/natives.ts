import { hmac } from "@noble/hashes/hmac.js";
import { sha1 } from "@noble/hashes/legacy.js";
import { sha256, sha384, sha512 } from "@noble/hashes/sha2.js";
import type { Native, NativeContext } from "../../guest/part.ts";
import { INTL_NATIVES } from "./natives_intl.ts";

const HASHES = new Map(Object.entries({ "SHA-1": sha1, "SHA-256": sha256, "SHA-384": sha384, "SHA-512": sha512 }));
const URL_FIELDS = "href origin protocol username password host hostname port pathname search hash".split(" ");

function hash({ hash, key }: { hash: string; key?: number[] }, { bytes }: NativeContext): Uint8Array {
  const digest = HASHES.get(hash);
  if (!digest) {
    throw new DOMException(`Unknown hash ${hash}; use ${[...HASHES.keys()].join(", ")}`, "NotSupportedError");
  }
  return key ? hmac(digest, Uint8Array.from(key), bytes) : digest(bytes);
}

/** The text, and how many bytes at the end belong to a character that the next chunk will finish. */
function decode(
  { encoding, fatal, stream }: { encoding: string; fatal: boolean; stream: boolean },
  { bytes }: NativeContext,
): [string, number] {
  if (stream && encoding === "iso-2022-jp") throw new TypeError("Decode iso-2022-jp whole, without { stream: true }");
  let text: string;
  try {
    text = new TextDecoder(encoding, { fatal, ignoreBOM: true }).decode(bytes, { stream });
  } catch {
    throw new TypeError(`The bytes are not valid ${encoding}`);
  }
  const finished = (held: number) =>
    new TextDecoder(encoding, { ignoreBOM: true }).decode(bytes.subarray(0, bytes.length - held)) === text;
  return [text, stream ? [0, 1, 2, 3].find(finished) ?? 0 : 0];
}

function url({ url, base, set }: { url: string; base?: string; set?: Record<string, string> }): object {
  const parsed = URL.parse(url, base);
  if (!parsed || set?.href !== undefined && !URL.canParse(set.href)) {
    throw new TypeError(`Invalid URL: ${JSON.stringify((set?.href ?? url).slice(0, 200))}`);
  }
  Object.assign(parsed, set);
  return Object.fromEntries(URL_FIELDS.map((field) => [field, parsed[field as keyof URL]]));
}

/** Hosts word their errors differently, and a snippet may keep a message: it must be the same wherever it replays. */
function worded<Input>(run: (input: Input) => unknown, message: string): Native {
  return {
    run(input: Input) {
      try {
        return run(input);
      } catch (error) {
        throw Object.assign(new Error(message), { name: (error as Error).name });
      }
    },
  };
}

/** What the guest's standard globals ask of the isolate's own. */
export const NATIVES: Record<string, Native> = {
  ...INTL_NATIVES,
  toBase64: { run: (_, { bytes }) => bytes.toBase64() },
  fromBase64: { run: (text: string) => Uint8Array.fromBase64(text) },
  hash: { run: hash },
  url: { run: url },
  searchParams: { run: (query: string) => [...new URLSearchParams(query)] },
  encode: { run: (text: string) => new TextEncoder().encode(text) },
  decode: { run: decode },
  encodingName: worded(
    (label: string) => new TextDecoder(label).encoding,
    'Unknown encoding; use a label such as "utf-8", "utf-16le" or "windows-1252"',
  ),
  atob: worded((text: string) => atob(text), "atob: the text is not base64"),
  btoa: worded(
    (text: string) => btoa(text),
    "btoa takes Latin-1 only; for other text, pass unescape(encodeURIComponent(text))",
  ),
};
