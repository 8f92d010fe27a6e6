// Tokenizers first split text into words, numbers of up to three digits, punctuation and space. This does the same and
// prices each piece. A familiar word is one token; an unfamiliar one, base64 or hex breaks at its unusual letter pairs.

import type { Echo } from "./model.ts";

/** The 200 commonest pairs in English and code: each letter, then those that follow it. */
const COMMON_PAIRS = `
  a:bcdgilmnprstvy b:aeloruy c:aehklortu d:aeios e:acdeflmnpqrstvwxy f:aeioru g:ehir h:aeiort i:abcdefglmnorstv j:s
  k:e l:adeilostuy m:abeiops n:acdegiostuy o:bcdfgklmnoprstuvw p:aeiloprstu q:u r:acdegikmnorstuy s:acehiopstuy
  t:acehioprstuy u:beilmnrst v:aei w:aehio x:pt y:op`;

const common = new Uint8Array(32 * 32);
for (const [first, , ...followers] of COMMON_PAIRS.trim().split(/\s+/)) {
  for (const second of followers) common[pairIndex(first.charCodeAt(0), second.charCodeAt(0))] = 1;
}

type Kind = "lower" | "upper" | "digit" | "space" | "tab" | "newline" | "mark" | "other";

/** What the first, second and further characters of a run cost. The last price holds for the rest. */
const RUN_PRICES = { mark: [0.85, 0.4, 0.4, 0.8], newline: [1, 0.15], space: [0, 1, 0.05], tab: [1, 1, 0.1] };

/** An estimate of the tokens in a text, meant to stay just above the counts of both o200k and cl100k. */
export function estimateTokens(text: string): number {
  let tokens = 0;
  let last = 0;
  let lastKind: Kind = "other";
  /** How many characters of the current piece came before this one. */
  let run = 0;
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    const kind = kindOf(code);
    run = kind === lastKind || (kind === "lower" && lastKind === "upper") ? run + 1 : 0;
    // A space is free only where it can join the word or mark after it.
    const afterBlank = lastKind === "space" || lastKind === "tab";
    if (kind === "lower" || kind === "upper") {
      if (run === 0) tokens += lastKind === "lower" || lastKind === "digit" ? 1.2 : 1;
      else {
        tokens += (common[pairIndex(last, code)] ? 0 : 1) + (run > 6 ? 0.2 : 0) + (kind === "upper" ? 0.1 : 0);
        // Few English words end in these letters, and many words of other languages do.
        if (run > 1 && "aikou".includes(text[i]) && kindOf(text.charCodeAt(i + 1)) !== "lower") tokens += 0.6;
      }
    } else if (kind === "digit") tokens += (run % 3 === 0 ? 1 : 0) + (afterBlank ? 1 : 0);
    else if (kind === "other") tokens += priceOfOther(code) + (afterBlank ? 0.5 : 0);
    else if (kind === "mark" && lastKind === "digit") tokens += 1.05;
    else if (kind === "mark" && code === last) tokens += 0.15;
    else if (kind === "newline" && lastKind === "mark") tokens += 0.4;
    else tokens += RUN_PRICES[kind][run] ?? RUN_PRICES[kind].at(-1);
    last = code;
    lastKind = kind;
  }
  // A short text has too few pieces for their errors to even out.
  return Math.ceil(tokens + Math.min(tokens / 4, 4) + (lastKind === "space" ? 1 : 0));
}

/** Estimates an echo. A signature is encrypted reasoning, and costs what that did: a token for five characters or so. */
export function estimateEchoTokens({ data }: Echo): number {
  let encryptedChars = 0;
  const rest = JSON.stringify(data).replace(/[\w+/=-]{200,}/g, (encrypted) => (encryptedChars += encrypted.length, ""));
  return estimateTokens(rest) + Math.ceil(encryptedChars / 5);
}

function pairIndex(first: number, second: number): number {
  return (first & 31) * 32 + (second & 31);
}

function kindOf(code: number): Kind {
  if (code >= 97 && code <= 122) return "lower";
  if (code === 32) return "space";
  if (code >= 65 && code <= 90) return "upper";
  if (code >= 48 && code <= 57) return "digit";
  if (code === 10 || code === 13) return "newline";
  if (code === 9) return "tab";
  return code > 32 && code < 127 ? "mark" : "other";
}

/** A character costs at most its bytes in UTF-8, and less in the scripts that tokenizers know well. */
function priceOfOther(code: number): number {
  if (code < 0x80) return 1;
  if (code >= 0x410 && code < 0x450) return 1.15; // Russian
  if (code < 0x800) return 2;
  if (code >= 0x2010 && code < 0x2028) return 1.6; // dashes and quotation marks
  if (code >= 0x3000 && code < 0x3100) return 1.8; // kana and CJK punctuation
  if (code >= 0x4e00 && code < 0xa000) return 2.55; // Han, priced for its rare characters
  if (code === 0xd83c || code === 0xd83d || code === 0xd83e) return 1.2; // the first half of an emoji
  if (code >= 0xd800 && code < 0xe000) return 2;
  return 3;
}
