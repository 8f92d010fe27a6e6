/** How a skill is called: in the sandbox, and from a shell. */
import type { Parameter } from "./doc_and_params.ts";

export function signature(name: string, params: Parameter[]): string {
  const written = params.map(({ source, initial, rest }) =>
    `${rest ? "..." : ""}${source}${initial ? `=${initial}` : ""}`
  );
  return `${name}(${written.join(", ")})`;
}

/** `lambkin run topErrors FILE [N]` */
export function commandLine(name: string, params: Parameter[]): string {
  const words = params.map(({ name, optional, rest }) => {
    const word = name.replace(/\p{Ll}(?=\p{Lu})/gu, "$&_").toUpperCase() + (rest ? "…" : "");
    return optional ? `[${word}]` : word;
  });
  return ["lambkin run", name.includes("$") ? `'${name}'` : name, ...words].join(" ");
}
