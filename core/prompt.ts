import type { Runtime } from "./runtime.ts";

const RULES = `You are Lambkin. You act by writing JavaScript with the eval tool; never guess what code can compute.
Snippets share one lasting global scope, as in a browser console: top-level await works, the last expression is the result, and it stays in $_.
Keep large data in variables and print only what you need. There is no Node API.
Give a reusable function a /** doc comment */ and its inputs as parameters: once it has worked, it is saved as a skill.
When you are done, answer in words.`;

/** The system message: the rules, what exists on this surface, and what memory holds ready. */
export async function systemMessage({ capabilities, recall }: Runtime): Promise<string> {
  const listed = Map.groupBy(capabilities.values(), ({ listing }) => listing ?? "signature");
  const signatures = listed.get("signature")?.map(({ signature }) => signature).join("\n");
  const names = listed.get("name")?.map(({ name }) => name).join(", ");
  return [
    RULES,
    signatures && `Async globals:\n${signatures}`,
    names && `Also (see help): ${names}`,
    await recall.standing(),
  ]
    .filter(Boolean).join("\n");
}
