/** Keys that say what they are by how they start. */
const KNOWN =
  /\b(?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|hf_|gsk_|xai-|pplx-|tvly-|npm_|pypi-|lin_api_|ntn_|shpat_|SG\.|AIza|eyJ)[\w.-]{15,}[\w-]|\b(?:AKIA|ASIA)[A-Z\d]{16}\b/g;
/** Any long token that the words before it call a key. */
const NAMED =
  /(?:key|token|secret|password|bearer)["']?(?:\s+is\b)?[\s:="'`]{1,6}([a-z\d][\w+/.~-]{14,200}[a-z\d_-]={0,2})/gi;

/** The first thing in a message that looks like a pasted key, so that a front end can offer to make it a secret. */
export function looksLikeKey(text: string): string | undefined {
  const isRandom = (token: string) =>
    /\d/.test(token) && /[a-z\d]{12}|^[a-f\d-]{36}$/i.test(token) && /[a-z]/i.test(token);
  const known = [...text.matchAll(KNOWN)].map(([key]) => key).find((key) => isRandom(key) || /[A-Z].*[A-Z]/.test(key));
  return known ?? [...text.matchAll(NAMED)].map(([, key]) => key)
    .find((key) => isRandom(key) && !key.startsWith("lambkin-secret-") && !/\.[a-z]{2,4}$/.test(key));
}
