import { looksLikeKey } from "../grants/key_shapes.ts";
import type { Owner } from "./context.ts";

const PASSWORD =
  /\b(pass(word|phrase|code)|pin)\b(?: (?:for|of|to|on) \S+(?: \S+)?)?(?: is |\s*[:=]\s*)(?!(?:in|at|on|the|a|an|not|kept|stored|saved|set|\S*lambkin-secret-\S*)\s|secret\()\S/i;

/** Whether a text holds one of the user's secrets, or something shaped like a key. */
export function holdsSecret({ secrets }: Owner, text: string): boolean {
  return secrets.scrub(text) !== text || looksLikeKey(text) !== undefined;
}

/** A password can look like any word, so a sentence gives it away: "my password is …". */
export const tellsPassword = (sentence: string): boolean => PASSWORD.test(sentence);
