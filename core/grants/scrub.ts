/** Finds secrets' values in what comes back, however they are usually encoded, and puts placeholders there. */

export type Scrub = (text: string) => string;

/** Bytes as a string of one character each, so that text and bytes are searched alike. */
function binaryOf(bytes: Uint8Array): string {
  let text = "";
  for (let i = 0; i < bytes.length; i += 8192) {
    text += Reflect.apply(String.fromCharCode, null, bytes.subarray(i, i + 8192));
  }
  return text;
}

function bytesOf(binary: string): Uint8Array {
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

export const utf8 = (text: string): string => binaryOf(new TextEncoder().encode(text));

const hex = (text: string) => new TextEncoder().encode(text).toHex();
const wide = (text: string) => text.split("").join("\0");
const anyCase = (digits: string) => digits.replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);

const ESCAPES: Record<string, string[]> = {
  '"': ["&quot;", '""'],
  "&": ["&amp;"],
  "'": ["&apos;"],
  "<": ["&lt;"],
  ">": ["&gt;"],
  " ": ["+"],
};

/** Encoders differ in which marks they escape, so each may be as it is, or as URLs, JSON or HTML write it. */
function patternOf(value: string): string {
  return Array.from(value, (character) => {
    if (/[a-z\d]/i.test(character)) return character;
    const point = character.codePointAt(0)!;
    const units = character.split("").map((unit) => unit.charCodeAt(0).toString(16).padStart(4, "0"));
    const spellings = new Set([
      hex(character).replace(/../g, (byte) => `%(?:25)?${anyCase(byte)}`),
      units.map((unit) => `\\\\{1,2}u${anyCase(unit)}`).join(""),
      `&#(?:0*${point}|x0*${anyCase(point.toString(16))});`,
      ...[...ESCAPES[character] ?? [], utf8(character), character].map(RegExp.escape),
      // JSON inside JSON escapes twice.
      ...`"'/\\`.includes(character) ? [`\\\\{1,3}${RegExp.escape(character)}`] : [],
    ]);
    return `(?:${[...spellings].join("|")})`;
  }).join("");
}

/** In base64 a value has three spellings, by where it starts in a group. `lead` characters precede the fixed part. */
function base64Cores(value: string): { lead: number; core: RegExp }[] {
  const bytes = utf8(value);
  return [0, 2, 3].map((lead, shift) => {
    const core = btoa("\0".repeat(shift) + bytes).slice(lead, Math.floor((shift + bytes.length) * 4 / 3));
    return {
      lead,
      core: new RegExp(core.replace(/[+/]/g, (mark) => mark === "+" ? "(?:[+-]|%2B)" : "(?:\\\\?/|_|%2F)")),
    };
  });
}

/** A line break, as it is or as JSON writes it, and the next line's indentation. */
const LINE_BREAK = /(?:\r?\n|(?:\\r)?\\n)[ \t]*/;
const FULL_LINE_CHARS = 40;

/**
 * Changes each block of base64 or hex in lines, as MIME, PEM, `xxd` and GitHub's API write it. One pattern for a whole
 * block would run out of stack on a large attachment.
 */
function replaceWrapped(text: string, change: (block: string) => string): string {
  const firstLine = new RegExp(`(?<![\\w+/-])[\\w+/-]{${FULL_LINE_CHARS}}[\\w+/-]*`, "g");
  const nextLine = new RegExp(`${LINE_BREAK.source}(?:([\\w+/-]+)={0,2}|={1,2})`, "y");
  let changed = "";
  let end = 0;
  for (let first; (first = firstLine.exec(text));) {
    changed += text.slice(end, first.index);
    end = nextLine.lastIndex = firstLine.lastIndex;
    for (let line; (line = nextLine.exec(text));) {
      end = nextLine.lastIndex;
      if (line[0].endsWith("=") || line[1].length < FULL_LINE_CHARS) break;
    }
    changed += change(text.slice(first.index, end));
    firstLine.lastIndex = end;
  }
  return changed + text.slice(end);
}

