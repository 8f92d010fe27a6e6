import { LambkinError } from "../../memory/errors.ts";
import type { Capability } from "../capability.ts";
import { RISKS } from "../grants/access.ts";
import type { OwnFunction } from "../options.ts";
import { oneLine } from "../../memory/text.ts";

/** `name` or `namespace.name`. */
const NAME = /^[\p{ID_Start}_][\p{ID_Continue}$]*(\.[\p{ID_Start}_]\p{ID_Continue}*)?$/u;

/** The caller's own functions need no grant: handing them in is the grant. */
export function ownFunctions(functions: Record<string, OwnFunction> = {}): Capability[] {
  return Object.entries(functions).map(([name, given]) => {
    const { run, doc = "", risk = "write" } = typeof given === "function" ? { run: given } : given ?? {};
    const misuse = (fault: string) => new LambkinError("usage", `functions.${name}${fault}.`);
    if (!NAME.test(name) || typeof run !== "function") {
      throw misuse(" needs a JavaScript name, and a function or { doc, risk, run }");
    }
    if (!RISKS.includes(risk)) throw misuse(`.risk is one of ${RISKS.join(", ")}`);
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
  if (typeof value === "string") return value.slice(0, 200);
  return Array.isArray(value) ? value.slice(0, 10) : value;
}
