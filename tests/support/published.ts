/** Published sites, and the moves that a colleague makes in one. */
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { publishedSite, skillsToPublish } from "../../core/skills/publish.ts";
import { ramStore } from "../../memory/ram_store.ts";
import { Library } from "../../memory/skills/library.ts";
import { buildFolder, builtPlayground } from "./browser.ts";

export const TOTALS = {
  name: "totals",
  code: `/** Totals a statement. */
    export default async function totals(path) {
      const rows = await sql("select Payee, sum(Amount) as Total from t group by 1 order by 1", { t: path });
      await fs.write("totals.csv", rows);
      return rows;
    }`,
};
export const STATEMENT = "Date;Payee;Amount\n13.07.2026;Café;1.234,50\n14.07.2026;Rail;4,50\n15.07.2026;Rail;2,00\n";

/** Writes a site with these skills, and gives its folder and the `file:` URL of its page. */
export async function publish(skills) {
  const library = new Library(ramStore());
  for (const skill of skills) {
    await library.write({ kind: "function", grants: [], examples: [], ...skill }, { note: "" });
  }
  const built = join(await builtPlayground(), "publish");
  const published = await skillsToPublish(library, skills.map(({ name }) => name));
  const site = await publishedSite(published, (name) => Deno.readTextFile(join(built, name)));
  const folder = buildFolder();
  for (const [name, text] of Object.entries(site)) await Deno.writeTextFile(join(folder, name), text);
  return { folder, url: pathToFileURL(join(folder, "index.html")).href };
}

/** Drops a file beside the form, and gives the place of its result. */
export async function dropOn(page, name, data) {
  await page.locator("footer").last().evaluate((footer, [name, bytes]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    footer.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
  }, [name, [...Buffer.from(data)]]);
  const result = page.locator(".run", { hasText: name });
  await result.waitFor();
  return result;
}
