/** `skills publish`: core/skills/publish.ts makes the site, and this writes it to a folder. */
import { join } from "node:path";
import { publishedSite, SKILLS_TAG, skillsToPublish } from "../../core/skills/publish.ts";
import type { Library } from "../../memory/skills/library.ts";
import { playgroundFiles } from "../host/playground_files.ts";
import type { Invocation, Output } from "./command.ts";
import { requireReplaceable, writeOutput } from "./files.ts";

export async function publishTo(library: Library, [path, ...names]: string[], { say }: Invocation): Promise<Output> {
  const skills = await skillsToPublish(library, names);
  const page = join(path, "index.html");
  await requireReplaceable(page, "a page of published skills", new RegExp(SKILLS_TAG));
  const built = await playgroundFiles(say);
  const readBuilt = async (name: string) => new TextDecoder().decode(await built.get(`publish/${name}`)!());
  const { "index.html": html, ...others } = await publishedSite(skills, readBuilt);
  // If this fails, so does the write, which says why.
  await Deno.mkdir(path, { recursive: true }).catch(() => {});
  for (const [name, text] of Object.entries(others)) await writeOutput(join(path, name), text);
  await writeOutput(page, html);
  const published = skills.map(({ name }) => name);
  return {
    value: { path, names: published },
    text: `Published ${published.join(", ")}. Open ${page}, or copy the folder to any web host.\n` +
      "Whoever has it can read the code. It holds no examples, results or facts, and sends nothing anywhere.",
  };
}
