/** `getEnv`: one granted variable of the user's environment. */
import { badArgument, quote, textArgument } from "../../core/capabilities/arguments.ts";
import type { Capability } from "../../core/capability.ts";

export const getEnv: Capability = {
  name: "getEnv",
  signature: "getEnv(name): string | undefined",
  doc: "One variable of the user's environment. For a key or a token, use secret(name), which keeps it out of sight.",
  risk: "read",
  listing: "name",
  plan([given]) {
    const name = variableName(given);
    return { summary: `read $${name}`, access: [{ kind: "env", resource: name }], run: () => Deno.env.get(name) };
  },
};

export function variableName(given: unknown): string {
  const name = textArgument(given, "The variable's name");
  if (/^[a-z_][\w.()-]*$/i.test(name)) return name;
  throw badArgument(`${quote(name)} is not the name of an environment variable, such as "EDITOR".`);
}
