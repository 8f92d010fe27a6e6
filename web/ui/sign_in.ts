/** Signing in to OpenRouter with PKCE, which needs no back end: the page leaves, and comes back with a code. */
import { LambkinError } from "../../memory/errors.ts";
import { remembered } from "./remembered.ts";

const SITE = "https://openrouter.ai";
const METHOD = "S256";
const pending = remembered("sessionStorage", "sign-in");

function base64url(bytes: Uint8Array): string {
  return btoa(String.fromCharCode(...bytes)).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** Leaves the page. `state` is JSON that comes back with the key. */
export async function beginSignIn(state?: unknown): Promise<void> {
  const verifier = base64url(crypto.getRandomValues(new Uint8Array(32)));
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(verifier));
  pending.write(JSON.stringify({ verifier, state, from: location.href }));
  if (!pending.read()) throw new LambkinError("storage_failed", "Signing in needs site storage. Paste a key instead.");
  const query = new URLSearchParams({
    callback_url: location.origin + location.pathname,
    code_challenge: base64url(new Uint8Array(digest)),
    code_challenge_method: METHOD,
  });
  location.assign(`${SITE}/auth?${query}`);
}

/** Trades the code in the address for a key, and puts the old address back. A code that this tab did not ask for is ignored. */
export async function finishSignIn<State>(): Promise<{ key: string; state: State } | undefined> {
  const code = new URLSearchParams(location.search).get("code");
  const asked = pending.read();
  pending.write("");
  if (!code || !asked) return undefined;
  const { verifier, state, from } = JSON.parse(asked);
  history.replaceState(history.state, "", from);
  const { key } = await fetch(`${SITE}/api/v1/auth/keys`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ code, code_verifier: verifier, code_challenge_method: METHOD }),
  }).then((response) => response.json()).catch(() => ({}));
  if (typeof key === "string") return { key, state };
  throw new LambkinError("sign_in_failed", "OpenRouter gave no key. Sign in again, or paste a key.");
}
