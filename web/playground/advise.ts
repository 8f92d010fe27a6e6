import type { Remedy } from "../../memory/errors.ts";

/** Remedies in the words of the page. A missing grant is asked for in place, and the rest have buttons. */
export function advise(remedy: Remedy): string | undefined {
  if (remedy.kind === "secret") return `The user can add ${remedy.name} under Privacy, as a secret.`;
  if (remedy.kind !== "limit") return undefined;
  if (remedy.limit === "heapMb") return "A new session starts with an empty heap.";
  return /^max(Steps|Tokens)$/.test(remedy.limit) ? undefined : "Work on a part of it at a time.";
}
