import { parse, type Program } from "acorn";
import { simple } from "acorn-walk";
import { Edits } from "./edits.ts";

/** Sends `import(…)` through the `import` capability, since the engine can load only what it has been handed. */
export function redirectImports(program: Program, edits: Edits): void {
  if (!edits.source.includes("import")) return;
  simple(program, { ImportExpression: ({ start }) => edits.replace({ start, end: start + 6 }, "$lambkin.import") });
}

/**
 * Readies an ES module for the engine. `resolve` turns each specifier into the absolute name under which that module
 * will be handed over; `imports` lists those that must be there before this one can load.
 */
export function linkModule(
  source: string,
  resolve: (specifier: string) => string,
): { source: string; imports: string[] } {
  const program = parse(source, { ecmaVersion: "latest", sourceType: "module" });
  const edits = new Edits(source);
  const imports = program.body.flatMap((node) => {
    if (!("source" in node) || !node.source) return [];
    const name = resolve(String(node.source.value));
    edits.replace(node.source, JSON.stringify(name));
    return [name];
  });
  simple(program, {
    ImportExpression({ source }) {
      const specifier = source.type === "Literal" ? String(source.value) : "";
      if (/^\.{0,2}\//.test(specifier)) edits.replace(source, JSON.stringify(resolve(specifier)));
    },
  });
  redirectImports(program, edits);
  return { source: edits.render(), imports };
}
