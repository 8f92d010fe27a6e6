/** The playground, as static files that run from any path. */
import { join } from "node:path";
import { fingerprint } from "../../memory/hash.ts";
import { bundle, ROOT } from "./bundle.ts";

const SOURCE = join(ROOT, "web/playground");
/** The runtime of the in-tab model is many times the size of the rest. It is cached when first used. */
const ON_DEMAND = /wllama/;

export async function buildPlayground(outDir: string): Promise<void> {
  await bundle({ root: SOURCE, build: { outDir, assetsInlineLimit: 0, modulePreload: { polyfill: false } } });

  const assets = [...Deno.readDirSync(join(outDir, "assets"))].map(({ name }) => `assets/${name}`).sort();
  const version = fingerprint(assets + await Deno.readTextFile(join(outDir, "index.html")));
  await bundle({
    root: SOURCE,
    define: { BUILD: JSON.stringify({ version, assets: assets.filter((name) => !ON_DEMAND.test(name)) }) },
    build: {
      outDir,
      emptyOutDir: false,
      rolldownOptions: { input: join(SOURCE, "service_worker.ts"), output: { entryFileNames: "[name].js" } },
    },
  });
}
