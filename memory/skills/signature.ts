/** How a skill is called: in the sandbox, and from a shell. */
import type { Parameter } from "./doc_and_params.ts";

/** Puts a separator between the words of a name in camel case. */
export function splitHumps(name: string, separator: string): string {
  return name.replace(/\p{Ll}(?=\p{Lu})/gu, `$&${separator}`);
}

export function signature(name: string, params: Parameter[]): string {
  const written = params.map(({ source, initial, rest }) =>
    `${rest ? "..." : ""}${source}${initial ? `=${initial}` : ""}`
  );
  return `${name}(${written.join(", ")})`;
}

/** `lambkin run topErrors FILE [N]` */
export function commandLine(name: string, params: Parameter[]): string {
  const words = params.map(({ name, optional, rest }) => {
    const word = splitHumps(name, "_").toUpperCase() + (rest ? "…" : "");
    return optional ? `[${word}]` : word;
  });
  return ["lambkin run", name.includes("$") ? `'${name}'` : name, ...words].join(" ");
}
