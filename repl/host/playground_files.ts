/** The built playground's files, with the page for published skills among them, under publish/. */
import { readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { gunzipSync } from "node:zlib";
import { sideFile } from "../../core/skills/side_file.ts";
import { playgroundFolder } from "./playground_folder.ts";

/** A reader for each file, by its path with forward slashes. */
export type Files = Map<string, () => Promise<Uint8Array<ArrayBuffer>>>;

export async function playgroundFiles(say: (text: string) => void): Promise<Files> {
  const folder = join(import.meta.dirname!, "playground");
  return import.meta.url.endsWith(".ts") ? filesIn(await playgroundFolder(say)) : storedIn(folder);
}

function filesIn(folder: string): Files {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = entries.map(({ parentPath, name }) => join(parentPath, name));
  return new Map(paths.map((path) => [relative(folder, path).replaceAll("\\", "/"), () => Deno.readFile(path)]));
}

/** The package lists where it keeps each file: gzipped, or among the element's. See web/build/package.ts. */
function storedIn(folder: string): Files {
  async function read(name: string, path: string): Promise<Uint8Array<ArrayBuffer>> {
    const bytes = await Deno.readFile(join(folder, path));
    if (path.endsWith(".gz")) return new Uint8Array(gunzipSync(bytes));
    return name.endsWith(".packed.js") ? new TextEncoder().encode(sideFile(bytes)) : bytes;
  }
  const paths: Record<string, string> = JSON.parse(Deno.readTextFileSync(join(folder, "paths.json")));
  return new Map(Object.entries(paths).map(([name, path]) => [name, () => read(name, path)]));
}
