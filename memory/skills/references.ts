/** The Markdown files that came with an Agent Skill. They are loaded when the model asks for one, and not before. */
import { isRecord, parseJson } from "../json.ts";
import { FORMAT } from "../json_file.ts";
import { readText, type Store } from "../store.ts";

/** Texts by their paths within the skill's folder. */
export type References = Record<string, string>;

const keyOf = (name: string) => `skill-history/${name}/references.json`;

/** An export writes them to these paths, so none may lead out of its folder. */
export function asReferences(value: unknown): References {
  const isInside = (path: string) => path.endsWith(".md") && !/^\/|[\\:]|(^|\/)\.\.\/|^SKILL\.md$/i.test(path);
  const entries = Object.entries(isRecord(value) ? value : {});
  return Object.fromEntries(entries.filter(([path, text]) => isInside(path) && typeof text === "string")) as References;
}

export async function readReferences(store: Store, name: string): Promise<References> {
  const fields = parseJson(await readText(store, keyOf(name)) ?? "");
  return asReferences(isRecord(fields) && fields.references);
}

export function writeReferences(store: Store, name: string, references: References): Promise<void> {
  if (!Object.keys(references).length) return store.remove(keyOf(name));
  return store.write(keyOf(name), JSON.stringify({ format: FORMAT, references }) + "\n");
}