export function createScrub(secrets: { value: string; placeholder: string }[]): Scrub {
  const longestFirst = secrets.toSorted((a, b) => b.value.length - a.value.length);
  const swaps = longestFirst.flatMap(({ value, placeholder }) => [
    // A placeholder stands for itself, so that scrubbing twice changes nothing.
    [RegExp.escape(placeholder), placeholder],
    [patternOf(value), placeholder],
    [anyCase(hex(value)), hex(placeholder)],
    [RegExp.escape(wide(value)), wide(placeholder)],
  ]);
  const cores = longestFirst.flatMap(({ value, placeholder }) =>
    base64Cores(value).map((spelling) => ({ ...spelling, placeholder }))
  );
  const plain = new RegExp(swaps.map(([pattern]) => `(${pattern})`).join("|"), "g");
  const any = new RegExp([...swaps.map(([pattern]) => pattern), ...cores.map(({ core }) => core.source)].join("|"));
  const swapPlain = (text: string) => text.replace(plain, (_, ...groups) => swaps[groups.findIndex(Boolean)][1]);

  /** Base64 is decoded, swapped and encoded again, so that what was valid stays so. */
  function swapWithin(run: string): string {
    const alphabet = /[-_]/.test(run) ? "base64url" : "base64";
    try {
      const swapped = bytesOf(swapPlain(binaryOf(Uint8Array.fromBase64(run, { alphabet }))));
      return swapped.toBase64({ alphabet, omitPadding: !run.endsWith("=") && run.length % 4 > 0 });
    } catch {
      return run;
    }
  }

  function swapUnwrapped(text: string): string {
    if (!any.test(text)) return text;
    text = swapPlain(text);
    for (const { lead, core, placeholder } of cores) {
      if (!core.test(text)) continue;
      text = text.replace(new RegExp(`[\\w+/-]{${lead}}${core.source}[\\w+/-]*={0,2}`, "g"), swapWithin)
        .replace(new RegExp(core, "g"), placeholder);
    }
    return text;
  }

  /** Joins the lines, and if they hold a secret, breaks them again where they were broken. */
  function swapWrapped(block: string): string {
    const lines = block.split(LINE_BREAK);
    if (lines.length === 1) return block;
    const joined = lines.join("");
    const clean = swapUnwrapped(joined);
    if (clean === joined) return block;
    const wrapped = [];
    for (let at = 0; at < clean.length; at += wrapped.at(-1)!.length) {
      wrapped.push(clean.slice(at, at + lines[Math.min(wrapped.length, lines.length - 2)].length));
    }
    return wrapped.join(LINE_BREAK.exec(block)![0]);
  }

  return (text) => {
    // Some JSON escapes its slashes, which would cut the lines short.
    const unescaped = text.replace(/(?<!\\)\\\//g, "/");
    const clean = replaceWrapped(unescaped, swapWrapped);
    return swapUnwrapped(clean === unescaped ? text : clean);
  };
}

/** Scrubs the strings, keys and bytes of anything that can cross into the sandbox. */
export function scrubDeep(value: unknown, scrub: Scrub): unknown {
  if (typeof value === "string") return scrub(value);
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Uint8Array || value instanceof ArrayBuffer) {
    const binary = binaryOf(value instanceof Uint8Array ? value : new Uint8Array(value));
    const clean = scrub(binary);
    return clean === binary ? value : bytesOf(clean);
  }
  if (Array.isArray(value) || value instanceof Set) return [...value].map((item) => scrubDeep(item, scrub));
  if ("toJSON" in value && typeof value.toJSON === "function") return scrubDeep(value.toJSON(), scrub);
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  return Object.fromEntries(entries.map(([key, item]) => [scrub(String(key)), scrubDeep(item, scrub)]));
}
