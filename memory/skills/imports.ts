/** The modules that a skill imports, as they were when it was saved, so that it runs without the network. */
import { isRecord, type Json } from "../json.ts";
import { openDocument } from "../json_file.ts";
import type { Store } from "../store.ts";

/** What the `import` capability gave, by specifier. */
export type Imports = Record<string, Json>;

function documentOf(store: Store, name: string) {
  return openDocument(store, `skill-history/${name}/imports.json`, {
    empty: () => ({ imports: {} as Imports }),
    valid: ({ imports }) => isRecord(imports),
  });
}

/** A file that is damaged costs only a download. */
export function readImports(store: Store, name: string): Promise<Imports> {
  return documentOf(store, name).read().then(({ imports }) => imports, () => ({}));
}

export async function addImports(store: Store, name: string, added: Imports): Promise<void> {
  if (Object.keys(added).length) await documentOf(store, name).update(({ imports }) => Object.assign(imports, added));
}

/** The specifiers that are written out in a module. */
export function specifiersIn(code: string): string[] {
  return [...code.matchAll(/\b(?:import\s*\(?|from)\s*(["'`])([^\n]+?)\1/g)].map((match) => match[2]);
}
