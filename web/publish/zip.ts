/** The playground's way to publish: the site as a zip to download. */
import { strToU8, zipSync } from "fflate";
import { publishedSite, skillsToPublish } from "../../core/skills/publish.ts";
import { LambkinError } from "../../memory/errors.ts";
import type { Library } from "../../memory/skills/library.ts";

export async function publishZip(library: Library, names: string[]): Promise<Uint8Array<ArrayBuffer>> {
  const site = await publishedSite(await skillsToPublish(library, names), fetchBuilt);
  const files = Object.entries(site).map(([name, text]) => [name, strToU8(text)]);
  return zipSync(Object.fromEntries(files), { level: 3 }) as Uint8Array<ArrayBuffer>;
}

/** The build puts the page in publish/, beside the playground's own. */
async function fetchBuilt(name: string): Promise<string> {
  const response = await fetch(new URL(`publish/${name}`, document.baseURI)).catch(() => undefined);
  if (response?.ok) return await response.text();
  throw new LambkinError("load_failed", "The page to publish did not load. Check the connection, and try again.");
}
