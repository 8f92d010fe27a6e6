/** Finds a forgotten fact in other texts without keeping its words: only their length and their hashes are stored. */
import { fingerprint } from "./hash.ts";
import type { Event } from "./transcript/events.ts";

export interface Tombstone {
  /** When the fact was forgotten. */
  at: number;
  length: number;
  /** A hash that can slide along a text, and one that confirms what that has found. */
  rolling: number;
  hash: string;
}

/** Takes forgotten facts out of a text. With `at`, the time of its writing, it leaves what was said again since. */
export type Redact = (text: string, at?: number) => string;

const MARK = "[forgotten]";
const BASE = 0x01000193;
/** A shorter fact, such as "yes", would be found in texts that have nothing to do with it. */
const LEAST_CHARS = 8;
const WORD_CHARACTER = /[A-Za-z\d]/;

/** The hash of each of a text's beginnings. That of any stretch follows from two of them. */
function prefixHashes(text: string): Int32Array {
  const hashes = new Int32Array(text.length + 1);
  for (let i = 0; i < text.length; i++) hashes[i + 1] = Math.imul(hashes[i], BASE) + text.charCodeAt(i);
  return hashes;
}

function power(exponent: number): number {
  let result = 1;
  for (let i = 0; i < exponent; i++) result = Math.imul(result, BASE);
  return result;
}

/** One for each form that a fact takes in a transcript: as it is, and within a string of code or JSON. */
export function tombstonesOf({ id, text }: { id: number; text: string }, at: number): Tombstone[] {
  const bare = text.replace(/[.!。]+$/, "");
  const words = bare.length < LEAST_CHARS ? `${id}. ${text}` : bare;
  const forms = new Set([words, JSON.stringify(words).slice(1, -1), words.replaceAll("'", "\\'")]);
  return [...forms].map((form) => {
    return { at, length: form.length, rolling: prefixHashes(form).at(-1)!, hash: fingerprint(form) };
  });
}

function redactOne(text: string, hashes: Int32Array, { length, rolling, hash }: Tombstone): string {
  const shift = power(length);
  let redacted = "";
  let copied = 0;
  for (let start = 0; start + length <= text.length; start++) {
    const end = start + length;
    if ((hashes[end] - Math.imul(hashes[start], shift) | 0) !== rolling || start < copied) continue;
    if (fingerprint(text.slice(start, end)) !== hash || WORD_CHARACTER.test(text[end] ?? "")) continue;
    redacted += text.slice(copied, start) + MARK;
    copied = end;
  }
  return copied ? redacted + text.slice(copied) : text;
}

export function redactorOf(tombstones: Tombstone[]): Redact {
  const longestFirst = tombstones.toSorted((a, b) => b.length - a.length);
  return (text, at = 0) => {
    let hashes: Int32Array | undefined;
    for (const tombstone of longestFirst) {
      if (tombstone.at < at || tombstone.length > text.length) continue;
      const redacted = redactOne(text, hashes ??= prefixHashes(text), tombstone);
      if (redacted !== text) [text, hashes] = [redacted, undefined];
    }
    return text;
  };
}

/**
 * Gives the redactor for each of a session's events, which it must first meet in their order. Only the user can say a
 * fact again, so an event counts from when the user asked for its work: the turn that forgets a fact often quotes it.
 */
export function byEvent(redact: Redact): (event: Event) => (text: string) => string {
  const asked = [0];
  return (event) => {
    const isTyped = event.type === "prompt" || event.type === "eval" && event.callId === undefined;
    if (isTyped && event.at > asked.at(-1)!) asked.push(event.at);
    const since = asked.findLast((at) => at <= event.at);
    return (text) => redact(text, since);
  };
}
