import { LambkinError } from "../../memory/errors.ts";
import type { Capability } from "../capability.ts";
import { RISKS } from "../grants/access.ts";
import type { OwnFunction } from "../options.ts";
import { oneLine } from "../text.ts";

/** The caller's own functions need no grant: handing them in is the grant. */
export function ownFunctions(functions: Record<string, OwnFunction> = {}): Capability[] {
  return Object.entries(functions).map(([name, given]) => {
    const { run, doc = "", risk = "write" } = typeof given === "function" ? { run: given } : given ?? {};
    if (
      !/^[\p{ID_Start}_][\p{ID_Continue}$]*(\.[\p{ID_Start}_]\p{ID_Continue}*)?$/u.test(name) ||
      typeof run !== "function"
    ) {
      throw new LambkinError(
        "usage",
        `functions.${name} needs a JavaScript name, and a function or { doc, risk, run }.`,
      );
    }
    if (!RISKS.includes(risk)) throw new LambkinError("usage", `functions.${name}.risk is one of ${RISKS.join(", ")}.`);
    const [, listed, single] = /^[^(=]*\(([^)]*)\)|(\w+)\s*=>/.exec(String(run)) ?? [];
    return {
      name,
      signature: `${name}(${oneLine(listed ?? single ?? "", 80)})${doc && ` // ${oneLine(doc, 300)}`}`,
      doc,
      risk,
      plan: (args) => ({
        summary: `${name}(${oneLine(JSON.stringify(args, brief).slice(1, -1), 200)})`,
        run: () => run(...args as never[]),
      }),
    };
  });
}

/** Keeps a summary from costing as much as the arguments do. */
function brief(_: string, value: unknown): unknown {
  if (value instanceof Uint8Array) return `${value.length} bytes`;
  return typeof value === "string" ? value.slice(0, 200) : Array.isArray(value) ? value.slice(0, 10) : value;
}
