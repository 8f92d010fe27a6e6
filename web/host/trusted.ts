/** For pages that require Trusted Types. Lambkin starts only its own worker, and parses HTML only into inert documents. */
interface Policy {
  createHTML(html: string): string;
  createScriptURL(url: string): string;
}

const PLAIN: Policy = { createHTML: (html) => html, createScriptURL: (url) => url };
let policy: Policy | undefined;

export function trusted(): Policy {
  const { trustedTypes } = globalThis as { trustedTypes?: { createPolicy(name: string, rules: Policy): Policy } };
  try {
    policy ??= trustedTypes?.createPolicy("lambkin", PLAIN) ?? PLAIN;
  } catch {
    // The page's `trusted-types` directive does not list the name. Plain strings may still do.
    policy = PLAIN;
  }
  return policy;
}
