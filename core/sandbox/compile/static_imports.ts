/** The engine links only modules that it has been handed, so a skill's `import` lines become awaited calls. */
import { type ImportDeclaration, parse } from "acorn";
import { Edits } from "./edits.ts";

/** `const … = await import("…");` for one of the names that a declaration binds. */
export function importOf({ source }: ImportDeclaration, specifier: ImportDeclaration["specifiers"][number]): string {
  const { name } = specifier.local;
  const member = "imported" in specifier ? specifier.imported : { name: "default" };
  const imported = "name" in member ? member.name : member.raw;
  const members = `{ ${imported === name ? name : `${imported}: ${name}`} }`;
  return `const ${specifier.type === "ImportNamespaceSpecifier" ? name : members} = await import(${source.raw});`;
}

export function awaitImports(module: string): string {
  if (!module.includes("import")) return module;
  const edits = new Edits(module);
  for (const node of parse(module, { ecmaVersion: "latest", sourceType: "module" }).body) {
    if (node.type !== "ImportDeclaration" || String(node.source.value).startsWith("lambkin:")) continue;
    const declarations = node.specifiers.map((specifier) => importOf(node, specifier));
    edits.replace(node, declarations.join("") || `await import(${node.source.raw});`);
  }
  return edits.render();
}
