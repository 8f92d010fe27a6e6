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

/** A field with a credential's name and a value, in JSON, in JSON within a string, or in a form. */
const CREDENTIAL =
  /(?<!(?:page|next|continuation|sync)[_-]?)(?:token|secret|password|api[_-]?key|authorization|credentials?|jwt|session(?:[_-]?id)?|cookie)(?:\\*"\s*:\s*\\*"|=)(?!lambkin-secret-)[^\s"&\\]{6}|\bbearer (?!lambkin-secret-)[\w.~+/-]{8}/i;
/** A line of code that sends a credential which is not one of the user's named secrets. */
const SENDS_CREDENTIAL =
  /^(?!.*\bsecret\()(?!\s*\/?\*).*(?:authorization|bearer|api[_-]?key|x-\w*-?(?:auth|token)|access_token)/im;

/** Whether an example may hold a credential: by a field's name, or since the code sends one that it was given or fetched. */
export function mayHoldCredential(owner: Owner, example: unknown, code: string): boolean {
  const json = JSON.stringify(example);
  const sendsOwn = SENDS_CREDENTIAL.test(code) && /\bfetch\b/.test(code) && !/=\s*(await )?secret\(/.test(code);
  return sendsOwn || CREDENTIAL.test(json) || holdsSecret(owner, json);
}
