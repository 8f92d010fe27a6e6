/** Where a clone has the built playground, with the page for published skills inside it. */
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { LambkinError } from "../../memory/errors.ts";

const SOURCES = ["memory", "core", "web"];

const pathTo = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));
const modifiedMs = (path: string) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** A clone builds it, whenever the source is newer than the build. */
export async function playgroundFolder(say: (text: string) => void): Promise<string> {
  const root = pathTo("../..");
  const folder = join(root, "dist/playground");
  const builtMs = modifiedMs(join(folder, "publish/index.html"));
  const sources = SOURCES.flatMap((name) =>
    readdirSync(join(root, name), { recursive: true, encoding: "utf8" }).map((path) => join(root, name, path))
  );
  if (sources.every((path) => modifiedMs(path) < builtMs)) return folder;
  say("Building the playground from source.");
  const build = new Deno.Command(Deno.execPath(), { args: ["task", "build", "playground"], cwd: root });
  const { success, stderr } = await build.output();
  if (success) return folder;
  throw new LambkinError("build_failed", `The playground did not build:\n${new TextDecoder().decode(stderr).trim()}`);
}
